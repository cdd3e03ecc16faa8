{{- define "okdp.instance.url" }} {{ include "okdp.url" . }} {{ end -}}
{{- define "okdp.instance.usage" }}
Open it.
---
Then: "log in".

{{ end -}}
{{- define "okdp.instance.outputs" -}}
{{- include "okdp.contract.hive.provide" (dict "ctx" . "values" (dict "thriftUri" "thrift://demo-hive-metastore.data.svc:9083")) -}}
{{- include "okdp.contract.trino.provide" (dict "ctx" . "name" "other" "secretRef" "made-elsewhere" "values" (dict "url" "https://t" "uri" "trino://t" "catalogs" (list "lake"))) }}
{{ include "okdp.contract.iceberg-catalog.provide" (dict "ctx" . "values" (dict "uri" "https://polaris-data.example.org/api/catalog" "realm" "main")) }}
{{ include "okdp.contract.s3.provide" (dict "ctx" . "values" (dict "apiUrl" "https://s3") "secret" (dict "stringData" (dict "accessKey" "a" "secretKey" 12345678))) }}
{{ include "okdp.contract.database-server.provide" (dict "ctx" . "values" (dict "host" "db" "dbName" "shop") "secret" (dict "generate" (list (dict "key" "password")) "stringData" (dict "username" "shop"))) }}
{{- end -}}
