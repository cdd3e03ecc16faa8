# A Jaeger that keeps the last traces in memory. Install wheelhouse with
#   --set tracing.endpoint=http://jaeger.tracing.svc:4318
apiVersion: v1
kind: Namespace
metadata:
  name: tracing
  labels: {pod-security.kubernetes.io/enforce: restricted}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: jaeger, namespace: tracing}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: jaeger}
  template:
    metadata:
      labels: {app.kubernetes.io/name: jaeger}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: jaeger
          image: jaegertracing/all-in-one:1.75.0
          args:
            - --memory.max-traces=10000
            - --collector.otlp.grpc.host-port=0.0.0.0:4317
            - --collector.otlp.http.host-port=0.0.0.0:4318
          readinessProbe:
            httpGet: {path: /, port: 14269}
          resources:
            requests: {cpu: 20m, memory: 128Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata: {name: jaeger, namespace: tracing}
spec:
  selector: {app.kubernetes.io/name: jaeger}
  ports:
    - {name: otlp-grpc, port: 4317}
    - {name: otlp-http, port: 4318}
    - {name: ui, port: 16686}
