{{- $name := printf "%s-admission" (include "wheelhouse.fullname" .) }}
{{- $certManager := .Values.webhook.certManager }}
{{- range $component, $process := include "wheelhouse.processes" . | fromJson }}
{{- if has "admission" $process.serves }}
apiVersion: v1
kind: Service
metadata:
  {{- include "wheelhouse.metadata" (list $ "admission") | nindent 2 }}
spec:
  selector:
    {{- include "wheelhouse.selector" (list $ $component) | nindent 4 }}
  ports: [{name: webhook, port: 443, targetPort: webhook}]
{{- range $verb, $kind := dict "mutate" "Mutating" "validate" "Validating" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: {{ $kind }}WebhookConfiguration
metadata:
  {{- include "wheelhouse.clusterMetadata" (list $ "admission") | nindent 2 }}
  {{- if $certManager.enabled }}
  annotations:
    cert-manager.io/inject-ca-from: {{ $.Release.Namespace }}/{{ $name }}
  {{- end }}
webhooks:
  - name: {{ $verb }}.shturvalserviceconfigs.wheelhouse.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    # The services check everything again.
    failurePolicy: Ignore
    timeoutSeconds: 5
    clientConfig:
      service:
        name: {{ $name }}
        namespace: {{ $.Release.Namespace | quote }}
        path: /{{ $verb }}-ops-shturval-tech-v1beta2-shturvalserviceconfig
    rules:
      - {apiGroups: [ops.shturval.tech], apiVersions: [v1beta2], resources: [shturvalserviceconfigs], operations: [CREATE, UPDATE], scope: Cluster}
    # A write that leaves the spec alone, such as a finalizer's, never waits for a webhook.
    matchConditions:
      - name: spec-changed
        expression: oldObject == null || !has(object.spec) || object.spec != oldObject.spec
  {{- if eq $verb "mutate" }}
  - name: note-author.wheelhouse.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    # Without a note, the history names the field manager. A rollback passes through here, so the wait is short.
    failurePolicy: Ignore
    timeoutSeconds: 2
    clientConfig:
      service:
        name: {{ $name }}
        namespace: {{ $.Release.Namespace | quote }}
        path: /note-author
    rules:
      - {apiGroups: [ops.shturval.tech], apiVersions: [v1beta2], resources: [shturvalserviceconfigs, shturvalservicepatches], operations: [CREATE, UPDATE], scope: Cluster}
    matchConditions:
      - name: spec-request-or-note-changed
        expression: >-
          oldObject == null || !has(object.spec) || object.spec != oldObject.spec ||
          ['suspend', 'rollback', 'abort', 'edited-by', 'requested-by'].map(name, 'wheelhouse.dev/' + name).exists(key,
          (has(object.metadata.annotations) && key in object.metadata.annotations ? [object.metadata.annotations[key]] : []) !=
          (has(oldObject.metadata.annotations) && key in oldObject.metadata.annotations ? [oldObject.metadata.annotations[key]] : []))
  {{- end }}
{{- end }}
{{- if $certManager.enabled }}
{{- if not $certManager.issuerRef }}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "wheelhouse.metadata" (list $ "admission") | nindent 2 }}
spec:
  selfSigned: {}
{{- end }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "wheelhouse.metadata" (list $ "admission") | nindent 2 }}
spec:
  secretName: {{ $name }}-tls
  dnsNames: [{{ $name }}.{{ $.Release.Namespace }}.svc]
  issuerRef: {{ $certManager.issuerRef | default (dict "kind" "Issuer" "name" $name) | toJson }}
{{- end }}
{{- end }}
{{- end }}
