package chartserver

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"maps"
	"slices"
)

// Files are a chart's files by path.
type Files map[string]string

// Chart is a chart to publish.
type Chart struct {
	Name, Version string
	// Files need no Chart.yaml. Metadata is added to the one that is made.
	Files    Files
	Metadata string
}

// With returns the chart at a version, with files added or replaced. An empty file is left out.
func (c Chart) With(version string, files Files) Chart {
	c.Version, c.Files = version, maps.Clone(c.Files)
	maps.Copy(c.Files, files)
	maps.DeleteFunc(c.Files, func(_, content string) bool { return content == "" })
	return c
}

// Archive packs the chart. Equal charts give equal bytes.
func (c Chart) Archive() []byte {
	files := Files{"Chart.yaml": fmt.Sprintf("apiVersion: v2\nname: %s\nversion: %s\n%s", c.Name, c.Version, c.Metadata)}
	maps.Copy(files, c.Files)
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	entries := tar.NewWriter(zipped)
	// Writes to a buffer do not fail.
	for _, name := range slices.Sorted(maps.Keys(files)) {
		_ = entries.WriteHeader(&tar.Header{Name: c.Name + "/" + name, Mode: 0o644, Size: int64(len(files[name]))})
		_, _ = entries.Write([]byte(files[name]))
	}
	_, _ = entries.Close(), zipped.Close()
	return out.Bytes()
}

// App is a chart of five objects, all named after the release: a
// ServiceAccount, a Secret, a ConfigMap, a Service and a Deployment.
var App = Chart{Name: "app", Version: "1.0.0", Files: Files{
	"values.yaml": "greeting: hello\ntag: v1\nreplicas: 1\npassword: unset\n",
	"templates/account.yaml": `
apiVersion: v1
kind: ServiceAccount
metadata: {name: {{ .Release.Name }} }
`,
	"templates/secret.yaml": `
apiVersion: v1
kind: Secret
metadata: {name: {{ .Release.Name }} }
stringData: {password: {{ .Values.password | quote }} }
`,
	"templates/config.yaml": `
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }} }
data:
  greeting: {{ .Values.greeting | quote }}
  version: {{ .Chart.Version | quote }}
  values: {{ omit .Values "password" | toJson | quote }}
`,
	"templates/service.yaml": `
apiVersion: v1
kind: Service
metadata: {name: {{ .Release.Name }} }
spec:
  selector: {app: {{ .Release.Name }} }
  ports: [{name: http, port: 80}]
`,
	"templates/deployment.yaml": `
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }} }
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {app: {{ .Values.selector | default .Release.Name }} }
  template:
    metadata:
      labels: {app: {{ .Values.selector | default .Release.Name }} }
    spec:
      serviceAccountName: {{ .Release.Name }}
      containers:
      - name: app
        image: "example.test/app:{{ .Values.tag }}"
        resources: {requests: {cpu: "0.5"}}
`,
}}

// RunawayTemplate renders nothing, unless a value picks a way never to end: hoard, spin or recurse.
const RunawayTemplate = `
{{- if .Values.hoard }}{{ until 10000000000 }}{{ end }}
{{- if .Values.spin }}{{ $n := until 100000 }}{{ range $n }}{{ range $n }}{{ range $n }}{{ end }}{{ end }}{{ end }}{{ end }}
{{- if .Values.recurse }}{{ $_ := set .Values "text" "{{ tpl (get .Values \"text\") . }}" }}{{ tpl (get .Values "text") . }}{{ end }}
`

// Runaway is App with RunawayTemplate.
var Runaway = App.With(App.Version, Files{"templates/runaway.yaml": RunawayTemplate})
