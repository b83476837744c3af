name: ci
on:
  push: {branches: [main]}
  pull_request:
  schedule: [{cron: "17 4 * * 1"}] # a scheduled run never skips
permissions:
  contents: read
jobs:
  quick:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with: {go-version-file: go.mod}
      - run: go install ./cmd/hushrun
      - run: hushrun run vet -- go vet ./...
      - run: hushrun run test -- go test ./...
  # This one always runs, so that hushrun is never the only judge of itself.
  full:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with: {go-version-file: go.mod}
      - uses: actions/setup-node@v6
        with: {node-version: 26}
      - run: .ci/run
  # Tests that need Linux, or a program from .ci/tools, skip here.
  systems:
    strategy:
      fail-fast: false
      matrix: {os: [macos-latest, windows-latest]}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults: {run: {shell: bash}} # on Windows that is Git's, which puts sh on PATH
    env: {CGO_ENABLED: 0}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with: {go-version-file: go.mod}
      - uses: actions/setup-node@v6
        with: {node-version: 26}
      - run: go vet ./...
      - run: go test -timeout 45m ./...
