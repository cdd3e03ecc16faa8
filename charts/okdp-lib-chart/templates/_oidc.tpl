{{/* The platform's OIDC settings, and the service's OAuth client. */}}

{{/* YAML: global.okdp.oidc with its defaults, dcr.enabled and existing. */}}
{{- define "okdp.oidc" -}}
  {{- $given := dict "ctx" (.ctx | default .) "path" "oidc" -}}
  {{- include "okdp.internal.platform" $given -}}
  {{- include "okdp.internal.needKind" (dict "value" $given.value "kind" "map" "what" "global.okdp.oidc") -}}
  {{- $oidc := deepCopy ($given.value | default dict) -}}
  {{- include "okdp.internal.needKind" (dict "value" $oidc.dcr "kind" "map" "what" "global.okdp.oidc.dcr") -}}

  {{- $enabled := not (include "okdp.internal.off" $oidc.enabled) -}}
  {{- $mode := $oidc.clientProvisioning | default "existing" | toString -}}
  {{- if not (has $mode (list "existing" "dcr")) -}}
    {{- fail (printf "global.okdp.oidc.clientProvisioning is %q; use existing or dcr" $mode) -}}
  {{- end -}}
  {{- $_ := set $oidc "enabled" $enabled -}}
  {{- $_ = set $oidc "clientProvisioning" $mode -}}
  {{- $_ = set $oidc "scope" ($oidc.scope | default "openid profile email groups") -}}
  {{- $_ = set $oidc "existing" (and $enabled (eq $mode "existing")) -}}
  {{- $_ = set $oidc "dcr" (set ($oidc.dcr | default dict) "enabled" (and $enabled (eq $mode "dcr"))) -}}
  {{- include "okdp.internal.yaml" $oidc -}}
{{- end -}}

{{/* The name of the Secret that holds client_id and client_secret. */}}
{{- define "okdp.oidc.clientSecret" -}}
  {{- $release := (.ctx | default .).Release -}}
  {{- if (include "okdp.oidc" . | fromYaml).dcr.enabled -}}
    {{- printf "%s-%s-dcr" $release.Name $release.Namespace -}}
  {{- else -}}
    {{- printf "creds-%s-oauth2" $release.Name -}}
  {{- end -}}
{{- end -}}

{{/* In dcr mode, the Job that registers the client. Otherwise nothing. */}}
{{- define "okdp.oidc.dcr" -}}
  {{- if (include "okdp.oidc" . | fromYaml).dcr.enabled -}}
    {{- $values := include "okdp.oidc.dcrValues" . | fromYaml -}}
    {{- include "okdp.vendor.oidcDcr" (dict "ctx" .ctx "name" .name "values" $values) -}}
  {{- end -}}
{{- end -}}

{{/* YAML: the oidc-dcr chart's values for the arguments of okdp.oidc.dcr. */}}
{{- define "okdp.oidc.dcrValues" -}}
  {{- include "okdp.internal.needContext" (dict "helper" "okdp.oidc.dcr" "args" .) -}}
  {{- $oidc := include "okdp.oidc" . | fromYaml -}}
  {{- $url := include "okdp.internal.requiredText" (dict "ctx" .ctx "path" "oidc.dcr.registrationUrl") -}}
  {{- $method := include "okdp.internal.text" $oidc.dcr.authMethod -}}
  {{- if ne $method "anonymous" -}}
    {{- fail (printf "okdp.oidc.dcr: global.okdp.oidc.dcr.authMethod is %q; the Job registers without credentials, so it must be anonymous" $method) -}}
  {{- end -}}
  {{- if not .grantTypes -}}
    {{- fail `okdp.oidc.dcr: grantTypes is required, such as (list "authorization_code")` -}}
  {{- end -}}
  {{- range $name, $kind := dict "grantTypes" "list" "redirectUris" "list" "request" "map" -}}
    {{- include "okdp.internal.needKind" (dict "value" (index $ $name) "kind" $kind "what" (print "okdp.oidc.dcr: " $name)) -}}
  {{- end -}}

  {{- $client := printf "%s-%s" .ctx.Release.Name .ctx.Release.Namespace -}}
  {{- /* Keycloak refuses openid as a client scope. */ -}}
  {{- $scopes := without (regexFindAll `\S+` (.scope | default $oidc.scope | join " ") -1) "openid" -}}
  {{- $request := dict
        "application_type" "web"
        "client_name" (.clientName | default $client)
        "grant_types" .grantTypes
        "scope" (join " " $scopes) -}}
  {{- with .redirectUris }}{{ $_ := set $request "redirect_uris" . }}{{ end -}}
  {{- $keys := dict "client_id" ".client_id" -}}
  {{- if and .public (not (include "okdp.internal.off" .public)) -}}
    {{- $_ := set $request "token_endpoint_auth_method" "none" -}}
  {{- else -}}
    {{- $_ := set $keys "client_secret" ".client_secret" -}}
  {{- end -}}
  {{- include "okdp.internal.merge" (dict "into" $request "from" .request) -}}

  {{- toYaml (dict
        "ttl_seconds" 30
        "registration_url" $url
        "secret" (.secret | default (print $client "-dcr"))
        "tls" (dict "insecure" false "certificate" (.caSecret | default "certs-bundle"))
        "mapping" (dict "use_default" false "key_mapping" $keys)
        "request" $request) -}}
{{- end -}}
