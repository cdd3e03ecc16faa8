#!/usr/bin/env bash
# Fails if proto/ breaks what was published: the last tag, main, or the commit before this one.
set -euo pipefail
cd "$(dirname "$0")/.."
old=$(mktemp -d)
trap 'rm -rf "$old"' EXIT

for ref in $(git describe --tags --abbrev=0 2>/dev/null) origin/main HEAD~1 HEAD; do
  base=$(git merge-base HEAD "$ref" 2>/dev/null) && git cat-file -e "$base:buf.yaml" 2>/dev/null || continue
  mkdir -p "$old/$base"
  git archive "$base" buf.yaml proto | tar -x -C "$old/$base"
  buf breaking --against "$old/$base"
done
