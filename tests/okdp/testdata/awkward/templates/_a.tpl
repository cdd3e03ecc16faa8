Printed outside a define. {{ fail "a partial does not run" }}
{{/* Not a define: {{ define "awkward.second" }} */}}
{{- define "awkward.name" -}} {{ .Chart.Name }} {{- end }}
{{ define "common.emptied" }}{{ end }}
{{- define "awkward.read" }}{{ .root.Files.Get (printf "files/%s" (lower .name)) }}{{ end }}
