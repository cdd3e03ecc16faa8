apiVersion: v2
name: shturval-services-crds
description: The custom resource definitions of wheelhouse
type: application
version: 0.1.0
