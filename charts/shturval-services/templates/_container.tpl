{{/* The Secrets that a process mounts under /etc/wheelhouse, as JSON. Takes the root and the process. */}}
{{- define "wheelhouse.secrets" -}}
{{- $root := first . }}{{ $process := last . }}{{ $values := $root.Values -}}
{{- $fullname := include "wheelhouse.fullname" $root -}}
{{- $secrets := dict -}}
{{- if $process.standalone -}}
{{- else if $values.bus.external.url -}}
  {{- with $values.bus.external }}{{ if .secretName -}}
    {{- $_ := set $secrets "nats" (dict "name" .secretName "flags" (dict "nats-creds" .credentialsKey "nats-ca" .caKey "nats-cert" .certKey "nats-key" .keyKey)) -}}
  {{- end }}{{ end -}}
{{- else if not $values.single -}}
  {{- $_ := set $secrets "nats" (dict "name" (printf "%s-bus" $fullname) "flags" (dict "nats-ca" "ca.crt" "nats-cert" "client.crt" "nats-key" "client.key")) -}}
{{- end -}}
{{- if and $process.ports.webhook $values.webhook.certManager.enabled -}}
  {{- $_ := set $secrets "webhook" (dict "name" (printf "%s-admission-tls" $fullname)) -}}
{{- end -}}
{{- if and $process.ports.web $values.web.oidc.secretName -}}
  {{- with $values.web.oidc }}{{ $_ := set $secrets "oidc" (dict "name" .secretName "flags" (dict "web-oidc-client-secret-file" .clientSecretKey "web-oidc-ca-file" .caKey)) }}{{ end -}}
{{- end -}}
{{- if and $values.metrics.enabled $values.metrics.secure $values.metrics.certSecretName -}}
  {{- $_ := set $secrets "metrics" (dict "name" $values.metrics.certSecretName) -}}
{{- end -}}
{{- toJson $secrets -}}
{{- end }}

{{/* The arguments of a process. Takes the root, the process's name and the process. */}}
{{- define "wheelhouse.args" -}}
{{- $root := first . }}{{ $name := index . 1 }}{{ $process := last . }}{{ $values := $root.Values -}}
{{- $bus := printf "%s-bus" (include "wheelhouse.fullname" $root) -}}
{{- $flags := deepCopy $process.flags -}}
{{- $_ := set $flags "namespace" $root.Release.Namespace -}}
{{- $_ = set $flags "log-level" ($process.settings.logLevel | default "info") -}}
{{- range $process.ports }}{{ $_ = set $flags .flag (printf ":%d" (int .port)) }}{{ end -}}
{{- with $process.without }}{{ $_ = set $flags "without" (join "," .) }}{{ end -}}
{{- if $process.elects }}{{ $_ = set $flags "leader-elect" true }}{{ end -}}
{{- if $values.metrics.enabled }}{{ $_ = set $flags "metrics-secure" $values.metrics.secure }}{{ end -}}
{{- if $process.standalone -}}
{{- else if $values.bus.external.url -}}
  {{- $_ = set $flags "nats-url" $values.bus.external.url -}}
{{- else if not $values.single -}}
  {{- $_ = set $flags "nats-url" (printf "tls://%s.%s.svc:4222" $bus $root.Release.Namespace) -}}
{{- end -}}
{{- range $dir, $secret := include "wheelhouse.secrets" (list $root $process) | fromJson -}}
  {{- if eq $dir "metrics" }}{{ $_ = set $flags "metrics-cert-path" "/etc/wheelhouse/metrics" }}{{ end -}}
  {{- range $flag, $key := $secret.flags }}{{ if $key }}{{ $_ = set $flags $flag (printf "/etc/wheelhouse/%s/%s" $dir $key) }}{{ end }}{{ end -}}
{{- end -}}
{{- with $process.ports.peers -}}
  {{- $port := int .port }}{{ $peers := list -}}
  {{- range until (int $values.bus.nodes) }}{{ $peers = append $peers (printf "%s-%d.%s-peers.%s.svc:%d" $bus . $bus $root.Release.Namespace $port) }}{{ end -}}
  {{- $_ = set $flags "bus-peers" (join "," $peers) -}}
  {{- $_ = set $flags "bus-node" "$(POD_NAME)" -}}
{{- end -}}
{{- range $flag, $value := $process.settings.flags }}{{ $_ = set $flags $flag $value }}{{ end -}}
- serve
- {{ $name }}
{{- range $flag, $value := $flags }}
- {{ printf "--%s=%s" $flag (ternary (toString $value) (toJson $value) (kindIs "string" $value)) | quote }}
{{- end }}
{{- end }}

{{/* A quantity of memory in bytes. Takes the name of the setting and its value. */}}
{{- define "wheelhouse.bytes" -}}
{{- $units := dict "" 1 "k" 1e3 "M" 1e6 "G" 1e9 "T" 1e12 "Ki" 1024 "Mi" 1048576 "Gi" 1073741824 "Ti" 1099511627776 -}}
{{- $text := toString (last .) }}{{ $unit := regexFind "[A-Za-z]*$" $text -}}
{{- if not (hasKey $units $unit) }}{{ fail (printf "%s is %q; write it as 256Mi or 1Gi" (first .) $text) }}{{ end -}}
{{- mulf (trimSuffix $unit $text) (get $units $unit) | int64 -}}
{{- end }}

{{/*
Four fifths of a process's own memory, in MiB. The rest is for the program's code and for bursts.
The executor leaves render-memory plus 512Mi of its limit to the children that render.
Of a limit too small for that, it keeps half, up to 512Mi.
Takes the memory limit and the process.
*/}}
{{- define "wheelhouse.heapLimit" -}}
{{- $process := last . }}{{ $own := include "wheelhouse.bytes" (list "resources.limits.memory" (first .)) | int64 -}}
{{- if has "helm-executor" $process.serves -}}
  {{- $render := include "wheelhouse.bytes" (list "flags.render-memory" (get ($process.settings.flags | default dict) "render-memory" | default "512Mi")) -}}
  {{- $halfGi := mul 512 1048576 -}}
  {{- $own = max (sub $own (add $render $halfGi)) (min (div $own 2) $halfGi) -}}
{{- end -}}
{{- divf (mulf $own 0.8) 1048576 | int64 }}MiB
{{- end }}

{{/* Takes the root, the process's name and the process. */}}
{{- define "wheelhouse.container" -}}
{{- $root := first . }}{{ $process := last . }}{{ $s := $process.settings -}}
name: wheelhouse
image: {{ include "wheelhouse.image" $root | quote }}
imagePullPolicy: {{ $root.Values.image.pullPolicy }}
args:
  {{- include "wheelhouse.args" . | nindent 2 }}
{{- $env := dict "POD_NAME" (dict "name" "POD_NAME" "valueFrom" (dict "fieldRef" (dict "fieldPath" "metadata.name"))) }}
{{- with dig "resources" "limits" "memory" "" $s }}
  {{- $_ := set $env "GOMEMLIMIT" (dict "name" "GOMEMLIMIT" "value" (include "wheelhouse.heapLimit" (list . $process))) }}
{{- end }}
{{- if $root.Values.tracing.endpoint }}
  {{- range $key, $value := dict "OTEL_EXPORTER_OTLP_ENDPOINT" $root.Values.tracing.endpoint "OTEL_EXPORTER_OTLP_PROTOCOL" $root.Values.tracing.protocol }}
    {{- $_ := set $env $key (dict "name" $key "value" $value) }}
  {{- end }}
{{- end }}
{{- /* A name may appear only once, and the last word on it counts. Own variables keep their order, since one may refer to another. */}}
{{- $own := list }}{{ $seen := dict }}
{{- range reverse ($s.env | default list) }}
  {{- if not (hasKey $seen .name) }}{{ $own = prepend $own . }}{{ end }}
  {{- $_ := set $seen .name true }}{{ $_ = unset $env .name }}
{{- end }}
env:
  {{- range $env }}
  - {{ toJson . }}
  {{- end }}
  {{- range $own }}
  - {{ toJson . }}
  {{- end }}
ports:
  {{- range $process.ports }}
  - {name: {{ .name }}, containerPort: {{ int .port }}}
  {{- end }}
startupProbe:
  httpGet: {path: /healthz, port: probes}
  periodSeconds: 1
  timeoutSeconds: 3
  failureThreshold: 120
livenessProbe:
  httpGet: {path: /healthz, port: probes}
  timeoutSeconds: 5
  failureThreshold: 6
readinessProbe:
  httpGet: {path: /readyz, port: probes}
  periodSeconds: 3
  timeoutSeconds: 3
terminationMessagePolicy: FallbackToLogsOnError
{{- with $s.resources }}
resources: {{ toJson . }}
{{- end }}
{{- with $s.containerSecurityContext }}
securityContext: {{ toJson . }}
{{- end }}
volumeMounts:
  - {name: tmp, mountPath: /tmp}
  {{- if has "helm-executor" $process.serves }}
  - {name: helm, mountPath: /helm}
  {{- end }}
  {{- range $dir, $_ := include "wheelhouse.secrets" (list $root $process) | fromJson }}
  - {name: {{ $dir }}, mountPath: /etc/wheelhouse/{{ $dir }}, readOnly: true}
  {{- end }}
{{- end }}
