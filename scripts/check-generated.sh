#!/usr/bin/env bash
# Fails if generating code, or tidying the modules, would change a file.
set -euo pipefail
cd "$(dirname "$0")/.."
snapshot() { git ls-files -z --cached --others --exclude-standard | xargs -0 git hash-object --; }

before=$(snapshot)
make --no-print-directory generate
if [ "$before" != "$(snapshot)" ]; then
  git status --short
  echo "The generated files were out of date. They have been written again; commit them." >&2
  exit 1
fi
GOWORK=off go mod tidy -diff
(cd tests && GOWORK=off go mod tidy -diff)
