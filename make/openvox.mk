.PHONY: generate-openvox test-puppetserver bench-openvox

generate: generate-openvox

generate-openvox: tools ## Regenerate the OpenVox CRDs and deep-copy code
	controller-gen object crd paths=./libs/api/openvox/... \
		output:crd:dir=charts/shturval-services-crds/files/openvox

test-puppetserver: ## Start Debian's puppetserver on rendered OpenVox files
	WHEELHOUSE_TEST_PUPPETSERVER=1 go test -count=1 -timeout 15m -run 'TestPuppetserver' ./tests/openvox

bench-openvox: ## Time 500 OpenVox Configs, and an edit's way to its ConfigMap
	go test -run '^$$' -bench OpenVox -benchtime 1x ./tests/stories
