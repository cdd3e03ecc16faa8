{{- $files := .Files -}}
{{- $texts := .Files.Glob "files/*.txt" -}}
---apiVersion: example.org/v1
kind: Results
metadata:
  name: main
  labels:
defines: {{ list (include "awkward.name" .) (include "awkward.second" .) (include "awkward.inline" .) (include "common.emptied" .) (include "common.colour" .) | toJson }}
tpl: {{ tpl .Values.greeting . }}
chart: {{ list .Chart.AppVersion .Chart.Annotations.category (first .Chart.Maintainers).URL .Chart.Home .Chart.IsRoot | toJson }}
kube: {{ .Capabilities.KubeVersion.Major }}
big: {{ .Values.AsMap | dig "big" 0 | int }}
checksum: {{ include (print .Template.BasePath "/sub/inline.yaml") . | sha256sum }}
partial: {{ include (print .Template.BasePath "/_included.conf") . | quote }}
get: {{ list (.Files.Get "files/a.txt") ($.Files.Get .Values.path) ("files/b.txt" | $files.Get) (.Files.Get "none") | toJson }}
viaHelper: {{ include "awkward.read" (dict "root" $ "name" "B.txt") | quote }}
scoped: {{ with .Files }}{{ .Get "files/b.txt" | quote }}{{ end }}
lines: [{{ range .Files.Lines "files/a.txt" }}{{ . }},{{ end }}]
config: {{- $texts.AsConfig | nindent 2 }}
secrets: {{- (.Files.Glob "files/*.bin").AsSecrets | nindent 2 }}
globbed:
{{- range $path, $_ := $texts }}
  {{ $path }}: {{ $.Files.Get $path | quote }}
{{- end }}
---
# Only a comment.
---
apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: listed}}
