# `make help` lists the targets. Each longer suite has a file under make/.

export CGO_ENABLED ?= 0
export GOFLAGS += -trimpath
export PATH := $(CURDIR)/.tools/bin:$(PATH)
# Cached findings hold the paths of the checkout that made them, so two checkouts cannot share a cache.
export GOLANGCI_LINT_CACHE := $(CURDIR)/.tools/lint-cache

.PHONY: build test test-unit stories lint generate generate-shturval check-generated parts tools help

build: ## Build bin/wheelhouse
	go build -o bin/wheelhouse ./services/cmd/wheelhouse

# Several packages under tests/ start a control plane, so few go at a time. The stories need the whole machine.
# So do the random faults, which are left to `make faults`. `make lint` runs go vet.
test: parts test-unit ## Run the tests
	go test -vet=off -count=1 -p 2 -timeout 15m -skip '^TestInvariantsHoldUnderFaults$$' $$(go list ./tests/... | grep -v '/stories$$')
	go test -vet=off -count=1 -timeout 30m ./tests/stories

test-unit: ## Run the tests that need no control plane
	go test -vet=off -count=1 ./...

stories: RUN = $(if $(SUBJECT),^($(shell sed -n 's/^func \(Test[A-Za-z0-9]*\).*/\1/p' tests/stories/$(SUBJECT)_test.go | paste -sd '|'))$$)
stories: parts ## Run the stories of tests/stories/SUBJECT_test.go, or those that RUN matches
	@test -z "$(SUBJECT)" || test -f tests/stories/$(SUBJECT)_test.go
	go test -count=1 -timeout 30m -run '$(RUN)' ./tests/stories

lint: tools ## Run the linters and the type check
	go build work
	GOWORK=off go build ./...
	go vet work
	golangci-lint run ./... ./tests/...
	buf lint
	scripts/check-proto.sh

generate: generate-shturval ## Write the generated code and CRDs

generate-shturval: tools
	controller-gen object paths=./libs/api/v1beta2
	controller-gen crd paths=./libs/api/v1beta2 paths=./libs/api/internal/v1beta1 output:crd:dir=charts/shturval-services-crds/files/shturval
	controller-gen object crd paths=./libs/api/wheelhouse/... output:crd:dir=charts/shturval-services-crds/files/wheelhouse
	buf generate

check-generated: ## Fail unless the generated files and go.mod are current
	scripts/check-generated.sh

parts:
	@go run ./tests/cmd/parts

tools:
	@scripts/install-tools.sh

help: ## List the targets
	@grep -hE '^[a-z0-9-]+:.*## ' $(MAKEFILE_LIST) | sort | awk -F':.*## ' '{printf "%-18s %s\n", $$1, $$2}'

-include make/*.mk
