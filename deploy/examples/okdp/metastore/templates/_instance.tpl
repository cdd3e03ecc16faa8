{{- define "metastore.name" -}}
{{ include "okdp.fullname" (dict "ctx" . "suffix" "hive-metastore") }}
{{- end -}}

{{- define "okdp.instance.usage" -}}
Set a consumer's metastore to {{ .Release.Name }}.
{{- end -}}

{{- define "okdp.instance.outputs" -}}
{{- $uri := printf "thrift://%s.%s.svc:9083" (include "metastore.name" .) .Release.Namespace -}}
{{ include "okdp.contract.hive.provide" (dict "ctx" . "values" (dict "thriftUri" $uri)) }}
{{- end -}}
