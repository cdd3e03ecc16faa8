{{/* The start of every name. It leaves room for a service's name within 63 characters. */}}
{{- define "wheelhouse.fullname" -}}
{{- $name := ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) (contains .Chart.Name .Release.Name) -}}
{{- $name | replace "." "-" | trunc 40 | trimSuffix "-" -}}
{{- end }}

{{/* Takes the root and a component, which may be "". */}}
{{- define "wheelhouse.selector" -}}
{{- $root := first . -}}
app.kubernetes.io/name: {{ $root.Chart.Name }}
app.kubernetes.io/instance: {{ $root.Release.Name | quote }}
{{- with last . }}
app.kubernetes.io/component: {{ . }}
{{- end }}
{{- end }}

{{/* The name and the labels of an object. Takes the root and the end of the name. */}}
{{- define "wheelhouse.clusterMetadata" -}}
{{- $root := first . -}}
name: {{ include "wheelhouse.fullname" $root }}-{{ last . }}
labels:
  {{- include "wheelhouse.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ $root.Chart.AppVersion | replace "+" "_" | quote }}
  app.kubernetes.io/managed-by: {{ $root.Release.Service }}
{{- end }}

{{- define "wheelhouse.metadata" -}}
namespace: {{ (first .).Release.Namespace | quote }}
{{ include "wheelhouse.clusterMetadata" . }}
{{- end }}

{{- define "wheelhouse.image" -}}
{{- with .Values.image -}}
{{- $tag := .tag | default $.Chart.AppVersion -}}
{{- /* A number in a values file is a float, to which toString gives an exponent. */ -}}
{{ .repository }}:{{ ternary $tag (toJson $tag) (kindIs "string" $tag) | replace "+" "_" }}{{ with .digest }}@{{ . }}{{ end }}
{{- end -}}
{{- end }}
