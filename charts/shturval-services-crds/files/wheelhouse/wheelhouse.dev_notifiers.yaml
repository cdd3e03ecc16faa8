---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: notifiers.wheelhouse.dev
spec:
  group: wheelhouse.dev
  names:
    categories:
    - wheelhouse
    kind: Notifier
    listKind: NotifierList
    plural: notifiers
    singular: notifier
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.type
      name: Type
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.lastSentTime
      name: Last sent
      type: date
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Notifier tells a chat, an Alertmanager, a webhook or a Git server
          when releases and Sources change state.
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
            description: Who is told, and of what.
            properties:
              channel:
                description: 'For telegram: the chat, as ID, ID:TOPIC or @name.'
                maxLength: 128
                type: string
              events:
                description: What is told. The default is everything.
                items:
                  description: NotifierEvent is a change of state that can be told.
                  enum:
                  - failed
                  - unhealthy
                  - recovered
                  - upgraded
                  - rolledBack
                  - waitingApproval
                  - driftRepaired
                  - sourceFailed
                  type: string
                maxItems: 32
                type: array
              for:
                description: How long trouble must last before it is told. The default
                  is 30s.
                pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                type: string
              secretRef:
                description: A Secret with the receiver's url, and its token if it
                  needs one. It may have ca.crt.
                properties:
                  name:
                    description: The Secret's name.
                    minLength: 1
                    type: string
                  namespace:
                    description: The Secret's namespace. The default is wheelhouse's
                      own.
                    type: string
                required:
                - name
                type: object
              selector:
                description: Picks service configs and Sources by their labels. The
                  default is all.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              type:
                description: The service that receives the messages.
                enum:
                - slack
                - teams
                - telegram
                - alertmanager
                - webhook
                - github
                - gitlab
                - gitea
                type: string
            required:
            - secretRef
            - type
            type: object
          status:
            description: Whether the messages arrive.
            properties:
              conditions:
                description: Ready holds unless the Secret is wrong or the last delivery
                  failed.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              lastSentTime:
                description: When the receiver last took a message.
                format: date-time
                type: string
              observedGeneration:
                description: The generation that this status describes.
                format: int64
                type: integer
              sample:
                description: What became of the last sample that was asked for.
                properties:
                  error:
                    description: Why the sample did not arrive, if it did not.
                    type: string
                  request:
                    description: The value of the annotation wheelhouse.dev/send-sample
                      that this answers.
                    type: string
                required:
                - request
                type: object
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the name is a label's value, so it may have 63 characters at most
          rule: self.metadata.name.size() <= 63
    served: true
    storage: true
    subresources:
      status: {}
