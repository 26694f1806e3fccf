'use strict';
// Runs a kernel as plain JavaScript, with only the exceptions that the manual lists.
const { GPU, Input } = require('../..');
const { testContext } = require('./test-devices');

const isArray = (value) => Array.isArray(value) || ArrayBuffer.isView(value);
const depthOf = (value) => (isArray(value) ? 1 + depthOf(value[0]) : 0);

const RAW = Symbol('raw');

/** An index out of range does nothing, and gives 0. */
const LENIENT_ATOMICS = new Proxy(Atomics, {
  get:
    (_, method) =>
    (array, index, ...operands) =>
      index > -1 && index < array.length ? Atomics[method](array[RAW], index, ...operands) : 0,
});

/** An index truncates, and one out of range reads 0. */
function lenient(value, depth = depthOf(value)) {
  if (value instanceof Input) return lenient(value.toArray());
  if (depth === 0 || value[0]?.constructor === Object) return value;
  return new Proxy(value, {
    get(array, key) {
      if (key === Symbol.iterator) return () => Array.from(array, (item) => lenient(item, depth - 1)).values();
      if (key === RAW) return array;
      if (key === 'length') return array.length;
      if (typeof array[key] === 'function') return array[key].bind(array);
      if (typeof key === 'symbol') return Array.isArray(array) || undefined;
      return lenient(array[Math.trunc(Number(key)) + 0] ?? (depth > 1 ? [] : 0), depth - 1);
    },
  });
}

/** The numbers of a result, in order. */
function flat(result) {
  const numbers = [];
  const add = (part) => {
    if (typeof part !== 'object') numbers.push(part);
    else for (let index = 0; index < part.length; index++) add(part[index]);
  };
  add(result);
  return numbers;
}

function evaluate(source, { output, constants = {}, functions = [], format, precision, reduce }, args) {
  const [width, height = 1, depth = 1] = output;
  const self = {
    output: { x: width, y: height, z: depth },
    constants: Object.fromEntries(Object.entries(constants).map(([name, value]) => [name, lenient(value)])),
  };
  const bindings = functions.map(({ name }) => `${name} = ${name}.bind(this);`).join('');
  const kernel = new Function('Atomics', `${functions.join('\n')}\n${bindings} return ${source}`).call(
    self,
    LENIENT_ATOMICS,
  );
  const inputs = args.map((arg) => lenient(arg));
  const cells = Array.from({ length: width * height * depth }, (_, cell) => {
    self.thread = { x: cell % width, y: Math.floor(cell / width) % height, z: Math.floor(cell / width / height) };
    return flat(kernel.apply(self, inputs) ?? 0);
  });
  const stored = [
    ...globalThis[format ?? (precision === 'double' ? 'Float64Array' : 'Float32Array')].from(cells.flat()),
  ];
  const combine = reduce === 'sum' ? (a, b) => a + b : Math[reduce];
  return reduce ? [stored.reduce((a, b) => combine(a, b), reduce === 'sum' ? 0 : stored[0])] : stored;
}

/** A `GPU` on the IR interpreter, which runs what the front end made with no optimisation. */
function interpreter() {
  return new GPU({ mode: 'cpu', context: testContext('interpreter'), fallback: false });
}

/** Describes the first number that differs, if more than the share `strays` of them do. */
function difference(actual, expected, { tolerance = 0, strays = 0, signedZeros = true } = {}) {
  if (actual.length !== expected.length) return `${actual.length} numbers, not ${expected.length}`;
  const matches = (got, want) =>
    Object.is(got, want) ||
    (got === want
      ? !signedZeros
      : Math.abs(got - want) <= tolerance * Math.max(1, Math.abs(want)) && Number.isFinite(want));
  const differs = (want, at) => !matches(actual[at], want);
  if (expected.filter(differs).length <= strays * expected.length) return undefined;
  const index = expected.findIndex(differs);
  const show = (number) => (Object.is(number, -0) ? '-0' : number);
  return `number ${index} is ${show(actual[index])}, not ${show(expected[index])}`;
}

/** Seeded numbers in [0, 1). */
function randomSource(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b9);
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    const bits = Math.imul(state ^ (state >>> 16), 0x7feb352d);
    return (Math.imul(bits ^ (bits >>> 15), 0x846ca68b) >>> 0) / 2 ** 32;
  };
}

module.exports = { difference, evaluate, flat, interpreter, randomSource };
