// Node.js loads this file into every process of a check whose runner is Vitest or Jest.
// It acts in the runner and in the runner's workers, and leaves the others alone.
'use strict';

const fs = require('node:fs');
const path = require('node:path');
const { isMainThread } = require('node:worker_threads');

// findRunner returns the folder of the runner's package, if this process is the runner.
function findRunner(name) {
  if (!isMainThread || !process.argv[1]) return undefined;
  const program = fs.realpathSync(process.argv[1]);
  const match = /^(.*[\\/]node_modules[\\/](vitest|jest|jest-cli))[\\/](vitest\.mjs|dist[\\/]cli\.js|bin[\\/]jest(\.js)?)$/.exec(program);
  return match && match[2].startsWith(name) ? match[1] : undefined;
}

// hide takes this file out of the environment, so that the tests and the programs they start don't see it.
function hide() {
  const options = process.env.NODE_OPTIONS.replace(/ ?--require "[^"]*start\.cjs"/, '');
  if (options) process.env.NODE_OPTIONS = options;
  else delete process.env.NODE_OPTIONS;
  delete process.env.HUSHRUN_PARTS;
  delete process.env.HUSHRUN_PARTS_RUNNER;
}

function start() {
  const { job, scratch, report } = require('./report.cjs');
  const adapter = `./${job.runner}.cjs`;
  if (process.env.HUSHRUN_PARTS_RUNNER) {
    const runner = process.env.HUSHRUN_PARTS_RUNNER;
    hide();
    require(adapter).inWorker(runner);
    return;
  }
  const runner = findRunner(job.runner);
  if (!runner) return;
  if (process.versions.pnp) return report('', 'refuses', "parts don't work with Plug'n'Play");
  try {
    fs.writeFileSync(path.join(scratch, 'runner'), '', { flag: 'wx' });
  } catch {
    return report('', 'refuses', 'it starts its runner twice');
  }
  process.env.HUSHRUN_PARTS_RUNNER = runner;
  require(adapter).inRunner(runner);
}

if (process.env.HUSHRUN_PARTS && !process.versions.bun) {
  try {
    start();
  } catch {
    // Without a report the parts count as resting on the whole tree, and the tests must run all the same.
  }
}
