apiVersion: v2
name: awkward
description: Legal templates that are hard to run through tpl
version: 1.2.3
appVersion: 20240101
annotations: {category: Test}
maintainers: [{name: Ann, url: "https://example.org"}]
