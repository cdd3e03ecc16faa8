auth:
  image: powerdns/pdns-auth-49:4.9.4
  replicas: 2
  # Spread the API's traffic over all Pods, in place of sending it to one.
  disableSticky: false

dnsdist:
  image: powerdns/dnsdist-19:1.9.8
  replicas: 2
  # A Secret of yours with tls.crt and tls.key.
  tlsSecret: dns-tls
  rotateEvery: 12h
  # A Secret of yours with ticket keys. It is followed, and nothing is rotated.
  stekSecret: ""

resolver:
  # Resolvers outside the cluster.
  addresses: [192.0.2.53, 192.0.2.54]
