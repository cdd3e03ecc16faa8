apiVersion: v2
name: web
description: An ordinary chart that knows nothing of OKDP, for status-page to vendor
version: 1.0.0
