path: files/a.txt
big: 12345678
greeting: '{{ include "awkward.name" . }} in {{ .Release.Namespace }}'
