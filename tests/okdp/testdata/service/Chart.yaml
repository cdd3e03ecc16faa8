apiVersion: v2
name: shop
description: Calls every helper of okdp-lib-chart
version: 2.1.0-1.0.0+build7
appVersion: "2.1.0"
dependencies:
  - {name: okdp-lib-chart, version: ">=0.3.0 <1.0.0"}
