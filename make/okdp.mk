# okdp-lib-chart's generated copy, and its suites that need more than `go test` has.

.PHONY: generate-okdp test-okdp-helm4 test-okdp-charts bench-okdp

OKDP_TEST = cd tests && go test -count=1 ./okdp
OKDP_CHARTS = -charts "$$OKDP_FOLDER"
test-okdp-charts bench-okdp: export OKDP_FOLDER = $(or $(realpath $(CHARTS)),$(error set CHARTS to a folder that holds charts))

generate: generate-okdp

generate-okdp: ## Copy the contracts into okdp-lib-chart
	go generate ./libs/contracts

test-okdp-helm4: ## Test okdp-lib-chart with the Helm 4 program HELM4=PATH/helm
	@"$(HELM4)" version --short 2>/dev/null | grep -q '^v4\.' && [ "$(notdir $(HELM4))" = helm ] || \
		{ echo "set HELM4 to the path of a Helm 4 program that is named helm" >&2; exit 1; }
	export PATH="$(abspath $(dir $(HELM4))):$$PATH" && $(OKDP_TEST)

test-okdp-charts: ## Compare vendored and plain renders of each chart under CHARTS=FOLDER
	$(OKDP_TEST) -v -timeout 30m -run TestPublicCharts $(OKDP_CHARTS)

bench-okdp: ## Time the Trino chart under CHARTS=FOLDER, plain and wrapped
	$(OKDP_TEST) -run '^$$' -bench Trino -benchtime 50x $(OKDP_CHARTS)
