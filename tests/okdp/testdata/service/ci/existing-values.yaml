global:
  okdp:
    proxy: {httpProxy: "http://proxy:3128", httpsProxy: "", noProxy: ".svc,localhost"}
upstream:
  app:
    replicas: 0
    resources: null
    env: [{name: EXTRA, value: "1"}]
