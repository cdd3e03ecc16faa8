# What the release stores before the working tree takes over. It may use only what the release knows.
apiVersion: v1
kind: Secret
metadata: {name: inputs, namespace: shop}
stringData: {greeting: from-a-secret, psk: pre-shared, username: bob, password: correct-horse}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: inputs
  namespace: shop
data:
  values.yaml: "{replicas: 2, nested: {from: a-config-map}}"
---
apiVersion: ops.shturval.tech/v1beta2
kind: ShturvalServicePatch
metadata: {name: scale}
spec:
  shturvalServiceConfigName: patched
  patchOrder: 1
  customvalues: {replicas: 2, nested: {b: patched}}
---
apiVersion: ops.shturval.tech/v1beta2
kind: ShturvalServicePatch
metadata: {name: trim}
spec:
  shturvalServiceConfigName: patched
  patchOrder: 2
  customvalues: {-dropped: ""}
---
# Its values are those that another encoder would write differently.
apiVersion: ops.shturval.tech/v1beta2
kind: ShturvalServiceConfig
metadata: {name: patched}
spec:
  chart: app
  version: 1.0.0
  namespace: shop
  reponame: charts
  serviceclass: storefront
  customvalues:
    dropped: true
    nested: {a: 1}
    awkward: [1.5, 10000000, 9007199254740993, "007", "<é&>", "", {}, []]
  driftIgnore: [{paths: [/spec/replicas], target: {kind: Deployment}}]
---
apiVersion: ops.shturval.tech/v1beta2
kind: ShturvalServiceConfig
metadata: {name: values-from}
spec:
  chart: app
  version: 1.0.0
  namespace: shop
  reponame: charts
  dependency: [patched]
  valuesFrom:
    - {kind: ConfigMap, name: inputs, key: values.yaml}
    - {kind: Secret, name: inputs, key: greeting, targetPath: greeting}
    - {kind: Secret, name: absent, optional: true}
---
apiVersion: ops.shturval.tech/v1beta2
kind: ShturvalServiceConfig
metadata: {name: post-rendered}
spec:
  chart: app
  version: 1.x
  namespace: shop
  reponame: charts
  postRender:
    images: [{name: example.test/app, newName: mirror.test/app}]
    patches:
      - patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: post-rendered}, data: {greeting: merged}}'
      - patch: '[{op: add, path: /spec/minReadySeconds, value: 0}]'
        target: {kind: Deployment}
---
apiVersion: ops.shturval.tech/v1beta2
kind: ShturvalServiceConfig
metadata: {name: asks}
spec:
  chart: app
  version: 2.0.0
  namespace: shop
  reponame: charts
---
# The test upgrades it to an image that crashes.
apiVersion: ops.shturval.tech/v1beta2
kind: ShturvalServiceConfig
metadata: {name: held}
spec:
  chart: app
  version: 1.0.0
  namespace: shop
  reponame: charts
  onFailure: rollback
---
apiVersion: ops.shturval.tech/v1beta2
kind: ShturvalServiceConfig
metadata: {name: approved}
spec:
  chart: app
  version: 1.0.0
  namespace: shop
  reponame: charts
  approval: manual
---
# The test edits it under approval: manual, and approves only after the take-over.
apiVersion: ops.shturval.tech/v1beta2
kind: ShturvalServiceConfig
metadata: {name: waiting}
spec:
  chart: app
  version: 1.0.0
  namespace: shop
  reponame: charts
  valuesFrom: [{kind: ConfigMap, name: inputs, key: values.yaml}]
  postRender: {images: [{name: example.test/app, newTag: pinned}]}
---
# The Helm CLI has installed this release.
apiVersion: ops.shturval.tech/v1beta2
kind: ShturvalServiceConfig
metadata: {name: adopted}
spec:
  chart: app
  version: 1.0.0
  namespace: shop
  reponame: charts
  customvalues: {greeting: adopted}
---
# The Helm 4 CLI has installed this one.
apiVersion: ops.shturval.tech/v1beta2
kind: ShturvalServiceConfig
metadata: {name: of-helm4}
spec: {chart: app, version: 1.0.0, namespace: shop, reponame: charts}
---
# The test edits it under mode: manual.
apiVersion: ops.shturval.tech/v1beta2
kind: ShturvalServiceConfig
metadata: {name: manual}
spec:
  chart: app
  version: 1.0.0
  namespace: shop
  reponame: charts
---
apiVersion: ops.shturval.tech/v1beta2
kind: ShturvalServiceConfig
metadata: {name: blocked}
spec:
  chart: app
  version: 1.0.0
  namespace: shop
  reponame: charts
  dependency: [missing]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: secrets
  namespace: shop
  labels: {wheelhouse.dev/secrets: "true"}
data:
  secretdef: |
    database:
      labels: {team: shop}
      entries:
        - {key: password, generator: password}
        - {key: token, generator: hex, transform: sha256}
        - {key: username, static: admin}
        - {key: psk, generator: uuid, legacy: {secret: inputs, key: psk}}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: keys
  namespace: shop
  labels: {wheelhouse.dev/stek: "true"}
data:
  stekdef: "tickets: {rotateEvery: 2h, propagation: 1h}"
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: slices
  namespace: shop
  labels: {wheelhouse.dev/serverside: "true"}
data:
  ssmdef: |
    apiVersion: discovery.k8s.io/v1
    kind: EndpointSlice
    metadata: {name: outside}
    addressType: IPv4
    ports: [{name: dns, port: 53, protocol: UDP}]
    endpoints: [{addresses: [192.0.2.53]}]
---
# A descriptor, for `wheelhouse connections`.
apiVersion: v1
kind: ConfigMap
metadata:
  name: store-okdp
  namespace: shop
  labels: {okdp.io/instance: store}
data:
  service: store
  version: 1.0.0
  url: https://store.example.test
  outputs.yaml: "[{name: store, contract: s3, values: {region: here}, secretRef: {name: inputs}}]"
---
apiVersion: openvox.voxpupuli.org/v1alpha1
kind: CertificateAuthority
metadata: {name: ca, namespace: shop}
spec:
  ttl: 2y
---
apiVersion: openvox.voxpupuli.org/v1alpha1
kind: SigningPolicy
metadata: {name: enrolled, namespace: shop}
spec:
  certificateAuthorityRef: ca
  csrAttributes: [{name: pp_preshared_key, valueFrom: {secretKeyRef: {name: inputs, key: psk}}}]
---
apiVersion: openvox.voxpupuli.org/v1alpha1
kind: NodeClassifier
metadata: {name: enc, namespace: shop}
spec:
  url: https://enc.example.test
  request: {}
  response: {}
  auth: {basic: {secretRef: {name: inputs}}}
---
apiVersion: openvox.voxpupuli.org/v1alpha1
kind: ReportProcessor
metadata: {name: audit, namespace: shop}
spec:
  configRef: puppet
  url: https://audit.example.test
  auth: {mtls: true}
---
apiVersion: openvox.voxpupuli.org/v1alpha1
kind: Config
metadata: {name: puppet, namespace: shop}
spec:
  authorityRef: ca
  nodeClassifierRef: enc
  image: {repository: example.test/openvox, tag: "9"}
  puppet: {environmentTimeout: 5m}
  puppetdb: {serverUrls: ["https://db.example.test:8081"]}
