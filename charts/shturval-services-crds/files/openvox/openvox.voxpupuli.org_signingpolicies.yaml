---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: signingpolicies.openvox.voxpupuli.org
spec:
  group: openvox.voxpupuli.org
  names:
    kind: SigningPolicy
    listKind: SigningPolicyList
    plural: signingpolicies
    shortNames:
    - sp
    singular: signingpolicy
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.certificateAuthorityRef
      name: CA
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: SigningPolicy describes certificate requests that a CA signs
          unattended.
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
            description: |-
              SigningPolicySpec is one policy of autosign-policy.yaml. A field that is not
              listed here is stored but stops the render, since leaving a condition out
              would sign more than its author meant.
            properties:
              any:
                description: Any signs a request whatever its certname.
                type: boolean
              certificateAuthorityRef:
                description: CertificateAuthorityRef names the CA that applies this
                  policy.
                minLength: 1
                type: string
              certnames:
                description: Certnames lists the certnames to sign.
                properties:
                  allow:
                    description: Allow holds the values.
                    items:
                      type: string
                    type: array
                type: object
                x-kubernetes-preserve-unknown-fields: true
              csrAttributes:
                description: CSRAttributes lists values that a request must present.
                items:
                  description: CSRAttribute is a value that a certificate request
                    must present.
                  properties:
                    name:
                      description: Name is the attribute's, such as pp_preshared_key.
                      type: string
                    value:
                      description: Value excludes valueFrom.
                      type: string
                    valueFrom:
                      description: ValueFrom reads the value from a Secret.
                      properties:
                        secretKeyRef:
                          description: SecretKeyRef selects the value.
                          properties:
                            key:
                              description: Key is a key of its data.
                              type: string
                            name:
                              description: Name is the object's.
                              type: string
                          required:
                          - key
                          - name
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      required:
                      - secretKeyRef
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                  - name
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              dnsAltNames:
                description: DNSAltNames lists the DNS names that a request may carry.
                properties:
                  allow:
                    description: Allow holds the values.
                    items:
                      type: string
                    type: array
                type: object
                x-kubernetes-preserve-unknown-fields: true
              emailAltNames:
                description: EmailAltNames lists the mail addresses that a request
                  may carry.
                properties:
                  allow:
                    description: Allow holds the values.
                    items:
                      type: string
                    type: array
                type: object
                x-kubernetes-preserve-unknown-fields: true
              extensions:
                description: Extensions lists the extensions that a request may carry.
                properties:
                  allow:
                    description: Allow holds the values.
                    items:
                      type: string
                    type: array
                type: object
                x-kubernetes-preserve-unknown-fields: true
              ipAltNames:
                description: IPAltNames lists, as CIDRs, the addresses that a request
                  may carry.
                properties:
                  allow:
                    description: Allow holds the values.
                    items:
                      type: string
                    type: array
                type: object
                x-kubernetes-preserve-unknown-fields: true
              uriAltNames:
                description: URIAltNames lists the URIs that a request may carry.
                properties:
                  allow:
                    description: Allow holds the values.
                    items:
                      type: string
                    type: array
                type: object
                x-kubernetes-preserve-unknown-fields: true
            required:
            - certificateAuthorityRef
            type: object
            x-kubernetes-preserve-unknown-fields: true
          status:
            description: UnreadStatus is a status that wheelhouse keeps, and neither
              reads nor writes.
            type: object
            x-kubernetes-preserve-unknown-fields: true
        required:
        - spec
        type: object
    selectableFields:
    - jsonPath: .spec.certificateAuthorityRef
    served: true
    storage: true
    subresources:
      status: {}
