{{- $name := printf "auth-%s" .Release.Name }}
{{- $sticky := ne (toString .Values.auth.disableSticky) "true" }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-ccsm
  labels:
    wheelhouse.dev/secrets: "true"
data:
  secretdef: |
    {{ $name }}-ccsm:
      entries:
        - key: api_key
          generator: alphanumeric
          length: 32
          legacy:
            secret: {{ $name }}
            key: api_key
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  {{- if $sticky }}
  labels:
    cloudcontrol.powerdns.com/rbp-primary: "true"
  {{- end }}
spec:
  replicas: {{ .Values.auth.replicas }}
  selector:
    matchLabels:
      app: {{ $name }}
  template:
    metadata:
      labels:
        app: {{ $name }}
    spec:
      containers:
        - name: auth
          image: {{ .Values.auth.image }}
          env:
            - name: PDNS_AUTH_API_KEY
              valueFrom:
                secretKeyRef: {name: {{ $name }}-ccsm, key: api_key}
          readinessProbe:
            tcpSocket: {port: 8081}
            periodSeconds: 1
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-api
spec:
  selector:
    app: {{ $name }}
    {{- if $sticky }}
    cloudcontrol.powerdns.com/rbp-service: "true"
    {{- end }}
  ports:
    - {name: api, port: 8081}
