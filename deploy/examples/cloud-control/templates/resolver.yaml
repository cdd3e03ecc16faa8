{{- $name := printf "resolver-%s" .Release.Name }}
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
spec:
  ports:
    - {name: dns, port: 53, protocol: UDP}
    - {name: dns-tcp, port: 53}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-ssm
  labels:
    wheelhouse.dev/serverside: "true"
data:
  ssmdef: |
    apiVersion: discovery.k8s.io/v1
    kind: EndpointSlice
    metadata:
      name: {{ $name }}
      labels:
        kubernetes.io/service-name: {{ $name }}
    addressType: IPv4
    ports:
      - {name: dns, port: 53, protocol: UDP}
      - {name: dns-tcp, port: 53}
    endpoints:
      {{- range .Values.resolver.addresses }}
      - addresses: [{{ quote . }}]
      {{- end }}
