{{/*
The settings of one service, as JSON. Takes the root and the service's name.
A service's own key replaces the common one, except for the maps named here.
*/}}
{{- define "wheelhouse.settings" -}}
{{- $values := (first .).Values -}}
{{- $settings := deepCopy $values.operator -}}
{{- if not (hasKey $settings "replicaCount") }}{{ $_ := set $settings "replicaCount" $values.replicaCount }}{{ end -}}
{{- range $key := list "tolerations" "affinity" -}}
  {{- $_ := set $settings $key (get $settings $key | default (get $values $key)) -}}
{{- end -}}
{{- if or (not $values.global.resourceDefaults) (eq (last .) "helm-executor") }}{{ $_ := unset $settings "resources" }}{{ end -}}
{{- $merged := list "podLabels" "podAnnotations" "podSecurityContext" "containerSecurityContext" "flags" "rbp" "secretsmanager" "serversidemanager" "stekmanager" -}}
{{- range $key, $own := get ($values.services | default dict) (last .) | default dict -}}
  {{- $common := get $settings $key -}}
  {{- if and $common (has $key $merged) -}}
    {{- range $k, $v := $own }}{{ $_ := set $common $k $v }}{{ end -}}
  {{- else if eq $key "env" -}}
    {{- $_ := set $settings $key (concat ($common | default list) $own) -}}
  {{- else -}}
    {{- $_ := set $settings $key $own -}}
  {{- end -}}
{{- end -}}
{{- toJson $settings -}}
{{- end }}

{{/*
What to run, as JSON: each process by name, with the keys of a file in services/ and
  settings  see above
  account   the end of its ServiceAccount's name
  serves    the services in it
  without   for the single Deployment, the services that are switched off
*/}}
{{- define "wheelhouse.processes" -}}
{{- $all := dict }}{{ $on := dict }}{{ $off := list }}{{ $slots := dict "0" "the single Deployment" -}}
{{- range $path, $text := .Files.Glob "services/*.yaml" -}}
  {{- $name := base $path | trimSuffix ".yaml" -}}
  {{- $settings := include "wheelhouse.settings" (list $ $name) | fromJson -}}
  {{- $scope := dict "Values" $.Values "Release" $.Release "Template" $.Template "settings" $settings "fullname" (include "wheelhouse.fullname" $) -}}
  {{- $service := tpl (toString $text) $scope | fromYaml -}}
  {{- with $service.Error }}{{ fail (printf "%s: %s" $path .) }}{{ end -}}
  {{- with get $slots (toString $service.slot) }}{{ fail (printf "%s has the slot of %s; give it a free one" $path .) }}{{ end -}}
  {{- $_ := set $slots (toString $service.slot) $name -}}
  {{- $_ = set $all $name true -}}
  {{- $_ = set $service "settings" $settings -}}
  {{- $_ = set $service "account" $name -}}
  {{- $_ = set $service "serves" (list $name) -}}
  {{- $_ = set $service "flags" (merge dict ($service.flags | default dict) ($service.sharedFlags | default dict)) -}}
  {{- if and (eq $name "bus") (or $.Values.single $.Values.bus.external.url) -}}
  {{- else if dig "enabled" (dig "enabled" true $service) $settings -}}
    {{- $_ = set $on $name $service -}}
  {{- else if eq $name "bus" -}}
    {{- fail "services.bus.enabled is false, and the services need a bus; set bus.external.url, or single" -}}
  {{- else -}}
    {{- $off = append $off $name -}}
  {{- end -}}
{{- end -}}
{{- range $name, $_ := .Values.services -}}
  {{- if not (hasKey $all $name) }}{{ fail (printf "services.%s names no service; use one of %s" $name (keys $all | sortAlpha | join ", ")) }}{{ end -}}
{{- end -}}

{{- if .Values.single -}}
  {{- /* It keeps the executor's account, so a self-update to or from it never takes its own rights away. */ -}}
  {{- $settings := include "wheelhouse.settings" (list $ "helm-executor") | fromJson -}}
  {{- $one := dict "slot" 0 "account" "helm-executor" "settings" $settings "serves" (keys $on | sortAlpha) "without" $off "flags" dict -}}
  {{- /* Two Pods, as during an update, would each have a bus of their own. */ -}}
  {{- if not .Values.bus.external.url }}{{ $_ := set $settings "leaderElection" true }}{{ end -}}
  {{- range $_, $service := $on -}}
    {{- range $key := list "rules" "namespaceRules" "ports" -}}
      {{- $_ := set $one $key (concat (get $one $key | default list) (get $service $key | default list)) -}}
    {{- end -}}
    {{- $_ := merge $one.flags $service.flags -}}
    {{- if $service.events }}{{ $_ := set $one "events" true }}{{ end -}}
  {{- end -}}
  {{- $on = dict "all" $one -}}
{{- else if $on.watcher -}}
  {{- range $_, $service := $on }}{{ $_ := merge $on.watcher.flags ($service.sharedFlags | default dict) }}{{ end -}}
{{- end -}}

{{- range $name, $process := $on -}}
  {{- $ports := list (dict "name" "probes" "port" 8081 "flag" "health-probe-bind-address") (dict "name" "metrics" "port" 8443 "flag" "metrics-bind-address") -}}
  {{- $byName := dict -}}
  {{- range $i, $port := concat $ports ($process.ports | default list) -}}
    {{- if $process.settings.hostNetwork }}{{ $_ := set $port "port" (add $.Values.hostPortBase (mul 4 $process.slot) $i) }}{{ end -}}
    {{- if or $.Values.metrics.enabled (ne $port.name "metrics") }}{{ $_ := set $byName $port.name $port }}{{ end -}}
  {{- end -}}
  {{- $_ := set $process "ports" $byName -}}
  {{- if eq $name "bus" }}{{ $_ := set $process.settings "replicaCount" $.Values.bus.nodes }}{{ end -}}
  {{- $_ := set $process "elects" (and $process.settings.leaderElection (not $process.standalone)) -}}
{{- end -}}
{{- toJson $on -}}
{{- end }}
