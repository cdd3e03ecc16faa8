{{- with .Values.metrics }}
{{- if .enabled }}
apiVersion: v1
kind: Service
metadata:
  {{- include "wheelhouse.metadata" (list $ "metrics") | nindent 2 }}
spec:
  clusterIP: None
  # The metrics of a service that is not ready say why.
  publishNotReadyAddresses: true
  selector:
    {{- include "wheelhouse.selector" (list $ "") | nindent 4 }}
  ports: [{name: metrics, port: 8443, targetPort: metrics}]
{{- if .secure }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "wheelhouse.clusterMetadata" (list $ "metrics-reader") | nindent 2 }}
rules:
  - {nonResourceURLs: [/metrics], verbs: [get]}
{{- end }}
{{- if .serviceMonitor.enabled }}
{{- $metadata := include "wheelhouse.metadata" (list $ "metrics") | fromYaml }}
{{- $_ := merge $metadata.labels (.serviceMonitor.labels | default dict) }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- toYaml $metadata | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "wheelhouse.selector" (list $ "metrics") | nindent 6 }}
  endpoints:
    - port: metrics
      {{- if .secure }}
      scheme: https
      bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
      tlsConfig:
        {{- if .certSecretName }}
        ca: {secret: {name: {{ .certSecretName | quote }}, key: ca.crt}}
        serverName: {{ $metadata.name }}.{{ $.Release.Namespace }}.svc
        {{- else }}
        insecureSkipVerify: true
        {{- end }}
      {{- end }}
{{- end }}
{{- end }}
{{- end }}
