{{- $name := printf "%s-bus" .fullname }}
slot: 6
standalone: true
ports:
  - {name: nats, port: 4222, flag: bus-bind-address}
  {{- if gt (int .Values.bus.nodes) 1 }}
  - {name: peers, port: 6222, flag: bus-peer-bind-address}
  {{- end }}
flags:
  bus-name: {{ $name }}
namespaceRules:
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
  - {apiGroups: [""], resources: [secrets], resourceNames: [{{ $name }}], verbs: [get]}
