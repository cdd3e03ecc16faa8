---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: reportprocessors.openvox.voxpupuli.org
spec:
  group: openvox.voxpupuli.org
  names:
    kind: ReportProcessor
    listKind: ReportProcessorList
    plural: reportprocessors
    shortNames:
    - rp
    singular: reportprocessor
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.configRef
      name: Config
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ReportProcessor describes an HTTP endpoint that receives Puppet
          reports.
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
            description: ReportProcessorSpec is one endpoint of report-webhook.yaml.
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
              configRef:
                description: ConfigRef names the Config whose servers send their reports
                  here.
                minLength: 1
                type: string
              headers:
                description: Headers are sent with each report.
                items:
                  description: Header is an HTTP header.
                  properties:
                    name:
                      description: Name is the header's.
                      type: string
                    value:
                      description: Value excludes valueFrom.
                      type: string
                    valueFrom:
                      description: ValueFrom reads the value from a Secret or a ConfigMap.
                      properties:
                        configMapKeyRef:
                          description: ConfigMapKeyRef selects a key of a ConfigMap.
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
                        secretKeyRef:
                          description: SecretKeyRef selects a key of a Secret.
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
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                  - name
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              processor:
                description: Processor is puppetdb for an OpenVox DB, and empty for
                  a plain webhook.
                enum:
                - ""
                - puppetdb
                type: string
              timeoutSeconds:
                default: 30
                description: TimeoutSeconds limits one call.
                format: int32
                type: integer
              url:
                description: URL is the endpoint's address.
                type: string
            required:
            - configRef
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
    selectableFields:
    - jsonPath: .spec.configRef
    served: true
    storage: true
    subresources:
      status: {}
