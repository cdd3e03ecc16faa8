apiVersion: v2
name: metastore
description: A Hive metastore that provides a hive connection
version: 4.0.1-1.0.0
appVersion: "4.0.1"
dependencies:
  - name: okdp-lib-chart
    version: ">=0.3.0 <1.0.0"
    repository: file://../../../../charts/okdp-lib-chart
