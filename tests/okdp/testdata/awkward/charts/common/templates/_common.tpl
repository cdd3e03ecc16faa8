{{- define "awkward.name" }}from the library{{ end }}
{{- define "common.emptied" }}survives an empty define{{ end }}
{{- define "common.colour" }}{{ .Values.common.colour }}{{ end }}
