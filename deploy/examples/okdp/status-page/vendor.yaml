charts:
  - name: web
    repository: file://../web
    version: 1.0.0
