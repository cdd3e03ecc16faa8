apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-web
data:
  index.html: {{ .Values.page | html | quote }}
