{{/*
(dict "rendered" TEXT "name" SECRET "key" KEY "to" SECRET "toKey" KEY): the
rendered objects, with each env reference to that key of Secret "name" pointed
at Secret "to". "toKey" defaults to "key".
*/}}
{{- define "okdp.vendor.secretKeyRef" -}}
  {{- range $argument := list "rendered" "name" "key" "to" -}}
    {{- if not (index $ $argument) -}}
      {{- fail (printf "okdp.vendor.secretKeyRef: %s is required" $argument) -}}
    {{- end -}}
  {{- end -}}
  {{- $stream := dict
        "text" .rendered "editor" "okdp.internal.repoint"
        "name" (toString .name) "key" (toString .key)
        "to" (toString .to) "toKey" (.toKey | default .key | toString) -}}
  {{- include "okdp.internal.editStream" $stream -}}
  {{- if not $stream.changed -}}
    {{- fail (printf "okdp.vendor.secretKeyRef: no container has a secretKeyRef to key %q of Secret %q; check whether the upstream chart changed" $stream.key $stream.name) -}}
  {{- end -}}
{{- end -}}

{{- define "okdp.internal.repoint" -}}
  {{- include "okdp.internal.podTemplate" . -}}
  {{- $pod := (.podTemplate).spec | default dict -}}
  {{- range $container := concat ($pod.initContainers | default list) ($pod.containers | default list) -}}
    {{- range $variable := ($container).env -}}
      {{- $ref := (($variable).valueFrom).secretKeyRef -}}
      {{- if and $ref (eq (toString $ref.name) $.stream.name) (eq (toString $ref.key) $.stream.key) -}}
        {{- $_ := set $ref "name" $.stream.to -}}
        {{- $_ = set $ref "key" $.stream.toKey -}}
        {{- $_ = set $ "changed" true -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
