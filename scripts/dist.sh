#!/usr/bin/env bash
# dist.sh VERSION IMAGE: puts a release's files in bin/dist.
set -euo pipefail
cd "$(dirname "$0")/.."
version=$1 image=$2 dist=$PWD/bin/dist
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
rm -rf "$dist" && mkdir -p "$dist"

ldflags="-s -w -X github.com/wheelhouse-operator/wheelhouse/services/cli.version=$version"
cp LICENSE "$work"
for platform in ${PLATFORMS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64}; do
  CGO_ENABLED=0 GOOS=${platform%/*} GOARCH=${platform#*/} go build -trimpath -ldflags="$ldflags" -o "$work/wheelhouse" ./services/cmd/wheelhouse
  tar -czf "$dist/wheelhouse-$version-${platform/\//-}.tar.gz" -C "$work" wheelhouse LICENSE
done

# Only the published chart names the published image.
cp -R charts/shturval-services "$work"
sed "s|repository: localhost/wheelhouse|repository: $image|" charts/shturval-services/values.yaml >"$work/shturval-services/values.yaml"
helm package --version "$version" --app-version "$version" --destination "$dist" charts/shturval-services-crds "$work/shturval-services"
# Charts pin the library by its own version.
helm package --destination "$dist" charts/okdp-lib-chart

cd "$dist"
shasum -a 256 -- * >"$work/checksums.txt"
mv "$work/checksums.txt" .
