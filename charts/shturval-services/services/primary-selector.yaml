slot: 13
events: true
sharedFlags:
  rbp-heartbeat: {{ .settings.rbp.heartbeat | int }}s
rules:
  - {apiGroups: [apps], resources: [deployments, statefulsets], verbs: [get]}
  - {apiGroups: [apps], resources: [replicasets], verbs: [list]}
  - {apiGroups: [""], resources: [pods], verbs: [list, patch]}
