{{/* Finds a vendored chart and reads what its Chart.yaml files say. */}}

{{/*
Opens the chart that .args.chart names. Sets .chart, .dir (with its final
slash), .what (the start of each message) and .metadata (the templates' .Chart).
*/}}
{{- define "okdp.internal.vendor.open" -}}
  {{- $chart := include "okdp.internal.text" .args.chart | trimSuffix "/" -}}
  {{- if not (regexMatch `^\w[-.\w]*$` $chart) -}}
    {{- fail (printf "%s: chart is %q; give the name of a directory under vendor/" .helper $chart) -}}
  {{- end -}}
  {{- $dir := printf "vendor/%s/" $chart -}}
  {{- $what := printf "%s %q" .helper $chart -}}
  {{- $file := dict "text" (.ctx.Files.Get (print $dir "Chart.yaml")) "what" (printf "%s: %sChart.yaml" $what $dir) -}}
  {{- if not $file.text -}}
    {{- fail (printf "%s not found; list the chart in vendor.yaml, run `wheelhouse vendor`, and keep vendor/ out of .helmignore" $file.what) -}}
  {{- end -}}
  {{- include "okdp.internal.parse" $file -}}
  {{- $_ := set . "chart" $chart -}}
  {{- $_ = set . "dir" $dir -}}
  {{- $_ = set . "what" $what -}}
  {{- $_ = set . "metadata" (dict "IsRoot" true) -}}
  {{- include "okdp.internal.vendor.metadata" (dict "into" .metadata "from" $file.value) -}}
{{- end -}}

{{/* Gives .into the fields of Helm's .Chart, from the Chart.yaml in .from. */}}
{{- define "okdp.internal.vendor.metadata" -}}
  {{- $from := .from -}}
  {{- $into := .into -}}
  {{- $_ := set $into "APIVersion" ($from.apiVersion | default "v1") -}}
  {{- range list "Name" "Version" "AppVersion" "KubeVersion" "Type" "Description" "Home" "Icon" "Condition" "Tags" -}}
    {{- $_ := set $into . (include "okdp.internal.text" (index $from (untitle .))) -}}
  {{- end -}}
  {{- $_ = set $into "Deprecated" ($from.deprecated | default false) -}}
  {{- $_ = set $into "Keywords" ($from.keywords | default list) -}}
  {{- $_ = set $into "Sources" ($from.sources | default list) -}}
  {{- $_ = set $into "Annotations" dict -}}
  {{- include "okdp.internal.mergeText" (dict "into" $into.Annotations "from" $from.annotations "what" "Chart.yaml: annotations") -}}

  {{- $maintainers := list -}}
  {{- range $from.maintainers -}}
    {{- $maintainers = append $maintainers (dict "Name" (get . "name") "Email" (get . "email") "URL" (get . "url")) -}}
  {{- end -}}
  {{- $_ = set $into "Maintainers" $maintainers -}}
  {{- $dependencies := list -}}
  {{- range $from.dependencies -}}
    {{- $dependencies = append $dependencies (dict
          "Name" (get . "name") "Version" (get . "version") "Repository" (get . "repository")
          "Condition" (get . "condition") "Alias" (get . "alias") "Tags" (.tags | default list)) -}}
  {{- end -}}
  {{- $_ = set $into "Dependencies" $dependencies -}}
{{- end -}}

{{/*
Refuses every bundled subchart but libraries. Sets .libraries to their
directories, and .libraryValues to the defaults of the chart's own, by name.
*/}}
{{- define "okdp.internal.vendor.libraries" -}}
  {{- $libraries := list -}}
  {{- $values := dict -}}
  {{- range $path, $content := .ctx.Files.Glob (print .dir "charts/**") -}}
    {{- if not (or (hasSuffix "/Chart.yaml" $path) (hasSuffix ".tgz" $path)) }}{{ continue }}{{ end -}}
    {{- $relative := trimPrefix $.dir $path -}}
    {{- if regexMatch `^(charts/[^/_.][^/]*/)*charts/[^/_.][^/]*\.tgz$` $relative -}}
      {{- fail (printf "%s: the subchart %s is an archive, which templates cannot read; `wheelhouse vendor` unpacks it" $.what $relative) -}}
    {{- else if regexMatch `^(charts/[^/_.][^/]*/)+Chart\.yaml$` $relative -}}
      {{- $file := dict "text" (toString $content) "what" (printf "%s: %s" $.what $path) -}}
      {{- include "okdp.internal.parse" $file -}}
      {{- if ne (toString $file.value.type) "library" -}}
        {{- fail (printf "%s: %s is an application subchart, not a library; add it to drop in vendor.yaml, and vendor it separately if you need it" $.what (dir $relative)) -}}
      {{- end -}}
      {{- $libraries = append $libraries (print (dir $path) "/") -}}
      {{- if eq (dir (dir $relative)) "charts" -}}
        {{- $valuesPath := print (dir $path) "/values.yaml" -}}
        {{- $defaults := dict "text" ($.ctx.Files.Get $valuesPath) "what" (printf "%s: %s" $.what $valuesPath) -}}
        {{- include "okdp.internal.parse" $defaults -}}
        {{- with $defaults.value }}{{ $_ := set $values (toString $file.value.name) . }}{{ end -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
  {{- $_ := set . "libraries" $libraries -}}
  {{- $_ = set . "libraryValues" $values -}}
{{- end -}}
