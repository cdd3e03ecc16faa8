version: "2"
run:
  timeout: 15m
linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - misspell
    - nolintlint
    - unconvert
    - usestdlibvars
  settings:
    depguard:
      # Each outside system has one door, and no service imports another.
      rules:
        nats:
          files: ["$all", "!**/internal/bus/**", "!**/tests/**"]
          deny:
            - {pkg: github.com/nats-io, desc: NATS stays behind internal/bus}
        helm:
          files: ["$all", "!$test", "!**/internal/helm/**", "!**/tests/**"]
          deny:
            - {pkg: helm.sh/helm, desc: Helm stays behind internal/helm}
        informers:
          files: ["$all", "!**/services/internal/watcher/**", "!**/tests/**"]
          deny:
            - {pkg: k8s.io/client-go/informers, desc: only the watcher follows the cluster}
            - {pkg: k8s.io/client-go/tools/cache, desc: only the watcher follows the cluster}
            - {pkg: k8s.io/client-go/metadata/metadatainformer, desc: only the watcher follows the cluster}
            - {pkg: k8s.io/client-go/dynamic/dynamicinformer, desc: only the watcher follows the cluster}
            - {pkg: sigs.k8s.io/controller-runtime/pkg/cache, desc: only the watcher follows the cluster}
        services:
          files: ["$all", "!**/services/cmd/**", "!**/services/internal/cli/**", "!**/services/internal/helmexecutor/**"]
          deny:
            - {pkg: github.com/wheelhouse-operator/wheelhouse/services, desc: no service imports another; shared code goes under internal/}
        executor:
          files: ["**/services/internal/helmexecutor/**"]
          list-mode: lax
          allow: [github.com/wheelhouse-operator/wheelhouse/services/internal/helmexecutor]
          deny:
            - {pkg: github.com/wheelhouse-operator/wheelhouse/services, desc: no service imports another; shared code goes under internal/}
  exclusions:
    generated: lax
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
