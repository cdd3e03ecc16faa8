{{/* Edits the objects in rendered YAML, leaving the text of the others alone. */}}

{{/* Sets .documents to those in .text that are not blank, split as Helm does. */}}
{{- define "okdp.internal.split" -}}
  {{- $documents := list -}}
  {{- range $text := print "\n" (trim .text) | splitList "\n---" -}}
    {{- with trim $text }}{{ $documents = append $documents (print . "\n") }}{{ end -}}
  {{- end -}}
  {{- $_ := set . "documents" $documents -}}
{{- end -}}

{{/*
Prints each document of .text. The helper that .editor names, if any, gets a
dict of each "object" and of these arguments as "stream", and sets "changed"
there when it changes the object. A List stands for its items.
*/}}
{{- define "okdp.internal.editStream" -}}
  {{- include "okdp.internal.split" . -}}
  {{- range $text := .documents -}}
    {{- $changed := false -}}
    {{- $document := dict -}}
    {{- if $.editor }}{{ $document = fromYaml $text }}{{ end -}}
    {{- $objects := list $document -}}
    {{- if and (hasSuffix "List" (toString $document.kind)) (hasKey $document "items") -}}
      {{- $objects = $document.items -}}
    {{- end -}}
    {{- range $object := $objects -}}
      {{- /* Text that is no object goes on as it is, for Helm to report. */ -}}
      {{- if and (kindIs "map" $object) $object.kind -}}
        {{- $edit := dict "object" $object "stream" $ -}}
        {{- include $.editor $edit -}}
        {{- $changed = or $changed $edit.changed -}}
      {{- end -}}
    {{- end -}}
    {{- if $changed -}}
      {{- $_ := set $ "changed" true -}}
      {{- include "okdp.internal.object" $document -}}
    {{- else -}}
      {{- print "\n---\n" $text -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{/* Sets .podTemplate when .object is a workload that has one. */}}
{{- define "okdp.internal.podTemplate" -}}
  {{- $query := dict "in" .object -}}
  {{- if has .object.kind (list "Deployment" "StatefulSet" "DaemonSet" "ReplicaSet" "Job") -}}
    {{- include "okdp.internal.find" (set $query "path" "spec.template") -}}
  {{- else if eq (toString .object.kind) "CronJob" -}}
    {{- include "okdp.internal.find" (set $query "path" "spec.jobTemplate.spec.template") -}}
  {{- end -}}
  {{- if kindIs "map" $query.value }}{{ $_ := set . "podTemplate" $query.value }}{{ end -}}
{{- end -}}
