# The platform of `make demo`, which puts its own repository's address here.
apiVersion: ops.shturval.tech/v1beta2
kind: ShturvalRepoConfig
metadata:
  name: platform
spec:
  url: https://charts.example.com
---
apiVersion: ops.shturval.tech/v1beta2
kind: ShturvalServiceConfig
metadata:
  name: database
spec:
  chart: database
  version: "16.2.0"
  reponame: platform
  namespace: data
  serviceclass: sql
  iscritical: true
---
apiVersion: ops.shturval.tech/v1beta2
kind: ShturvalServiceConfig
metadata:
  name: cache
spec:
  chart: cache
  version: "7.x"
  reponame: platform
  namespace: data
  dependencyclass: [sql]
---
apiVersion: ops.shturval.tech/v1beta2
kind: ShturvalServiceConfig
metadata:
  name: shop
spec:
  chart: shop
  reponame: platform
  namespace: shop
  dependency: [database, cache]
  customvalues:
    greeting: Welcome
