version: v2
plugins:
  - local: protoc-gen-go
    out: proto
    opt: paths=source_relative
  - local: protoc-gen-go-grpc
    out: proto
    opt: paths=source_relative
    exclude_types: [wheelhouse.web.v1]
  - local: protoc-gen-connect-go
    out: proto
    opt: [paths=source_relative, simple]
    exclude_types: [wheelhouse.api.v1.ReleaseService]
