.PHONY: bench

RUNS ?= 3
bench: parts ## Compare with the floor, Helm and FLUX=DIR, and write docs/performance.md; also CHARTS=DIR, ONLY=REGEXP, RUNS
	go build -o .tools/bin/bench ./tests/cmd/bench
	.tools/bin/bench -runs $(RUNS) -only '$(ONLY)' -flux '$(abspath $(FLUX))' -charts '$(abspath $(CHARTS))' $(BENCH_ARGS)
