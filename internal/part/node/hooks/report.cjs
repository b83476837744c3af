// The report that hushrun reads after the run. adapter/report.go describes its lines.
'use strict';

// Tests may replace any of these, so they are taken now.
const { openSync, readFileSync, writeSync } = require('node:fs');
const path = require('node:path');
const { fileURLToPath } = require('node:url');
const { threadId } = require('node:worker_threads');
const { stringify } = JSON;
const cwd = process.cwd.bind(process);

const scratch = path.dirname(process.env.HUSHRUN_PARTS);
const temporary = path.dirname(scratch); // it may lie in the repository, or the repository in it
const job = JSON.parse(readFileSync(process.env.HUSHRUN_PARTS, 'utf8'));
const id = `${process.pid}-${threadId}-${Math.random().toString(36).slice(2)}`;
const reported = new Set();
let file;

// report writes a line at once, since workers are killed without warning.
function report(owner, verb, value = '') {
  const line = `${stringify([owner, verb, value])}\n`;
  if (reported.has(line)) return;
  reported.add(line);
  try {
    file ??= openSync(path.join(scratch, `${id}.report`), 'a');
    writeSync(file, line);
  } catch {
    // A part whose report is missing rests on the whole tree.
  }
}

// Installed packages are compared by their versions. What is generated among them, as in .prisma, is read like any file.
const installed = /(^|\/)node_modules(\/[^.]|\/\.(bin|bun|cache|package-lock|modules|pnpm|store|tmp|vite|yarn)|$)/;
const generated = /(^|\/)node_modules\/\.prisma\//;

// inside returns a path from the repository's root, or undefined if it isn't one of the project's.
function inside(target) {
  if (target?.protocol === 'file:' || (typeof target === 'string' && target.startsWith('file:'))) {
    target = fileURLToPath(String(target));
  } else if (ArrayBuffer.isView(target)) {
    target = Buffer.from(target).toString();
  }
  if (typeof target !== 'string' || target.includes('\0')) return undefined;
  const absolute = path.isAbsolute(target) ? path.resolve(target) : path.resolve(cwd(), target);
  const root = job.roots.find((root) => absolute === root || absolute.startsWith(root + path.sep));
  if (root === undefined) return undefined;
  if (temporary.startsWith(root + path.sep) && absolute.startsWith(temporary + path.sep)) return undefined;
  const name = absolute.slice(root.length + 1).replaceAll(path.sep, '/') || '.';
  return installed.test(name) && !generated.test(name) ? undefined : name;
}

// packageOf returns the name of the installed package that a file belongs to, or ''.
function packageOf(file) {
  return /.*node_modules[\\/]((?:@[^\\/]+[\\/])?[^\\/]+)/.exec(file)?.[1].replace('\\', '/') ?? '';
}

// reportImport guards an import against a new file that would answer it, and against the loss of the one that does.
function reportImport(owner, specifier) {
  if (typeof specifier !== 'string' || specifier.startsWith('node:') || specifier.includes('\0')) return;
  const name = specifier.replace(/\?.*/, '').replaceAll('\\', '/');
  if (name.includes('/node_modules/')) return;
  report(owner, 'imports', name.split('/').slice(-2).join('/'));
}

// versionOf returns a package's version, and whether its major number lies in a range.
function versionOf(folder, oldest, newest) {
  const { version } = JSON.parse(readFileSync(path.join(folder, 'package.json'), 'utf8'));
  const major = Number.parseInt(version, 10);
  return { version, supported: major >= oldest && major <= newest };
}

module.exports = { id, inside, job, packageOf, report, reportImport, scratch, versionOf };
