{{- $processes := include "wheelhouse.processes" . | fromJson }}
{{- with $bus := $processes.bus }}
{{- $selector := include "wheelhouse.selector" (list $ "bus") | fromYaml | toJson }}
apiVersion: v1
kind: Service
metadata:
  {{- include "wheelhouse.metadata" (list $ "bus") | nindent 2 }}
spec:
  selector: {{ $selector }}
  ports: [{name: nats, port: 4222, targetPort: nats}]
{{- with $bus.ports.peers }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "wheelhouse.metadata" (list $ "bus-peers") | nindent 2 }}
spec:
  clusterIP: None
  # A node is ready only once it has found the others.
  publishNotReadyAddresses: true
  selector: {{ $selector }}
  ports: [{name: peers, port: {{ int .port }}, targetPort: peers}]
{{- end }}
{{- if $.Values.bus.networkPolicy }}
{{- $fromHost := false }}
{{- range $processes }}{{ if and .settings.hostNetwork (not .standalone) }}{{ $fromHost = true }}{{ end }}{{ end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "wheelhouse.metadata" (list $ "bus") | nindent 2 }}
spec:
  podSelector: {matchLabels: {{ $selector }}}
  policyTypes: [Ingress]
  ingress:
    - ports: [{protocol: TCP, port: {{ int $bus.ports.nats.port }}}]
      {{- /* No selector matches a Pod on the host's network. */}}
      {{- if not $fromHost }}
      from:
        - podSelector: {matchLabels: {{ include "wheelhouse.selector" (list $ "") | fromYaml | toJson }}}
      {{- end }}
    {{- with $bus.ports.peers }}
    - ports: [{protocol: TCP, port: {{ int .port }}}]
      from:
        - podSelector: {matchLabels: {{ $selector }}}
    {{- end }}
    {{- range omit $bus.ports "nats" "peers" }}
    - ports: [{protocol: TCP, port: {{ int .port }}}]
    {{- end }}
{{- end }}
{{- end }}
