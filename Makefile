# `make help` lists the targets. Each longer suite has a file under make/.

export CGO_ENABLED ?= 0
export GOFLAGS += -trimpath
export PATH := $(CURDIR)/.tools/bin:$(PATH)

.PHONY: build help

build: ## Build bin/wheelhouse
	go build -o bin/wheelhouse ./services/cmd/wheelhouse

help: ## List the targets
	@grep -hE '^[a-z0-9-]+:.*## ' $(MAKEFILE_LIST) | sort | awk -F':.*## ' '{printf "%-18s %s\n", $$1, $$2}'

-include make/*.mk
