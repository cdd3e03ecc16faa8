apiVersion: v1
kind: Secret
metadata:
  name: sops-values
  namespace: NAMESPACE
stringData:
  values.yaml: |
    message: decrypted-by-age
  password: correct-horse-battery
