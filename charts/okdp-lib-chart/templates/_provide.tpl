{{/*
(dict "ctx" $ "contract" NAME "values" FIELDS), with optional "name",
"secretRef" and "secret": one checked output, as a YAML list of one item. Calls
may follow one another in okdp.instance.outputs.
*/}}
{{- define "okdp.contract.provide" -}}
  {{- include "okdp.internal.needContext" (dict "helper" "okdp.contract.provide" "args" .) -}}
  {{- $schema := include "okdp.contract.schema" . | fromJson -}}
  {{- $name := include "okdp.internal.text" .name | default .ctx.Release.Name -}}
  {{- $what := printf "okdp.contract.provide: %s output %q" .contract $name -}}
  {{- include "okdp.internal.needKind" (dict "value" .values "kind" "map" "what" (print $what ": values")) -}}
  {{- $fields := deepCopy (.values | default dict) -}}
  {{- include "okdp.internal.completeFields" (dict "schema" $schema "fields" $fields "what" $what) -}}

  {{- /* Consumers work these fields out from the release's name alone. */ -}}
  {{- if eq $name .ctx.Release.Name -}}
    {{- range $field, $pattern := get $schema "x-okdp-internal" | default dict -}}
      {{- if not (hasKey $fields $field) }}{{ continue }}{{ end -}}
      {{- $given := include "okdp.internal.text" (get $fields $field) -}}
      {{- $expected := include "okdp.internal.convention" (dict "ctx" $.ctx "ref" $name "pattern" $pattern) -}}
      {{- if ne $given $expected -}}
        {{- fail (printf "%s: %s is %q, but the internal convention gives consumers %q; follow it, or give the output another name" $what $field $given $expected) -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}

  {{- $output := dict "name" $name "contract" .contract "values" $fields -}}
  {{- if not (kindIs "invalid" .secret) -}}
    {{- $_ := set $output "secret" .secret -}}
    {{- $_ = set $output "secretRef" (dict "name" (printf "%s-%s-credentials" $name .contract)) -}}
  {{- end -}}
  {{- with .secretRef -}}
    {{- if not (kindIs "string" .) -}}
      {{- fail (printf "%s: secretRef must be a Secret's name, as a string" $what) -}}
    {{- end -}}
    {{- $_ := set $output "secretRef" (dict "name" .) -}}
  {{- end -}}
  {{- print (toYaml (list $output)) "\n" -}}
{{- end -}}
