version: v2
clean: true
inputs:
  - directory: ../../../proto
    paths: [../../../proto/wheelhouse/web, ../../../proto/wheelhouse/api]
plugins:
  - local: node_modules/.bin/protoc-gen-es
    out: src/gen
    opt: target=ts
