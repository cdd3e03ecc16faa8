slot: 4
events: true
rules:
  - {apiGroups: [ops.shturval.tech], resources: [shturvalserviceconfigs], verbs: [get]}
  - {apiGroups: [ops.shturval.tech], resources: [shturvalserviceconfigs/status], verbs: [patch]}
  - {apiGroups: [""], resources: [pods, persistentvolumeclaims, replicationcontrollers], verbs: [list]}
  {{- with .settings.apiGroups }}
  # Not get, which on "*" would also open pods/exec and nodes/proxy.
  - {apiGroups: {{ toJson . }}, resources: ["*"], verbs: [list]}
  {{- end }}
