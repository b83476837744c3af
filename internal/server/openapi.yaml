openapi: 3.1.0
info:
  title: hushrun-server
  version: "1"
  description: |
    The API that hushrun calls. Every JSON answer carries the header `Hushrun-Api: 1`.
    A JSON body is at most 4 MiB, or 64 KiB without a token. Durations are in nanoseconds.
servers:
  - url: /api/v1
paths:
  /openapi.yaml:
    get:
      summary: This description
      security: []
      responses:
        "200": {description: The description., content: {application/yaml: {schema: {type: string}}}}
  /device:
    post:
      summary: Start a sign-in that a person approves at /device?code=USERCODE
      security: []
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/DeviceRequest"}}}}
      responses:
        "200": {description: The sign-in waits for 15 minutes., content: {application/json: {schema: {$ref: "#/components/schemas/DeviceGrant"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /device/token:
    post:
      summary: Collect an approved sign-in's token, once. Until then the refusal is pending
      security: []
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/DevicePoll"}}}}
      responses:
        "200": {description: A person's token., content: {application/json: {schema: {$ref: "#/components/schemas/Issued"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /self:
    get:
      summary: Whom the token stands for
      security: [{token: []}]
      responses:
        "200": {description: The caller., content: {application/json: {schema: {$ref: "#/components/schemas/Identity"}}}}
        default: {$ref: "#/components/responses/Refusal"}
    delete:
      summary: End the token. Its passes still count
      security: [{token: [], signature: []}]
      responses:
        "200": {description: It has ended., content: {application/json: {schema: {$ref: "#/components/schemas/Empty"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /orgs/{org}/ci:
    parameters: [{$ref: "#/components/parameters/org"}]
    post:
      summary: Trade a CI job's ID token, whose only audience is SERVER/o/ORG, for a token
      security: []
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/CIExchange"}}}}
      responses:
        "200": {description: A token for the connected repository., content: {application/json: {schema: {$ref: "#/components/schemas/Issued"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /orgs/{org}/lookup:
    parameters: [{$ref: "#/components/parameters/org"}]
    post:
      summary: The results of up to 10,000 keys, and the repository's policy
      security: [{token: []}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Lookup"}}}}
      responses:
        "200": {description: "What counts for this caller, oldest first within each key.", content: {application/json: {schema: {$ref: "#/components/schemas/Answer"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /orgs/{org}/results:
    parameters: [{$ref: "#/components/parameters/org"}]
    post:
      summary: Record a result. Who ran it is taken from the token
      security: [{token: [], signature: []}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Submission"}}}}
      responses:
        "200": {description: "It is on disk, once, however often it is sent.", content: {application/json: {schema: {$ref: "#/components/schemas/Empty"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /orgs/{org}/blobs/{repository}/{kind}/{hash}:
    parameters:
      - {$ref: "#/components/parameters/org"}
      - {name: repository, in: path, required: true, description: Its name in base64url without padding., schema: {type: string}}
      - {name: kind, in: path, required: true, description: Logs are refused unless the policy has shareLogs., schema: {type: string, enum: [outputs, logs, parts]}}
      - {name: hash, in: path, required: true, description: The SHA-256 of the content., schema: {$ref: "#/components/schemas/Key"}}
    put:
      summary: Store outputs of up to 256 MiB or a log or a manifest of up to 5 MiB, before the result that names it
      description: It needs a Content-Length. The signature is made as for an empty body.
      security: [{token: [], signature: []}]
      requestBody: {required: true, content: {application/octet-stream: {}}}
      responses:
        "200": {description: It matches its hash and is stored., content: {application/json: {schema: {$ref: "#/components/schemas/Empty"}}}}
        default: {$ref: "#/components/responses/Refusal"}
    get:
      summary: The outputs, the log or the manifest that a result names
      security: [{token: []}]
      responses:
        "200": {description: The content., content: {application/octet-stream: {}}}
        default: {$ref: "#/components/responses/Refusal"}
  /orgs/{org}/skips:
    parameters: [{$ref: "#/components/parameters/org"}]
    post:
      summary: Report up to 100 skips, for statistics
      security: [{token: []}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/SkipReport"}}}}
      responses:
        "200": {description: They were read and will be stored., content: {application/json: {schema: {$ref: "#/components/schemas/Empty"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /orgs/{org}/tokens:
    parameters: [{$ref: "#/components/parameters/org"}]
    get:
      summary: The agent tokens that this person may revoke
      security: [{token: [], signature: []}]
      responses:
        "200": {description: Newest first., content: {application/json: {schema: {$ref: "#/components/schemas/TokenList"}}}}
        default: {$ref: "#/components/responses/Refusal"}
    post:
      summary: Make an agent token. For people only
      security: [{token: [], signature: []}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/TokenRequest"}}}}
      responses:
        "200": {description: The token. It is never shown again., content: {application/json: {schema: {$ref: "#/components/schemas/Issued"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /orgs/{org}/tokens/{id}:
    parameters:
      - {$ref: "#/components/parameters/org"}
      - {name: id, in: path, required: true, schema: {type: integer}}
    delete:
      summary: Revoke an agent token and withdraw its passes. For people only
      security: [{token: [], signature: []}]
      responses:
        "200": {description: It is revoked., content: {application/json: {schema: {$ref: "#/components/schemas/Revoked"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /orgs/{org}/connections:
    parameters: [{$ref: "#/components/parameters/org"}]
    post:
      summary: Pin a repository to its CI. Any member may at first; changing it takes an admin
      security: [{token: [], signature: []}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Connection"}}}}
      responses:
        "200": {description: It is connected., content: {application/json: {schema: {$ref: "#/components/schemas/Empty"}}}}
        default: {$ref: "#/components/responses/Refusal"}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
    signature:
      type: apiKey
      in: header
      name: Hushrun-Signature
      description: |
        SECONDS.NONCE.SIGNATURE, good once, within five minutes of the server's time. SIGNATURE is
        Ed25519 in unpadded base64url, over these lines with no final newline: `hushrun signature 1`,
        SECONDS, NONCE, the method, the path, and the hexadecimal SHA-256 of the token and of the body.
  parameters:
    org: {name: org, in: path, required: true, schema: {type: string}}
  responses:
    Refusal: {description: A refusal., content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}}
  schemas:
    Empty: {type: object, properties: {}}
    Key: {type: string, pattern: "^[0-9a-f]{64}$"}
    PublicKey: {type: string, contentEncoding: base64, description: The 32 bytes of an Ed25519 key.}
    Time: {type: string, format: date-time}
    Strings: {type: array, items: {type: string}}
    Error:
      type: object
      required: [code, cause]
      properties:
        code: {type: string, enum: [invalid, too_large, bad_token, bad_signature, stale, forbidden, not_found, conflict, over_limit, too_fast, pending, unavailable]}
        cause: {type: string}
        remedy: {type: string}
    DeviceRequest:
      type: object
      required: [publicKey, machine]
      properties: {publicKey: {$ref: "#/components/schemas/PublicKey"}, machine: {type: string}, org: {type: string}}
    DeviceGrant:
      type: object
      required: [deviceCode, userCode, server, intervalSeconds]
      properties: {deviceCode: {type: string}, userCode: {type: string}, server: {type: string}, intervalSeconds: {type: integer}}
    DevicePoll:
      type: object
      required: [deviceCode]
      properties: {deviceCode: {type: string}}
    CIExchange:
      type: object
      required: [idToken, publicKey]
      properties: {idToken: {type: string}, publicKey: {$ref: "#/components/schemas/PublicKey"}}
    Issued:
      type: object
      required: [token, id, expiresAt]
      properties: {token: {type: string}, id: {type: integer}, expiresAt: {$ref: "#/components/schemas/Time"}}
    Identity:
      type: object
      required: [kind, name, orgs, expiresAt]
      properties:
        kind: {type: string, enum: [person, agent, ci]}
        name: {type: string}
        email: {type: string}
        machine: {type: string}
        orgs: {$ref: "#/components/schemas/Strings"}
        repository: {type: string}
        readOnly: {type: boolean}
        expiresAt: {$ref: "#/components/schemas/Time"}
    Lookup:
      type: object
      required: [repository, keys]
      properties:
        repository: {type: string, description: Ignored for a CI identity.}
        keys: {type: array, maxItems: 10000, items: {$ref: "#/components/schemas/Key"}}
        names: {type: object, additionalProperties: {type: string}, description: "Each key's check. Where some checks are CI-only, an unnamed key is too."}
        series: {$ref: "#/components/schemas/Key"}
        sources: {type: array, maxItems: 500, items: {type: string}, description: IDs of results. The answer lists those that are withdrawn.}
        savings: {type: boolean, description: Ask what the caller's passes of the last 30 days have saved others.}
        inCI: {type: boolean, description: Apply CI's policy though the token isn't a CI identity.}
        skips: {type: array, maxItems: 100, items: {$ref: "#/components/schemas/Skip"}}
    Answer:
      type: object
      required: [results, policy]
      properties:
        results: {type: array, items: {$ref: "#/components/schemas/Result"}}
        recent: {type: array, items: {$ref: "#/components/schemas/Result"}, description: "The newest 200 results of the series, and the failures without parts of their keys."}
        withdrawn: {$ref: "#/components/schemas/Strings"}
        onDefaultBranch: {$ref: "#/components/schemas/Strings"}
        policy: {$ref: "#/components/schemas/Policy"}
        noCI: {type: boolean, description: "No CI is connected to the repository."}
        savings:
          type: object
          properties: {skips: {type: integer}, savedMs: {type: integer}, skipsInCI: {type: integer}}
    Policy:
      type: object
      properties:
        ciOnly: {type: boolean}
        ciOnlyChecks: {$ref: "#/components/schemas/Strings"}
        ciOnlyStages: {$ref: "#/components/schemas/Strings"}
        shareLogs: {type: boolean}
        rerunPercent: {type: integer, minimum: 0, maximum: 100}
    Submission:
      type: object
      required: [repository, result]
      properties:
        repository: {type: string}
        result: {$ref: "#/components/schemas/Result"}
        command: {type: string}
        commit: {type: string}
        uncommitted: {type: boolean, description: The files differed from the commit's.}
        runUrl: {type: string}
        late: {type: boolean, description: A late pass doesn't count if the key has a failure that isn't in seen.}
        seen: {$ref: "#/components/schemas/Strings"}
    Result:
      type: object
      required: [id, key, name, outcome, at, durationNs, by, platform]
      properties:
        id: {type: string, maxLength: 64}
        key: {$ref: "#/components/schemas/Key"}
        name: {type: string, pattern: "^[a-z][a-z0-9_-]{0,62}$"}
        outcome: {type: string, enum: [passed, passed-on-conditions, failed], description: A pass that has conditions is passed-on-conditions.}
        exitCode: {type: integer}
        at: {$ref: "#/components/schemas/Time"}
        durationNs: {type: integer}
        by: {$ref: "#/components/schemas/Runner"}
        platform: {type: string}
        tools: {type: array, items: {$ref: "#/components/schemas/Tool"}}
        place: {$ref: "#/components/schemas/Place"}
        setup: {type: string}
        conditions: {type: object, description: "What the run rested on besides its key, in up to 64 KiB. The server keeps them, and clients compare them."}
        parts: {$ref: "#/components/schemas/Parts"}
        wouldSkip: {type: string}
        outputs: {$ref: "#/components/schemas/Blob"}
        log: {$ref: "#/components/schemas/Blob"}
        nesting: {type: string, enum: [nested, in-retest], description: It ran inside another check. That one stood in for a skip if this is in-retest.}
        deployment: {type: boolean, description: "It tests a live system, so it is never flaky."}
        noLog: {type: string, enum: [terminal, silent]}
    Parts:
      type: object
      required: [series, ran]
      description: A pass counts only for callers who may take each of its sources.
      properties:
        series: {$ref: "#/components/schemas/Key"}
        manifest: {$ref: "#/components/schemas/Blob"}
        ran: {type: integer}
        reused: {type: integer}
        savedNs: {type: integer}
        sources: {type: array, maxItems: 500, items: {type: object, required: [id, at]}, description: The results in which the reused parts ran.}
        wholeAt: {$ref: "#/components/schemas/Time"}
        wholeTookNs: {type: integer}
        contradicted: {$ref: "#/components/schemas/Strings"}
        withdrawn: {type: boolean}
    Blob:
      type: object
      required: [id, size]
      properties: {id: {$ref: "#/components/schemas/Key"}, size: {type: integer}}
    Runner:
      type: object
      required: [kind]
      properties: {kind: {type: string, enum: [person, agent, ci]}, name: {type: string}}
    Tool:
      type: object
      required: [name, version]
      properties: {name: {type: string}, version: {type: string}}
    Place:
      type: object
      required: [provider, platform]
      properties: {provider: {type: string}, workflow: {type: string}, job: {type: string}, variant: {type: string}, platform: {type: string}, repeat: {type: integer}}
    SkipReport:
      type: object
      required: [repository, skips]
      properties: {repository: {type: string}, skips: {type: array, maxItems: 100, items: {$ref: "#/components/schemas/Skip"}}}
    Skip:
      type: object
      required: [id, key, name, pass, at, savedNs, by]
      properties:
        id: {type: string, maxLength: 64}
        key: {$ref: "#/components/schemas/Key"}
        name: {type: string}
        pass: {type: string}
        at: {$ref: "#/components/schemas/Time"}
        savedNs: {type: integer}
        by: {$ref: "#/components/schemas/Runner"}
        commit: {type: string}
        uncommitted: {type: boolean, description: The files differed from the commit's.}
        runUrl: {type: string}
    TokenRequest:
      type: object
      required: [name, days, publicKey]
      properties:
        name: {type: string}
        repository: {type: string}
        readOnly: {type: boolean}
        days: {type: integer, minimum: 1, maximum: 366}
        publicKey: {$ref: "#/components/schemas/PublicKey"}
    TokenList:
      type: object
      required: [tokens]
      properties: {tokens: {type: array, items: {$ref: "#/components/schemas/TokenInfo"}}}
    TokenInfo:
      type: object
      required: [id, name, owner, createdAt, expiresAt, state]
      properties:
        id: {type: integer}
        name: {type: string}
        owner: {type: string}
        repository: {type: string}
        readOnly: {type: boolean}
        createdAt: {$ref: "#/components/schemas/Time"}
        expiresAt: {$ref: "#/components/schemas/Time"}
        recordedAt: {$ref: "#/components/schemas/Time"}
        state: {type: string, enum: [active, expired, signed out, revoked]}
    Revoked:
      type: object
      required: [withdrawn]
      properties: {withdrawn: {type: integer}}
    Connection:
      type: object
      required: [repository, issuer, id, defaultBranch]
      properties: {repository: {type: string}, issuer: {type: string}, id: {type: string}, defaultBranch: {type: string}}
