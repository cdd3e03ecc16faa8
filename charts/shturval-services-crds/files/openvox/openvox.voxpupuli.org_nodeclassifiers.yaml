---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: nodeclassifiers.openvox.voxpupuli.org
spec:
  group: openvox.voxpupuli.org
  names:
    kind: NodeClassifier
    listKind: NodeClassifierList
    plural: nodeclassifiers
    shortNames:
    - nc
    singular: nodeclassifier
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.url
      name: URL
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: NodeClassifier describes an HTTP service that classifies nodes.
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
            description: NodeClassifierSpec fills enc.yaml.
            properties:
              auth:
                description: Auth says how the server proves who it is.
                properties:
                  basic:
                    description: Basic sends a user name and a password.
                    properties:
                      secretRef:
                        description: SecretRef selects the user name and the password.
                        properties:
                          name:
                            description: Name is the Secret's.
                            type: string
                          passwordKey:
                            default: password
                            description: PasswordKey holds the password.
                            type: string
                          usernameKey:
                            default: username
                            description: UsernameKey holds the user name.
                            type: string
                        required:
                        - name
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    required:
                    - secretRef
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  bearer:
                    description: Bearer sends a bearer token.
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
                  mtls:
                    description: MTLS presents the server's own certificate.
                    type: boolean
                  token:
                    description: Token sends a token in a header of your choice.
                    properties:
                      header:
                        description: Header is the header's name.
                        type: string
                      secretKeyRef:
                        description: SecretKeyRef selects the token.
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
                    - header
                    - secretKeyRef
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: set at most one of mtls, token, bearer and basic
                  rule: '(has(self.mtls) && self.mtls ? 1 : 0) + (has(self.token)
                    ? 1 : 0) + (has(self.bearer) ? 1 : 0) + (has(self.basic) ? 1 :
                    0) <= 1'
              cache:
                description: Cache keeps answers on disk.
                properties:
                  directory:
                    default: /var/cache/openvox-enc
                    description: Directory holds the answers.
                    type: string
                  enabled:
                    default: false
                    description: Enabled turns the cache on.
                    type: boolean
                type: object
                x-kubernetes-preserve-unknown-fields: true
              request:
                description: Request describes the call for one node.
                properties:
                  body:
                    description: Body is what a POST sends.
                    enum:
                    - ""
                    - facts
                    - certname
                    type: string
                  method:
                    default: GET
                    description: Method is the HTTP method.
                    enum:
                    - GET
                    - POST
                    type: string
                  path:
                    default: /node/{certname}
                    description: Path follows the URL; {certname} stands for the node.
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: body needs method POST
                  rule: '!has(self.body) || size(self.body) == 0 || self.method ==
                    ''POST'''
              response:
                description: Response describes the answer.
                properties:
                  format:
                    default: yaml
                    description: Format is the answer's encoding.
                    enum:
                    - yaml
                    - json
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
              timeoutSeconds:
                default: 10
                description: TimeoutSeconds limits one call.
                format: int32
                type: integer
              url:
                description: URL is the service's base address.
                type: string
            required:
            - request
            - response
            - url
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
    served: true
    storage: true
    subresources:
      status: {}
