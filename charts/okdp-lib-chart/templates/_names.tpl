{{/* Names, labels and hosts. Each helper takes $, or a dict with "ctx". */}}

{{/* Cuts a name to the length of a DNS label. */}}
{{- define "okdp.internal.cut" -}}
  {{- trunc 63 . | trimSuffix "-" -}}
{{- end -}}

{{/* The release's name, followed by "suffix" if given. */}}
{{- define "okdp.fullname" -}}
  {{- $name := (.ctx | default .).Release.Name -}}
  {{- with .suffix }}{{ $name = printf "%s-%v" $name . }}{{ end -}}
  {{- include "okdp.internal.cut" $name -}}
{{- end -}}

{{/* The labels that no upgrade changes. Takes an optional "component". */}}
{{- define "okdp.selectorLabels" -}}
  {{- $ctx := .ctx | default . -}}
  {{- $labels := dict "app.kubernetes.io/name" $ctx.Chart.Name "app.kubernetes.io/instance" $ctx.Release.Name -}}
  {{- with .component }}{{ $_ := set $labels "app.kubernetes.io/component" (toString .) }}{{ end -}}
  {{- toYaml $labels -}}
{{- end -}}

{{/* The selector labels and the descriptive ones. */}}
{{- define "okdp.labels" -}}
  {{- $ctx := .ctx | default . -}}
  {{- $chart := printf "%s-%s" $ctx.Chart.Name $ctx.Chart.Version | replace "+" "_" -}}
  {{- $labels := dict
        "app.kubernetes.io/managed-by" $ctx.Release.Service
        "app.kubernetes.io/part-of" "okdp"
        "helm.sh/chart" (include "okdp.internal.cut" $chart)
        "okdp.io/instance" $ctx.Release.Name
        "okdp.io/service" $ctx.Chart.Name -}}
  {{- with $ctx.Chart.AppVersion }}{{ $_ := set $labels "app.kubernetes.io/version" . }}{{ end -}}
  {{- print (include "okdp.selectorLabels" .) "\n" (toYaml $labels) -}}
{{- end -}}

{{/* <name>-<namespace>.<ingress.suffix>; "name" defaults to the chart's. */}}
{{- define "okdp.ingressHost" -}}
  {{- $ctx := .ctx | default . -}}
  {{- $suffix := include "okdp.internal.requiredText" (dict "ctx" $ctx "path" "ingress.suffix") -}}
  {{- printf "%v-%s.%s" (.name | default $ctx.Chart.Name) $ctx.Release.Namespace $suffix -}}
{{- end -}}

{{- define "okdp.url" -}}
  https://{{ include "okdp.ingressHost" . }}
{{- end -}}

{{/* The annotation that asks cert-manager for an Ingress's certificate. */}}
{{- define "okdp.ingressAnnotations" -}}
  {{- $query := dict "ctx" (.ctx | default .) "path" "certificateIssuers.selfSigned.name" -}}
  {{- toYaml (dict "cert-manager.io/cluster-issuer" (include "okdp.internal.requiredText" $query)) -}}
{{- end -}}
