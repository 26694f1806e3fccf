'use strict';
// What a run of numbers in memory stands for: its axes, and how a kernel reads the innermost one.

/**
 * @typedef {object} Shape
 * @property {import('./arrays').Element} element
 * @property {number} cells One of the four below.
 * @property {number[]} extents Outermost first. For `VECTORS` and `PIXELS`, the last counts the numbers in a cell.
 * @property {'numbers' | 'booleans'} [plain] What its rows held, if they were plain arrays.
 */

/** Nested arrays, read as JavaScript reads them. */
const NUMBERS = 0;
/** Each cell is a short array, which a kernel gets as a value of its own. */
const VECTORS = 1;
/** An `Input`, or a texture of numbers: it may be read with too few indices, or too many. */
const FLAT = 2;
/** An image, top row first. A kernel sees RGBA from 0 to 1, bottom row first. */
const PIXELS = 3;

/** @param {Shape} shape */
function hasArrayCells({ cells }) {
  return cells === VECTORS || cells === PIXELS;
}

/**
 * The size in cells as users write one, innermost first.
 * @param {Shape} shape
 */
function outputOf(shape) {
  return shape.extents.slice(0, hasArrayCells(shape) ? -1 : undefined).reverse();
}

/**
 * The shape of a kernel's result. src/runtime/item.rs has the same rules, for the steps of a plan.
 * @param {import('./arrays').Element} element
 * @param {number[]} output
 * @param {number | null} width The length of a cell that is an array.
 * @returns {Shape}
 */
function resultShape(element, output, width) {
  const extents = output.toReversed();
  if (width === null) return { element, cells: FLAT, extents };
  return { element, cells: VECTORS, extents: [...extents, width] };
}

module.exports = { FLAT, NUMBERS, PIXELS, VECTORS, hasArrayCells, outputOf, resultShape };
