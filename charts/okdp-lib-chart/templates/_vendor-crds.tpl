{{/*
(dict "ctx" $ "chart" DIRECTORY): the files under vendor/<chart>/crds as
ordinary objects, which are upgraded with the release and outlive it.
*/}}
{{- define "okdp.vendor.crds" -}}
  {{- include "okdp.internal.needContext" (dict "helper" "okdp.vendor.crds" "args" .) -}}
  {{- $dir := printf "vendor/%s/crds/" (include "okdp.internal.text" .chart | trimSuffix "/") -}}
  {{- $found := false -}}
  {{- range $path, $content := .ctx.Files.Glob (print $dir "**") -}}
    {{- if not (has (ext $path) (list ".yaml" ".yml")) }}{{ continue }}{{ end -}}
    {{- $file := dict "text" (toString $content | replace "\r\n" "\n") -}}
    {{- include "okdp.internal.split" $file -}}
    {{- range $text := $file.documents -}}
      {{- with include "okdp.internal.vendor.crd" (dict "text" $text "what" (print "okdp.vendor.crds: " $path)) -}}
        {{- $found = true -}}
        {{- . -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
  {{- if not $found -}}
    {{- fail (printf "okdp.vendor.crds: no CustomResourceDefinition under %s; run `wheelhouse vendor`, or remove the call if the chart has none" $dir) -}}
  {{- end -}}
{{- end -}}

{{/*
One document with the annotations added, or nothing if it holds only comments.
Where the metadata is a plain block, only that is parsed and written again: the
schema below it can run to megabytes.
*/}}
{{- define "okdp.internal.vendor.crd" -}}
  {{- $text := print "\n" .text -}}
  {{- $block := regexFind `\nmetadata:[ \t]*\n(?:(?:[ \t#].*)?\n)+` $text -}}
  {{- $head := fromYaml $block | default dict -}}
  {{- $plain := and
        (kindIs "map" $head.metadata)
        (not (contains " &" $block))
        (regexMatch `\nkind:[ \t]+["']?CustomResourceDefinition["']?[ \t]*\n` $text) -}}
  {{- if $plain -}}
    {{- include "okdp.internal.vendor.keepCrd" $head -}}
    {{- print "\n---" (replace $block (printf "\n%s\n" (toYaml $head)) $text) -}}
  {{- else -}}
    {{- include "okdp.internal.parse" . -}}
    {{- with .value -}}
      {{- if ne (toString .kind) "CustomResourceDefinition" -}}
        {{- fail (printf "%s holds a document of kind %q, not a CustomResourceDefinition; add the file to drop in vendor.yaml" $.what (include "okdp.internal.text" .kind)) -}}
      {{- end -}}
      {{- include "okdp.internal.vendor.keepCrd" . -}}
      {{- include "okdp.internal.object" . -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{- define "okdp.internal.vendor.keepCrd" -}}
  {{- include "okdp.internal.merge" (dict "into" . "from" (dict "metadata" (dict "annotations" (dict
        "helm.sh/resource-policy" "keep"
        "argocd.argoproj.io/sync-options" "Delete=false,ServerSideApply=true")))) -}}
{{- end -}}
