
{{- define "awkward.inline" -}}
defined in a manifest
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: inline
data:
  template: {{ .Template.Name }}
  block: {{ block "awkward.block" . }}{{ .Release.Name }}{{ end }}
  quoted: {{ `{{ define "alert" }}{{ .Files.Get "x" }}{{ end }}` | quote }}
  prose: define .Files.Get "x"
  absent: "{{ .Values.absent }}"
  last: |
    ends the file

