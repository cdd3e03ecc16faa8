{{- $values := dict "debug" false "ports" list "env" (list (dict "name" "COMPUTED" "value" "1")) "global" (dict "region" "computed") -}}
{{- $rendered := include "okdp.vendor.render" (dict "ctx" . "chart" "app" "valuesFile" "vendor-values/app.yaml" "values" $values
      "upstream" (dict "protect" (list "auth.mode") "append" (list "env"))) -}}
{{- include "okdp.vendor.secretKeyRef" (dict "rendered" $rendered "name" "placeholder" "key" "token" "to" "demo-internal") -}}
{{- include "okdp.vendor.crds" (dict "ctx" . "chart" "app") -}}
