{{- /*
The CRDs are templates, so that `helm upgrade` updates them. They are marked to
be kept, because deleting a CRD deletes every object of its kind.
*/}}
{{- $files := ternary "files/*/*.yaml" "files/{shturval,wheelhouse}/*.yaml" .Values.openvox.enabled }}
{{- range $path, $_ := .Files.Glob $files }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- $_ := set $crd.metadata.annotations "helm.sh/resource-policy" "keep" }}
---
{{ toYaml $crd }}
{{- end }}
