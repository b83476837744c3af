// Jest runs each test file in a sandbox with modules of its own, in a worker or in its own process.
// Transformers, environments and the configuration stay loaded outside the sandboxes, so every part rests on what they read.
'use strict';

const { readFileSync } = require('node:fs');
const { createRequire } = require('node:module');
const path = require('node:path');
const vm = require('node:vm');
const { before, caller, observeEscapes, observeFiles, observeVariables, tell } = require('./observe.cjs');
const { inside, job, packageOf, report, reportImport, versionOf } = require('./report.cjs');

const oldest = 29;
const newest = 30;

const ownPackages = /^(jest-(cli|config|runner|runtime|circus|snapshot|message-util|util|worker)|@jest\/.*|source-map-support)$/;
// These find and index modules. The names that a file imports stand for all that they look at.
const findingPackages = /^(jest-haste-map|jest-resolve|resolve|unrs-resolver|@unrs\/.*|fb-watchman|walker|import-local|pkg-dir)$/;

// part is the test file that this process is running, or ''.
let part = '';

function begin(testFile) {
  part = inside(testFile) ?? '';
  report(part, 'reads', part || '.');
  reportImport(part, part);
}

// load returns one of Jest's packages, reached as Jest reaches it, which works in any layout of node_modules.
function load(folder, ...chain) {
  let file = path.join(folder, 'package.json');
  for (const name of packageOf(file) === 'jest-cli' ? chain : ['jest-cli', ...chain]) file = createRequire(file).resolve(name);
  return require(file);
}

// ownerOf returns whose reading it is when code in a file reads, or undefined if it needn't be reported.
function ownerOf(file, name) {
  const from = packageOf(file);
  const isOutsideSandbox = file === 'loader' || file in require.cache || file.startsWith('file:');
  if (!isOutsideSandbox) return part;
  if (findingPackages.test(from)) return undefined;
  if (path.basename(name) === 'package.json' && /^(jest-config|@babel\/core|gensync|browserslist)$/.test(from)) return undefined;
  if (ownPackages.test(from)) return part || (from === 'jest-config' ? '' : undefined);
  return '';
}

function observe(state) {
  const sandboxes = [];
  const { createContext } = vm;
  vm.createContext = (...args) => {
    const context = createContext(...args);
    sandboxes.push(context);
    return context;
  };
  observeFiles((verb, name) => {
    if (verb === 'opens-unseen') return report(part, verb);
    const from = caller();
    if (verb === 'reads' && packageOf(from) === 'jest-runtime') { // a module is about to run, so its sandbox is complete
      for (const sandbox of sandboxes.splice(0)) {
        if (sandbox.process?.env && sandbox.process !== process) observeVariables(sandbox);
      }
      reportImport(part, name);
    }
    const isCrawl = packageOf(from) === 'fdir' && state.crawling;
    const owner = isCrawl ? undefined : ownerOf(from, name);
    if (owner !== undefined) tell(owner, verb, name);
  });
  observeEscapes((verb, clause) => {
    const from = caller();
    const owner = ownerOf(from, '');
    const isTransformer = owner === '' && (verb === 'opens-unseen' || packageOf(from) === 'esbuild');
    if (owner !== undefined && !isTransformer) report(owner, verb, owner ? clause : clause.replace(/^it /, 'its set-up '));
  });
}

// observeCrawl notes when Jest starts to index the project, which lasts until it searches for tests.
function observeCrawl(folder, state) {
  before(load(folder, '@jest/core', 'jest-runtime').default, 'createHasteMap', () => {
    state.crawling = true;
  });
}

function observeImports(folder) {
  const Resolver = load(folder, '@jest/core', 'jest-resolve').default;
  for (const method of ['resolveModule', 'resolveModuleAsync', 'resolveStubModuleName', 'resolveStubModuleNameAsync']) {
    before(Resolver.prototype, method, (from, specifier) => {
      if (inside(from) !== undefined) reportImport(part, specifier);
      // An addon is loaded outside the sandbox, and only once in a process.
      if (String(specifier).endsWith('.node')) report(part, 'opens-unseen');
    });
  }
}

// refusal says why a run can't be split, or is undefined.
function refusal(global) {
  const readable = ['default', 'summary', 'github-actions', 'agent'];
  const hasReport = global.json || global.testResultsProcessor || global.reporters?.some(([name]) => !readable.includes(name));
  if (global.collectCoverage) return 'it measures coverage';
  if (hasReport) return 'it writes a report of the whole suite';
  if (global.onlyChanged || global.onlyFailures || global.shard || global.filter) return 'its configuration chooses the tests';
  if (global.workerThreads) return 'it runs its tests in threads';
  return undefined;
}

// checksTypes reports whether ts-jest compiles whole programs, so that a file rests on types that it never loads.
function checksTypes(config) {
  return config.transform.some(([, transformer, options]) => {
    if (packageOf(transformer) !== 'ts-jest') return false;
    const settings = { ...config.globals['ts-jest'], ...options };
    if (settings.isolatedModules || settings.tsconfig?.isolatedModules) return false;
    try {
      const tsconfig = typeof settings.tsconfig === 'string' ? settings.tsconfig.replace('<rootDir>/', '') : 'tsconfig.json';
      const isIsolated = /^\s*"isolatedModules":\s*true/m.test(readFileSync(path.resolve(config.rootDir, tsconfig), 'utf8'));
      const [major, minor] = createRequire(transformer)('ts-jest/package.json').version.split('.');
      return !isIsolated || major * 100 + Number(minor) < 2903; // the first release to heed that setting
    } catch {
      return true;
    }
  });
}

function leaveOutReused(folder, state) {
  const { SearchSource } = load(folder, '@jest/core');
  const find = SearchSource.prototype.getTestPaths;
  SearchSource.prototype.getTestPaths = async function (global, ...rest) {
    const found = await find.call(this, global, ...rest);
    const why = refusal(global) ?? (found.tests.some((test) => !inside(test.path)) ? 'some of its tests lie outside the repository' : '');
    if (why) {
      report('', 'refuses', why);
      return found;
    }
    state.searched = true;
    state.crawling = false;
    const reused = new Set(job.reused);
    const running = found.tests.filter((test) => !reused.has(inside(test.path)));
    for (const test of found.tests) report(inside(test.path), 'found');
    for (const config of new Set(found.tests.map((test) => test.context.config))) {
      report('', 'discovers', `**/*.{${config.moduleFileExtensions.join(',')}}`);
      if (checksTypes(config)) report('', 'reads-matching', '**/*.{ts,tsx,mts,cts}');
    }
    for (const test of running) state.passesLeft.set(test.path, (state.passesLeft.get(test.path) ?? 0) + 1);
    return { ...found, tests: running };
  };
}

function observeOutcomes(folder, state) {
  const TestRunner = load(folder, '@jest/core', 'jest-runner').default;
  before(TestRunner.prototype, 'runTests', function (_, __, options) {
    const end = (test, failed) => {
      part = '';
      if (failed) report(inside(test.path), 'failed');
      else state.passesLeft.set(test.path, state.passesLeft.get(test.path) - 1);
      if (state.passesLeft.get(test.path) === 0) report(inside(test.path), 'passed');
    };
    if (options.serial) this.on('test-file-start', ([test]) => begin(test.path));
    this.on('test-file-failure', ([test]) => end(test, true));
    this.on('test-file-success', ([test, result]) => {
      const ranNothing = result.testResults.length === 0;
      end(test, result.numFailingTests > 0 || result.testExecError || result.snapshot.unmatched > 0 || ranNothing);
    });
  });
}

function inRunner(folder) {
  const { version, supported } = versionOf(folder, oldest, newest);
  if (!supported) return report('', 'refuses', `parts work with Jest ${oldest} to ${newest}, and this is ${version}`);
  process.env.NODE_ENV ??= 'test'; // as Jest's own program does before it loads anything
  const state = { searched: false, crawling: false, passesLeft: new Map() };
  observe(state);
  observeCrawl(folder, state);
  observeImports(folder);
  observeOutcomes(folder, state);
  leaveOutReused(folder, state);
  if (job.reused.length > 0) process.argv.push('--passWithNoTests');
  process.on('exit', () => state.searched && report('', 'ends'));
}

function inWorker(folder) {
  observe({ crawling: false });
  let observesImports = false;
  before(process, 'emit', (event, message) => {
    const call = event === 'message' ? message?.[3]?.[0] : undefined; // jest-worker sends a method's arguments fourth
    if (!call?.globalConfig || !call.path) return;
    if (!observesImports) observeImports(folder);
    observesImports = true;
    begin(call.path);
  });
}

module.exports = { inRunner, inWorker };
