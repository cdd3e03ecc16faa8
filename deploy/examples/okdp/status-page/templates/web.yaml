{{ include "okdp.vendor.render" (dict "ctx" . "chart" "web"
     "valuesFile" "vendor-values/web.yaml"
     "values" (include "status-page.values" . | fromYaml)
     "upstream" (dict "protect" (list "page") "append" (list "env"))) }}
