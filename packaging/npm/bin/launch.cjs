// Starts hushrun where launch.sh can't: under Yarn 2 and later, on Windows, and
// when the binary has yet to be built from the source in this package.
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

// build compiles a package that came from hushrun's git repository. The binary
// stays in the package, so installing another commit builds again.
function build() {
  if (!__dirname.endsWith(path.join(path.sep, "packaging", "npm", "bin"))) return {};
  if (require("node:tty").isatty(2)) say("building hushrun from its source, once");
  const binary = places.at(-1);
  const draft = `${binary}.${process.pid}`;
  // The check's own Go settings say nothing about how to build hushrun.
  const env = { ...process.env, CGO_ENABLED: "0", GOFLAGS: "-mod=readonly", GOWORK: "off", GOOS: goos, GOARCH: goarch };
  const go = spawnSync("go", ["build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", draft, "./cmd/hushrun"], {
    cwd: path.join(__dirname, "..", "..", ".."), env, stdio: ["ignore", "ignore", "pipe"], encoding: "utf8",
  });
  if (go.signal) end(null, go.signal);
  if (go.error) return { trouble: "building hushrun from its git repository needs Go" };
  if (go.status !== 0) return { trouble: `hushrun couldn't be built: ${go.stderr.trim().split("\n").at(-1)}` };
  try {
    fs.renameSync(draft, binary);
  } catch {
    fs.rmSync(draft, { force: true }); // Windows won't replace one that a parallel run built and started
  }
  return { binary };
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
  const { binary, trouble } = packaged ? { binary: packaged } : build();
  const onPath = (process.env.PATH ?? "").split(path.delimiter).filter(Boolean).map((dir) => path.resolve(dir, name));
  const found = [binary, ...onPath].find(isBinary);
  if (found) become(found, args);
  else bare(args, trouble);
}

main(process.argv.slice(2));
