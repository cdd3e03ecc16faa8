apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-web
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {app: {{ .Release.Name }}-web}
  template:
    metadata:
      labels: {app: {{ .Release.Name }}-web}
      annotations:
        checksum/page: {{ include (print .Template.BasePath "/page.yaml") . | sha256sum }}
    spec:
      containers:
        - name: web
          image: {{ .Values.image | quote }}
          env: {{ toJson .Values.env }}
          volumeMounts:
            - {name: page, mountPath: /usr/share/nginx/html}
      volumes:
        - name: page
          configMap: {name: {{ .Release.Name }}-web}
