apiVersion: ops.shturval.tech/v1beta2
kind: ShturvalServiceConfig
metadata:
  name: shop
spec:
  chart: shop
  mode: auto
  namespace: shop
  reponame: charts
  version: 1.0.0
  timeout: 5m
  dependency: [db]
  customvalues: {password: hunter2}
  verzion: hunter2
