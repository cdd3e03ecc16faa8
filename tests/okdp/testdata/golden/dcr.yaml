---
# Source: shop/templates/oidc-dcr.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  labels:
    app.kubernetes.io/instance: demo
  name: demo-oidc-dcr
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
# Source: shop/templates/descriptor.yaml
apiVersion: v1
data:
  secretdef: |
    demo-database-server-credentials:
      deletionPolicy: Delete
      entries:
      - digits: 6
        generator: password
        key: password
        length: 32
        noUpper: false
        symbols: 0
      - key: username
        static: shop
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
kind: ConfigMap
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
    wheelhouse.dev/secrets: "true"
  name: demo-database-server-credentials-ccsm
  namespace: data
---
# Source: shop/templates/oidc-dcr.yaml
apiVersion: v1
data:
  values: |-
    mapping:
      key_mapping:
        client_id: .client_id
        client_secret: .client_secret
      use_default: false
    registration_url: https://id.example.org/register
    request:
      application_type: web
      client_name: demo-data
      grant_types:
      - authorization_code
      redirect_uris:
      - https://shop/callback
      scope: profile email groups
    secret: demo-data-dcr
    tls:
      certificate: certs-bundle
      insecure: false
    ttl_seconds: 30
kind: ConfigMap
metadata:
  labels:
    app.kubernetes.io/instance: demo
  name: demo-oidc-dcr
---
# Source: shop/templates/secret.yaml
apiVersion: v1
data:
  secretdef: |
    demo-internal:
      deletionPolicy: Keep
      entries:
      - digits: 0
        generator: password
        key: Fernet_Key.v1
        length: 32
        noUpper: false
        symbols: 0
        transform: b64enc
      - digits: 6
        generator: password
        key: kkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkk_LONG_ENOUGH_TO_CUT
        length: 48
        noUpper: true
        symbols: 2
        transform: sha256
      - key: literal
        static: |
          a {{ "b" }}
      - key: port
        static: "5432"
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
kind: ConfigMap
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
    wheelhouse.dev/secrets: "true"
  name: demo-internal-ccsm
  namespace: vault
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
# Source: shop/templates/oidc-dcr.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: demo
  name: demo-oidc-dcr
roleRef:
  kind: Role
  name: demo-oidc-dcr
---
# Source: shop/templates/oidc-dcr.yaml
apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/instance: demo
  name: demo-oidc-dcr-headless
spec:
  selector:
    job-name: demo-oidc-dcr
---
# Source: shop/templates/app.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    app.kubernetes.io/instance: its-own
  name: demo-app
spec:
  replicas: 2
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
  {}
proxyList:
  []
oidc:
  clientProvisioning: dcr
  dcr:
    authMethod: anonymous
    enabled: true
    image:
      registry: mirror.example.org
    registrationUrl: https://id.example.org/register
  enabled: true
  existing: false
  issuerUri: https://id.example.org/realms/main/
  scope: openid profile email groups
clientSecret: "demo-data-dcr"
contracts: ["database-server","hive","iceberg-catalog","s3","trino"]
connections:
  lake: {"internalUri":"http://lake-polaris.data.svc:8181/api/catalog","okdp":{"contract":"iceberg-catalog","ref":"lake","source":"internal"},"uri":"https://polaris-data.example.org/api/catalog"}
  legacy: {"dbName":"old","driver":"com.mysql.cj.jdbc.Driver","engine":"mysql","host":"my","okdp":{"contract":"database-server","ref":"legacy","source":"external"},"port":"3306","tls":false}
  meta: {"okdp":{"contract":"hive","ref":"meta","source":"internal"},"thriftUri":"thrift://meta-hive-metastore.data.svc:9083"}
  orders: {"dbName":"orders","driver":"org.postgresql.Driver","engine":"postgresql","host":"pg","okdp":{"contract":"database-server","ref":"orders","source":"external"},"port":5432,"secretRef":{"name":"orders-login"},"sslMode":"prefer"}
  sql: {"internalUri":"trino://trino@sql-trino.data.svc:8080","okdp":{"contract":"trino","ref":"sql","source":"internal"},"uri":"trino://trino@trino-data.example.org:443","url":"https://trino-data.example.org"}
  store: {"apiUrl":"https://s3.example.org","okdp":{"contract":"s3","ref":"store","source":"external"},"pathStyle":false,"region":"us-east-1"}
---
# Source: shop/templates/oidc-dcr.yaml
apiVersion: batch/v1
kind: Job
metadata:
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
  labels:
    app.kubernetes.io/instance: demo
  name: demo-oidc-dcr
spec:
  backoffLimit: 6
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: demo
    spec:
      containers:
      - env:
        - name: CURL_OPTION
          value: -s
        image: mirror.example.org/dcr-job
        name: register
        securityContext:
          runAsNonRoot: true
        volumeMounts:
        - mountPath: /script
          name: script
      initContainers:
      - command:
        - /bin/sh
        - -c
        - |-
          ca=/usr/local/share/ca-certificates/ca.crt
          answers() {
            body=$(curl $CURL_OPTION --fail --silent --show-error --max-time 10 "$@" "$OIDC_DISCOVERY_URL") &&
              [ "$(printf %s "$body" | jq -r type 2>/dev/null)" = object ]
          }
          deadline=$(($(date +%s) + 600))
          until { [ -f "$ca" ] && answers --cacert "$ca"; } || answers; do
            if [ "$(date +%s)" -ge "$deadline" ]; then
              echo "$OIDC_DISCOVERY_URL gave no JSON in 10 minutes" >&2
              exit 1
            fi
            echo "waiting for $OIDC_DISCOVERY_URL"
            sleep 5
          done
        env:
        - name: OIDC_DISCOVERY_URL
          value: https://id.example.org/realms/main/.well-known/openid-configuration
        - name: CURL_OPTION
          value: -s
        image: mirror.example.org/dcr-job
        name: wait-oidc-provider
        securityContext:
          runAsNonRoot: true
        volumeMounts:
        - mountPath: /script
          name: script
      volumes:
      - configMap:
          name: demo-oidc-dcr
        name: script
      - name: ca
        secret:
          secretName: certs-bundle
