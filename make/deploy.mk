.PHONY: image push deploy dist e2e check-alerts bench-memory

VERSION ?= $(shell sed -n 's/^appVersion: //p' charts/shturval-services/Chart.yaml)
ARCH ?= amd64,arm64
IMAGE = $(or $(REGISTRY),localhost)/wheelhouse
BUILD_IMAGE = go run ./deploy/cmd/image -name $(IMAGE):$(VERSION) -version $(VERSION) -arch $(ARCH) -ca-bundle '$(CA_BUNDLE)' $(if $(PLAIN_HTTP),-plain-http)
NEED_REGISTRY = $(if $(REGISTRY),,$(error Name where the image goes, as in REGISTRY=registry.example.com/team))
# The current context of ~/.kube/config is never taken for granted.
NEED_CLUSTER = $(if $(CONTEXT)$(KUBECONFIG),,$(error Name the cluster with CONTEXT=name or KUBECONFIG=file))
HELM_INSTALL = helm upgrade --install --namespace shturval-services-system --create-namespace $(if $(CONTEXT),--kube-context '$(CONTEXT)')

image: ## Build the image into bin/wheelhouse-image.tar; ARCH=amd64 for one architecture
	$(BUILD_IMAGE)

push: ## Build the image and push it to REGISTRY
	$(NEED_REGISTRY)
	@mkdir -p bin
	$(BUILD_IMAGE) -push >bin/wheelhouse-image.digest

deploy: ## Push to REGISTRY, and install both charts into CONTEXT or KUBECONFIG; HELM_ARGS are passed on
	$(NEED_REGISTRY)$(NEED_CLUSTER)
	@$(MAKE) --no-print-directory push
	$(HELM_INSTALL) shturval-services-crds charts/shturval-services-crds
	$(HELM_INSTALL) shturval-services charts/shturval-services --wait \
		--set-string image.repository=$(IMAGE),image.tag=$(VERSION),image.digest=$$(cat bin/wheelhouse-image.digest) $(HELM_ARGS)

dist: push ## Push the image, and put binaries and charts that point at it in bin/dist
	scripts/dist.sh $(VERSION) $(IMAGE)

ifeq ($(CONTEXT),)
e2e: ARCH = $(shell go env GOARCH)
e2e: parts image ## Test the image and the charts on a throwaway node (root), or in CONTEXT with REGISTRY; RUN picks tests
	go test -c -o bin/e2e.test ./tests/e2e
	go build -o bin/node ./tests/cmd/node
	PATH="$$PATH:$(CURDIR)/.tools/cluster/bin" WHEELHOUSE_E2E_IMAGE=$(IMAGE):$(VERSION) bin/node -load bin/wheelhouse-image.tar bin/e2e.test -test.v -test.timeout 20m -test.run '$(RUN)'
else
e2e: push
	WHEELHOUSE_E2E_IMAGE=$(IMAGE):$(VERSION)@$$(cat bin/wheelhouse-image.digest) WHEELHOUSE_E2E_CONTEXT='$(CONTEXT)' \
		go test -v -count=1 -timeout 30m -run '$(RUN)' ./tests/e2e
endif

check-alerts: ## Check and test the alert rules; needs promtool
	promtool check rules deploy/monitoring/alerts.yaml
	promtool test rules deploy/monitoring/alerts_test.yaml

bench-memory: parts ## Measure each service's memory with 100 idle releases
	go test -run '^$$' -bench IdleMemory -benchtime 1x ./tests/footprint
