{{/* Code generated from libs/contracts by go generate. DO NOT EDIT. */}}

{{/* JSON: each contract's schema, by name. */}}
{{- define "okdp.contracts" -}}
{
"database-server": {"$schema":"http://json-schema.org/draft-07/schema#","title":"Database server","type":"object","additionalProperties":false,"x-okdp-contract":"database-server","x-okdp-external":true,"x-okdp-category":"database","x-okdp-icon":"pi pi-database","required":["host","dbName","port","engine","driver"],"properties":{"host":{"type":"string","title":"Host","description":"The server's name or address."},"dbName":{"type":"string","title":"Database","description":"The database to open."},"port":{"type":"integer","title":"Port","description":"The server's TCP port. The default is the same for either engine.","minimum":1,"maximum":65535,"default":5432},"engine":{"type":"string","title":"Engine","description":"The kind of server.","enum":["postgresql","mysql"],"default":"postgresql"},"driver":{"type":"string","title":"JDBC driver","description":"The driver's class. It follows the engine unless given.","x-okdp-derived":{"from":"engine","map":{"postgresql":"org.postgresql.Driver","mysql":"com.mysql.cj.jdbc.Driver"}}},"sslMode":{"type":"string","title":"SSL mode","description":"How a PostgreSQL client uses TLS.","enum":["prefer","require","verify-ca","verify-full","disable"],"default":"prefer","x-ui-condition":{"field":"engine","value":"postgresql"}},"tls":{"type":"string","title":"TLS","description":"How a MySQL client uses TLS.","enum":["false","preferred","true","skip-verify"],"x-ui-condition":{"field":"engine","value":"mysql"}},"username":{"type":"string","title":"User name","description":"Read from the connection's Secret.","x-okdp-secret":true,"x-okdp-required":true},"password":{"type":"string","title":"Password","description":"Read from the connection's Secret.","x-okdp-secret":true,"x-okdp-required":true}}},
"hive": {"$schema":"http://json-schema.org/draft-07/schema#","title":"Hive metastore","type":"object","additionalProperties":false,"x-okdp-contract":"hive","x-okdp-external":true,"x-okdp-category":"catalog","x-okdp-icon":"pi pi-table","x-okdp-endpoint-from":["thriftUri"],"required":["thriftUri"],"properties":{"thriftUri":{"type":"string","title":"Thrift URI","description":"Where the metastore listens, as thrift://HOST:PORT."}},"x-okdp-internal":{"thriftUri":"thrift://${ref}-hive-metastore.${namespace}.svc:9083"}},
"iceberg-catalog": {"$schema":"http://json-schema.org/draft-07/schema#","title":"Iceberg REST catalog","type":"object","additionalProperties":false,"x-okdp-contract":"iceberg-catalog","x-okdp-external":true,"x-okdp-category":"catalog","x-okdp-icon":"pi pi-database","x-okdp-endpoint-from":["internalUri","uri"],"required":["uri"],"properties":{"uri":{"type":"string","title":"URI","description":"The catalog's REST endpoint, from outside the cluster."},"internalUri":{"type":"string","title":"Internal URI","description":"The same endpoint, from inside the cluster."},"realm":{"type":"string","title":"Realm","description":"The realm to ask for, where the catalog has several."}},"x-okdp-internal":{"uri":"https://polaris-${namespace}.${suffix}/api/catalog","internalUri":"http://${ref}-polaris.${namespace}.svc:8181/api/catalog"}},
"s3": {"$schema":"http://json-schema.org/draft-07/schema#","title":"S3 object store","type":"object","additionalProperties":false,"x-okdp-contract":"s3","x-okdp-external":true,"x-okdp-category":"storage","x-okdp-icon":"pi pi-box","x-okdp-endpoint-from":["internalUrl","apiUrl"],"required":["apiUrl"],"properties":{"apiUrl":{"type":"string","title":"API URL","description":"The S3 endpoint."},"internalUrl":{"type":"string","title":"Internal URL","description":"The same endpoint, from inside the cluster."},"consoleUrl":{"type":"string","title":"Console URL","description":"The store's web interface."},"bucket":{"type":"string","title":"Bucket","description":"The bucket to use."},"region":{"type":"string","title":"Region","description":"The region that requests are signed for.","default":"us-east-1"},"pathStyle":{"type":"boolean","title":"Path style","description":"Whether the bucket goes in the path instead of the host name.","default":true},"accessKey":{"type":"string","title":"Access key","description":"Read from the connection's Secret.","x-okdp-secret":true},"secretKey":{"type":"string","title":"Secret key","description":"Read from the connection's Secret.","x-okdp-secret":true}}},
"trino": {"$schema":"http://json-schema.org/draft-07/schema#","title":"Trino","type":"object","additionalProperties":false,"x-okdp-contract":"trino","x-okdp-external":true,"x-okdp-category":"query-engine","x-okdp-icon":"pi pi-server","x-okdp-endpoint-from":["internalUri","uri","url"],"required":["url","uri"],"properties":{"url":{"type":"string","title":"URL","description":"The coordinator's web address."},"uri":{"type":"string","title":"URI","description":"The address for SQL clients, from outside the cluster."},"internalUri":{"type":"string","title":"Internal URI","description":"The address for SQL clients, from inside the cluster."},"catalogs":{"type":"array","title":"Catalogs","description":"The catalogs that this Trino serves.","items":{"type":"string"}}},"x-okdp-internal":{"url":"https://trino-${namespace}.${suffix}","uri":"trino://trino@trino-${namespace}.${suffix}:443","internalUri":"trino://trino@${ref}-trino.${namespace}.svc:8080"}}
}
{{- end -}}

{{- define "okdp.contract.database-server.provide" -}}
  {{- include "okdp.contract.provide" (set (omit . "contract") "contract" "database-server") -}}
{{- end -}}

{{- define "okdp.contract.hive.provide" -}}
  {{- include "okdp.contract.provide" (set (omit . "contract") "contract" "hive") -}}
{{- end -}}

{{- define "okdp.contract.iceberg-catalog.provide" -}}
  {{- include "okdp.contract.provide" (set (omit . "contract") "contract" "iceberg-catalog") -}}
{{- end -}}

{{- define "okdp.contract.s3.provide" -}}
  {{- include "okdp.contract.provide" (set (omit . "contract") "contract" "s3") -}}
{{- end -}}

{{- define "okdp.contract.trino.provide" -}}
  {{- include "okdp.contract.provide" (set (omit . "contract") "contract" "trino") -}}
{{- end -}}
