{{ include "okdp.oidc.dcr" (dict "ctx" . "grantTypes" (list "authorization_code") "redirectUris" (list "https://shop/callback")) }}
