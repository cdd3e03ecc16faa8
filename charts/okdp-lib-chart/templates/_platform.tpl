{{/* The platform's values, which every chart receives as global.okdp. */}}

{{/* Sets .value to global.okdp.<.path> of .ctx, or leaves it null. */}}
{{- define "okdp.internal.platform" -}}
  {{- $query := dict "in" .ctx.Values "path" (print "global.okdp." .path) -}}
  {{- include "okdp.internal.find" $query -}}
  {{- $_ := set . "value" $query.value -}}
{{- end -}}

{{/* The text at global.okdp.<.path>, which must be set. */}}
{{- define "okdp.internal.requiredText" -}}
  {{- include "okdp.internal.platform" . -}}
  {{- $text := include "okdp.internal.text" .value -}}
  {{- if not $text -}}
    {{- fail (printf "global.okdp.%s is required by chart %s: add it to the platform values (platform/platform-values.yaml)" .path .ctx.Chart.Name) -}}
  {{- end -}}
  {{- $text -}}
{{- end -}}

{{/* (dict "ctx" $ "keys" LIST): fails on a key that is absent, null or "". */}}
{{- define "okdp.require" -}}
  {{- include "okdp.internal.needContext" (dict "helper" "okdp.require" "args" .) -}}
  {{- include "okdp.internal.needKind" (dict "value" .keys "kind" "list" "what" "okdp.require: keys") -}}
  {{- range $path := .keys -}}
    {{- $_ := include "okdp.internal.requiredText" (dict "ctx" $.ctx "path" $path) -}}
  {{- end -}}
{{- end -}}

{{/* (dict "ctx" $ "path" "a.b"): YAML {v: VALUE}, with null for no value. */}}
{{- define "okdp.platform.get" -}}
  {{- include "okdp.internal.needContext" (dict "helper" "okdp.platform.get" "args" .) -}}
  {{- $query := dict "ctx" .ctx "path" .path -}}
  {{- include "okdp.internal.platform" $query -}}
  {{- include "okdp.internal.yaml" (dict "v" $query.value) -}}
{{- end -}}

{{/* YAML map of the proxy variables that are set. */}}
{{- define "okdp.proxy.env" -}}
  {{- $ctx := .ctx | default . -}}
  {{- $env := dict -}}
  {{- range $name, $key := dict "HTTP_PROXY" "httpProxy" "HTTPS_PROXY" "httpsProxy" "NO_PROXY" "noProxy" -}}
    {{- $query := dict "ctx" $ctx "path" (print "proxy." $key) -}}
    {{- include "okdp.internal.platform" $query -}}
    {{- with $query.value }}{{ $_ := set $env $name (join "," .) }}{{ end -}}
  {{- end -}}
  {{- toYaml $env -}}
{{- end -}}

{{/* The same as a container's env list, sorted by name. */}}
{{- define "okdp.proxy.envList" -}}
  {{- $env := list -}}
  {{- range $name, $value := include "okdp.proxy.env" . | fromYaml -}}
    {{- $env = append $env (dict "name" $name "value" $value) -}}
  {{- end -}}
  {{- toYaml $env -}}
{{- end -}}
