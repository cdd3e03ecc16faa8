---
# Source: shop/templates/descriptor.yaml
apiVersion: v1
kind: Secret
metadata:
  labels:
    app.kubernetes.io/instance: demo
    app.kubernetes.io/managed-by: Helm
    app.kubernetes.io/name: shop
    app.kubernetes.io/part-of: okdp
    app.kubernetes.io/version: 2.1.0
    helm.sh/chart: shop-2.1.0-1.0.0_build7
    okdp.io/credentials-s3: "true"
    okdp.io/instance: demo
    okdp.io/service: shop
  name: demo-s3-credentials
  namespace: data
stringData:
  accessKey: a
  secretKey: "12345678"
type: Opaque
---
# Source: shop/templates/app.yaml
apiVersion: v1
data:
  values.yaml: |
    auth:
      mode: oidc
    debug: false
    env:
    - name: COMPUTED
      value: "1"
    - name: EXTRA
      value: "1"
    global:
      okdp:
        certificateIssuers:
          selfSigned:
            name: platform-ca
        ingress:
          suffix: example.org
        proxy:
          httpProxy: http://proxy:3128
          httpsProxy: ""
          noProxy: .svc,localhost
      region: computed
      zone: default
    image:
      name: app
      tag: fixed
    ports: []
    replicas: 0
    resources: null
kind: ConfigMap
metadata:
  annotations:
    okdp.io/vendor-chart: upstream-app-3.0.0
  labels:
    app.kubernetes.io/component: vendor-values
    app.kubernetes.io/instance: demo
    app.kubernetes.io/managed-by: Helm
    app.kubernetes.io/name: shop
    app.kubernetes.io/part-of: okdp
    app.kubernetes.io/version: 2.1.0
    helm.sh/chart: shop-2.1.0-1.0.0_build7
    okdp.io/instance: demo
    okdp.io/service: shop
    okdp.io/vendor-values: app
  name: demo-app-values
---
# Source: shop/templates/descriptor.yaml
apiVersion: v1
data:
  outputs.yaml: |
    - contract: hive
      name: demo
      values:
        thriftUri: thrift://demo-hive-metastore.data.svc:9083
    - contract: trino
      name: other
      secretRef:
        name: made-elsewhere
      values:
        catalogs:
        - lake
        uri: trino://t
        url: https://t
    - contract: iceberg-catalog
      name: demo
      values:
        realm: main
        uri: https://polaris-data.example.org/api/catalog
    - contract: s3
      name: demo
      secretRef:
        name: demo-s3-credentials
      values:
        apiUrl: https://s3
        pathStyle: true
        region: us-east-1
    - contract: database-server
      name: demo
      secretRef:
        name: demo-database-server-credentials
      values:
        dbName: shop
        driver: org.postgresql.Driver
        engine: postgresql
        host: db
        port: 5432
        sslMode: prefer
  service: shop
  url: https://shop-data.example.org
  usage: |
    Open it.
    ---
    Then: "log in".
  version: 2.1.0-1.0.0+build7
kind: ConfigMap
metadata:
  labels:
    app.kubernetes.io/instance: demo
    app.kubernetes.io/managed-by: Helm
    app.kubernetes.io/name: shop
    app.kubernetes.io/part-of: okdp
    app.kubernetes.io/version: 2.1.0
    helm.sh/chart: shop-2.1.0-1.0.0_build7
    okdp.io/instance: demo
    okdp.io/provides-database-server: "true"
    okdp.io/provides-hive: "true"
    okdp.io/provides-iceberg-catalog: "true"
    okdp.io/provides-s3: "true"
    okdp.io/provides-trino: "true"
    okdp.io/service: shop
  name: demo-okdp
  namespace: data
---
# Source: shop/templates/app.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,ServerSideApply=true
    helm.sh/resource-policy: keep
    note: stays
  name: widgets.example.org
spec:
  group: example.org # not written again
---
# Source: shop/templates/app.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,ServerSideApply=true
    helm.sh/resource-policy: keep
  name: gadgets.example.org
---
# Source: shop/templates/app.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    app.kubernetes.io/instance: its-own
  name: demo-app
spec:
  replicas: 0
  selector:
    matchLabels:
      app: app
  template:
    metadata:
      labels:
        app: app
        app.kubernetes.io/instance: demo
    spec:
      containers:
      - env:
        - name: COMPUTED
          value: "1"
        - name: EXTRA
          value: "1"
        image: app:fixed
        name: app
---
# Source: shop/templates/app.yaml
apiVersion: batch/v1
kind: CronJob
metadata:
  labels:
    app.kubernetes.io/instance: demo
  name: demo-app
spec:
  jobTemplate:
    spec:
      template:
        metadata:
          labels:
            app.kubernetes.io/instance: demo
        spec:
          initContainers:
          - env:
            - name: TOKEN
              valueFrom:
                secretKeyRef:
                  key: token
                  name: demo-internal
                  optional: true
            - name: OTHER
              valueFrom:
                secretKeyRef:
                  key: other
                  name: placeholder
            name: init
---
# Source: shop/templates/descriptor.yaml
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata:
  labels:
    app.kubernetes.io/instance: demo
    app.kubernetes.io/managed-by: Helm
    app.kubernetes.io/name: shop
    app.kubernetes.io/part-of: okdp
    app.kubernetes.io/version: 2.1.0
    helm.sh/chart: shop-2.1.0-1.0.0_build7
    okdp.io/credentials-database-server: "true"
    okdp.io/instance: demo
    okdp.io/service: shop
  name: demo-database-server-credentials
  namespace: data
spec:
  dataFrom:
  - rewrite:
    - regexp:
        source: ^password$
        target: password
    sourceRef:
      generatorRef:
        apiVersion: generators.external-secrets.io/v1alpha1
        kind: Password
        name: demo-database-server-credentials-password
  refreshInterval: "0"
  target:
    creationPolicy: Owner
    name: demo-database-server-credentials
    template:
      data:
        password: '{{ index . "password" }}'
        username: shop
      engineVersion: v2
      metadata:
        labels:
          app.kubernetes.io/instance: demo
          app.kubernetes.io/managed-by: Helm
          app.kubernetes.io/name: shop
          app.kubernetes.io/part-of: okdp
          app.kubernetes.io/version: 2.1.0
          helm.sh/chart: shop-2.1.0-1.0.0_build7
          okdp.io/credentials-database-server: "true"
          okdp.io/instance: demo
          okdp.io/service: shop
---
# Source: shop/templates/secret.yaml
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata:
  annotations:
    helm.sh/resource-policy: keep
  labels:
    app.kubernetes.io/instance: demo
    app.kubernetes.io/managed-by: Helm
    app.kubernetes.io/name: shop
    app.kubernetes.io/part-of: okdp
    app.kubernetes.io/version: 2.1.0
    helm.sh/chart: shop-2.1.0-1.0.0_build7
    okdp.io/instance: demo
    okdp.io/service: shop
    tier: "1"
  name: demo-internal
  namespace: vault
spec:
  dataFrom:
  - rewrite:
    - regexp:
        source: ^password$
        target: Fernet_Key.v1
    sourceRef:
      generatorRef:
        apiVersion: generators.external-secrets.io/v1alpha1
        kind: Password
        name: demo-internal-fernet-key-v1
  - rewrite:
    - regexp:
        source: ^password$
        target: kkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkk_LONG_ENOUGH_TO_CUT
    sourceRef:
      generatorRef:
        apiVersion: generators.external-secrets.io/v1alpha1
        kind: Password
        name: demo-internal-kkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkk-7a207ab7
  refreshInterval: "0"
  target:
    creationPolicy: Owner
    name: demo-internal
    template:
      data:
        Fernet_Key.v1: '{{ index . "Fernet_Key.v1" | b64enc }}'
        kkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkk_LONG_ENOUGH_TO_CUT: '{{ index . "kkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkk_LONG_ENOUGH_TO_CUT"
          | sha256sum }}'
        literal: '{{ "a {{ \"b\" }}\n" }}'
        port: "5432"
      engineVersion: v2
      metadata:
        labels:
          app.kubernetes.io/instance: demo
          app.kubernetes.io/managed-by: Helm
          app.kubernetes.io/name: shop
          app.kubernetes.io/part-of: okdp
          app.kubernetes.io/version: 2.1.0
          helm.sh/chart: shop-2.1.0-1.0.0_build7
          okdp.io/instance: demo
          okdp.io/service: shop
          tier: "1"
      type: Opaque
---
# Source: shop/templates/descriptor.yaml
apiVersion: generators.external-secrets.io/v1alpha1
kind: Password
metadata:
  labels:
    app.kubernetes.io/instance: demo
    app.kubernetes.io/managed-by: Helm
    app.kubernetes.io/name: shop
    app.kubernetes.io/part-of: okdp
    app.kubernetes.io/version: 2.1.0
    helm.sh/chart: shop-2.1.0-1.0.0_build7
    okdp.io/credentials-database-server: "true"
    okdp.io/instance: demo
    okdp.io/service: shop
  name: demo-database-server-credentials-password
  namespace: data
spec:
  allowRepeat: true
  digits: 6
  length: 32
  noUpper: false
  symbols: 0
---
# Source: shop/templates/secret.yaml
apiVersion: generators.external-secrets.io/v1alpha1
kind: Password
metadata:
  annotations:
    helm.sh/resource-policy: keep
  labels:
    app.kubernetes.io/instance: demo
    app.kubernetes.io/managed-by: Helm
    app.kubernetes.io/name: shop
    app.kubernetes.io/part-of: okdp
    app.kubernetes.io/version: 2.1.0
    helm.sh/chart: shop-2.1.0-1.0.0_build7
    okdp.io/instance: demo
    okdp.io/service: shop
    tier: "1"
  name: demo-internal-fernet-key-v1
  namespace: vault
spec:
  allowRepeat: true
  digits: 0
  length: 32
  noUpper: false
  symbols: 0
---
# Source: shop/templates/secret.yaml
apiVersion: generators.external-secrets.io/v1alpha1
kind: Password
metadata:
  annotations:
    helm.sh/resource-policy: keep
  labels:
    app.kubernetes.io/instance: demo
    app.kubernetes.io/managed-by: Helm
    app.kubernetes.io/name: shop
    app.kubernetes.io/part-of: okdp
    app.kubernetes.io/version: 2.1.0
    helm.sh/chart: shop-2.1.0-1.0.0_build7
    okdp.io/instance: demo
    okdp.io/service: shop
    tier: "1"
  name: demo-internal-kkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkk-7a207ab7
  namespace: vault
spec:
  allowRepeat: true
  digits: 6
  length: 48
  noUpper: true
  symbols: 2
---
# Source: shop/templates/results.yaml
apiVersion: example.org/v1
kind: Results
metadata:
  name: demo
  labels:
    app.kubernetes.io/component: api
    app.kubernetes.io/instance: demo
    app.kubernetes.io/name: shop
    app.kubernetes.io/managed-by: Helm
    app.kubernetes.io/part-of: okdp
    app.kubernetes.io/version: 2.1.0
    helm.sh/chart: shop-2.1.0-1.0.0_build7
    okdp.io/instance: demo
    okdp.io/service: shop
  annotations:
    cert-manager.io/cluster-issuer: platform-ca
longName: "demo-xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"
selector:
  app.kubernetes.io/instance: demo
  app.kubernetes.io/name: shop
host: "admin-data.example.org"
found:
  v:
    suffix: example.org
throughText:
  v: null
proxy:
  HTTP_PROXY: http://proxy:3128
  NO_PROXY: .svc,localhost
proxyList:
  - name: HTTP_PROXY
    value: http://proxy:3128
  - name: NO_PROXY
    value: .svc,localhost
oidc:
  clientProvisioning: existing
  dcr:
    enabled: false
  enabled: true
  existing: true
  scope: openid profile email groups
clientSecret: "creds-demo-oauth2"
contracts: ["database-server","hive","iceberg-catalog","s3","trino"]
connections:
  lake: {"internalUri":"http://lake-polaris.data.svc:8181/api/catalog","okdp":{"contract":"iceberg-catalog","ref":"lake","source":"internal"},"uri":"https://polaris-data.example.org/api/catalog"}
  legacy: {"dbName":"old","driver":"com.mysql.cj.jdbc.Driver","engine":"mysql","host":"my","okdp":{"contract":"database-server","ref":"legacy","source":"external"},"port":"3306","tls":false}
  meta: {"okdp":{"contract":"hive","ref":"meta","source":"internal"},"thriftUri":"thrift://meta-hive-metastore.data.svc:9083"}
  orders: {"dbName":"orders","driver":"org.postgresql.Driver","engine":"postgresql","host":"pg","okdp":{"contract":"database-server","ref":"orders","source":"external"},"port":5432,"secretRef":{"name":"orders-login"},"sslMode":"prefer"}
  sql: {"internalUri":"trino://trino@sql-trino.data.svc:8080","okdp":{"contract":"trino","ref":"sql","source":"internal"},"uri":"trino://trino@trino-data.example.org:443","url":"https://trino-data.example.org"}
  store: {"apiUrl":"https://s3.example.org","okdp":{"contract":"s3","ref":"store","source":"external"},"pathStyle":false,"region":"us-east-1"}
