#!/usr/bin/env bash
# Installs Node into .tools/bin, unless one on PATH is new enough to build the web page.
set -euo pipefail
cd "$(dirname "$0")/.."
least=20.19.0

if command -v npm >/dev/null && printf 'v%s\n%s\n' "$least" "$(node --version 2>/dev/null)" | sort --version-sort --check=quiet; then
  exit
fi
if ! command -v micromamba >/dev/null; then
  echo "The web page needs Node $least or later, with npm. Install it, or micromamba, which then brings it." >&2
  exit 2
fi
echo "Installing Node" >&2
micromamba create -y -q -p "$PWD/.tools/node" --override-channels -c conda-forge nodejs=22 >/dev/null
mkdir -p .tools/bin
ln -sf ../node/bin/node ../node/bin/npm .tools/bin/
