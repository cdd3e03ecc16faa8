{{/*
The values that an instance sets under upstream.<chart>. Its author has fewer
rights than the chart's, so they are checked before anything sees them.
*/}}

{{/* Merges the instance's values into .values, as .args.upstream allows. */}}
{{- define "okdp.internal.vendor.upstream" -}}
  {{- $options := .args.upstream -}}
  {{- include "okdp.internal.needKind" (dict "value" $options "kind" "map" "what" (print .what ": the upstream option")) -}}
  {{- range $name, $_ := omit $options "protect" "append" "key" -}}
    {{- fail (printf "%s: unknown upstream option %q; use protect, append or key" $.what $name) -}}
  {{- end -}}
  {{- range $name := list "protect" "append" -}}
    {{- include "okdp.internal.needKind" (dict "value" (index $options $name) "kind" "list" "what" (printf "%s: upstream option %s" $.what $name)) -}}
  {{- end -}}
  {{- $protect := append ($options.protect | default list) "global" | toStrings -}}
  {{- $append := $options.append | default list | toStrings | uniq -}}
  {{- range $path := $append -}}
    {{- if has $path $protect -}}
      {{- fail (printf "%s: %s is both protected and appended; keep it in one list" $.what $path) -}}
    {{- end -}}
  {{- end -}}

  {{- $key := $options.key | default .chart | toString -}}
  {{- $what := printf "%s: upstream.%s" .what $key -}}
  {{- include "okdp.internal.needKind" (dict "value" .ctx.Values.upstream "kind" "map" "what" (print .what ": upstream")) -}}
  {{- $given := index (.ctx.Values.upstream | default dict) $key -}}
  {{- include "okdp.internal.needKind" (dict "value" $given "kind" "map" "what" $what) -}}
  {{- include "okdp.internal.vendor.refuseCode" (dict "value" $given "what" $what "depth" 0) -}}
  {{- include "okdp.internal.vendor.refuseProtected" (dict "map" $given "prefix" "" "protect" $protect "what" $what) -}}

  {{- $instance := deepCopy ($given | default dict) -}}
  {{- range $path := $append -}}
    {{- include "okdp.internal.vendor.append" (dict "instance" $instance "values" $.values "path" $path "what" $what) -}}
  {{- end -}}
  {{- include "okdp.internal.merge" (dict "into" .values "from" $instance) -}}
{{- end -}}

{{/* Upstream charts pass values to tpl, where code could read any Secret. */}}
{{- define "okdp.internal.vendor.refuseCode" -}}
  {{- if gt .depth 64 -}}
    {{- fail (printf "%s is nested more than 64 levels deep; flatten it" .what) -}}
  {{- else if or (kindIs "map" .value) (kindIs "slice" .value) -}}
    {{- range $key, $item := .value -}}
      {{- if contains "{{" (toString $key) -}}
        {{- fail (printf `%s has the key %q; an instance may not set template code, so remove the "{{"` $.what $key) -}}
      {{- end -}}
      {{- $what := printf (ternary "%s.%v" "%s[%v]" (kindIs "string" $key)) $.what $key -}}
      {{- include "okdp.internal.vendor.refuseCode" (dict "value" $item "what" $what "depth" (add1 $.depth)) -}}
    {{- end -}}
  {{- else if contains "{{" (toString .value) -}}
    {{- fail (printf `%s contains "{{"; an instance may not set template code, so remove it` .what) -}}
  {{- end -}}
{{- end -}}

{{/*
Refuses what in .map would change a path of .protect. Paths are compared as
joined text, so that a key with dots, such as a label's, can be protected too.
*/}}
{{- define "okdp.internal.vendor.refuseProtected" -}}
  {{- range $key, $value := .map -}}
    {{- $path := print $.prefix $key -}}
    {{- $below := list -}}
    {{- range $protected := $.protect -}}
      {{- if eq $path $protected -}}
        {{- fail (printf "%s.%s is protected: the platform relies on it, so remove it from the instance's values" $.what $path) -}}
      {{- else if hasPrefix (print $path ".") $protected -}}
        {{- $below = append $below $protected -}}
      {{- end -}}
    {{- end -}}
    {{- if not $below }}{{ continue }}{{ end -}}
    {{- if not (kindIs "map" $value) -}}
      {{- fail (printf "%s.%s must be a map: anything else would replace %s, which is protected" $.what $path (first $below)) -}}
    {{- end -}}
    {{- include "okdp.internal.vendor.refuseProtected" (dict "map" $value "prefix" (print $path ".") "protect" $below "what" $.what) -}}
  {{- end -}}
{{- end -}}

{{/* Puts the list at .path of .values ahead of the one that .instance sets. */}}
{{- define "okdp.internal.vendor.append" -}}
  {{- $added := dict "in" .instance "path" .path -}}
  {{- include "okdp.internal.find" $added -}}
  {{- if $added.found -}}
    {{- if not (kindIs "slice" $added.value) -}}
      {{- fail (printf "%s.%s must be a list: it is appended to the chart's own" .what .path) -}}
    {{- end -}}
    {{- $base := dict "in" .values "path" .path -}}
    {{- include "okdp.internal.find" $base -}}
    {{- include "okdp.internal.needKind" (dict "value" $base.value "kind" "list" "what" (printf "%s.%s cannot be appended: the chart's own value" .what .path)) -}}
    {{- $keys := splitList "." .path -}}
    {{- $parent := .instance -}}
    {{- range initial $keys }}{{ $parent = get $parent . }}{{ end -}}
    {{- if $base.value }}{{ $_ := set $parent (last $keys) (concat $base.value $added.value) }}{{ end -}}
  {{- end -}}
{{- end -}}
