# The chart in ../cloud-control, from the repository of platform.yaml.
apiVersion: ops.shturval.tech/v1beta2
kind: ShturvalServiceConfig
metadata:
  name: dns
spec:
  chart: cloud-control
  version: "1.0.0"
  reponame: platform
  namespace: dns
