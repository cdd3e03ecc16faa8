apiVersion: v1
kind: Example
metadata: {name: types}
spec:
  count: 3
  ratio: 0.25
  enabled: true
  nothing: null
  date: 2026-01-02T03:04:05Z
  list:
    # A comment in a list.
    - hunter2
    - {nested: [1, false]}
visible: {count: 7, ratio: 1.5, enabled: false, nothing: null, date: 2026-01-02T03:04:05Z, empty: ""}
---
# A document with only a comment.
---
apiVersion: v1
kind: Example
metadata: {name: second}
spec:
  # sops:enc
  password: hunter2
  user_unencrypted: admin
