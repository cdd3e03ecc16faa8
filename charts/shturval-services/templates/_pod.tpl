{{/* A Pod template. Takes the root, the process's name and the process. */}}
{{- define "wheelhouse.pod" -}}
{{- $root := first . }}{{ $name := index . 1 }}{{ $process := last . }}{{ $s := $process.settings -}}
{{- $selector := include "wheelhouse.selector" (list $root $name) | fromYaml -}}
{{- /* Such a Pod can run before the cluster has a network plugin, and so before it has DNS. */ -}}
{{- $first := and $s.hostNetwork $root.Values.single -}}
metadata:
  labels: {{ merge dict $selector ($s.podLabels | default dict) | toJson }}
  {{- with $s.podAnnotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  serviceAccountName: {{ include "wheelhouse.fullname" $root }}-{{ $process.account }}
  enableServiceLinks: false
  {{- with $root.Values.image.pullSecrets }}
  imagePullSecrets: {{ toJson . }}
  {{- end }}
  {{- if $s.hostNetwork }}
  hostNetwork: true
  dnsPolicy: {{ $s.dnsPolicy | default (ternary "Default" "ClusterFirstWithHostNet" $first) }}
  {{- else if $s.dnsPolicy }}
  dnsPolicy: {{ $s.dnsPolicy }}
  {{- end }}
  {{- $fields := dict "nodeSelector" "nodeSelector" "podSecurityContext" "securityContext" "podPreemptionPolicy" "preemptionPolicy" "podPriorityClassName" "priorityClassName" "podRuntimeClassName" "runtimeClassName" "podSchedulerName" "schedulerName" }}
  {{- range $key, $field := $fields }}
  {{- with get $s $key }}
  {{ $field }}: {{ toJson . }}
  {{- end }}
  {{- end }}
  {{- if not (kindIs "invalid" $s.podTerminationGracePeriodSeconds) }}
  terminationGracePeriodSeconds: {{ int $s.podTerminationGracePeriodSeconds }}
  {{- end }}
  {{- $tolerations := $s.tolerations | default list }}
  {{- if $first }}
    {{- range list "not-ready" "network-unavailable" }}
      {{- $tolerations = append $tolerations (dict "key" (printf "node.kubernetes.io/%s" .) "operator" "Exists" "effect" "NoSchedule") }}
    {{- end }}
    {{- $tolerations = append $tolerations (dict "key" "node.kubernetes.io/not-ready" "operator" "Exists" "effect" "NoExecute") }}
  {{- end }}
  {{- with $tolerations }}
  tolerations: {{ toJson . }}
  {{- end }}
  {{- with $s.topologySpreadConstraints }}
  topologySpreadConstraints:
    {{- range . }}
    - {{ ternary . (merge (dict "labelSelector" (dict "matchLabels" $selector)) .) (hasKey . "labelSelector") | toJson }}
    {{- end }}
  {{- end }}
  {{- $apart := dict "topologyKey" "kubernetes.io/hostname" "labelSelector" (dict "matchLabels" $selector) }}
  {{- if $s.affinity }}
  affinity: {{ toJson $s.affinity }}
  {{- else if eq (toString $s.antiAffinityPreset) "required" }}
  {{- /* Only Pods of one revision keep apart, so that an update needs no spare node. */}}
  {{- $_ := set $apart "matchLabelKeys" (list "pod-template-hash") }}
  affinity:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution: [{{ toJson $apart }}]
  {{- else }}
  affinity:
    podAntiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution: [{weight: 100, podAffinityTerm: {{ toJson $apart }}}]
  {{- end }}
  containers:
    - {{ include "wheelhouse.container" . | indent 6 | trim }}
  volumes:
    - {name: tmp, emptyDir: {}}
    {{- if has "helm-executor" $process.serves }}
    - {name: helm, emptyDir: {}}
    {{- end }}
    {{- range $dir, $secret := include "wheelhouse.secrets" (list $root $process) | fromJson }}
    - name: {{ $dir }}
      secret:
        secretName: {{ $secret.name | quote }}
        {{- with values ($secret.flags | default dict) | compact | uniq | sortAlpha }}
        items:
          {{- range . }}
          - {key: {{ quote . }}, path: {{ quote . }}}
          {{- end }}
        {{- end }}
    {{- end }}
{{- end }}
