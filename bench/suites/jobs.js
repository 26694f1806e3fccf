'use strict';
// A workload takes a library and its `GPU`, and gives a job: `{ perturb, call, check }`. `perturb` edits an input in
// place before each call, so that a remembered upload or result fails `check`, which compares with plain JavaScript.
const { floats } = require('../data');

function rowsOf(flat, width) {
  return Array.from({ length: flat.length / width }, (_, y) => flat.subarray(y * width, (y + 1) * width));
}

/** An `input()` as nested arrays that share its memory. Any other argument is plain already. */
function plainArgument(argument) {
  if (!argument.size) return argument;
  const nest = (flat, size) =>
    size.length === 1 ? flat : rowsOf(flat, flat.length / size.at(-1)).map((part) => nest(part, size.slice(0, -1)));
  return nest(argument.value, Array.from(argument.size));
}

/** Calls the kernel's function as ordinary JavaScript, for one cell. */
function evaluateCell(fn, { constants, output: sizes = [] }, args, x, y, z = 0) {
  let pixel;
  const output = { x: sizes[0], y: sizes[1], z: sizes[2] };
  const color = (...channels) => void (pixel = channels);
  return fn.apply({ thread: { x, y, z }, output, constants, color }, args) ?? pixel;
}

/**
 * Compares the first, the last and `samples` other cells. `outliers` is the share that may differ, since a chaotic
 * kernel flips a few cells between float32 and float64.
 */
function assertCells({ output }, actual, expected, { tolerance = 1e-3, outliers = 0, samples = 500 } = {}) {
  const sizes = [output[0], output[1] ?? 1, output[2] ?? 1];
  const picks = rowsOf(floats(3 * samples, Date.now() >>> 0, 0, 0.999999), 3);
  const sampled = picks.map((pick) => sizes.map((size, axis) => Math.floor(pick[axis] * size)));
  const cells = [[0, 0, 0], sizes.map((size) => size - 1), ...sampled];
  const list = (value) => (typeof value === 'number' ? [value] : Array.from(value));
  const isNear = (got, want) => Math.abs(got - want) <= tolerance * Math.max(1, Math.abs(want));
  const wrong = cells.filter((cell) => {
    const got = list(actual(...cell));
    return !list(expected(...cell)).every((want, index) => isNear(got[index], want));
  });
  if (wrong.length > outliers * cells.length) {
    const example = `(${wrong[0]}) is ${actual(...wrong[0])}, not ${expected(...wrong[0])}`;
    throw new Error(`${wrong.length} of ${cells.length} cells are wrong; ${example}`);
  }
}

/** A function from a cell's coordinates to its value in `result`. */
function cellsOf(result, output) {
  return (...cell) => cell.slice(0, output.length).reduceRight((part, index) => part[index], result);
}

/** The job of one kernel call. `limits` are those of `assertCells`. */
function singleCall(gpu, fn, settings, { args, perturb = () => {}, ...limits }) {
  const kernel = gpu.createKernel(fn, settings);
  const check = (result) => {
    const [actual, plain] = [cellsOf(result.toArray?.() ?? result, settings.output), args.map(plainArgument)];
    assertCells(settings, actual, (...cell) => evaluateCell(fn, settings, plain, ...cell), limits);
  };
  return { perturb, call: () => kernel(...args), check };
}

/** A kernel as plain JavaScript, whose result computes each cell when it is first read. */
function lazyKernel(output, fn) {
  const axis = (args, outer) => {
    const get = (known, index) => {
      const cell = [Number(index), ...outer];
      known[index] ??= cell.length < output.length ? axis(args, cell) : evaluateCell(fn, { output }, args, ...cell);
      return known[index];
    };
    return new Proxy({}, { get });
  };
  return (...args) => axis(args, []);
}

/** The job of one pipeline. `build(kernel)` makes its kernels with `kernel(output, fn)`, and gives its function. */
function manyCalls(gpu, output, build, { args, perturb, ...limits }) {
  const pipeline = gpu.createPipeline(build((output, fn) => gpu.createKernel(fn, { output })));
  const check = (result) => {
    const expected = build(lazyKernel)(...args.map(plainArgument));
    assertCells({ output }, cellsOf(result, output), cellsOf(expected, output), limits);
  };
  // The peers read their inputs in place, and so does `run`.
  return { perturb, call: () => pipeline.run(...args), check };
}

module.exports = { assertCells, evaluateCell, manyCalls, plainArgument, rowsOf, singleCall };
