.PHONY: test-resumption bench-cloud-control

test-resumption: parts ## Resume TLS sessions across real dnsdist, nginx and HAProxy while their keys rotate
	WHEELHOUSE_TEST_RESUMPTION=1 go test -count=1 -timeout 10m -v -run '^TestResumption' ./tests/stories

bench-cloud-control: parts ## Measure a failover, 1,000 generated Secrets and idle heartbeats
	go test -run '^$$' -bench CloudControl -benchtime 1x -timeout 10m ./tests/stories
