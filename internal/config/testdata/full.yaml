version: 1
repository: github.com/acme/shop
backend: https://hushrun.acme.example/o/acme
counts_from: {os: linux}
exclude: ["**/*.md"]
shadow: true
scopes:
  api:
    include: ["api/**", go.mod]
    exclude: [./api/docs/]
    counts_from: {go: "1.25"}
  web:
    include: web
checks:
  test:
    kind: source
    inputs: {env: [DB_ENGINE], files: [".env.test"]}
    outputs:
      - coverage/**
    max_age: 1w12h
  lint:
    counts_from: anywhere
  smoke:
    kind: deployment
    counts_from:
      node: "24"
