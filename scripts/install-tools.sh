#!/usr/bin/env bash
# Installs the generators and linters into .tools/bin, at pinned versions.
# They are built apart from the product, so that its module does not require them.
set -euo pipefail
cd "$(dirname "$0")/.."
bin=$PWD/.tools/bin
mkdir -p "$bin"

# install NAME VERSION GO_PACKAGE [conda]
install() {
  local name=$1 version=$2 package=$3 stamp=.tools/$1-$2.installed
  [ -e "$stamp" ] && [ -x "$bin/$name" ] && return
  echo "Installing $name $version" >&2
  rm -f "$bin/$name"
  # A ready build saves minutes.
  if [ "${4:-}" = conda ] && command -v micromamba >/dev/null &&
    micromamba create -y -q -p "$PWD/.tools/$name" --override-channels -c conda-forge "$name=$version" >/dev/null; then
    ln -s "../$name/bin/$name" "$bin/$name"
  else
    GOBIN=$bin GOWORK=off go install "$package@v$version"
  fi
  touch "$stamp"
}

install golangci-lint 2.12.2 github.com/golangci/golangci-lint/v2/cmd/golangci-lint conda
install buf 1.66.0 github.com/bufbuild/buf/cmd/buf conda
install controller-gen 0.23.0 sigs.k8s.io/controller-tools/cmd/controller-gen
install protoc-gen-go 1.36.12 google.golang.org/protobuf/cmd/protoc-gen-go
install protoc-gen-go-grpc 1.6.2 google.golang.org/grpc/cmd/protoc-gen-go-grpc
install protoc-gen-connect-go 1.21.1 connectrpc.com/connect/cmd/protoc-gen-connect-go
install apidiff 0.0.0-20261113113407-e3970619a1a4 golang.org/x/exp/cmd/apidiff
