slot: 11
events: true
sharedFlags:
  secrets-label: {{ .settings.secretsmanager.label | quote }}
  secrets-heartbeat: {{ .settings.secretsmanager.heartbeat | int }}s
  {{- if .settings.definitionsByName }}
  definitions-by-name: true
  {{- end }}
rules:
  - {apiGroups: [""], resources: [configmaps], verbs: [get, list]}
  - {apiGroups: [""], resources: [namespaces], verbs: [get]}
  - {apiGroups: [""], resources: [secrets], verbs: [get, list, create, update, delete]}
