SEEDS ?= 1,2
FAULTS ?= 1000

.PHONY: demo dev corpus restore-corpus faults soak measure fuzz

# `go run` would stand between Ctrl-C and the clean-up.
demo: ## Show wheelhouse on a throwaway cluster; KEEP=1 leaves it up
	@echo "Building (the first time takes a few minutes)"
	@go build -o .tools/bin/demo ./tests/cmd/demo
	@.tools/bin/demo $(if $(filter-out 0,$(KEEP)),-keep)

dev: ## Run SERVICE from source on a throwaway NATS and cluster
	@go build -o .tools/bin/dev ./tests/cmd/dev
	@.tools/bin/dev -service "$(SERVICE)"

corpus: parts ## Take every chart in the folder CHARTS through its life, under both Helms or under HELM
	@test -d "$(CHARTS)" || { echo "Name a folder of charts: make corpus CHARTS=DIR" >&2; exit 2; }
	cd tests/stories && WHEELHOUSE_CHARTS="$(abspath $(CHARTS))" go test -count=1 -timeout 120m -run '^TestCorpus$$/helm$(HELM)' -parallel 6

restore-corpus: parts ## Back up the charts in the folder CHARTS, and restore them into a new cluster
	@test -d "$(CHARTS)" || { echo "Name a folder of charts: make restore-corpus CHARTS=DIR" >&2; exit 2; }
	cd tests/stories && WHEELHOUSE_RESTORE_CHARTS="$(abspath $(CHARTS))" go test -count=1 -timeout 30m -v -run '^TestRestoreCorpus$$'

faults: parts ## Break things at random: FAULTS faults for each of SEEDS
	go test -count=1 -timeout 120m -v ./tests/faults -seeds $(SEEDS) -faults $(FAULTS)

soak: parts ## Run the long cases at their full length (about 20 minutes)
	WHEELHOUSE_SOAK=1 go test -count=1 -timeout 40m -v -run 'TestCase(IdleLoad|ConsumerStall|LongJob)$$|TestRemovalsShare|TestALongChain' ./tests/stories

measure: parts ## Measure time and memory under large input
	go test -run '^$$' -bench . -benchtime 1x -timeout 20m -p 1 ./tests/measure ./tests/checkout

FUZZTIME ?= 30s
fuzz: ## Fuzz each parser for FUZZTIME
	go test -run '^$$' -fuzz FuzzIndex -fuzztime $(FUZZTIME) ./internal/helm/chartrepo
	go test -run '^$$' -fuzz FuzzSubject -fuzztime $(FUZZTIME) ./internal/bus
	go test -run '^$$' -fuzz FuzzSet -fuzztime $(FUZZTIME) ./internal/helm/values
	go test -run '^$$' -fuzz FuzzPatch -fuzztime $(FUZZTIME) ./internal/helm/values
	go test -run '^$$' -fuzz FuzzParse -fuzztime $(FUZZTIME) ./internal/cloudcontrol/secretdef

.PHONY: bench-render
bench-render: parts ## Time an upgrade beside five charts whose renders never end
	go test -run '^$$' -bench RunawayRenders -benchtime 1x ./tests/stories

.PHONY: parity
parity: parts ## Compare wheelhouse with both Helm CLIs on 1,000 generated charts; SEEDS=7 or SEEDS=1-50 picks others
	GOGC=400 WHEELHOUSE_PARITY_SEEDS=$(if $(filter file,$(origin SEEDS)),1-1000,$(SEEDS)) go test -count=1 -timeout 60m -v -parallel 4 -run '^TestParity$$' ./tests/stories
