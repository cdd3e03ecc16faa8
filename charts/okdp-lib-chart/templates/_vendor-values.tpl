{{/* The values that a vendored chart receives, and the record of them. */}}

{{/* Sets .values: defaults, valuesFile, values, the instance's, then global. */}}
{{- define "okdp.internal.vendor.values" -}}
  {{- $path := print .dir "values.yaml" -}}
  {{- $defaults := dict "text" (.ctx.Files.Get $path) "what" (printf "%s: %s" .what $path) -}}
  {{- include "okdp.internal.parse" $defaults -}}
  {{- $values := $defaults.value -}}

  {{- with .args.valuesFile -}}
    {{- $file := dict "text" ($.ctx.Files.Get (clean (toString .))) "what" (printf "%s: valuesFile %v" $.what .) -}}
    {{- if not $file.text -}}
      {{- fail (printf "%s is missing or empty; give the path of a YAML file in the chart, outside templates/" $file.what) -}}
    {{- end -}}
    {{- include "okdp.internal.parse" $file -}}
    {{- include "okdp.internal.merge" (dict "into" $values "from" $file.value) -}}
  {{- end -}}

  {{- $computed := .args.values | default dict -}}
  {{- include "okdp.internal.needKind" (dict "value" $computed "kind" "map" "what" (print .what ": values (pipe a define to fromYaml)")) -}}
  {{- with include "okdp.internal.yamlError" $computed -}}
    {{- fail (printf "%s: values came from text that is not a valid YAML map: %s" $.what .) -}}
  {{- end -}}
  {{- include "okdp.internal.merge" (dict "into" $values "from" (omit $computed "global")) -}}

  {{- $_ := set . "values" $values -}}
  {{- if not (kindIs "invalid" .args.upstream) }}{{ include "okdp.internal.vendor.upstream" . }}{{ end -}}

  {{- $global := dict -}}
  {{- range $layer := list $values.global .ctx.Values.global $computed.global -}}
    {{- include "okdp.internal.needKind" (dict "value" $layer "kind" "map" "what" (print $.what ": global")) -}}
    {{- include "okdp.internal.merge" (dict "into" $global "from" $layer) -}}
  {{- end -}}
  {{- $_ = set $values "global" $global -}}
{{- end -}}

{{/*
The ConfigMap that holds .values, unless it is switched off. `wheelhouse values`
gets it regardless, by announcing an API that no cluster serves.
*/}}
{{- define "okdp.internal.vendor.valuesConfigMap" -}}
  {{- $platform := dict "ctx" .ctx "path" "vendor.valuesConfigMap" -}}
  {{- include "okdp.internal.platform" $platform -}}
  {{- $off := or (include "okdp.internal.off" .args.valuesConfigMap) (include "okdp.internal.off" $platform.value) -}}
  {{- $asked := .ctx.Capabilities.APIVersions.Has "values.wheelhouse.dev/v1" -}}
  {{- if or $asked (not $off) -}}
    {{- $yaml := print (toYaml .values) "\n" -}}
    {{- if and (gt (len $yaml) 1048576) (not $asked) -}}
      {{- fail (printf `%s: the values take %d bytes, and a ConfigMap holds 1 MiB; pass "valuesConfigMap" false` .what (len $yaml)) -}}
    {{- end -}}
    {{- $labels := include "okdp.labels" (dict "ctx" .ctx "component" "vendor-values") | fromYaml -}}
    {{- include "okdp.internal.object" (dict
          "apiVersion" "v1"
          "kind" "ConfigMap"
          "metadata" (dict
            "name" (.args.valuesName | default (printf "%s-%s-values" .ctx.Release.Name .chart))
            "labels" (set $labels "okdp.io/vendor-values" .chart)
            "annotations" (dict "okdp.io/vendor-chart" (printf "%s-%s" .metadata.Name .metadata.Version)))
          "data" (dict "values.yaml" $yaml)) -}}
  {{- end -}}
{{- end -}}
