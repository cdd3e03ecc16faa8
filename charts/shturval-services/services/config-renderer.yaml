slot: 10
events: true
rules:
  - {apiGroups: [openvox.voxpupuli.org], resources: [configs, certificateauthorities, databases, nodeclassifiers], verbs: [get]}
  - {apiGroups: [openvox.voxpupuli.org], resources: [signingpolicies, reportprocessors], verbs: [list]}
  - {apiGroups: [openvox.voxpupuli.org], resources: [configs/status], verbs: [patch]}
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [configs.openvox.voxpupuli.org]
    verbs: [get]
  - {apiGroups: [""], resources: [configmaps, serviceaccounts], verbs: [get, create, update]}
  - {apiGroups: [""], resources: [secrets], verbs: [get, list, create, update, delete]}
