---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: sources.wheelhouse.dev
spec:
  group: wheelhouse.dev
  names:
    categories:
    - wheelhouse
    kind: Source
    listKind: SourceList
    plural: sources
    singular: source
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.url
      name: URL
      type: string
    - jsonPath: .status.applied.short
      name: Commit
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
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
        description: |-
          Source keeps the cluster's service configs, patches and their inputs as a Git
          repository or an OCI artifact has them. Deleting it leaves what it applied.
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
            description: Where the manifests are.
            properties:
              decryption:
                description: Decrypts SOPS files. Each value of the Secret holds age
                  keys.
                properties:
                  secretRef:
                    description: The Secret.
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
                required:
                - secretRef
                type: object
              interval:
                description: How often to look for a new commit. The default is 1m,
                  the least is 1s.
                pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                type: string
              paths:
                description: Files, folders or Kustomizations. The default is the
                  root.
                items:
                  type: string
                maxItems: 256
                type: array
              plainHTTP:
                description: Reach an OCI registry over HTTP, without TLS.
                type: boolean
              ref:
                description: What to follow. The default is the remote's HEAD, or
                  for oci:// the tag latest.
                properties:
                  branch:
                    description: The branch to follow.
                    maxLength: 255
                    type: string
                  commit:
                    description: A commit's full hash, or for oci:// a digest.
                    maxLength: 255
                    type: string
                  semver:
                    description: A range of versions, such as 1.x. The highest tag
                      in it is followed.
                    maxLength: 255
                    type: string
                  tag:
                    description: The tag to follow.
                    maxLength: 255
                    type: string
                type: object
                x-kubernetes-validations:
                - message: set only one of branch, tag, semver and commit
                  rule: '[has(self.branch), has(self.tag), has(self.semver), has(self.commit)].filter(x,
                    x).size() <= 1'
              secretRef:
                description: |-
                  The login: a Secret with username and password, token or bearerToken; with
                  identity and known_hosts; or with .dockerconfigjson. It may have ca.crt, tls.crt and tls.key.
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
              url:
                description: 'The repository: https://, http://, ssh:// or oci://.'
                maxLength: 2048
                minLength: 1
                type: string
              verify:
                description: Admits only signed commits. Each value of the Secret
                  holds OpenPGP or SSH public keys.
                properties:
                  secretRef:
                    description: The Secret.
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
                required:
                - secretRef
                type: object
              webhook:
                description: Accepts push webhooks at /hooks/NAME. The Secret's key
                  token is the webhook's secret.
                properties:
                  secretRef:
                    description: The Secret.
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
                required:
                - secretRef
                type: object
            required:
            - url
            type: object
          status:
            description: The commit that is applied, and what keeps a newer one back.
            properties:
              applied:
                description: That commit's author and subject.
                properties:
                  author:
                    description: Its author, as the commit states it.
                    type: string
                  ref:
                    description: The branch or the tag that led to it.
                    type: string
                  short:
                    description: The start of its hash.
                    type: string
                  subject:
                    description: The first line of its message.
                    type: string
                  time:
                    description: When it was made.
                    format: date-time
                    type: string
                required:
                - short
                type: object
              appliedCommit:
                description: The commit that was last applied whole.
                type: string
              appliedPaths:
                description: A digest of the URL and the paths with which a commit
                  was last written.
                type: string
              applyingCommit:
                description: The commit that has passed every check, and is being
                  written.
                type: string
              conditions:
                description: Ready sums up Fetched, Applied and the releases.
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
              errors:
                description: 'What is wrong with the latest commit: the first 20 mistakes.'
                items:
                  description: SourceError is one mistake in a commit.
                  properties:
                    file:
                      description: The file's path in the repository.
                      type: string
                    line:
                      description: The line in that file.
                      type: integer
                    message:
                      description: What is wrong, and the way out.
                      type: string
                    object:
                      description: The object, as "kind name".
                      type: string
                  required:
                  - message
                  type: object
                type: array
              inventory:
                description: The objects of the applied commit, each as "apiVersion
                  kind [namespace/]name".
                items:
                  type: string
                type: array
              latest:
                description: That commit's author and subject, once it has been fetched.
                properties:
                  author:
                    description: Its author, as the commit states it.
                    type: string
                  ref:
                    description: The branch or the tag that led to it.
                    type: string
                  short:
                    description: The start of its hash.
                    type: string
                  subject:
                    description: The first line of its message.
                    type: string
                  time:
                    description: When it was made.
                    format: date-time
                    type: string
                required:
                - short
                type: object
              latestCommit:
                description: The commit that the ref pointed to at the last look.
                type: string
              notReady:
                description: The first 20 that are not.
                items:
                  type: string
                type: array
              observedGeneration:
                description: The generation that this status describes.
                format: int64
                type: integer
              observedReconcile:
                description: The value of the annotation wheelhouse.dev/reconcile
                  that this status answers.
                type: string
              otherReleases:
                description: Those of them that it does not declare itself.
                items:
                  type: string
                type: array
              pendingPlan:
                description: The id of the plan that waits for approval.
                type: string
              pendingRemovals:
                description: What that plan removes.
                items:
                  description: Removal is a release that a commit uninstalls, or another
                    object that it deletes.
                  properties:
                    data:
                      description: The objects of that release that hold data.
                      items:
                        type: string
                      type: array
                    object:
                      description: The object, as "kind [namespace/]name".
                      type: string
                    uninstalls:
                      description: True when a release is uninstalled with it.
                      type: boolean
                  required:
                  - object
                  type: object
                type: array
              readyReleases:
                description: How many releases are ready for it.
                type: integer
              releases:
                description: How many releases the applied commit declares, patches
                  or gives values to.
                type: integer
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
