slot: 1
rules:
  # A release may hold any kind.
  - {apiGroups: ["*"], resources: ["*"], verbs: [list, watch]}
