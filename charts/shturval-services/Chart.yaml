apiVersion: v2
name: shturval-services
description: wheelhouse, which keeps a cluster's platform services running
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.31.0-0"
