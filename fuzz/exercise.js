'use strict';
// What must hold for any input. The fuzzer and __test__/mutations.spec.js share it.
const assert = require('node:assert');
const fs = require('node:fs');
const path = require('node:path');
const { GPU } = require('..');

const FIXTURES = path.join(__dirname, '../__test__/fixtures');
const STORED_SAMPLES = fs
  .readdirSync(FIXTURES)
  .filter((name) => /^stored-.*\.json$/.test(name))
  // The loader reads none of gpu.js's syntax trees, so edits there would be wasted.
  .map((name) => JSON.parse(fs.readFileSync(path.join(FIXTURES, name), 'utf8')))
  .map((json) => JSON.stringify(json, (key, value) => (key === 'ast' ? undefined : value)));

const MAX_CELLS = 4096;
const GPUS = [new GPU({ device: 'cpu', fallback: false }), new GPU({ mode: 'cpu', fallback: false })];

/** Gives `'ok'` or the code of a proper refusal. Any other error is a finding, and is thrown. */
function outcomeOf(work) {
  try {
    work();
    return 'ok';
  } catch (error) {
    if (!/^GPURS_/.test(error.code) || error.message.includes('a bug to report')) throw error;
    return error.code;
  }
}

const sharedProperties = () =>
  [Object, Array, Function].flatMap(({ prototype }) =>
    Reflect.ownKeys(prototype).flatMap((key) => [key, Object.getOwnPropertyDescriptor(prototype, key).value]),
  );
const PRISTINE = sharedProperties();

function run(kernel, text) {
  const args = kernel.argumentNames.map(() => [2, 4]);
  const sizes = Array.isArray(kernel.output) ? kernel.output.filter(Number.isInteger) : [];
  // A large output or a long loop takes long by right, so those are only compiled.
  if (sizes.reduce((cells, size) => cells * size, 1) > MAX_CELLS || /\b(for|while)\b/.test(text))
    return kernel.build(...args);
  const result = kernel.run(...args);
  if (kernel.subKernels) assert(Object.getPrototypeOf(result) === Object.prototype, 'a result became a prototype');
}

/** Opens a stored kernel, stores it again, and runs it. */
function exerciseStored(text) {
  let json;
  try {
    json = JSON.parse(text);
  } catch {
    return 'not JSON';
  }
  const gpu = GPUS[text.length % GPUS.length];
  const outcome = outcomeOf(() => {
    const kernel = gpu.createKernel(json);
    const stored = JSON.stringify(kernel.toJSON());
    assert.doesNotThrow(() => gpu.createKernel(JSON.parse(stored)), 'what was stored does not open');
    new Function(`return ${kernel.toString()}`);
    run(kernel, text);
  });
  for (const kernel of [...gpu.kernels]) kernel.destroy();
  assert.deepStrictEqual(sharedProperties(), PRISTINE, 'a prototype was polluted');
  return outcome;
}

module.exports = { STORED_SAMPLES, exerciseStored, outcomeOf };
