{{- define "okdp.instance.usage" -}}
Run: kubectl -n {{ .Release.Namespace }} port-forward deploy/{{ .Release.Name }}-web 8080:80
{{- end -}}
