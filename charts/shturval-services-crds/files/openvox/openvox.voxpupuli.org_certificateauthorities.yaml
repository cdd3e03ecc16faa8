---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: certificateauthorities.openvox.voxpupuli.org
spec:
  group: openvox.voxpupuli.org
  names:
    kind: CertificateAuthority
    listKind: CertificateAuthorityList
    plural: certificateauthorities
    shortNames:
    - ca
    singular: certificateauthority
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.ttl
      name: TTL
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: CertificateAuthority describes the CA that signs agents' certificates.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            default: {}
            description: CertificateAuthoritySpec holds the CA's settings for ca.conf
              and puppet.conf.
            properties:
              allowAuthorizationExtensions:
                default: true
                description: |-
                  AllowAuthorizationExtensions lets the CA sign requests with extensions
                  such as pp_cli_auth.
                type: boolean
              allowAutoRenewal:
                default: true
                description: AllowAutoRenewal lets agents renew their own certificates.
                type: boolean
              allowSubjectAltNames:
                default: true
                description: AllowSubjectAltNames lets the CA sign requests with alternative
                  names.
                type: boolean
              autoRenewalCertTTL:
                default: 90d
                description: AutoRenewalCertTTL is the lifetime of a renewed certificate.
                  It needs a unit.
                type: string
              enableInfraCRL:
                default: true
                description: EnableInfraCRL keeps a separate CRL for infrastructure
                  nodes.
                type: boolean
              external:
                description: External, when present, says that the CA runs outside
                  the cluster.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              ttl:
                default: 5y
                description: |-
                  TTL is the lifetime of a certificate: a number with an optional unit s,
                  m, h, d or y. 0 leaves it to the server.
                type: string
            type: object
            x-kubernetes-preserve-unknown-fields: true
          status:
            description: UnreadStatus is a status that wheelhouse keeps, and neither
              reads nor writes.
            type: object
            x-kubernetes-preserve-unknown-fields: true
        type: object
    served: true
    storage: true
    subresources:
      status: {}
