{{- range $name, $process := include "wheelhouse.processes" . | fromJson }}
{{- $s := $process.settings }}
{{- /* The nodes of a NATS cluster must keep their names. */}}
{{- $named := hasKey $process.ports "peers" }}
---
apiVersion: apps/v1
kind: {{ ternary "StatefulSet" "Deployment" $named }}
metadata:
  {{- include "wheelhouse.metadata" (list $ $name) | nindent 2 }}
spec:
  replicas: {{ int $s.replicaCount }}
  revisionHistoryLimit: 3
  {{- with $s.minReadySeconds }}
  minReadySeconds: {{ int . }}
  {{- end }}
  {{- if $named }}
  serviceName: {{ include "wheelhouse.fullname" $ }}-bus-peers
  podManagementPolicy: Parallel
  {{- else }}
  {{- with $s.progressDeadlineSeconds }}
  progressDeadlineSeconds: {{ int . }}
  {{- end }}
  strategy:
    type: RollingUpdate
    {{- if $s.hostNetwork }}
    # The new Pod may need the old one's ports.
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
    {{- else }}
    # A version that cannot start leaves the old one serving.
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
    {{- end }}
  {{- end }}
  selector:
    matchLabels:
      {{- include "wheelhouse.selector" (list $ $name) | nindent 6 }}
  template:
    {{- include "wheelhouse.pod" (list $ $name $process) | nindent 4 }}
{{- $budget := $s.podDisruptionBudget | default dict }}
{{- if dig "enabled" true $budget }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "wheelhouse.metadata" (list $ $name) | nindent 2 }}
spec:
  {{- omit $budget "enabled" | default (dict "maxUnavailable" 1) | toYaml | nindent 2 }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "wheelhouse.selector" (list $ $name) | nindent 6 }}
{{- end }}
{{- end }}
