# A tag vX.Y.Z publishes the image, the chart and the binaries.
# It needs the variables REGISTRY (host/path) and REGISTRY_USER, and the secret REGISTRY_PASSWORD.
name: Release
on:
  push: {tags: ["v*"]}
permissions: {contents: read}
jobs:
  check:
    uses: ./.github/workflows/ci.yaml

  binaries:
    needs: check
    strategy:
      matrix:
        include:
          - {runner: ubuntu-24.04, platform: linux-amd64, flags: -C target-feature=+crt-static}
          - {runner: ubuntu-24.04-arm, platform: linux-arm64, flags: -C target-feature=+crt-static}
          - {runner: macos-15, platform: darwin-arm64, flags: ""}
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95
      - run: cargo rustc --locked --release --bin wq -- ${{ matrix.flags }}
      - run: test "$(target/release/wq --version)" = "wq ${GITHUB_REF_NAME#v}"
      - run: tar -czf "wq-${{ matrix.platform }}.tar.gz" LICENSE -C target/release wq
      - uses: actions/upload-artifact@v4
        with: {name: "${{ matrix.platform }}", path: "wq-*.tar.gz"}

  publish:
    needs: binaries
    runs-on: ubuntu-24.04
    permissions: {contents: write}
    env:
      REGISTRY: ${{ vars.REGISTRY }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: {path: dist, merge-multiple: true}
      - uses: docker/setup-buildx-action@v3
      - name: Log in
        env:
          NAME: ${{ vars.REGISTRY_USER }}
          PASSWORD: ${{ secrets.REGISTRY_PASSWORD }}
        run: |
          docker login "${REGISTRY%%/*}" --username "$NAME" --password-stdin <<<"$PASSWORD"
          helm registry login "${REGISTRY%%/*}" --username "$NAME" --password-stdin <<<"$PASSWORD"
      - name: Image
        run: |
          for platform in linux-amd64 linux-arm64; do
            mkdir -p "binaries/$platform"
            tar -xzf "dist/wq-$platform.tar.gz" -C "binaries/$platform" wq
          done
          docker buildx build --platform linux/amd64,linux/arm64 --build-context binaries=binaries \
            --tag "$REGISTRY/workload-queueing:${GITHUB_REF_NAME#v}" --push .
      - name: Chart
        run: |
          sed -i "s#^  repository: .*#  repository: $REGISTRY/workload-queueing#" charts/workload-queueing/values.yaml
          helm package charts/workload-queueing --version "${GITHUB_REF_NAME#v}" --app-version "${GITHUB_REF_NAME#v}" --destination dist
          helm push dist/workload-queueing-*.tgz "oci://$REGISTRY/charts"
      - name: Release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          (cd dist && sha256sum -- *gz >SHA256SUMS)
          gh release create "$GITHUB_REF_NAME" --generate-notes dist/*
