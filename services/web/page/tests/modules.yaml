# One object for each part of the screen Modules.
apiVersion: v1
kind: Namespace
metadata: { name: edge }
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: dns-secrets
  namespace: edge
  labels: { wheelhouse.dev/secrets: "true", wheelhouse.dev/stek: "true" }
data:
  secretdef: "dns-api: {entries: [{key: api_key, generator: alphanumeric}, {key: webserver_password, generator: password}]}"
  stekdef: "dns-tickets: {format: dnsdist}"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: auth
  namespace: edge
  labels: { cloudcontrol.powerdns.com/rbp-primary: "true" }
spec:
  replicas: 2
  selector:
    matchLabels: { app: auth }
  template:
    metadata:
      labels: { app: auth }
    spec:
      containers: [{ name: auth, image: "example.test/auth:v1" }]
---
apiVersion: openvox.voxpupuli.org/v1alpha1
kind: Config
metadata: { name: site, namespace: edge }
spec:
  image: { repository: example.test/openvox, tag: "9" }
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: lake-okdp
  namespace: edge
  labels: { okdp.io/instance: lake }
data:
  service: metastore
  version: 4.0.1
  outputs.yaml: "[{name: lake, contract: hive, secretRef: {name: lake-login}}]"
