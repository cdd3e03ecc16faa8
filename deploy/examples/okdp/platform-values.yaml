# What the platform gives every instance.
global:
  okdp:
    ingress:
      suffix: example.org
    secrets:
      backend: wheelhouse
