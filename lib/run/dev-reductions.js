'use strict';
// `reduce` in `dev` mode, over cells that have all been stored.
const { product } = require('../data/arrays');

/** @typedef {'sum' | 'min' | 'max' | 'argmin' | 'argmax'} Reduction */

/** @type {(numbers: number[], best: number) => number} */
const firstOf = (numbers, best) => numbers.findIndex((number) => number === best || Number.isNaN(number));

/** @type {Record<Reduction, (numbers: number[]) => number>} */
const REDUCTIONS = {
  sum: (numbers) => numbers.reduce((a, b) => a + b),
  min: (numbers) => numbers.reduce((a, b) => Math.min(a, b)),
  max: (numbers) => numbers.reduce((a, b) => Math.max(a, b)),
  argmin: (numbers) => firstOf(numbers, REDUCTIONS.min(numbers)),
  argmax: (numbers) => firstOf(numbers, REDUCTIONS.max(numbers)),
};

/**
 * @param {ArrayLike<number>} values The cells' numbers, flat.
 * @param {number[]} output
 * @param {Reduction} reduction
 * @param {number | null} axis With none, all cells are reduced together.
 */
function reduceCells(values, output, reduction, axis) {
  const length = axis === null ? product(output) : output[axis];
  // The distance between two numbers that are reduced together.
  const stride = (values.length / product(output)) * product(output.slice(0, axis ?? 0));
  return Array.from({ length: values.length / length }, (_, index) => {
    const first = (index % stride) + Math.floor(index / stride) * stride * length;
    return REDUCTIONS[reduction](Array.from({ length }, (_, along) => values[first + along * stride]));
  });
}

module.exports = { reduceCells };
