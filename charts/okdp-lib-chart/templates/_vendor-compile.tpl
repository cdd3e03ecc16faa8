{{/*
Joins a vendored chart's template files into one text for tpl.

Helm makes each file a template named by its path. Here a file becomes a define
of that name, and since defines do not nest, its own are dealt with in two
copies that need no search for the matching "end":

  - In the copy that is the file's body, `define "x"` becomes `if false`.
  - In a copy that never runs, it becomes `block "x" .`, which defines x from
    any depth.
*/}}

{{/* Regular expressions for a quoted constant, and for a comment or an action. */}}
{{- define "okdp.internal.pattern.quoted" -}}
  "(?:\\.|[^"\\])*"|`[^`]*`|'(?:\\.|[^'\\])+'
{{- end -}}
{{- define "okdp.internal.pattern.action" -}}
  \{\{(?:-\s)?/\*.*?\*/(?:\s-)?\}\}|\{\{(?:{{ include "okdp.internal.pattern.quoted" . }}|[^"`'])*?\}\}
{{- end -}}

{{/* Sets .program, and .manifests: the names to run, in Helm's order. */}}
{{- define "okdp.internal.vendor.compile" -}}
  {{- /* Keyed so that the file whose define wins in Helm sorts first. */ -}}
  {{- $files := dict -}}
  {{- range $dir := prepend .libraries .dir -}}
    {{- range $path, $content := $.ctx.Files.Glob (print $dir "templates/**") -}}
      {{- $partial := hasPrefix "_" (base $path) -}}
      {{- if not (or $partial (eq $dir $.dir)) }}{{ continue }}{{ end -}}
      {{- $text := toString $content -}}
      {{- $skipped := or (hasPrefix (print $dir "templates/tests/") $path) (hasSuffix "NOTES.txt" $path) -}}
      {{- if and $skipped (not $partial) (not (regexMatch `\{\{-?\s*define\s` $text)) }}{{ continue }}{{ end -}}
      {{- $name := printf "%s/%s" $.metadata.Name (trimPrefix $.dir $path) -}}
      {{- $file := dict "name" $name "text" $text "dir" $.dir "manifest" (not (or $partial $skipped)) -}}
      {{- $_ := set $files (printf "%03d %s" (len (splitList "/" $name)) $name) $file -}}
    {{- end -}}
  {{- end -}}

  {{- $parts := list -}}
  {{- $manifests := list -}}
  {{- $defined := dict -}}
  {{- range $file := $files -}}
    {{- include "okdp.internal.vendor.redirectFiles" $file -}}
    {{- if contains "define" $file.text -}}
      {{- include "okdp.internal.vendor.liftDefines" (set $file "defined" $defined) -}}
      {{- $parts = append $parts (print "{{ if false }}" $file.defines "{{ end }}") -}}
    {{- end -}}
    {{- /* An empty define would not replace a wrapper's file of that name. */ -}}
    {{- $parts = append $parts (printf `{{ define %q }}{{ "" }}%s{{ end }}` $file.name $file.text) -}}
    {{- if $file.manifest }}{{ $manifests = prepend $manifests $file.name }}{{ end -}}
  {{- end -}}
  {{- $_ := set . "program" (join "\n" $parts) -}}
  {{- $_ = set . "manifests" $manifests -}}
{{- end -}}

{{/*
Makes the two copies of a file: .text and .defines. One text may define a name
only once, so a name in .defined, which an earlier file took, is left out.
*/}}
{{- define "okdp.internal.vendor.liftDefines" -}}
  {{- /* Stepping over whole actions keeps a define in a comment or string as it is. */ -}}
  {{- $pattern := printf `(?s)((?:[^{]+|%s|\{)*?)(?:(\{\{(?:-\s)?\s*)(define|block)\s*(%s)|\z)`
        (include "okdp.internal.pattern.action" .) (include "okdp.internal.pattern.quoted" .) -}}
  {{- $pieces := regexReplaceAll $pattern .text "${1}${2}\x00${3}\x00${4}\x00" | splitList "\x00" -}}
  {{- $body := list -}}
  {{- $defines := list -}}
  {{- range $at := untilStep 0 (sub (len $pieces) 1 | int) 3 -}}
    {{- $before := index $pieces $at -}}
    {{- $keyword := index $pieces (add $at 1) -}}
    {{- $quoted := index $pieces (add $at 2) -}}
    {{- $inBody := "" -}}
    {{- $inDefines := "" -}}
    {{- if eq $keyword "define" -}}
      {{- $name := trimAll "\"`" $quoted -}}
      {{- $inBody = "if false" -}}
      {{- $inDefines = ternary "if false" (printf "block %s ." $quoted) (hasKey $.defined $name) -}}
      {{- /* As in Helm, an empty define gives way to any other. */ -}}
      {{- if not (regexMatch `^\s*-?\}\}\s*\{\{-?\s*end\b` (index $pieces (add $at 3))) -}}
        {{- $_ := set $.defined $name true -}}
      {{- end -}}
    {{- else if eq $keyword "block" -}}
      {{- /* The file's own block stays in its body, under a spare name here. */ -}}
      {{- $inBody = print "block " $quoted -}}
      {{- $inDefines = printf "block %q" (printf "%s#%d" $.name $at) -}}
    {{- end -}}
    {{- $body = append $body (print $before $inBody) -}}
    {{- $defines = append $defines (print $before $inDefines) -}}
  {{- end -}}
  {{- $_ := set . "text" (join "" $body) -}}
  {{- $_ = set . "defines" (join "" $defines) -}}
{{- end -}}
