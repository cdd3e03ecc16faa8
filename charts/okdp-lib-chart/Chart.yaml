apiVersion: v2
name: okdp-lib-chart
description: Platform values, connections, generated Secrets and vendored charts for OKDP service charts
type: library
version: 0.4.0
