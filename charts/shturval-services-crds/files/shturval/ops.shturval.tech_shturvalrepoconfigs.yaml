---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: shturvalrepoconfigs.ops.shturval.tech
spec:
  group: ops.shturval.tech
  names:
    categories:
    - wheelhouse
    kind: ShturvalRepoConfig
    listKind: ShturvalRepoConfigList
    plural: shturvalrepoconfigs
    singular: shturvalrepoconfig
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.url
      name: URL
      type: string
    - jsonPath: .status.ready
      name: Ready
      type: boolean
    - jsonPath: .status.conditions[?(@.type=="Sync")].message
      name: Status
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: ShturvalRepoConfig is a Helm chart repository, an OCI registry,
          or a Git repository with charts.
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
            description: Where the charts are, and how to log in.
            properties:
              git:
                description: 'Offers the folders of a Git repository: Helm charts,
                  Kustomizations and plain manifests.'
                properties:
                  path:
                    description: The folder whose folders are the charts, or the folder
                      of one Helm chart. The default is the root.
                    maxLength: 1024
                    type: string
                    x-kubernetes-validations:
                    - message: write a path from the repository's root, without ..
                        or a slash in front
                      rule: '!self.startsWith(''/'') && !(''/'' + self + ''/'').contains(''/../'')'
                  ref:
                    description: What to follow. The default is the remote's HEAD.
                    properties:
                      branch:
                        description: The branch to follow.
                        maxLength: 255
                        type: string
                      commit:
                        description: A commit's whole hash, or for oci:// a digest.
                        maxLength: 255
                        type: string
                        x-kubernetes-validations:
                        - message: write all 40 hex digits of the hash, as git rev-parse
                            prints them
                          rule: self.matches('^([0-9a-fA-F]{40}|sha256:[0-9a-f]{64})$')
                      semver:
                        description: A range of versions, such as 1.x. The highest
                          tag in it is followed.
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
                  verify:
                    description: Admits only signed commits.
                    properties:
                      secretRef:
                        description: A Secret whose values hold OpenPGP or SSH public
                          keys.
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
                type: object
              insecure:
                description: Do not verify the server's TLS certificate.
                type: boolean
              interval:
                description: How often to look for new versions. The default is 10m,
                  or 1m for Git. The least is 5s.
                pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                type: string
              password:
                description: The password. Whoever can read this object can read it;
                  secretRef avoids that.
                type: string
              plainHTTP:
                description: Reach an OCI registry over HTTP, without TLS.
                type: boolean
              secretRef:
                description: |-
                  A Secret with any of: username and password, or .dockerconfigjson;
                  ca.crt; tls.crt and tls.key. Its login replaces the one above.
                  For Git it may have token, bearerToken, or identity and known_hosts.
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
              skipDigestCheck:
                description: |-
                  Take a chart whose digest is not the one in the index, as the Helm CLI
                  does. A registry's digests, and a service config's own, are still checked.
                type: boolean
              url:
                description: |-
                  The address: http(s)://host/path, with or without a final /index.yaml,
                  or oci://host/path, to which a chart's name is added.
                  With git, it is the address that git clone takes.
                maxLength: 2048
                minLength: 1
                type: string
              username:
                description: The login. It is sent to this repository's host alone.
                type: string
              verify:
                description: Admit only charts with a good signature.
                properties:
                  identities:
                    description: Who may sign without a key, by a certificate that
                      the trusted root vouches for.
                    items:
                      description: |-
                        SignerIdentity matches the certificate of a keyless signature. Each field is
                        the exact text, or a regular expression that must match all of it.
                      properties:
                        issuer:
                          description: The OIDC issuer, such as https://token.actions.githubusercontent.com.
                          maxLength: 1024
                          minLength: 1
                          type: string
                        subject:
                          description: The signer, such as an e-mail address or a
                            workflow's URL.
                          maxLength: 1024
                          minLength: 1
                          type: string
                      required:
                      - issuer
                      - subject
                      type: object
                    maxItems: 64
                    type: array
                  provider:
                    description: |-
                      helm checks the .prov file of helm package --sign. cosign checks the
                      signatures that cosign sign has put in the registry.
                    enum:
                    - helm
                    - cosign
                    type: string
                  secretRef:
                    description: |-
                      A Secret with what is trusted. For helm: OpenPGP public keys, as gpg --export
                      writes them. For cosign: public keys in PEM, and for identities a trusted_root.json.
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
                - provider
                - secretRef
                type: object
                x-kubernetes-validations:
                - message: identities are for the provider cosign; remove them, or
                    change the provider
                  rule: self.provider == 'cosign' || !has(self.identities) || size(self.identities)
                    == 0
            required:
            - url
            type: object
            x-kubernetes-validations:
            - message: insecure does not apply to Git; give the server's CA as ca.crt
                in secretRef
              rule: '!has(self.git) || !has(self.insecure) || !self.insecure'
            - message: verify is for packaged charts; to admit only signed commits,
                use git.verify
              rule: '!has(self.git) || !has(self.verify)'
            - message: with git, url must begin with https://, http://, ssh:// or
                oci://, or be like git@example.com:team/charts.git
              rule: '!has(self.git) || self.url.matches(''^ *((https?|ssh|oci)://|[^:/@]+@[^/]+:)'')'
          status:
            description: What wheelhouse found there.
            properties:
              commit:
                description: For Git, the commit whose folders are on offer.
                type: string
              conditions:
                description: |-
                  Install (false: RepoAddOrUpdate), Sync (false: ErrorCheckHelmRepo,
                  ErrorRemoveHelmRepo) and Ready.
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
                description: The generation that this status describes.
                format: int64
                type: integer
              ready:
                description: True when the repository is registered and answered the
                  last refresh.
                type: boolean
              revision:
                description: A digest of the versions on offer at the last good refresh.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: false
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .spec.url
      name: URL
      type: string
    - jsonPath: .status.ready
      name: Ready
      type: boolean
    - jsonPath: .status.conditions[?(@.type=="Sync")].message
      name: Status
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta2
    schema:
      openAPIV3Schema:
        description: ShturvalRepoConfig is a Helm chart repository, an OCI registry,
          or a Git repository with charts.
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
            description: Where the charts are, and how to log in.
            properties:
              git:
                description: 'Offers the folders of a Git repository: Helm charts,
                  Kustomizations and plain manifests.'
                properties:
                  path:
                    description: The folder whose folders are the charts, or the folder
                      of one Helm chart. The default is the root.
                    maxLength: 1024
                    type: string
                    x-kubernetes-validations:
                    - message: write a path from the repository's root, without ..
                        or a slash in front
                      rule: '!self.startsWith(''/'') && !(''/'' + self + ''/'').contains(''/../'')'
                  ref:
                    description: What to follow. The default is the remote's HEAD.
                    properties:
                      branch:
                        description: The branch to follow.
                        maxLength: 255
                        type: string
                      commit:
                        description: A commit's whole hash, or for oci:// a digest.
                        maxLength: 255
                        type: string
                        x-kubernetes-validations:
                        - message: write all 40 hex digits of the hash, as git rev-parse
                            prints them
                          rule: self.matches('^([0-9a-fA-F]{40}|sha256:[0-9a-f]{64})$')
                      semver:
                        description: A range of versions, such as 1.x. The highest
                          tag in it is followed.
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
                  verify:
                    description: Admits only signed commits.
                    properties:
                      secretRef:
                        description: A Secret whose values hold OpenPGP or SSH public
                          keys.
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
                type: object
              insecure:
                description: Do not verify the server's TLS certificate.
                type: boolean
              interval:
                description: How often to look for new versions. The default is 10m,
                  or 1m for Git. The least is 5s.
                pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                type: string
              password:
                description: The password. Whoever can read this object can read it;
                  secretRef avoids that.
                type: string
              plainHTTP:
                description: Reach an OCI registry over HTTP, without TLS.
                type: boolean
              secretRef:
                description: |-
                  A Secret with any of: username and password, or .dockerconfigjson;
                  ca.crt; tls.crt and tls.key. Its login replaces the one above.
                  For Git it may have token, bearerToken, or identity and known_hosts.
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
              skipDigestCheck:
                description: |-
                  Take a chart whose digest is not the one in the index, as the Helm CLI
                  does. A registry's digests, and a service config's own, are still checked.
                type: boolean
              url:
                description: |-
                  The address: http(s)://host/path, with or without a final /index.yaml,
                  or oci://host/path, to which a chart's name is added.
                  With git, it is the address that git clone takes.
                maxLength: 2048
                minLength: 1
                type: string
              username:
                description: The login. It is sent to this repository's host alone.
                type: string
              verify:
                description: Admit only charts with a good signature.
                properties:
                  identities:
                    description: Who may sign without a key, by a certificate that
                      the trusted root vouches for.
                    items:
                      description: |-
                        SignerIdentity matches the certificate of a keyless signature. Each field is
                        the exact text, or a regular expression that must match all of it.
                      properties:
                        issuer:
                          description: The OIDC issuer, such as https://token.actions.githubusercontent.com.
                          maxLength: 1024
                          minLength: 1
                          type: string
                        subject:
                          description: The signer, such as an e-mail address or a
                            workflow's URL.
                          maxLength: 1024
                          minLength: 1
                          type: string
                      required:
                      - issuer
                      - subject
                      type: object
                    maxItems: 64
                    type: array
                  provider:
                    description: |-
                      helm checks the .prov file of helm package --sign. cosign checks the
                      signatures that cosign sign has put in the registry.
                    enum:
                    - helm
                    - cosign
                    type: string
                  secretRef:
                    description: |-
                      A Secret with what is trusted. For helm: OpenPGP public keys, as gpg --export
                      writes them. For cosign: public keys in PEM, and for identities a trusted_root.json.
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
                - provider
                - secretRef
                type: object
                x-kubernetes-validations:
                - message: identities are for the provider cosign; remove them, or
                    change the provider
                  rule: self.provider == 'cosign' || !has(self.identities) || size(self.identities)
                    == 0
            required:
            - url
            type: object
            x-kubernetes-validations:
            - message: insecure does not apply to Git; give the server's CA as ca.crt
                in secretRef
              rule: '!has(self.git) || !has(self.insecure) || !self.insecure'
            - message: verify is for packaged charts; to admit only signed commits,
                use git.verify
              rule: '!has(self.git) || !has(self.verify)'
            - message: with git, url must begin with https://, http://, ssh:// or
                oci://, or be like git@example.com:team/charts.git
              rule: '!has(self.git) || self.url.matches(''^ *((https?|ssh|oci)://|[^:/@]+@[^/]+:)'')'
          status:
            description: What wheelhouse found there.
            properties:
              commit:
                description: For Git, the commit whose folders are on offer.
                type: string
              conditions:
                description: |-
                  Install (false: RepoAddOrUpdate), Sync (false: ErrorCheckHelmRepo,
                  ErrorRemoveHelmRepo) and Ready.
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
                description: The generation that this status describes.
                format: int64
                type: integer
              ready:
                description: True when the repository is registered and answered the
                  last refresh.
                type: boolean
              revision:
                description: A digest of the versions on offer at the last good refresh.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
