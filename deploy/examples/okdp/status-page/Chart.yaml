apiVersion: v2
name: status-page
description: A page that shows the hive connection it consumes
version: 1.27.3-1.0.0
appVersion: "1.27.3"
dependencies:
  - name: okdp-lib-chart
    version: ">=0.3.0 <1.0.0"
    repository: file://../../../../charts/okdp-lib-chart
