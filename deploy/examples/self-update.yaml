# Lets wheelhouse update itself. Set the URL and the version to those of your own charts.
# Neither mode absent nor deleting the service config uninstalls wheelhouse.
apiVersion: ops.shturval.tech/v1beta2
kind: ShturvalRepoConfig
metadata:
  name: wheelhouse
spec:
  url: oci://registry.example.com/team/charts
---
apiVersion: ops.shturval.tech/v1beta2
kind: ShturvalServiceConfig
metadata:
  name: shturval-services
spec:
  chart: shturval-services
  version: 0.1.0
  reponame: wheelhouse
  namespace: shturval-services-system
  # These replace the release's values. Start from: helm get values shturval-services -n shturval-services-system
  # Leave out image.tag and image.digest, or a new version keeps the old binary.
  customvalues:
    image:
      repository: registry.example.com/team/wheelhouse
