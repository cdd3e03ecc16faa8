{{/* The ConfigMap that tells the console what an instance is and offers. */}}

{{/* Hooks. A service chart's own define of the same name replaces each. */}}
{{- define "okdp.instance.url" -}}{{- end -}}
{{- define "okdp.instance.usage" -}}{{- end -}}
{{- define "okdp.instance.outputs" -}}{{- end -}}

{{/* The ConfigMap <release>-okdp, then the Secrets that its outputs declare. */}}
{{- define "okdp.descriptor" -}}
  {{- $ctx := .ctx | default . -}}
  {{- $labels := include "okdp.labels" $ctx | fromYaml -}}
  {{- $outputs := list -}}
  {{- $secrets := "" -}}
  {{- $seen := dict -}}
  {{- range $output := print (include "okdp.instance.outputs" $ctx) "\n" | fromYamlArray -}}
    {{- if not (and (kindIs "map" $output) $output.name $output.contract) -}}
      {{- fail "okdp.descriptor: okdp.instance.outputs must print only calls to okdp.contract.provide, all with the same indentation" -}}
    {{- end -}}
    {{- $_ := include "okdp.contract.schema" $output -}}
    {{- $id := printf "%s output %q" $output.contract (toString $output.name) -}}
    {{- if hasKey $seen $id -}}
      {{- fail (printf "okdp.descriptor: duplicate %s; give one of the two another name" $id) -}}
    {{- end -}}
    {{- $_ = set $seen $id true -}}
    {{- $_ = set $labels (print "okdp.io/provides-" $output.contract) "true" -}}
    {{- $outputs = append $outputs (pick $output "name" "contract" "values" "secretRef") -}}
    {{- if hasKey $output "secret" -}}
      {{- $secrets = print $secrets (include "okdp.internal.credentials" (dict "ctx" $ctx "output" $output "what" (print "okdp.descriptor: " $id))) -}}
    {{- end -}}
  {{- end -}}

  {{- $usage := include "okdp.instance.usage" $ctx | trim -}}
  {{- toYaml (dict
        "apiVersion" "v1"
        "kind" "ConfigMap"
        "metadata" (dict "name" (print $ctx.Release.Name "-okdp") "namespace" $ctx.Release.Namespace "labels" $labels)
        "data" (dict
          "service" $ctx.Chart.Name
          "version" $ctx.Chart.Version
          "url" (include "okdp.instance.url" $ctx | trim)
          "usage" (and $usage (print $usage "\n"))
          "outputs.yaml" (print (toYaml $outputs) "\n"))) -}}
  {{- print "\n" $secrets -}}
{{- end -}}

{{/* The Secret of an .output that was given "secret". */}}
{{- define "okdp.internal.credentials" -}}
  {{- $secret := .output.secret -}}
  {{- if not (and (kindIs "map" $secret) (or $secret.generate $secret.stringData)) -}}
    {{- fail (printf "%s: secret needs stringData or generate; use secretRef alone for a Secret that something else creates" .what) -}}
  {{- end -}}
  {{- $name := (.output.secretRef).name | default (printf "%v-%s-credentials" .output.name .output.contract) -}}
  {{- $label := dict (print "okdp.io/credentials-" .output.contract) "true" -}}
  {{- if $secret.generate -}}
    {{- include "okdp.generatedSecret" (dict "ctx" .ctx "name" $name "keys" $secret.generate "stringData" $secret.stringData "labels" $label) -}}
  {{- else -}}
    {{- $data := dict -}}
    {{- include "okdp.internal.mergeText" (dict "into" $data "from" $secret.stringData "what" (print .what ": secret.stringData")) -}}
    {{- $labels := merge $label (include "okdp.labels" .ctx | fromYaml) -}}
    {{- include "okdp.internal.object" (dict
          "apiVersion" "v1"
          "kind" "Secret"
          "metadata" (dict "name" $name "namespace" .ctx.Release.Namespace "labels" $labels)
          "type" "Opaque"
          "stringData" $data) -}}
  {{- end -}}
{{- end -}}
