{{- include "okdp.require" (dict "ctx" . "keys" (list "ingress.suffix")) -}}
apiVersion: example.org/v1
kind: Results
metadata:
  name: {{ include "okdp.fullname" . }}
  labels: {{- include "okdp.labels" (dict "ctx" . "component" "api") | nindent 4 }}
  annotations: {{- include "okdp.ingressAnnotations" . | nindent 4 }}
longName: {{ include "okdp.fullname" (dict "ctx" . "suffix" (print (repeat 57 "x") "-cut")) | quote }}
selector: {{- include "okdp.selectorLabels" . | nindent 2 }}
host: {{ include "okdp.ingressHost" (dict "ctx" . "name" "admin") | quote }}
found: {{- include "okdp.platform.get" (dict "ctx" . "path" "ingress") | nindent 2 }}
throughText: {{- include "okdp.platform.get" (dict "ctx" . "path" "ingress.suffix.x") | nindent 2 }}
proxy: {{- include "okdp.proxy.env" . | nindent 2 }}
proxyList: {{- include "okdp.proxy.envList" (dict "ctx" .) | nindent 2 }}
oidc: {{- include "okdp.oidc" . | nindent 2 }}
clientSecret: {{ include "okdp.oidc.clientSecret" . | quote }}
contracts: {{ include "okdp.contracts" . | fromJson | keys | sortAlpha | toJson }}
connections:
{{- range $ref, $contract := dict "orders" "database-server" "legacy" "database-server" "store" "s3" "meta" "hive" "lake" "iceberg-catalog" "sql" "trino" }}
  {{ $ref }}: {{ include "okdp.connection" (dict "ctx" $ "ref" $ref "contract" $contract) | fromYaml | toJson }}
{{- end }}
