'use strict';
// The one place where what an executor made becomes what a user gets.
const { nest } = require('./nest');
const { PIXELS } = require('./shapes');
const { Slot } = require('./slot');

/**
 * @typedef {import('./shapes').Shape} Shape
 *
 * @typedef {object} Piece One number or array of a result. A result that is an object has one for each field.
 * @property {string | null} field
 * @property {Shape | null} shape A number has none.
 * @property {any} contents A number, a typed array, or a slot that whoever takes the piece now owns.
 *
 * @typedef {object} Shaping
 * @property {boolean} isFlat Whether an array is one typed array, whatever its axes.
 * @property {boolean} answersToArray gpu.js's `dev` mode gives arrays for textures, and gives them a `toArray`.
 *
 * @typedef {((contents: import('./texture').Contents, field: string | null) => unknown) | null} ToTexture Null where no piece has a slot.
 */

/**
 * @param {Piece} piece
 * @param {Shaping} shaping
 * @param {ToTexture} toTexture
 */
function shapePiece({ field, shape, contents }, { isFlat, answersToArray }, toTexture) {
  if (shape === null) return contents;
  if (contents instanceof Slot) return toTexture?.({ slot: contents, shape, isFlat }, field);
  const result = isFlat || shape.cells === PIXELS ? contents : nest(contents, shape.extents);
  return answersToArray ? withToArray(result, contents, shape) : result;
}

/**
 * @param {object} result
 * @param {import('./arrays').TypedArray} values
 * @param {Shape} shape
 */
function withToArray(result, values, shape) {
  /** @param {{ flat?: boolean }} [settings] */
  const toArray = (settings) =>
    settings?.flat == null ? result : settings.flat ? values : nest(values, shape.extents);
  return Object.defineProperty(result, 'toArray', { value: toArray });
}

/**
 * @param {Piece[]} pieces
 * @param {Shaping} shaping
 * @param {ToTexture} toTexture
 * @returns {any}
 */
function shapeResult(pieces, shaping, toTexture) {
  if (pieces[0].field === null) return shapePiece(pieces[0], shaping, toTexture);
  return Object.fromEntries(pieces.map((piece) => [piece.field, shapePiece(piece, shaping, toTexture)]));
}

/**
 * A kernel map gives an object of the kernel's result and each sub-kernel's.
 * @param {unknown[]} parts
 * @param {(string | number)[] | null} properties Those of the sub-kernels.
 * @returns {any}
 */
function collectParts(parts, properties) {
  if (properties === null) return parts[0];
  // Assigning a result named `__proto__` would lose it.
  return Object.fromEntries(['result', ...properties].map((property, index) => [property, parts[index]]));
}

module.exports = { collectParts, shapeResult };
