# yaml-language-server: $schema=./hushrun.schema.json
version: 1
backend: git
checks:
  vet: {counts_from: {go: "1.27"}}
  test: {counts_from: {os: linux, go: "1.27"}, parts: true}
