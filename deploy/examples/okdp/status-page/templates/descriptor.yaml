{{ include "okdp.descriptor" . }}
