'use strict';
// `gpu.upload`: any array or image as a texture on a device.
const { moveSlot } = require('../addon');
const { badArgument, describe } = require('../errors');
const { ELEMENTS, allocate, elementOf, isArray, product } = require('./arrays');
const { integerElementFor } = require('./flatten');
const { Input, checkedExtents, toDimensions } = require('./input');
const { readOperand } = require('./operands');
const { FLAT, NUMBERS, PIXELS } = require('./shapes');
const { Slot } = require('./slot');

/** @typedef {import('./arrays').TypedArray} TypedArray */

/** @param {any} data */
function hasPlainNumbers(data) {
  let row = data instanceof Input ? data.value : data;
  while (Array.isArray(row) && isArray(row[0])) row = row[0];
  return !elementOf(row);
}

/**
 * Nobody knows yet whether a float32 or a float64 kernel will read plain numbers. So they get the
 * smallest type that loses none of their digits.
 * @param {TypedArray} doubles
 */
function smallestElementFor(doubles) {
  const isExact = (/** @type {number} */ number) => Object.is(Math.fround(number), number);
  const integers = doubles.some((number) => Math.abs(number) >= 2 ** 24) && integerElementFor(doubles);
  return integers || (doubles.every(isExact) ? ELEMENTS.Float32Array : ELEMENTS.Float64Array);
}

/**
 * @param {unknown} data
 * @param {unknown} size As for `input()`.
 * @param {{ group: number, device: import('../native').Device, beforeCopy: (array: TypedArray) => void }} destination
 * @returns {import('./texture').Contents}
 */
function upload(data, size, { group, device, beforeCopy }) {
  const what = 'the data to upload';
  const reading = {
    float: ELEMENTS.Float64Array,
    readsDoubles: true,
    withoutDoubles: null,
    warnsOfDoubles: false,
    beforeCopy,
  };
  const operand = readOperand(data, what, reading, false);
  try {
    let { shape, value } = operand;
    if (!shape) throw badArgument(`${what} is ${describe(data)}; pass an array, an Input, a Texture or an image`);
    if (size != null) {
      if (shape.cells === PIXELS) throw badArgument(`${what} is an image, which has its own size; leave out the shape`);
      shape = { ...shape, cells: FLAT, extents: checkedExtents(toDimensions(size), product(shape.extents), what) };
    } else if (shape.cells === NUMBERS && shape.extents.length === 1) {
      shape = { ...shape, cells: FLAT };
    }
    if (value instanceof Slot)
      return { slot: Slot.filledBy(group, (id) => moveSlot(id, operand.value.id, device)), shape, isFlat: false };

    if (operand.origin) beforeCopy(operand.origin);
    const element = operand.isSpare && hasPlainNumbers(data) ? smallestElementFor(value) : shape.element;
    if (element !== shape.element) {
      value = allocate(element, value.length, what);
      value.set(operand.value);
    }
    return { slot: Slot.copyOf(group, value, device), shape: { ...shape, element }, isFlat: false };
  } finally {
    operand.release();
  }
}

module.exports = { upload };
