{{/* okdp.generatedSecret as a Password for each key and one ExternalSecret. */}}
{{- define "okdp.internal.secret.external-secrets" -}}
  {{- $generatorAPI := "generators.external-secrets.io/v1alpha1" -}}
  {{- $sources := list -}}
  {{- $data := dict -}}
  {{- range $key := .keys -}}
    {{- include "okdp.internal.object" (dict
          "apiVersion" $generatorAPI
          "kind" "Password"
          "metadata" (set (deepCopy $.metadata) "name" $key.generator)
          "spec" (set $key.password "allowRepeat" true)) -}}
    {{- $sources = append $sources (dict
          "sourceRef" (dict "generatorRef" (dict "apiVersion" $generatorAPI "kind" "Password" "name" $key.generator))
          "rewrite" (list (dict "regexp" (dict "source" "^password$" "target" $key.key)))) -}}
    {{- $pipe := get (dict "sha256" " | sha256sum" "b64enc" " | b64enc") $key.transform -}}
    {{- $_ := set $data $key.key (printf "{{ index . %q%s }}" $key.key $pipe) -}}
  {{- end -}}
  {{- /* External Secrets runs each value as a template, so text is quoted. */ -}}
  {{- range $key, $text := .static -}}
    {{- $_ := set $data $key (ternary (printf "{{ %q }}" $text) $text (contains "{{" $text)) -}}
  {{- end -}}

  {{- $template := dict "engineVersion" "v2" "metadata" (pick .metadata "labels") "data" $data -}}
  {{- with .type }}{{ $_ := set $template "type" . }}{{ end -}}
  {{- include "okdp.internal.object" (dict
        "apiVersion" (.apiVersion | default "external-secrets.io/v1")
        "kind" "ExternalSecret"
        "metadata" (set .metadata "name" .name)
        "spec" (dict
          "refreshInterval" (.refreshInterval | default "0" | toString)
          "dataFrom" $sources
          "target" (dict "name" .name "creationPolicy" "Owner" "template" $template))) -}}
{{- end -}}
