.PHONY: receivers

receivers: parts ## Test Notifiers against a real Alertmanager and a real Gitea, which must be on PATH
	WHEELHOUSE_TEST_RECEIVERS=1 go test -p 1 -count=1 -timeout 10m -v -run '^TestReceivers' ./tests/gitea ./tests/stories
