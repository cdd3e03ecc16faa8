# The login of the shop's database.
apiVersion: v1
kind: Secret
metadata:
  name: db
  namespace: shop
stringData:
  # Rotated each year.
  password: hunter2 # inline
  empty: ""
  looks-like-a-boolean: "yes"
  looks-like-a-number: "007"
  values.yaml: |
    greeting: "héllo 🌍"
      indented: true
data:
  token: aHVudGVyMg==
