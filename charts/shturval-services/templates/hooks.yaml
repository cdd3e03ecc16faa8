{{- range $name, $process := include "wheelhouse.processes" . | fromJson }}
{{- if $process.ports.hooks }}
apiVersion: v1
kind: Service
metadata:
  {{- include "wheelhouse.metadata" (list $ "hooks") | nindent 2 }}
spec:
  selector:
    {{- include "wheelhouse.selector" (list $ $name) | nindent 4 }}
  ports: [{name: http, port: 80, targetPort: hooks}]
{{- end }}
{{- end }}
