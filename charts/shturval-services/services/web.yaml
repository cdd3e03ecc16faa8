{{- $web := .Values.web }}
slot: 17
enabled: false
standalone: true
events: true
ports: [{name: web, port: 8080, flag: web-bind-address}]
flags:
  web-url: {{ quote $web.url }}
  web-title: {{ quote $web.title }}
  web-trace-url: {{ quote $web.traceURL }}
  web-session-secret: {{ .fullname }}-web
  web-session-lifetime: {{ quote $web.sessionLifetime }}
  web-token-login: {{ $web.tokenLogin }}
  {{- with $web.oidc }}{{ if .issuer }}
  web-oidc-issuer: {{ quote .issuer }}
  web-oidc-client-id: {{ required "web.oidc.issuer needs web.oidc.clientID" .clientID | quote }}
  web-oidc-scopes: {{ join "," .scopes | quote }}
  web-oidc-username-claim: {{ quote .usernameClaim }}
  web-oidc-username-prefix: {{ quote .usernamePrefix }}
  web-oidc-groups-claim: {{ quote .groupsClaim }}
  web-oidc-groups-prefix: {{ quote .groupsPrefix }}
  {{- end }}{{ end }}
rules:
  # One watch for all pages. Everything else is read and written with the person's own rights.
  - {apiGroups: [ops.shturval.tech], resources: [shturvalserviceconfigs, shturvalservicepatches, shturvalrepoconfigs], verbs: [list, watch]}
  - {apiGroups: [wheelhouse.dev], resources: [sources, changewindows, notifiers], verbs: [list, watch]}
  {{- if $web.oidc.issuer }}
  - {apiGroups: [""], resources: [users, groups], verbs: [impersonate]}
  {{- end }}
namespaceRules:
  - {apiGroups: [""], resources: [secrets], resourceNames: [{{ .fullname }}-web], verbs: [get, update]}
