'use strict';
// The building blocks in `dev` mode, as plain JavaScript.
const { ELEMENTS, elementOf } = require('../data/arrays');
const { readOperand } = require('../data/operands');
const { badArgument } = require('../errors');
const { checkArgument, flatShape } = require('./blocks');

/** @typedef {import('../data/arrays').TypedArray} TypedArray */

/**
 * As a typed array's `sort`: -0 before 0, and NaN last.
 * @param {number} a
 * @param {number} b
 */
function compare(a, b) {
  if (Number.isNaN(a) || Number.isNaN(b)) return Number(Number.isNaN(a)) - Number(Number.isNaN(b));
  return a === b ? Number(Object.is(b, -0)) - Number(Object.is(a, -0)) : a - b;
}

/**
 * @param {TypedArray} values
 * @param {boolean} isExclusive
 */
function scan(values, isExclusive) {
  // Integers wrap at each step, since a double would lose the low bits of a long sum.
  const sum = elementOf(values)?.name.startsWith('Float') ? new Float64Array(1) : values.slice(0, 1).fill(0);
  return values.map((value) => {
    const before = sum[0];
    sum[0] += value;
    return isExclusive ? before : sum[0];
  });
}

/** @param {TypedArray} values */
const indicesOf = (values) => Uint32Array.from(values.keys());

/** @type {Record<import('./blocks').BlockName, (values: TypedArray, other: any) => TypedArray[]>} */
const BLOCKS = {
  scan: (values) => [scan(values, false)],
  exclusiveScan: (values) => [scan(values, true)],
  sort: (values) => [values.sort()],
  argsort: (values) => [indicesOf(values).sort((a, b) => compare(values[a], values[b]) || a - b)],
  filter(values, mask) {
    if (mask.length !== values.length)
      throw badArgument(`\`mask\` has length ${mask.length}, but \`values\` has length ${values.length}`);
    return [values.filter((_, index) => mask[index])];
  },
  topK(values, k) {
    const numbers = indicesOf(values).filter((index) => !Number.isNaN(values[index]));
    const indices = numbers.sort((a, b) => values[b] - values[a] || a - b).slice(0, k);
    return [indices, values.slice(0, indices.length).map((_, rank) => values[indices[rank]])];
  },
};

/**
 * @param {import('./blocks').Block} block
 * @param {unknown[]} inputs As a kernel would see them.
 * @returns {import('../data/results').Piece[]}
 */
function runBlock(block, inputs) {
  const [values, other] = block.parameterNames.map((name, position) => {
    checkArgument(inputs[position], name);
    const operand = readOperand(inputs[position], `\`${name}\``, block.readingAt(position), false);
    const copy = operand.shape ? new operand.shape.element.Type(operand.value) : operand.value;
    operand.release();
    return copy;
  });
  const results = block.resultsFor(flatShape(elementOf(values) ?? ELEMENTS.Float64Array, values.length));
  return BLOCKS[block.name](values, other).map((contents, position) => {
    const { field, shape } = results[position];
    return { field, shape: flatShape(shape.element, contents.length), contents };
  });
}

module.exports = { runBlock };
