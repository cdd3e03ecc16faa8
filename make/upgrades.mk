.PHONY: outdated-corpus bench-outdated signed-charts

outdated-corpus: parts ## Compare outdated --plan with the upgrades of the charts in the folder CHARTS
	@test -d "$(CHARTS)" || { echo "Name a folder of charts: make outdated-corpus CHARTS=DIR" >&2; exit 2; }
	cd tests/stories && WHEELHOUSE_OUTDATED_CHARTS="$(abspath $(CHARTS))" go test -count=1 -timeout 30m -run '^TestOutdatedCorpus$$' -parallel 6

bench-outdated: parts ## Time outdated with 100 releases
	go test -run '^$$' -bench Outdated -benchtime 1x ./tests/stories

signed-charts: parts ## Have the cosign on PATH sign the charts of the stories again
	go run ./tests/cmd/signcharts tests/stories/testdata/signed
