{{- define "status-page.values" -}}
{{- $hive := include "okdp.connection" (dict "ctx" . "ref" .Values.metastore "contract" "hive" "field" "metastore") | fromYaml -}}
page: {{ print "Metastore: " $hive.thriftUri | quote }}
env:
  - name: METASTORE_URI
    value: {{ $hive.thriftUri | quote }}
  - name: SESSION_KEY
    valueFrom:
      secretKeyRef: {name: {{ .Release.Name }}-internal, key: session-key}
{{- end -}}
