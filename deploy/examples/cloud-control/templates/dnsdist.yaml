{{- $name := printf "dnsdist-%s" .Release.Name }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-stek
  labels:
    wheelhouse.dev/stek: "true"
data:
  stekdef: |
    {{ $name }}-stek:
      format: dnsdist
      rotateEvery: {{ .Values.dnsdist.rotateEvery }}
      stekSecret: {{ quote .Values.dnsdist.stekSecret }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
data:
  dnsdist.conf: |
    {{- .Files.Get "files/stek.lua" | nindent 4 }}
    setSecurityPollSuffix("")
    local tls = sharedTicketKeys("/stek/stek.keys")
    addTLSLocal("0.0.0.0:8853", "/tls/tls.crt", "/tls/tls.key", tls)
    addDOHLocal("0.0.0.0:8443", "/tls/tls.crt", "/tls/tls.key", "/dns-query", tls)
    newServer(os.getenv("RESOLVER_{{ .Release.Name | upper | replace "-" "_" }}_SERVICE_HOST"))
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
spec:
  replicas: {{ .Values.dnsdist.replicas }}
  selector:
    matchLabels:
      app: {{ $name }}
  template:
    metadata:
      labels:
        app: {{ $name }}
    spec:
      containers:
        - name: dnsdist
          image: {{ .Values.dnsdist.image }}
          command: [dnsdist, --supervised, --disable-syslog, -C, /config/dnsdist.conf]
          readinessProbe:
            tcpSocket: {port: 8853}
          # No subPath: the kubelet would never update the file.
          volumeMounts:
            - {name: config, mountPath: /config}
            - {name: stek, mountPath: /stek}
            - {name: tls, mountPath: /tls}
      volumes:
        - {name: config, configMap: {name: {{ $name }} }}
        - {name: stek, secret: {secretName: {{ $name }}-stek}}
        - {name: tls, secret: {secretName: {{ .Values.dnsdist.tlsSecret }} }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
spec:
  selector:
    app: {{ $name }}
  ports:
    - {name: dot, port: 853, targetPort: 8853}
    - {name: doh, port: 443, targetPort: 8443}
