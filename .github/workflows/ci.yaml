name: CI
on:
  pull_request:
  push: {branches: [main]}
  workflow_call:
permissions: {contents: read}
jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95
      - run: .ci/run
      # Apart from .ci/run, because its answer changes while the code does not.
      - run: .tools/lint/bin/cargo-deny check advisories
  wide:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        # For the test that upgrades from an earlier commit.
        with: {fetch-depth: 0}
      - run: rustup default 1.95
      # For buildah without root.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: make test-wide
