{{/*
(dict "ctx" $ "values" MAP "name" NAME): vendor/oidc-dcr, whose fixed object
names become "name", so that a namespace can hold several clients. Other
options go on to okdp.vendor.render.
*/}}
{{- define "okdp.vendor.oidcDcr" -}}
  {{- include "okdp.internal.needContext" (dict "helper" "okdp.vendor.oidcDcr" "args" .) -}}
  {{- $oidc := include "okdp.oidc" . | fromYaml -}}
  {{- $name := .name | default (print .ctx.Release.Name "-oidc-dcr") | toString -}}
  {{- include "okdp.internal.needKind" (dict "value" $oidc.dcr.image "kind" "map" "what" "global.okdp.oidc.dcr.image") -}}
  {{- include "okdp.internal.needKind" (dict "value" .values "kind" "map" "what" "okdp.vendor.oidcDcr: values") -}}
  {{- with include "okdp.internal.yamlError" (.values | default dict) -}}
    {{- fail (printf "okdp.vendor.oidcDcr: values came from text that is not a valid YAML map: %s" .) -}}
  {{- end -}}
  {{- $values := dict -}}
  {{- with $oidc.dcr.image }}{{ $_ := set $values "image" . }}{{ end -}}
  {{- range $layer := list .values (dict "security" (dict "service_account" $name "role" $name)) -}}
    {{- include "okdp.internal.merge" (dict "into" $values "from" $layer) -}}
  {{- end -}}

  {{- $render := omit . "name" -}}
  {{- $_ := set $render "chart" "oidc-dcr" -}}
  {{- $_ = set $render "values" $values -}}
  {{- $_ = set $render "valuesName" (.valuesName | default (print $name "-values")) -}}
  {{- $stream := dict
        "text" (include "okdp.vendor.render" $render) "editor" "okdp.internal.dcr.rename"
        "name" $name "issuer" $oidc.issuerUri
        "missing" (dict "Job dcr" true "ConfigMap dcr" true "RoleBinding dcr" true "Service dcr-headless" true) -}}
  {{- include "okdp.internal.editStream" $stream -}}
  {{- with keys $stream.missing | sortAlpha -}}
    {{- fail (printf "okdp.vendor.oidcDcr: vendor/oidc-dcr rendered no %s; the upstream chart changed, so vendor version 0.4.0" (join ", no " .)) -}}
  {{- end -}}
{{- end -}}

{{- define "okdp.internal.dcr.rename" -}}
  {{- $object := .object -}}
  {{- $name := .stream.name -}}
  {{- $id := printf "%v %v" $object.kind ($object.metadata).name -}}
  {{- if hasKey .stream.missing $id -}}
    {{- $_ := unset .stream.missing $id -}}
    {{- $_ = set . "changed" true -}}
    {{- $_ = set $object.metadata "name" $name -}}
    {{- if eq $object.kind "Service" -}}
      {{- $_ = set $object.metadata "name" (include "okdp.internal.cut" (print $name "-headless")) -}}
      {{- $_ = set $object.spec "selector" (dict "job-name" $name) -}}
    {{- else if eq $object.kind "Job" -}}
      {{- /* A provider that answers may refuse clients until it is configured. */ -}}
      {{- $_ = set $object.spec "backoffLimit" 6 -}}
      {{- $pod := $object.spec.template.spec -}}
      {{- range $volume := $pod.volumes -}}
        {{- if eq (toString ($volume.configMap).name) "dcr" }}{{ $_ := set $volume.configMap "name" $name }}{{ end -}}
      {{- end -}}
      {{- with .stream.issuer }}{{ include "okdp.internal.dcr.awaitProvider" (dict "pod" $pod "issuer" .) }}{{ end -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{/*
Adds an init container to .pod that waits for .issuer. The Job's own script
would take the error page of a provider that is starting for an answer.
*/}}
{{- define "okdp.internal.dcr.awaitProvider" -}}
  {{- $main := first .pod.containers -}}
  {{- $curlOption := "" -}}
  {{- range $main.env -}}
    {{- if eq .name "CURL_OPTION" }}{{ $curlOption = include "okdp.internal.text" .value }}{{ end -}}
  {{- end -}}
  {{- $wait := pick $main "image" "imagePullPolicy" "volumeMounts" "securityContext" "resources" -}}
  {{- $_ := set $wait "name" "wait-oidc-provider" -}}
  {{- $_ = set $wait "command" (list "/bin/sh" "-c" (include "okdp.internal.dcr.script" .)) -}}
  {{- $_ = set $wait "env" (list
        (dict "name" "OIDC_DISCOVERY_URL" "value" (print (toString .issuer | trimSuffix "/") "/.well-known/openid-configuration"))
        (dict "name" "CURL_OPTION" "value" $curlOption)) -}}
  {{- $_ = set .pod "initContainers" (append (.pod.initContainers | default list) $wait) -}}
{{- end -}}

{{- define "okdp.internal.dcr.script" -}}
ca=/usr/local/share/ca-certificates/ca.crt
answers() {
  body=$(curl $CURL_OPTION --fail --silent --show-error --max-time 10 "$@" "$OIDC_DISCOVERY_URL") &&
    [ "$(printf %s "$body" | jq -r type 2>/dev/null)" = object ]
}
deadline=$(($(date +%s) + 600))
until { [ -f "$ca" ] && answers --cacert "$ca"; } || answers; do
  if [ "$(date +%s)" -ge "$deadline" ]; then
    echo "$OIDC_DISCOVERY_URL gave no JSON in 10 minutes" >&2
    exit 1
  fi
  echo "waiting for $OIDC_DISCOVERY_URL"
  sleep 5
done
{{- end -}}
