{{ include "okdp.generatedSecret" (dict "ctx" . "name" (print .Release.Name "-internal")
     "keys" (list (dict "key" "session-key" "length" 40))) }}
