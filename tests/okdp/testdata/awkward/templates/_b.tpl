{{- define "awkward.name" }}from the later file{{ end }}
{{define "awkward.second"}}second{{end}}
