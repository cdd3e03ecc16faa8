.PHONY: bench-source

bench-source: parts ## Time a push from its webhook to Ready, with 10 and 1,000 releases and a repository of 100 MB
	go test -run '^$$' -bench '^BenchmarkSource$$' -benchtime 7x -timeout 20m ./tests/stories
