# For plan and lint: an upgrade with a hook and a restart, an install, a refusal and a removal.
apiVersion: ops.shturval.tech/v1beta2
kind: ShturvalServiceConfig
metadata: {name: patched}
spec:
  chart: app
  version: 2.0.0
  namespace: shop
  reponame: charts
  customvalues: {tag: v2}
---
apiVersion: ops.shturval.tech/v1beta2
kind: ShturvalServiceConfig
metadata: {name: fresh}
spec:
  chart: app
  version: 1.0.0
  namespace: shop
  reponame: charts
---
apiVersion: ops.shturval.tech/v1beta2
kind: ShturvalServiceConfig
metadata: {name: adopted}
spec:
  chart: app
  version: 1.0.0
  namespace: shop
  reponame: charts
  customvalues: {selector: other}
---
apiVersion: ops.shturval.tech/v1beta2
kind: ShturvalServiceConfig
metadata: {name: post-rendered}
spec:
  chart: app
  version: 1.0.0
  namespace: shop
  reponame: charts
  mode: absent
---
apiVersion: ops.shturval.tech/v1beta2
kind: ShturvalServiceConfig
metadata: {name: asks}
spec:
  chart: app
  version: 9.0.0
  namespace: shop
  reponame: charts
