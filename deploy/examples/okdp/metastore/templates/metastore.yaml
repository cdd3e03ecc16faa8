apiVersion: v1
kind: Service
metadata:
  name: {{ include "metastore.name" . }}
  labels: {{- include "okdp.labels" . | nindent 4 }}
spec:
  selector: {{- include "okdp.selectorLabels" . | nindent 4 }}
  ports:
    - {name: thrift, port: 9083}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "metastore.name" . }}
  labels: {{- include "okdp.labels" . | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "okdp.selectorLabels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "okdp.labels" . | nindent 8 }}
    spec:
      containers:
        - name: metastore
          image: {{ .Values.image | quote }}
          env:
            - {name: SERVICE_NAME, value: metastore}
          ports:
            - {name: thrift, containerPort: 9083}
