// Starts hushrun where launch.sh can't: under Yarn 2 and later, on Windows, and
// when the binary has yet to be downloaded or built.
"use strict";
const { spawn, spawnSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");

const windows = process.platform === "win32";
const goos = windows ? "windows" : process.platform;
const goarch = process.arch === "x64" ? "amd64" : process.arch;
const name = windows ? "hushrun.exe" : "hushrun";
const places = [path.join(__dirname, `${goos}-${goarch}`, name)];
if (windows) places.push(path.join(__dirname, name));

const downloadTime = 60 * 1000;
const retryTime = 10 * 60 * 1000;

const say = (line) => fs.writeSync(2, `hushrun: ${line}\n`);

// isBinary is false of scripts, which may be this launcher or a shim for it.
function isBinary(file) {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    const head = Buffer.alloc(2);
    const fd = fs.openSync(file);
    fs.readSync(fd, head);
    fs.closeSync(fd);
    return head.toString() !== "#!";
  } catch {
    return false;
  }
}

// make puts a binary in the package, where it stays until another is installed.
// write is given a path to write it to, and returns what went wrong, if anything.
function make(write) {
  const binary = places[0];
  const draft = `${binary}.${process.pid}`;
  try {
    fs.mkdirSync(path.dirname(binary), { recursive: true });
    const trouble = write(draft);
    if (trouble) return { trouble };
    fs.renameSync(draft, binary);
  } catch (error) {
    // Windows won't replace one that a parallel run made and started.
    if (!isBinary(binary)) return { trouble: `hushrun can't be put in its package: ${error.code}` };
  } finally {
    fs.rmSync(draft, { force: true });
  }
  return { binary };
}

function build(source, draft) {
  if (require("node:tty").isatty(2)) say("building hushrun from its source, once");
  // The check's own Go settings say nothing about how to build hushrun.
  const env = { ...process.env, CGO_ENABLED: "0", GOFLAGS: "-mod=readonly", GOWORK: "off", GOOS: goos, GOARCH: goarch };
  const go = spawnSync("go", ["build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", draft, "./cmd/hushrun"], {
    cwd: source, env, stdio: ["ignore", "ignore", "pipe"], encoding: "utf8",
  });
  if (go.signal) end(null, go.signal);
  if (go.error) return "building hushrun from its git repository needs Go";
  if (go.status !== 0) return `hushrun couldn't be built: ${go.stderr.trim().split("\n").at(-1)}`;
}

// download gets what source.json pins. After a failure it waits, so that a host that is down costs one delay.
function download(draft) {
  const [failed, cloned] = [path.join(__dirname, "failed"), path.join(__dirname, "source")];
  if (Math.abs(Date.now() - fs.statSync(failed, { throwIfNoEntry: false })?.mtimeMs) < retryTime) return fs.readFileSync(failed, "utf8");
  if (!fs.existsSync(cloned)) {
    // A coverage tool or a debugger that NODE_OPTIONS starts is meant for the check.
    const got = spawnSync(process.execPath, [path.join(__dirname, "fetch.cjs"), draft, `${goos}-${goarch}`], {
      env: { ...process.env, NODE_OPTIONS: "", NODE_USE_ENV_PROXY: "1" }, stdio: ["ignore", "pipe", "ignore"], encoding: "utf8", timeout: downloadTime,
    });
    if (got.signal && !got.error) end(null, got.signal);
    if (got.status !== 0) {
      const trouble = `hushrun couldn't be downloaded from ${require("./source.json").from}: ${got.stdout?.trim() || "it took too long"}`;
      fs.writeFileSync(failed, trouble);
      return trouble;
    }
  }
  if (!fs.existsSync(draft)) return build(cloned, draft);
}

function obtain() {
  if (fs.existsSync(path.join(__dirname, "source.json"))) return make(download);
  // A package that came from hushrun's git repository holds the source.
  if (__dirname.endsWith(path.join(path.sep, "packaging", "npm", "bin"))) return make((draft) => build(path.join(__dirname, "..", "..", ".."), draft));
  return {};
}

function end(code, signal) {
  if (signal) {
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  }
  process.exit(code ?? 128 + os.constants.signals[signal]);
}

// inForeground says that a terminal sends Ctrl-C to the child itself.
function inForeground() {
  const ps = spawnSync("ps", ["-o", "pgid=,tpgid=", "-p", String(process.pid)], { encoding: "utf8" });
  if (ps.status !== 0) return require("node:tty").isatty(0);
  const [group, foreground] = ps.stdout.trim().split(/\s+/);
  return group === foreground;
}

// become runs a program, and ends as it does.
function become(program, args, shell = false) {
  const signals = windows ? ["SIGINT", "SIGBREAK"] : ["SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2"];
  for (const signal of signals) {
    process.on(signal, () => {
      const typed = windows || (["SIGINT", "SIGQUIT"].includes(signal) && inForeground());
      if (!typed) child.kill(signal);
    });
  }
  const child = spawn(program, args, { stdio: "inherit", shell });
  child.on("exit", end);
  child.on("error", (error) => {
    say(`${program} couldn't start: ${error.code}`);
    process.exit(error.code === "ENOENT" ? 127 : 126);
  });
}

// forCmd quotes a word for cmd.exe, through which alone a .cmd shim can start.
function forCmd(word) {
  if (/^[\w.:/\\@+-]+$/.test(word)) return word;
  return `"${word.replace(/(\\*)("|%|$)/g, (_, slashes, mark) => slashes + slashes + { '"': '""', "%": '"^%"', "": "" }[mark])}"`;
}

// bare does what bare.sh does.
function bare(args, trouble = "hushrun isn't installed on this machine") {
  say(`running without skipping: ${trouble}`);
  const dash = args.indexOf("--");
  const command = dash < 0 ? [] : args.slice(dash + 1);
  if (args[0] === "hook") return;
  if (args[0] === "ready" && args.includes("--job") && process.env.GITHUB_OUTPUT) {
    fs.appendFileSync(process.env.GITHUB_OUTPUT, "skip=false\n");
  }
  if (command.length === 0 || args.slice(0, dash).some((arg) => arg.startsWith("--dry-run"))) process.exit(10);
  if (windows) return become(command.map(forCmd).join(" "), [], true);
  become(command[0], command.slice(1));
}

function main(args) {
  const packaged = places.find(isBinary);
  const { binary, trouble } = packaged ? { binary: packaged } : obtain();
  const onPath = (process.env.PATH ?? "").split(path.delimiter).filter(Boolean).map((dir) => path.resolve(dir, name));
  const found = [binary, ...onPath].find(isBinary);
  if (found) become(found, args);
  else bare(args, trouble);
}

main(process.argv.slice(2));
