# The last release, to which `make compat` holds the working tree.
RELEASED := ad029951f3dc
RELEASED_DIR := .tools/released/$(RELEASED)

.PHONY: compat released

compat: released parts tools ## Check that nothing of the last release breaks; RUN=NAME picks a part
	WHEELHOUSE_RELEASED="$(abspath $(RELEASED_DIR))" go test -count=1 -timeout 15m -v -run '$(RUN)' ./tests/compat

released: $(RELEASED_DIR)/bin/wheelhouse

# Without -buildvcs=false the binary would carry the commit of the checkout around it.
$(RELEASED_DIR)/bin/wheelhouse:
	@git cat-file -e '$(RELEASED)^{commit}' 2>/dev/null || { \
		echo "The git history lacks the released commit $(RELEASED). Run 'git fetch --unshallow', or correct RELEASED in make/compat.mk." >&2; exit 2; }
	rm -rf $(RELEASED_DIR) && mkdir -p $(RELEASED_DIR)
	git archive $(RELEASED) | tar -x -C $(RELEASED_DIR)
	cd $(RELEASED_DIR) && CGO_ENABLED=0 go build -trimpath -buildvcs=false -o bin/wheelhouse ./services/cmd/wheelhouse
