slot: 12
events: true
sharedFlags:
  stek-label: {{ .settings.stekmanager.label | quote }}
  stek-heartbeat: {{ .settings.stekmanager.heartbeat | int }}s
rules:
  - {apiGroups: [""], resources: [configmaps], verbs: [get]}
  - {apiGroups: [""], resources: [secrets], verbs: [get, list, create, update, delete]}
