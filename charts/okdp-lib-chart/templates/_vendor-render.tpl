{{/*
(dict "ctx" $ "chart" DIRECTORY "values" MAP ...): the objects of the chart in
vendor/<chart>, as Helm would render them for this release, and a ConfigMap of
the values that it received.
*/}}
{{- define "okdp.vendor.render" -}}
  {{- include "okdp.internal.needContext" (dict "helper" "okdp.vendor.render" "args" .) -}}
  {{- $vendored := dict "ctx" .ctx "args" . "helper" "okdp.vendor.render" -}}
  {{- include "okdp.internal.vendor.open" $vendored -}}
  {{- include "okdp.internal.vendor.libraries" $vendored -}}
  {{- include "okdp.internal.vendor.values" $vendored -}}
  {{- /* Written down first: templates may change their values as they run. */ -}}
  {{- $record := include "okdp.internal.vendor.valuesConfigMap" $vendored -}}
  {{- include "okdp.internal.vendor.compile" $vendored -}}
  {{- include "okdp.internal.vendor.execute" $vendored -}}

  {{- $label := not (include "okdp.internal.off" .instanceLabel) -}}
  {{- range $output := $vendored.outputs -}}
    {{- $stream := dict "text" (replace "<no value>" "" $output) "instance" $.ctx.Release.Name -}}
    {{- if $label }}{{ $_ := set $stream "editor" "okdp.internal.addInstanceLabel" }}{{ end -}}
    {{- include "okdp.internal.editStream" $stream -}}
  {{- end -}}
  {{- $record -}}
{{- end -}}

{{/*
Runs .manifests from .program, and sets .outputs to their text by name.

One tpl call does it all. It works on a copy of the template set, so the
vendored chart's defines hide the wrapper's during the call and are gone after.
*/}}
{{- define "okdp.internal.vendor.execute" -}}
  {{- $root := dict -}}
  {{- with .ctx.Template -}}
    {{- /* An emptied copy has Helm's own map type, with AsMap and the like. */ -}}
    {{- $root = deepCopy . -}}
    {{- range keys $root }}{{ $_ := unset $root . }}{{ end -}}
  {{- end -}}
  {{- $values := deepCopy $root -}}
  {{- range $key, $value := .values }}{{ $_ := set $values $key $value }}{{ end -}}
  {{- range $name, $defaults := .libraryValues -}}
    {{- $given := get $values $name -}}
    {{- if kindIs "map" $given }}{{ include "okdp.internal.merge" (dict "into" $defaults "from" $given) }}{{ end -}}
    {{- $_ := set $values $name $defaults -}}
  {{- end -}}
  {{- range $key, $value := dict
        "Values" $values "Chart" .metadata "Release" (deepCopy .ctx.Release)
        "Capabilities" .ctx.Capabilities "Files" .ctx.Files "Subcharts" dict -}}
    {{- $_ := set $root $key $value -}}
  {{- end -}}

  {{- $_ := set . "outputs" dict -}}
  {{- $run := dict "root" $root "manifests" .manifests "outputs" .outputs "Template" .ctx.Template -}}
  {{- $_ = tpl (print .program `{{ include "okdp.internal.vendor.run" . }}`) $run -}}
{{- end -}}

{{- define "okdp.internal.vendor.run" -}}
  {{- $basePath := print .root.Chart.Name "/templates" -}}
  {{- range $name := .manifests -}}
    {{- $_ := set $.root "Template" (dict "Name" $name "BasePath" $basePath) -}}
    {{- $_ = set $.outputs $name (include $name $.root) -}}
  {{- end -}}
{{- end -}}

{{/* An editor for editStream: labels .object and its pods with .instance. */}}
{{- define "okdp.internal.addInstanceLabel" -}}
  {{- include "okdp.internal.podTemplate" . -}}
  {{- range $holder := list .object .podTemplate -}}
    {{- if not $holder }}{{ continue }}{{ end -}}
    {{- $metadata := $holder.metadata | default dict -}}
    {{- if not (kindIs "map" $metadata) }}{{ continue }}{{ end -}}
    {{- $labels := $metadata.labels | default dict -}}
    {{- if and (kindIs "map" $labels) (not (hasKey $labels "app.kubernetes.io/instance")) -}}
      {{- $_ := set $labels "app.kubernetes.io/instance" $.stream.instance -}}
      {{- $_ = set $holder "metadata" (set $metadata "labels" $labels) -}}
      {{- $_ = set $ "changed" true -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
