{{ include "okdp.generatedSecret" (dict "ctx" . "name" "demo-internal" "type" "Opaque" "namespace" "vault"
     "labels" (dict "tier" 1) "annotations" (dict "helm.sh/resource-policy" "keep")
     "stringData" (dict "port" 5432 "literal" "a {{ \"b\" }}\n")
     "keys" (list
       (dict "key" "Fernet_Key.v1" "digits" 0 "transform" "b64enc")
       (dict "key" (print (repeat 39 "k") "_LONG_ENOUGH_TO_CUT") "length" "48" "symbols" 2 "noUpper" true "transform" "sha256"))) }}
