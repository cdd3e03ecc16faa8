# A Config with a CA, a signing policy and a report endpoint. See docs/openvox.md.
apiVersion: openvox.voxpupuli.org/v1alpha1
kind: Config
metadata:
  name: site
spec:
  authorityRef: site-ca
  image:
    repository: ghcr.io/slauger/openvox-server-9
    tag: latest
  code:
    - claimName: puppet-code
  puppet:
    environmentTimeout: 5m
  puppetdb:
    serverUrls:
      - https://db.example.com:8081
---
apiVersion: openvox.voxpupuli.org/v1alpha1
kind: CertificateAuthority
metadata:
  name: site-ca
spec:
  ttl: 2y
---
apiVersion: openvox.voxpupuli.org/v1alpha1
kind: SigningPolicy
metadata:
  name: enrolled-hosts
spec:
  certificateAuthorityRef: site-ca
  certnames:
    allow: ["*.hosts.example.com"]
  csrAttributes:
    - name: pp_preshared_key
      valueFrom:
        secretKeyRef: {name: enrolment, key: psk}
---
apiVersion: openvox.voxpupuli.org/v1alpha1
kind: ReportProcessor
metadata:
  name: audit
spec:
  configRef: site
  url: https://audit.example.com/puppet
  auth:
    mtls: true
