{{/* What a contract's schema asks of a connection, on both of its ends. */}}

{{/* (dict "contract" NAME): that contract's schema, as JSON. */}}
{{- define "okdp.contract.schema" -}}
  {{- $contracts := include "okdp.contracts" . | fromJson -}}
  {{- $name := include "okdp.internal.text" .contract -}}
  {{- if not (hasKey $contracts $name) -}}
    {{- fail (printf "okdp: unknown contract %q; use one of %s" $name (keys $contracts | sortAlpha | join ", ")) -}}
  {{- end -}}
  {{- get $contracts $name | toJson -}}
{{- end -}}

{{/* One x-okdp-internal .pattern, for the release .ref in .ctx's namespace. */}}
{{- define "okdp.internal.convention" -}}
  {{- $text := replace "${namespace}" .ctx.Release.Namespace .pattern -}}
  {{- if contains "${suffix}" $text -}}
    {{- $suffix := include "okdp.internal.requiredText" (dict "ctx" .ctx "path" "ingress.suffix") -}}
    {{- $text = replace "${suffix}" $suffix $text -}}
  {{- end -}}
  {{- replace "${ref}" .ref $text -}}
{{- end -}}

{{/*
Completes .fields in place from .schema, and refuses what breaks the contract.
.what opens each message.
*/}}
{{- define "okdp.internal.completeFields" -}}
  {{- $fields := .fields -}}
  {{- $contract := get .schema "x-okdp-contract" -}}
  {{- $properties := .schema.properties | default dict -}}
  {{- $public := list -}}
  {{- range $name, $property := $properties -}}
    {{- if not (get $property "x-okdp-secret") }}{{ $public = append $public $name }}{{ end -}}
  {{- end -}}
  {{- range $name, $_ := $fields -}}
    {{- if not (hasKey $properties $name) -}}
      {{- fail (printf "%s: unknown field %q; contract %s has %s" $.what $name $contract (join ", " $public)) -}}
    {{- else if not (has $name $public) -}}
      {{- fail (printf "%s: %s is a secret field; put it in a Secret and name that in secretRef" $.what $name) -}}
    {{- end -}}
  {{- end -}}

  {{- include "okdp.internal.fillFields" (dict "fields" $fields "properties" $properties) -}}

  {{- range $name, $value := $fields -}}
    {{- $allowed := get (get $properties $name | default dict) "enum" -}}
    {{- $text := include "okdp.internal.text" $value -}}
    {{- if and $allowed (not (has $text $allowed)) -}}
      {{- fail (printf "%s: %s is %q; use one of %s" $.what $name $text (join ", " $allowed)) -}}
    {{- end -}}
  {{- end -}}
  {{- range $name := .schema.required -}}
    {{- if not (include "okdp.internal.text" (get $fields $name)) -}}
      {{- fail (printf "%s: field %s is required by contract %s; give it a value" $.what $name $contract) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{/* Fills absent .fields: plain defaults first, as the others depend on them. */}}
{{- define "okdp.internal.fillFields" -}}
  {{- $fields := .fields -}}
  {{- range $name, $property := .properties -}}
    {{- if and (hasKey $property "default") (not (hasKey $property "x-ui-condition")) (not (hasKey $fields $name)) -}}
      {{- $_ := set $fields $name $property.default -}}
    {{- end -}}
  {{- end -}}
  {{- range $name, $property := .properties -}}
    {{- if hasKey $fields $name }}{{ continue }}{{ end -}}
    {{- with get $property "x-ui-condition" -}}
      {{- if and (hasKey $property "default") (eq (toString (get $fields .field)) (toString .value)) -}}
        {{- $_ := set $fields $name $property.default -}}
      {{- end -}}
    {{- end -}}
    {{- with get $property "x-okdp-derived" -}}
      {{- with get .map (toString (get $fields .from)) }}{{ $_ := set $fields $name . }}{{ end -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
