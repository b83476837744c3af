// Hooks on Node.js's own modules, which tell what a process reads and how it gets out of sight.
'use strict';

const childProcess = require('node:child_process');
const fs = require('node:fs');
const Module = require('node:module');
const net = require('node:net');
const workerThreads = require('node:worker_threads');
const { inside, report, reportImport } = require('./report.cjs');

const OwnError = Error;

// These modules of Node.js open files without node:fs.
const opensNatively = ['node:sqlite', 'node:wasi', 'node:ffi'];

// before calls a listener ahead of each call of a method. Nothing that the listener does can disturb the call.
function before(object, name, listener) {
  const original = object?.[name];
  if (typeof original !== 'function') return;
  const tell = (self, args) => {
    try {
      listener.apply(self, args);
    } catch (error) {
      if (error?.code?.startsWith?.('ERR_INVALID_')) return; // the call itself is about to refuse its arguments
      report('', 'escapes', `hushrun couldn't follow a call of ${name}`);
    }
  };
  object[name] = new Proxy(original, {
    apply(target, self, args) {
      tell(self, args);
      return Reflect.apply(target, self, args);
    },
    construct(target, args, newTarget) {
      tell(undefined, args);
      return Reflect.construct(target, args, newTarget);
    },
  });
}

// callers returns the files of the innermost calls, without those of the hooks and of graceful-fs, which only pass calls on.
function callers(limit) {
  const { prepareStackTrace, stackTraceLimit } = OwnError;
  try {
    OwnError.prepareStackTrace = (_, frames) => frames;
    OwnError.stackTraceLimit = limit + 8;
    const holder = {};
    OwnError.captureStackTrace(holder, callers);
    // While V8 is formatting another stack, as when a source map is loaded for it, it gives only text.
    const files = Array.isArray(holder.stack)
      ? holder.stack.map((frame) => frame.getFileName() ?? '')
      : Array.from(holder.stack.matchAll(/^ +at (?:async )?(?:.*? \()?(.+):\d+:\d+\)?$/gm), (found) => found[1]);
    return files.filter((file) => file && !file.startsWith(__dirname) && !file.includes('graceful-fs')).slice(0, limit);
  } finally {
    OwnError.prepareStackTrace = prepareStackTrace;
    OwnError.stackTraceLimit = stackTraceLimit;
  }
}

// caller returns the file of the code that called into Node.js.
// It is 'loader' where Node.js loads a module, and 'node' where it carries on with an earlier call, as a stream does.
function caller() {
  for (const file of callers(6)) {
    if (file.startsWith('node:internal/modules')) return 'loader';
    if (!file.startsWith('node:')) return file;
  }
  return 'node';
}

// observeFiles calls seen(verb, path) for each look at one of the project's files, unless this process made the file.
function observeFiles(seen) {
  const made = new Set();
  const isMade = (name) => made.has(name) || (name.includes('/') && isMade(name.slice(0, name.lastIndexOf('/'))));
  const look = (verb, target) => {
    const name = inside(target);
    if (name !== undefined && !(made.size > 0 && isMade(name))) seen(verb, name);
  };
  const make = (target) => made.add(inside(target));
  const replaces = (flags) => (typeof flags === 'number' ? (flags & fs.constants.O_TRUNC) !== 0 : /^w/.test(flags ?? ''));
  const list = (target, options) => look(options?.recursive ? 'lists-below' : 'lists', target);
  const copy = (source, destination) => {
    look('reads', source);
    make(destination);
  };
  const takeAll = (source) => {
    const name = inside(source);
    if (name === undefined || isMade(name)) return;
    seen('reads', name);
    seen('reads-matching', name === '.' ? '**/*' : `${name.replace(/[*?[\]{}\\]/g, '\\$&')}/**`);
  };
  const listeners = {
    readFile: (target) => look('reads', target),
    open: (target, flags) => (replaces(flags) ? make(target) : look('reads', target)),
    openAsBlob: (target) => look('reads', target),
    createReadStream: (target) => look('reads', target),
    stat: (target) => look('stats', target),
    lstat: (target) => look('stats', target),
    access: (target, mode) => look(typeof mode === 'number' && mode !== 0 ? 'stats' : 'probes', target),
    exists: (target) => look('probes', target),
    realpath: (target) => look('probes', target),
    readlink: (target) => look('probes', target),
    readdir: list,
    opendir: list,
    glob: (_, options) => look('lists-below', options?.cwd ?? '.'),
    copyFile: copy,
    link: copy,
    rename: copy,
    cp: takeAll,
    symlink: takeAll,
    writeFile: (target, _, options) => replaces(options?.flag ?? 'w') && make(target),
  };
  for (const [name, listener] of Object.entries(listeners)) {
    before(fs, name, listener);
    before(fs, `${name}Sync`, listener);
    before(fs.promises, name, listener);
  }
  before(process, 'loadEnvFile', (target) => look('reads', target ?? '.env'));
  before(Module, '_resolveFilename', (specifier) => seen('imports', specifier));
  // From Node.js 22 on, modules are read past the hooks above.
  Module.registerHooks?.({
    resolve(specifier, context, next) {
      const found = next(specifier, context);
      if (found.url.startsWith('file:')) look('loads', found.url);
      if (opensNatively.includes(found.url)) seen('opens-unseen', '');
      return found;
    },
  });
  Module.syncBuiltinESMExports();
}

// observeEscapes calls seen(verb, clause) for each step that the hooks can't follow.
function observeEscapes(seen) {
  const startsProgram = () => seen('escapes', 'it starts a program');
  before(childProcess.ChildProcess.prototype, 'spawn', startsProgram);
  for (const name of ['spawnSync', 'execSync', 'execFileSync']) before(childProcess, name, startsProgram);
  before(workerThreads, 'Worker', () => seen('escapes', 'it starts a worker'));
  before(process, 'dlopen', (_, file) => {
    const name = inside(file);
    if (name === undefined) seen('opens-unseen', '');
    else seen('escapes', `it loads the native code in ${name}`);
  });

  const servers = new Set();
  before(net.Server.prototype, 'listen', function () {
    servers.add(this);
    this.once('close', () => servers.delete(this));
  });
  before(net.Socket.prototype, 'connect', (first) => {
    const options = Array.isArray(first) ? first[0] : first;
    const wanted = String(typeof options === 'object' ? options.path || options.port : options);
    const isOwn = [...servers].some((server) => String(server.address()?.port ?? server.address()) === wanted);
    if (!isOwn) seen('escapes', "it connects to a server that it didn't start");
  });
  Module.syncBuiltinESMExports();
}

// observeVariables reports the variables that the project's own code reads from a global object's process.env.
function observeVariables(global) {
  const real = global.process.env;
  const looksLeft = new Map(); // finding the caller is slow, and libraries read NODE_ENV all the time
  let copying = new Set();
  const read = (name) => {
    if (typeof name !== 'string' || copying.delete(name) || looksLeft.get(name) === 0) return;
    const byProject = callers(2).some((file) => !file.startsWith('node:') && inside(file) !== undefined);
    looksLeft.set(name, byProject ? 0 : (looksLeft.get(name) ?? 20) - 1);
    if (byProject && /^\w+$/.test(name) && !(name in Object.prototype)) report('', 'variable', name);
  };
  const observed = new Proxy(real, {
    get(_, name) {
      read(name);
      return real[name];
    },
    has(_, name) {
      read(name);
      return name in real;
    },
    set(_, name, value) {
      real[name] = value;
      return true;
    },
    ownKeys() {
      copying = new Set(Object.keys(real));
      return Reflect.ownKeys(real);
    },
  });
  global.process.env = observed;
  const clone = global.structuredClone; // it refuses a proxy
  const unwrap = (arg) => (arg === observed ? real : arg);
  if (clone) global.structuredClone = new Proxy(clone, { apply: (_, __, args) => clone(...args.map(unwrap)) });
}

// tell reports what observeFiles or observeEscapes saw as an owner's.
function tell(owner, verb, value) {
  if (verb === 'imports') reportImport(owner, value);
  else report(owner, verb === 'stats' || verb === 'loads' ? 'reads' : verb, value);
}

module.exports = { before, caller, callers, observeEscapes, observeFiles, observeVariables, tell };
