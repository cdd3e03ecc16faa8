# The web page. Its built files are committed, so only these targets need Node.

.PHONY: generate-page lint-page test-browser bench-page screenshot

PAGE = services/web/page
IN_BROWSER = go test -count=1 -timeout 10m -v ./tests/browser

$(PAGE)/node_modules/.package-lock.json: $(PAGE)/package-lock.json
	@scripts/install-node.sh
	cd $(PAGE) && npm ci

generate: generate-page
lint: lint-page

generate-page: tools $(PAGE)/node_modules/.package-lock.json ## Write the page's types from proto/, and build the page
	cd $(PAGE) && buf generate && npm run --silent build

lint-page: $(PAGE)/node_modules/.package-lock.json ## Run the page's linter and type check
	cd $(PAGE) && npm run --silent lint
	@! grep -m1 '"resolved"' $(PAGE)/package-lock.json || { echo "package-lock.json must name no registry; write it with $(PAGE)/.npmrc in force." >&2; exit 1; }

test-browser: parts generate-page ## Test the page in Chromium; RUN picks tests, and SHOTS=DIR keeps a picture of each screen
	WHEELHOUSE_BROWSER_SCRIPT=tests/page.test.mjs WHEELHOUSE_BROWSER_RUN='$(RUN)' SHOTS='$(abspath $(SHOTS))' $(IN_BROWSER)

bench-page: parts generate-page ## Measure the page with 2,000 releases and 20 tabs; SHOTS=DIR keeps pictures
	SHOTS='$(abspath $(SHOTS))' $(IN_BROWSER) -run '^$$' -bench Page -benchtime 1x

screenshot: parts generate-page ## Take the README's picture of the page
	WHEELHOUSE_BROWSER_SCRIPT=tests/screenshot.mjs $(IN_BROWSER)
