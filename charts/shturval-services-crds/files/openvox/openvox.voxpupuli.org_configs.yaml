---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
    wheelhouse.dev/render: "true"
  name: configs.openvox.voxpupuli.org
spec:
  group: openvox.voxpupuli.org
  names:
    kind: Config
    listKind: ConfigList
    plural: configs
    shortNames:
    - cfg
    singular: config
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.authorityRef
      name: CA
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.conditions[?(@.type=="ConfigReady")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="ConfigReady")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Config holds the settings that a group of OpenVox servers shares.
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
            description: ConfigSpec is the wanted content of the servers' files.
            properties:
              authorityRef:
                description: AuthorityRef names a CertificateAuthority in this namespace.
                type: string
              code:
                description: Code lists where Puppet code comes from. It changes no
                  file.
                items:
                  description: |-
                    CodeSpec is one source of Puppet code. With neither environment nor
                    mountPath, it is the whole of environmentPath.
                  properties:
                    claimName:
                      description: ClaimName is a PersistentVolumeClaim that holds
                        the code.
                      maxLength: 253
                      type: string
                    environment:
                      description: Environment mounts the code as that one environment.
                      maxLength: 253
                      type: string
                    image:
                      description: Image is an OCI image that holds the code.
                      maxLength: 512
                      type: string
                    imagePullPolicy:
                      default: IfNotPresent
                      description: ImagePullPolicy applies to image.
                      enum:
                      - Always
                      - IfNotPresent
                      - Never
                      type: string
                    imagePullSecret:
                      description: ImagePullSecret is added to the Pod's pull secrets.
                      type: string
                    mountPath:
                      description: MountPath mounts the code at a path under /etc/puppetlabs/code.
                      maxLength: 512
                      type: string
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of image and claimName
                    rule: (has(self.image) && size(self.image) > 0) != (has(self.claimName)
                      && size(self.claimName) > 0)
                  - message: set at most one of environment and mountPath
                    rule: '!(has(self.environment) && size(self.environment) > 0 &&
                      has(self.mountPath) && size(self.mountPath) > 0)'
                maxItems: 64
                type: array
                x-kubernetes-validations:
                - message: with more than one entry, each needs environment or mountPath
                  rule: size(self) <= 1 || self.all(c, (has(c.environment) && size(c.environment)
                    > 0) || (has(c.mountPath) && size(c.mountPath) > 0))
              databaseRef:
                description: DatabaseRef names a Database whose status.url goes into
                  puppetdb.conf.
                type: string
              image:
                description: Image is what a Server runs unless it overrides it.
                properties:
                  pullPolicy:
                    description: PullPolicy is IfNotPresent when neither Config nor
                      Server sets it.
                    enum:
                    - Always
                    - IfNotPresent
                    - Never
                    type: string
                  pullSecrets:
                    description: PullSecrets on a Server replace the Config's.
                    items:
                      description: |-
                        LocalObjectReference contains enough information to let you locate the
                        referenced object inside the same namespace.
                      properties:
                        name:
                          default: ""
                          description: |-
                            Name of the referent.
                            This field is effectively required, but due to backwards compatibility is
                            allowed to be empty. Instances of this type with an empty value here are
                            almost certainly wrong.
                            More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                          type: string
                      type: object
                      x-kubernetes-map-type: atomic
                    type: array
                  repository:
                    default: ghcr.io/slauger/openvox-server
                    description: Repository is the image's name without its tag.
                    type: string
                  tag:
                    default: latest
                    description: Tag is the image's tag.
                    type: string
                type: object
              logging:
                description: Logging fills logback.xml.
                properties:
                  level:
                    default: INFO
                    description: Level is that of the root logger.
                    enum:
                    - TRACE
                    - DEBUG
                    - INFO
                    - WARN
                    - ERROR
                    type: string
                  loggers:
                    additionalProperties:
                      type: string
                    description: Loggers maps a logger's name to its own level.
                    type: object
                type: object
              metrics:
                description: Metrics fills metrics.conf.
                properties:
                  enabled:
                    default: false
                    description: Enabled must be true for either reporter to run.
                    type: boolean
                  graphite:
                    description: Graphite pushes metrics to a Graphite server.
                    properties:
                      enabled:
                        default: false
                        description: Enabled turns the reporter on.
                        type: boolean
                      host:
                        description: Host is required when the reporter is on.
                        type: string
                      port:
                        default: 2003
                        description: Port is Graphite's plaintext port.
                        format: int32
                        maximum: 65535
                        minimum: 1
                        type: integer
                      updateIntervalSeconds:
                        default: 60
                        description: UpdateIntervalSeconds is the time between two
                          reports.
                        format: int32
                        minimum: 1
                        type: integer
                    type: object
                  jmx:
                    description: JMX exposes metrics as MBeans.
                    properties:
                      enabled:
                        default: false
                        description: Enabled turns the reporter on.
                        type: boolean
                    type: object
                type: object
              nodeClassifierRef:
                description: NodeClassifierRef names a NodeClassifier in this namespace.
                type: string
              puppet:
                default: {}
                description: Puppet fills puppet.conf.
                properties:
                  autosignCommand:
                    description: |-
                      AutosignCommand is the absolute path, with no arguments, of a program
                      that decides on certificate requests. SigningPolicies are then ignored.
                    pattern: ^(/\S*)?$
                    type: string
                  environmentPath:
                    default: /etc/puppetlabs/code/environments
                    description: EnvironmentPath is the directory of environments.
                    type: string
                  environmentTimeout:
                    description: |-
                      EnvironmentTimeout is how long environments stay cached: "unlimited", or
                      a number with an optional unit s, m, h, d or y.
                    type: string
                  externalNodesCommand:
                    description: |-
                      ExternalNodesCommand is the absolute path of a program that classifies
                      nodes. The NodeClassifier is then ignored.
                    pattern: ^(/|$)
                    type: string
                  extraConfig:
                    description: ExtraConfig adds settings, or replaces generated
                      ones.
                    properties:
                      agent:
                        additionalProperties:
                          type: string
                        description: Agent goes into [agent].
                        type: object
                      main:
                        additionalProperties:
                          type: string
                        description: Main goes into [main].
                        type: object
                      server:
                        additionalProperties:
                          type: string
                        description: Server goes into [server], which outranks [main]
                          on a server.
                        type: object
                    type: object
                  hieraConfig:
                    default: $confdir/hiera.yaml
                    description: HieraConfig is the global Hiera file.
                    type: string
                  reports:
                    default: puppetdb
                    description: Reports is a comma-separated list of report processors.
                    type: string
                  storeBackend:
                    default: puppetdb
                    description: StoreBackend is the terminus that storeconfigs uses.
                    type: string
                  storeconfigs:
                    default: true
                    description: Storeconfigs stores catalogs and facts in storeBackend.
                    type: boolean
                type: object
              puppetdb:
                description: PuppetDB fills puppetdb.conf when there is no databaseRef.
                properties:
                  serverUrls:
                    description: ServerURLs are https addresses with no path, tried
                      in order.
                    items:
                      type: string
                    type: array
                type: object
              puppetserver:
                default: {}
                description: PuppetServer fills puppetserver.conf, webserver.conf
                  and auth.conf.
                properties:
                  authorizationRules:
                    description: AuthorizationRules join the built-in rules of auth.conf.
                    items:
                      description: |-
                        AuthorizationRule is one rule of auth.conf. The server orders rules by
                        sortOrder, then by name, and the first that matches a request decides.
                      properties:
                        allow:
                          description: 'Allow admits clients: *, a certname, *.domain,
                            a $1 form or /regex/.'
                          type: string
                        allowUnauthenticated:
                          default: false
                          description: AllowUnauthenticated admits everyone. It excludes
                            allow and deny.
                          type: boolean
                        deny:
                          description: Deny refuses clients, in the forms of allow.
                            It beats allow.
                          type: string
                        matchRequest:
                          description: MatchRequest selects the requests that this
                            rule decides.
                          properties:
                            method:
                              description: Method lists get, post, put, delete or
                                head, in any case. None means all.
                              items:
                                type: string
                              type: array
                            path:
                              description: Path is a prefix, or an unanchored Java
                                regular expression.
                              minLength: 1
                              type: string
                            type:
                              default: path
                              description: Type says which of the two path is.
                              enum:
                              - path
                              - regex
                              type: string
                          required:
                          - path
                          type: object
                        name:
                          description: Name must differ from every other rule's, the
                            built-in ones included.
                          minLength: 1
                          type: string
                        sortOrder:
                          default: 500
                          description: SortOrder is from 1 to 999, and 0 means 500.
                            The built-in rules are at 500.
                          format: int32
                          type: integer
                      required:
                      - matchRequest
                      - name
                      type: object
                    type: array
                  borrowTimeout:
                    default: 1200000
                    description: |-
                      BorrowTimeout is how many milliseconds a request waits for a JRuby; 0
                      means the default.
                    format: int32
                    minimum: 0
                    type: integer
                  clientAuth:
                    default: want
                    description: ClientAuth says whether the TLS handshake asks for
                      a client certificate.
                    enum:
                    - want
                    - need
                    - none
                    type: string
                  compileMode:
                    default: "off"
                    description: CompileMode is JRuby's compile mode.
                    enum:
                    - jit
                    - "off"
                    type: string
                  httpClient:
                    description: HTTPClient tunes the server's outgoing connections.
                    properties:
                      connectTimeoutMs:
                        description: ConnectTimeoutMs limits connecting, in milliseconds.
                        format: int32
                        minimum: 0
                        type: integer
                      idleTimeoutMs:
                        description: IdleTimeoutMs limits silence on a connection,
                          in milliseconds.
                        format: int32
                        minimum: 0
                        type: integer
                    type: object
                  maxRequestsPerInstance:
                    default: 0
                    description: MaxRequestsPerInstance recycles a JRuby after so
                      many requests; 0 is never.
                    format: int32
                    minimum: 0
                    type: integer
                type: object
              readOnlyRootFilesystem:
                default: true
                description: ReadOnlyRootFilesystem applies to Server Pods. It changes
                  no file.
                type: boolean
            required:
            - image
            type: object
            x-kubernetes-validations:
            - message: databaseRef and puppetdb are mutually exclusive; remove one
              rule: '!has(self.databaseRef) || size(self.databaseRef) == 0 || !has(self.puppetdb)
                || !has(self.puppetdb.serverUrls) || size(self.puppetdb.serverUrls)
                == 0'
          status:
            description: ConfigStatus is the outcome of the last render.
            properties:
              conditions:
                description: Conditions holds ConfigReady, and Paused while the Config
                  is paused.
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
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              phase:
                description: Phase is Pending until the first render, then Running.
                enum:
                - Pending
                - Running
                - Error
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
