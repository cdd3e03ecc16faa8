.PHONY: bench

RUNS ?= 3
bench: parts released ## Compare with the floor, the last release, Helm and FLUX=DIR, and write docs/performance.md; also CHARTS=DIR, ONLY=REGEXP, RUNS
	go build -o .tools/bin/bench ./tests/cmd/bench
	.tools/bin/bench -runs $(RUNS) -only '$(ONLY)' -flux '$(abspath $(FLUX))' -released '$(abspath $(RELEASED_DIR))' -charts '$(abspath $(CHARTS))' $(BENCH_ARGS)
