{{/*
(dict "ctx" $ "ref" NAME "contract" NAME "field" PARAMETER): the connection that
ref names, as YAML. It is connections.<ref> if the values hold one, and
otherwise the release of that name in this namespace. "field" is for messages.
*/}}
{{- define "okdp.connection" -}}
  {{- include "okdp.internal.needContext" (dict "helper" "okdp.connection" "args" .) -}}
  {{- $schema := include "okdp.contract.schema" . | fromJson -}}
  {{- $ref := include "okdp.internal.text" .ref -}}
  {{- $parameter := .field | default "ref" -}}
  {{- if not $ref -}}
    {{- fail (printf "okdp.connection: %s is empty; set it to the name of a %s connection" $parameter .contract) -}}
  {{- end -}}
  {{- $connections := .ctx.Values.connections | default dict -}}
  {{- include "okdp.internal.needKind" (dict "value" $connections "kind" "map" "what" "okdp.connection: connections") -}}

  {{- $source := ternary "external" "internal" (hasKey $connections $ref) -}}
  {{- $connection := dict
        "ctx" .ctx "ref" $ref "contract" .contract "schema" $schema "entry" (get $connections $ref)
        "what" (printf "okdp.connection: connection %q (%s)" $ref $parameter) -}}
  {{- include (print "okdp.internal.connection." $source) $connection -}}
  {{- include "okdp.internal.completeFields" $connection -}}

  {{- $result := set $connection.fields "okdp" (dict "ref" $ref "contract" .contract "source" $source) -}}
  {{- with $connection.secretName }}{{ $_ := set $result "secretRef" (dict "name" .) }}{{ end -}}
  {{- include "okdp.internal.yaml" $result -}}
{{- end -}}

{{/* Sets .fields and .secretName from the .entry of a connection file. */}}
{{- define "okdp.internal.connection.external" -}}
  {{- if not (kindIs "map" .entry) -}}
    {{- fail (printf "%s: connections.%s must be a map of contract and its fields" .what .ref) -}}
  {{- end -}}
  {{- $contract := include "okdp.internal.text" .entry.contract -}}
  {{- if ne $contract .contract -}}
    {{- fail (printf "%s: its contract is %q, but %s is needed; correct connections.%s.contract or name another connection" .what $contract .contract .ref) -}}
  {{- end -}}
  {{- $secretRef := .entry.secretRef -}}
  {{- if and (kindIs "map" $secretRef) $secretRef.name -}}
    {{- $_ := set . "secretName" (include "okdp.internal.text" $secretRef.name) -}}
  {{- else if not (kindIs "invalid" $secretRef) -}}
    {{- fail (printf "%s: secretRef must be a map with a name, such as {name: my-credentials}" .what) -}}
  {{- end -}}
  {{- $_ := set . "fields" (omit .entry "contract" "description" "secretRef") -}}
{{- end -}}

{{/* Sets .fields and .secretName from the contract's naming convention. */}}
{{- define "okdp.internal.connection.internal" -}}
  {{- $patterns := get .schema "x-okdp-internal" | default dict -}}
  {{- if not $patterns -}}
    {{- fail (printf "%s: there is no connections.%s, and contract %s has no naming convention for internal instances; add a connection file" .what .ref .contract) -}}
  {{- end -}}
  {{- $fields := dict -}}
  {{- range $name, $pattern := $patterns -}}
    {{- $_ := set $fields $name (include "okdp.internal.convention" (dict "ctx" $.ctx "ref" $.ref "pattern" $pattern)) -}}
  {{- end -}}
  {{- $_ := set . "fields" $fields -}}
  {{- range $property := .schema.properties -}}
    {{- if get $property "x-okdp-secret" -}}
      {{- $_ := set $ "secretName" (printf "%s-%s-credentials" $.ref $.contract) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
