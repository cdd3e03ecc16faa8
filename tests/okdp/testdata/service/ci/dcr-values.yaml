global:
  okdp:
    secrets: {backend: wheelhouse}
    vendor: {valuesConfigMap: false}
    oidc:
      clientProvisioning: dcr
      issuerUri: https://id.example.org/realms/main/
      dcr:
        authMethod: anonymous
        registrationUrl: https://id.example.org/register
        image: {registry: mirror.example.org}
