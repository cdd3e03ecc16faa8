.PHONY: bench-cli

bench-cli: parts ## Time status and why with 1,000 releases
	go test -run '^$$' -bench CommandLine -benchtime 5x ./tests/stories
