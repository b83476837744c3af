// Vitest transforms modules in its own process, and runs each test file in a worker.
'use strict';

const { AsyncLocalStorage } = require('node:async_hooks');
const path = require('node:path');
const { pathToFileURL } = require('node:url');
const vm = require('node:vm');
const { before, caller, observeEscapes, observeFiles, observeVariables, tell } = require('./observe.cjs');
const { id, inside, job, packageOf, report, reportImport, versionOf } = require('./report.cjs');

const oldest = 3;
const newest = 5;

// The packages that make up the runner. What they look at is accounted for in other ways.
const ownPackages = /^(vitest|@vitest\/.*|vite|vite-node|tinypool|esbuild|rollup|rolldown|lightningcss|detect-libc|fsevents)$/;

// globbing holds the module for which Vite is expanding a glob.
const globbing = new AsyncLocalStorage();

// fileOf returns the project's file behind one of Vite's module ids.
function fileOf(moduleId) {
  if (typeof moduleId !== 'string') return undefined;
  const file = moduleId.replace(/^mock:/, '').replace(/^\/@fs\//, '/').replace(/\?.*/, '');
  return path.isAbsolute(file) || file.startsWith('file:') ? inside(file) : undefined;
}

function reportModule(owner, moduleId) {
  const file = fileOf(moduleId);
  if (file === undefined) return;
  report(owner, 'reads', file);
  report(owner, 'uses', `module ${file}`);
  reportImport(owner, file);
}

// refusal says why a run can't be split, or is undefined.
function refusal(vitest) {
  const { config } = vitest;
  const readable = ['default', 'verbose', 'dot', 'basic', 'tree', 'agent', 'minimal', 'github-actions', 'hanging-process'];
  if (config.coverage?.enabled) return 'it measures coverage';
  if (config.watch || config.changed || config.related || config.shard) return 'its configuration chooses the tests';
  if (!config.reporters.every((reporter) => readable.includes(reporter[0] ?? reporter))) return 'it writes a report of the whole suite';
  for (const { config } of vitest.projects) {
    if (config.typecheck?.enabled) return 'it checks types too';
    if (config.browser?.enabled) return 'it runs in a browser';
    if (config.includeSource?.length) return 'it has tests inside its sources';
    if (config.fsModuleCache || config.experimental?.fsModuleCache) return 'its configuration turns on fsModuleCache';
    if (config.experimental?.viteModuleRunner === false) return "it doesn't load its modules through Vite";
    const optimizers = Object.values(config.deps?.optimizer ?? {}); // Vitest 3.0 calls them enabled by default
    if (optimizers.some((optimizer) => optimizer?.enabled && optimizer.include?.length)) return 'it bundles its dependencies';
  }
  return undefined;
}

function environmentsOf(vitest) {
  const servers = new Set([vitest.vite, ...vitest.projects.map((project) => project.vite)]);
  return [...servers].flatMap((server) => Object.values(server.environments ?? { server }));
}

// observeImports notes what each module imports, whether or not that is found, or ever loaded.
function observeImports(environment) {
  const container = environment.pluginContainer;
  const resolveId = container.resolveId;
  container.resolveId = async function (specifier, importer, ...rest) {
    const from = fileOf(importer);
    if (from !== undefined) reportImport(`module ${from}`, specifier);
    const resolved = await resolveId.call(this, specifier, importer, ...rest);
    if (from !== undefined) reportImport(`module ${from}`, fileOf(resolved?.id));
    else if (!resolved) reportImport('', specifier); // a computed import, and Vite doesn't say whose
    return resolved;
  };

  const transform = container.transform;
  container.transform = function (code, moduleId, ...rest) {
    const run = () => transform.call(this, code, moduleId, ...rest);
    const file = fileOf(moduleId);
    const mayGlob = file !== undefined && /import\.meta\.glob|import\(\s*`/.test(code);
    return mayGlob ? globbing.run(`module ${file}`, run) : run();
  };
}

// leaveOutReused narrows the list of test files that Vitest has found.
function leaveOutReused(vitest, state) {
  const { specifications } = vitest;
  const find = specifications.getRelevantTestSpecifications;
  specifications.getRelevantTestSpecifications = async function (...args) {
    state.paused = true; // "discovers" stands for all that the search lists
    const all = await find.apply(this, args);
    state.paused = false;
    if (all.some((test) => inside(test.moduleId) === undefined)) {
      report('', 'refuses', 'some of its tests lie outside the repository');
      return all;
    }
    const reused = new Set(job.reused);
    for (const test of all) report(inside(test.moduleId), 'found');
    state.running = all.filter((test) => !reused.has(inside(test.moduleId)));
    if (all.length > 0 && state.running.length === 0) {
      await vitest.close();
      process.exit(0);
    }
    return state.running;
  };
  const patterns = vitest.projects.flatMap((project) => project.config.include);
  const onlyScripts = patterns.every((pattern) => /\.[cmjtsx?()[\]{}|,@]+$/.test(pattern));
  report('', 'discovers', onlyScripts ? '**/*{js,ts,jsx,tsx}' : '**/*');
}

// reportEnd says how each file fared, and what the runner itself has read.
function reportEnd(vitest, state) {
  const modules = new Set();
  for (const environment of environmentsOf(vitest)) {
    for (const moduleId of environment.moduleGraph.idToModuleMap.keys()) {
      modules.add(fileOf(moduleId));
      if (environment.name === '__vitest__') reportModule('', moduleId); // global set-up, and custom environments
    }
    const { configFile, configFileDependencies } = environment.config;
    for (const file of [configFile, ...configFileDependencies]) reportModule('', file && path.resolve(file));
  }
  for (const [file, count] of state.readByVite) {
    const mayBeInlined = count > 1 && /\.(css|less|sass|scss|styl|stylus|pcss|postcss|sss)$/.test(file);
    const isTest = state.running.some((test) => inside(test.moduleId) === file);
    if (mayBeInlined || !(modules.has(file) || isTest)) report('', 'reads', file);
  }

  const passesLeft = new Map(); // a file runs once in each project that has it
  for (const test of state.running) passesLeft.set(test.moduleId, (passesLeft.get(test.moduleId) ?? 0) + 1);
  for (const file of vitest.state.getFiles()) {
    const outcome = file.result?.state ?? file.mode;
    if (outcome === 'fail') report(inside(file.filepath), 'failed');
    if (['pass', 'skip', 'todo'].includes(outcome)) passesLeft.set(file.filepath, passesLeft.get(file.filepath) - 1);
  }
  for (const [file, left] of passesLeft) {
    if (left === 0 && !state.cancelled) report(inside(file), 'passed');
  }
  if (vitest.state.getUnhandledErrors().length > 0) report('', 'stray-failure');
  report('', 'ends');
}

function attach(vitest, state) {
  const why = refusal(vitest);
  if (why) return report('', 'refuses', why);
  environmentsOf(vitest).forEach(observeImports);
  leaveOutReused(vitest, state);

  // Reporters read the sources around each failure. A cancelled file looks as if the rest of its tests were skipped.
  const pause = () => {
    state.paused = true;
  };
  vitest.reporters.unshift({ onFinished: pause, onTestRunEnd: pause });
  before(vitest, 'close', () => {
    state.paused = false;
  });
  before(vitest, 'cancelCurrentRun', () => {
    state.cancelled = true;
  });
  process.on('exit', () => {
    try {
      reportEnd(vitest, state);
    } catch {
      // The report has no end, so it counts for nothing.
    }
  });
}

// Vitest 3 lists its folder to find a workspace file. Every part rests on such files anyway, as on all settings there.
function looksForWorkspace(folder) {
  return folder === inside(process.cwd()) && new Error().stack.includes('resolveWorkspaceConfigPath');
}

// observeRunner reports what the configuration, the plugins and the global set-up read. Every part rests on that.
function observeRunner(state) {
  observeFiles((verb, name) => {
    if (state.paused) return;
    const byVite = ownPackages.test(packageOf(caller()));
    if (byVite && verb.startsWith('lists') && looksForWorkspace(name)) return;
    if (verb.startsWith('lists')) tell(globbing.getStore() ?? '', verb, name);
    else if (!byVite) tell('', verb, name);
    else if (verb === 'reads' && path.basename(name) !== 'package.json') {
      state.readByVite.set(name, (state.readByVite.get(name) ?? 0) + 1);
    }
  });
  observeEscapes((verb, clause) => {
    if (verb === 'escapes' && !ownPackages.test(packageOf(caller()))) report('', verb, clause.replace(/^it /, 'its set-up '));
  });
  before(vm, 'runInThisContext', (_, options) => reportModule('', options?.filename));
}

function inRunner(folder) {
  const { version, supported } = versionOf(folder, oldest, newest);
  if (!supported) return report('', 'refuses', `parts work with Vitest ${oldest} to ${newest}, and this is ${version}`);
  const state = { paused: false, cancelled: false, running: [], readByVite: new Map() };
  observeRunner(state);
  // A module from Vitest's cache resolves no import and calls no plugin. That would hide its inputs, and it can be stale.
  process.env.VITEST_FS_MODULE_CACHE = 'false';

  // A reporter given on the command line would replace the user's own. So the ones for terminals hand over the Vitest object.
  const reporters = pathToFileURL(path.join(folder, 'dist', version.startsWith('3.') ? 'reporters.js' : 'node.js'));
  import(reporters.href).then(({ DefaultReporter }) => {
    let attached = false;
    before(Object.getPrototypeOf(DefaultReporter.prototype), 'onInit', (vitest) => {
      if (!attached) attach(vitest, state);
      attached = true;
    });
  }).catch(() => {}); // without a report, it runs whole
}

function inWorker() {
  // Without isolation a worker keeps its modules, so each file rests on all that came before it there.
  let owner = `worker ${id}`;
  let testFile;
  const current = () => {
    const file = globalThis.__vitest_worker__?.filepath;
    if (file && file !== testFile) {
      const next = `${inside(file)} in worker ${id}`;
      report(next, 'uses', owner);
      report(inside(file), 'uses', next);
      report(inside(file), 'reads', inside(file));
      testFile = file;
      owner = next;
    }
    return owner;
  };

  // Vitest defines its worker's state on the global object, with the registry of modules in it.
  const { defineProperty } = Object;
  before(Object, 'defineProperty', (target, name, property) => {
    if (name !== '__vitest_worker__' || target !== globalThis) return;
    Object.defineProperty = defineProperty;
    const registry = property.value.evaluatedModules?.idToModuleMap ?? property.value.moduleCache;
    for (const moduleId of registry.keys()) reportModule(owner, moduleId);
    for (const method of ['set', 'setByModuleId']) before(registry, method, (moduleId) => reportModule(current(), moduleId));
  });
  before(vm, 'runInThisContext', (_, options) => reportModule(current(), options?.filename));
  observeFiles((verb, name) => {
    const isLookup = path.basename(name) === 'package.json' && ownPackages.test(packageOf(caller()));
    if (!isLookup) tell(current(), verb, name);
  });
  observeEscapes((verb, clause) => {
    const from = packageOf(caller());
    if (from === 'tinypool' && testFile === undefined) return; // Vitest 3.0's starts a shell to count the processors
    if (!ownPackages.test(from) || clause === 'it starts a program') report(current(), verb, clause);
  });
  observeVariables(globalThis);
}

module.exports = { inRunner, inWorker };
