{{/*
Plain data handling for the other files.

Helpers under okdp.internal are private. One that yields data writes it into a
dict that the caller passes: a trip through YAML would cost time and change
number types.
*/}}

{{/* Any value as text. Null is empty, and a large number has no exponent. */}}
{{- define "okdp.internal.text" -}}
  {{- if kindIs "string" . -}}
    {{- . -}}
  {{- else if not (kindIs "invalid" .) -}}
    {{- toJson . -}}
  {{- end -}}
{{- end -}}

{{/* Prints something when a switch is false or "false". Absent is not off. */}}
{{- define "okdp.internal.off" -}}
  {{- if eq (toString .) "false" }}off{{ end -}}
{{- end -}}

{{/* toYaml, keeping the last line break where a block scalar may need it. */}}
{{- define "okdp.internal.yaml" -}}
  {{- $yaml := toYaml . -}}
  {{- $yaml -}}
  {{- if regexMatch `(?m)\|[0-9+]*$` $yaml }}{{ "\n" }}{{ end -}}
{{- end -}}

{{/* One object as a document, safe to place right after any other output. */}}
{{- define "okdp.internal.object" -}}
  {{- print "\n---\n" (toYaml .) "\n" -}}
{{- end -}}

{{/* Refuses a call to .helper whose .args lack the root context. */}}
{{- define "okdp.internal.needContext" -}}
  {{- if not (and (kindIs "map" .args) (kindIs "map" .args.ctx) .args.ctx.Release) -}}
    {{- fail (printf `%s: ctx is required; call it with (dict "ctx" $ ...)` .helper) -}}
  {{- end -}}
{{- end -}}

{{/* Refuses a .value that is set and is not of .kind, "map" or "list". */}}
{{- define "okdp.internal.needKind" -}}
  {{- if not (has (kindOf .value) (list "invalid" (replace "list" "slice" .kind))) -}}
    {{- $found := get (dict "slice" "list" "map" "map" "string" "string" "bool" "boolean") (kindOf .value) -}}
    {{- fail (printf "%s must be a %s, not a %s" .what .kind ($found | default "number")) -}}
  {{- end -}}
{{- end -}}

{{/*
Follows the dotted .path from .in. Sets .found, and .value, which is null where
the path is absent or leads through something that is not a map.
*/}}
{{- define "okdp.internal.find" -}}
  {{- $node := .in -}}
  {{- $found := true -}}
  {{- range $key := splitList "." .path -}}
    {{- $found = and $found (kindIs "map" $node) (hasKey $node $key) -}}
    {{- if $found }}{{ $node = index $node $key }}{{ end -}}
  {{- end -}}
  {{- $_ := set . "found" $found -}}
  {{- if $found }}{{ $_ = set . "value" $node }}{{ end -}}
{{- end -}}

{{/*
Copies .from over .into: maps merge, and all else replaces. Sprig's merge
functions skip null and share nested maps with their source.
*/}}
{{- define "okdp.internal.merge" -}}
  {{- $into := .into -}}
  {{- range $key, $value := .from -}}
    {{- if kindIs "map" $value -}}
      {{- if not (kindIs "map" (get $into $key)) }}{{ $_ := set $into $key dict }}{{ end -}}
      {{- include "okdp.internal.merge" (dict "into" (get $into $key) "from" $value) -}}
    {{- else if kindIs "slice" $value -}}
      {{- $_ := set $into $key (deepCopy $value) -}}
    {{- else -}}
      {{- $_ := set $into $key $value -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{/* Copies the map .from into .into with each value as text, as labels need. */}}
{{- define "okdp.internal.mergeText" -}}
  {{- include "okdp.internal.needKind" (dict "value" .from "kind" "map" "what" .what) -}}
  {{- range $key, $value := .from -}}
    {{- $_ := set $.into $key (include "okdp.internal.text" $value) -}}
  {{- end -}}
{{- end -}}

{{/* The message in a result of fromYaml, which reports failure as a map. */}}
{{- define "okdp.internal.yamlError" -}}
  {{- if and (eq (len .) 1) (hasPrefix "error " (toString .Error)) }}{{ .Error }}{{ end -}}
{{- end -}}

{{/* Sets .value to the map in the YAML .text. Several documents merge. */}}
{{- define "okdp.internal.parse" -}}
  {{- $value := dict -}}
  {{- range $text := regexSplit `(?m)\n---(?:[ \t\r]|$)` .text -1 -}}
    {{- $document := print $text (ternary "" "\n" (hasSuffix "\n" $text)) | fromYaml | default dict -}}
    {{- with include "okdp.internal.yamlError" $document -}}
      {{- fail (printf "%s is not a valid YAML map: %s" $.what .) -}}
    {{- end -}}
    {{- if $value -}}
      {{- include "okdp.internal.merge" (dict "into" $value "from" $document) -}}
    {{- else -}}
      {{- $value = $document -}}
    {{- end -}}
  {{- end -}}
  {{- $_ := set . "value" $value -}}
{{- end -}}
