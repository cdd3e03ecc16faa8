global: {}
connections: {}
upstream: {}

# A key of connections, or the name of a metastore release in this namespace.
metastore: ""
