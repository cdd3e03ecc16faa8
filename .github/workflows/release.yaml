name: Release
on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-go@v5
        with:
          go-version: 1.26.x
          check-latest: true
          cache-dependency-path: "**/go.sum"
      - run: .ci/run
  publish:
    needs: test
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: write
      packages: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: 1.26.x
          check-latest: true
          cache: false
      - uses: azure/setup-helm@v4
        with:
          version: v3.19.0
      - name: Log in
        run: |
          echo "REGISTRY=ghcr.io/${GITHUB_REPOSITORY_OWNER,,}" >>"$GITHUB_ENV"
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
      - name: Push the image, and build the binaries and charts
        run: make dist VERSION="${GITHUB_REF_NAME#v}"
      - name: Push the charts
        run: for chart in bin/dist/*.tgz; do helm push "$chart" "oci://$REGISTRY/charts"; done
      - name: Publish the release
        run: |
          prerelease=false
          if [[ $GITHUB_REF_NAME == *-* ]]; then prerelease=true; fi
          gh release create "$GITHUB_REF_NAME" bin/dist/* --verify-tag --generate-notes --prerelease="$prerelease"
