{{/*
(dict "ctx" $ "name" NAME "keys" LIST ...): the objects that make a controller
generate the Secret. Helm computes nothing random, so each render is the same.
This file checks the arguments; each backend has a file of its own.
*/}}
{{- define "okdp.generatedSecret" -}}
  {{- include "okdp.internal.needContext" (dict "helper" "okdp.generatedSecret" "args" .) -}}
  {{- if not .name }}{{ fail "okdp.generatedSecret: name is required; it names the Secret" }}{{ end -}}
  {{- $name := include "okdp.internal.text" .name -}}
  {{- $what := printf "okdp.generatedSecret %q" $name -}}
  {{- if not (and (kindIs "slice" .keys) .keys) -}}
    {{- fail (printf `%s: keys is required, such as (list (dict "key" "password"))` $what) -}}
  {{- end -}}

  {{- $labels := include "okdp.labels" .ctx | fromYaml -}}
  {{- $annotations := dict -}}
  {{- $static := dict -}}
  {{- range $argument, $into := dict "labels" $labels "annotations" $annotations "stringData" $static -}}
    {{- include "okdp.internal.mergeText" (dict "into" $into "from" (index $ $argument) "what" (printf "%s: %s" $what $argument)) -}}
  {{- end -}}
  {{- $metadata := dict "namespace" (.namespace | default .ctx.Release.Namespace | toString) "labels" $labels -}}
  {{- with $annotations }}{{ $_ := set $metadata "annotations" . }}{{ end -}}

  {{- $keys := list -}}
  {{- $generators := dict -}}
  {{- range $index, $entry := .keys -}}
    {{- $key := dict "entry" $entry "secret" $name "what" (printf "%s: keys[%d]" $what $index) -}}
    {{- include "okdp.internal.secretKey" $key -}}
    {{- if hasKey $generators $key.generator -}}
      {{- fail (printf "%s: keys %q and %q share the generator name %s; rename one" $what (get $generators $key.generator) $key.key $key.generator) -}}
    {{- end -}}
    {{- if hasKey $static $key.key -}}
      {{- fail (printf "%s: %q is in both keys and stringData; keep one" $what $key.key) -}}
    {{- end -}}
    {{- $_ := set $generators $key.generator $key.key -}}
    {{- $keys = append $keys $key -}}
  {{- end -}}

  {{- $setting := dict "ctx" .ctx "path" "secrets.backend" -}}
  {{- include "okdp.internal.platform" $setting -}}
  {{- $backend := $setting.value | default "external-secrets" | toString -}}
  {{- if not (has $backend (list "external-secrets" "wheelhouse")) -}}
    {{- fail (printf "global.okdp.secrets.backend is %q; use external-secrets or wheelhouse" $backend) -}}
  {{- end -}}
  {{- include (print "okdp.internal.secret." $backend) (dict
        "name" $name "metadata" $metadata "keys" $keys "static" $static
        "type" .type "refreshInterval" .refreshInterval "apiVersion" .apiVersion) -}}
{{- end -}}

{{/* Checks one .entry of keys. Sets .key, .transform, .password and .generator. */}}
{{- define "okdp.internal.secretKey" -}}
  {{- if not (and (kindIs "map" .entry) .entry.key) -}}
    {{- fail (printf `%s has no key; write (dict "key" "password")` .what) -}}
  {{- end -}}
  {{- $key := include "okdp.internal.text" .entry.key -}}
  {{- if not (regexMatch `^[-.\w]+$` $key) -}}
    {{- fail (printf "%s: %q cannot be a Secret's key; use letters, digits, '-', '_' and '.'" .what $key) -}}
  {{- end -}}
  {{- $transform := .entry.transform | default "" | toString -}}
  {{- if not (has $transform (list "" "sha256" "b64enc")) -}}
    {{- fail (printf "%s: unknown transform %q; use sha256 or b64enc" .what $transform) -}}
  {{- end -}}

  {{- $password := dict "length" 32 "digits" 6 "symbols" 0 -}}
  {{- range $field := list "length" "digits" "symbols" -}}
    {{- with include "okdp.internal.text" (index $.entry $field) -}}
      {{- if not (regexMatch `^[0-9]{1,9}$` .) -}}
        {{- fail (printf "%s: %s is %q; use a whole number, 0 or more" $.what $field .) -}}
      {{- end -}}
      {{- $_ := set $password $field (atoi .) -}}
    {{- end -}}
  {{- end -}}
  {{- $_ := set $password "length" ($password.length | default 32) -}}
  {{- $_ = set $password "noUpper" (not (or (empty .entry.noUpper) (include "okdp.internal.off" .entry.noUpper))) -}}

  {{- $generator := printf "%s-%s" .secret $key | lower | replace "_" "-" | replace "." "-" -}}
  {{- if gt (len $generator) 63 -}}
    {{- $generator = printf "%s-%s" (trunc 54 $generator | trimSuffix "-") (sha256sum $key | trunc 8) -}}
  {{- end -}}
  {{- $_ = set . "key" $key -}}
  {{- $_ = set . "transform" $transform -}}
  {{- $_ = set . "password" $password -}}
  {{- $_ = set . "generator" $generator -}}
{{- end -}}
