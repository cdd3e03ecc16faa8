{{/*
Points a vendored template's use of .Files at its own directory.

Only Helm can make a Files object, so the template gets the wrapper's, and its
calls are rewritten: `.Files.Get X` becomes `print X | ... | .Files.Get`, with
the directory put before the path on the way.
*/}}

{{/* Rewrites the actions in .text for the directory .dir. */}}
{{- define "okdp.internal.vendor.redirectFiles" -}}
  {{- $mention := `\.(?:Get|GetBytes|Lines|Glob)\b` -}}
  {{- if regexMatch $mention .text -}}
    {{- $globs := contains ".Glob" .text -}}
    {{- $tokens := list -}}
    {{- range $token := regexFindAll (printf `(?s)[^{]+|%s|\{` (include "okdp.internal.pattern.action" .)) .text -1 -}}
      {{- if and (hasPrefix "{{" $token) (not (hasPrefix "/*" (trimAll "{- \t\r\n" $token))) -}}
        {{- if regexMatch $mention $token -}}
          {{- $token = include "okdp.internal.vendor.redirectAction" (dict "action" $token "dir" $.dir) -}}
        {{- end -}}
        {{- if and $globs (contains "range" $token) -}}
          {{- /* A loop over Glob's result sees paths without the directory. */ -}}
          {{- $token = regexReplaceAll `(?s)^(\{\{-?\s*range\s+(\$\w+)\s*,.*?)((?:\s-)?\}\})$` $token
                (printf `${1}}}{{ if kindIs "string" ${2} }}{{ ${2} = trimPrefix %q ${2} }}{{ end ${3}` $.dir) -}}
        {{- end -}}
      {{- end -}}
      {{- $tokens = append $tokens $token -}}
    {{- end -}}
    {{- $_ := set . "text" (join "" $tokens) -}}
  {{- end -}}
{{- end -}}

{{/* One .action, with each call of a Files method redirected to .dir. */}}
{{- define "okdp.internal.vendor.redirectAction" -}}
  {{- /* Quoted text stands aside, so that nothing in it is taken for code. */ -}}
  {{- $quoted := include "okdp.internal.pattern.quoted" . -}}
  {{- $constants := regexFindAll $quoted .action -1 -}}
  {{- $action := "" -}}
  {{- range $index, $code := regexSplit $quoted .action -1 -}}
    {{- $action = print $action $code (ternary (printf "\x00%d\x00" $index) "" (lt $index (len $constants))) -}}
  {{- end -}}

  {{- $group := `\([^()]*\)` -}}
  {{- range until 5 }}{{ $group = printf `\((?:[^()]|%s)*\)` $group }}{{ end -}}
  {{- $method := printf `((?:[$.][\w.]*|%s[\w.]*)?\.(?:Get|GetBytes|Lines|Glob))` $group -}}
  {{- $call := printf `(\{\{-?|[(|=]|\b(?:if|with|range))(\s*)%s\s+((?:[\w$.\x00]|%s)+)` $method $group -}}
  {{- /* The second pass reaches a call within another's argument. */ -}}
  {{- range until 2 }}{{ $action = regexReplaceAll $call $action "${1}${2}print ${4} | ${3}" }}{{ end -}}
  {{- $action = regexReplaceAll (printf `\|\s*%s\b` $method) $action (printf "| trimPrefix %q | print %q | ${1}" .dir .dir) -}}

  {{- range $index, $constant := $constants -}}
    {{- $action = replace (printf "\x00%d\x00" $index) $constant $action -}}
  {{- end -}}
  {{- $action -}}
{{- end -}}
