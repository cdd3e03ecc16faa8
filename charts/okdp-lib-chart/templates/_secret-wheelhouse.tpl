{{/* okdp.generatedSecret as a definition for wheelhouse's secrets-generator. */}}
{{- define "okdp.internal.secret.wheelhouse" -}}
  {{- $entries := list -}}
  {{- range $key := .keys -}}
    {{- $entry := set (set $key.password "key" $key.key) "generator" "password" -}}
    {{- with $key.transform }}{{ $_ := set $entry "transform" . }}{{ end -}}
    {{- $entries = append $entries $entry -}}
  {{- end -}}
  {{- range $key, $text := .static -}}
    {{- $entries = append $entries (dict "key" $key "static" $text) -}}
  {{- end -}}

  {{- /* As with External Secrets, the Secret goes with the release unless kept. */ -}}
  {{- $kept := eq (get (.metadata.annotations | default dict) "helm.sh/resource-policy") "keep" -}}
  {{- $secret := dict "labels" .metadata.labels "deletionPolicy" (ternary "Keep" "Delete" $kept) "entries" $entries -}}
  {{- with .type }}{{ $_ := set $secret "type" . }}{{ end -}}

  {{- $metadata := set (deepCopy .metadata) "name" (print .name "-ccsm") -}}
  {{- $_ := set $metadata.labels "wheelhouse.dev/secrets" "true" -}}
  {{- include "okdp.internal.object" (dict
        "apiVersion" "v1"
        "kind" "ConfigMap"
        "metadata" $metadata
        "data" (dict "secretdef" (print (toYaml (dict .name $secret)) "\n"))) -}}
{{- end -}}
