{{- $name := printf "%s-admission" .fullname }}
{{- $own := not .Values.webhook.certManager.enabled }}
slot: 5
standalone: true
ports: [{name: webhook, port: 9443, flag: webhook-bind-address}]
flags:
  {{- if $own }}
  webhook-name: {{ $name }}
  {{- else }}
  webhook-cert-path: /etc/wheelhouse/webhook
  {{- end }}
rules:
  - {apiGroups: [ops.shturval.tech], resources: [shturvalserviceconfigs], verbs: [list]}
  - {apiGroups: [ops.shturval.tech], resources: [shturvalrepoconfigs], verbs: [get]}
{{- if $own }}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [{{ $name }}]
    verbs: [get, patch]
namespaceRules:
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
  - {apiGroups: [""], resources: [secrets], resourceNames: [{{ $name }}], verbs: [get, update]}
{{- end }}
