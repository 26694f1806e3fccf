'use strict';
// The Node half of stored_json.rs. A finding ends this process, which the other half reports.
const fs = require('node:fs');
const Module = require('node:module');
const path = require('node:path');
const vm = require('node:vm');
const { createInstrumenter } = require('istanbul-lib-instrument');

const LIB = path.join(__dirname, '../../lib');
const MUTATE = 1;
/** libFuzzer's own timeout would leave this process spinning. */
const HANG_MS = 10_000;

const compile = Module.prototype._compile;
Module.prototype._compile = function (code, file) {
  return compile.call(this, file.startsWith(LIB) ? createInstrumenter().instrumentSync(code, file) : code, file);
};
const { exerciseStored } = require('../exercise');
const { Mutator } = require('../mutator');

/** The `[counts, key]` of each statement and branch in lib/. */
const COUNTERS = Object.values(globalThis.__coverage__)
  .flatMap(({ s: statements, b: branches }) => [statements, ...Object.values(branches)])
  .flatMap((counts) => Object.keys(counts).map((key) => [counts, Number(key)]));

const sandbox = vm.createContext({ exerciseStored, text: '' });
const exercise = new vm.Script('exerciseStored(text)');

function coverageOf(text) {
  for (const [counts, key] of COUNTERS) counts[key] = 0;
  exercise.runInContext(Object.assign(sandbox, { text }), { timeout: HANG_MS });
  return Buffer.from(COUNTERS.map(([counts, key]) => Math.min(counts[key], 255)));
}

/** Empty for text that is not JSON, or is too deep to edit. */
function mutantOf(text, seed) {
  try {
    return Buffer.from(new Mutator(seed).json(text));
  } catch {
    return Buffer.alloc(0);
  }
}

function read(length) {
  const bytes = Buffer.alloc(length);
  for (let filled = 0, count; filled < length; filled += count) {
    count = fs.readSync(0, bytes, filled, length - filled);
    if (count === 0) process.exit();
  }
  return bytes;
}

function serve() {
  const header = read(12);
  const [request, seed, length] = [0, 4, 8].map((offset) => header.readUInt32LE(offset));
  const text = read(length).toString();
  const reply = request === MUTATE ? mutantOf(text, seed) : coverageOf(text);
  const prefix = Buffer.alloc(4);
  prefix.writeUInt32LE(reply.length);
  // Finalizers run only between turns of the event loop.
  process.stdout.write(Buffer.concat([prefix, reply]), () => setImmediate(serve));
}

serve();
