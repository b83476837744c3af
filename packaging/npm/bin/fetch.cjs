// Gets the binary that source.json pins, and writes it to the path in its first argument.
// It fails with one line that says why. A package manager can't do this part: an
// install that can't reach an address fails, and takes every check down with it.
"use strict";
const { spawnSync } = require("node:child_process");
const { createHash } = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");
const { gunzipSync } = require("node:zlib");

const [target, platform] = process.argv.slice(2);
const source = require("./source.json");
const answerTime = 5000;

async function download({ url, sha256 }) {
  const stop = new AbortController();
  const timer = setTimeout(() => stop.abort(), answerTime);
  const response = await fetch(url, { signal: stop.signal }).finally(() => clearTimeout(timer));
  if (!response.ok) throw new Error(`status ${response.status}`);
  const data = Buffer.from(await response.arrayBuffer());
  if (createHash("sha256").update(data).digest("hex") !== sha256) throw new Error("its checksum isn't the one that init saw");
  return gunzipSync(data);
}

// inPackage lists where an npm package may have this platform's binary.
const inPackage = platform.startsWith("windows") ? [`${platform}/hushrun.exe`, "hushrun.exe"] : [`${platform}/hushrun`];

function unpack(tar) {
  const files = new Map();
  const field = (at, size) => tar.toString("latin1", at, at + size).split("\0")[0];
  for (let at = 0; tar[at]; ) {
    const size = parseInt(field(at + 124, 12), 8);
    files.set(field(at, 100), tar.subarray(at + 512, at + 512 + size));
    at += 512 + Math.ceil(size / 512) * 512;
  }
  return [path.basename(inPackage[0]), ...inPackage.map((name) => `package/bin/${name}`)].map((name) => files.get(name)).find(Boolean);
}

// clone leaves the repository where the launcher can build it, and returns the binary if it holds one.
function clone({ url, ref }) {
  const dir = path.join(__dirname, "source");
  const draft = fs.mkdtempSync(dir);
  // Inside a git hook, these name the repository that is being checked.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY)$/.test(name)));
  try {
    for (const args of [["init", "-q"], ["fetch", "-q", "--depth=1", url, ref], ["-c", "core.hooksPath=none", "checkout", "-q", "FETCH_HEAD"]]) {
      const git = spawnSync("git", args, { cwd: draft, env: { ...env, GIT_TERMINAL_PROMPT: "0" }, stdio: "ignore", timeout: 30000 });
      if (git.status !== 0) throw new Error(`git ${args[0]} failed`);
    }
    const held = inPackage.map((name) => path.join(draft, "bin", name)).find((file) => fs.existsSync(file));
    if (held) return fs.readFileSync(held);
    if (!fs.existsSync(dir)) fs.renameSync(draft, dir);
  } finally {
    fs.rmSync(draft, { recursive: true, force: true });
  }
}

async function main() {
  const file = source.files?.[platform] ?? source.files?.any;
  const binary = source.git ? clone(source.git) : file && unpack(await download(file));
  if (!binary && !source.git) throw new Error(`it has no binary for ${platform}`);
  if (binary) fs.writeFileSync(target, binary, { mode: 0o755 });
}

main().catch((error) => {
  console.log(error.cause?.code ?? error.message);
  process.exit(1);
});
