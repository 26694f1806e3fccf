'use strict';
const { Job, clearSlot, isAtHand, readSlot } = require('./addon');
const { allocate, nest } = require('./arrays');
const { badArgument, inThisRealm } = require('./errors');
const { channelsOf } = require('./images');
const { DISPOSE } = require('./members');
const { Slot } = require('./slot');

/**
 * @typedef {import('./arrays').TypedArrayClass} TypedArrayClass
 * @typedef {{ output: number[], width: number, isPixels: boolean, Type: TypedArrayClass }} Shape `width` is the numbers in a cell.
 */

/** A result that stays on its device. */
class Texture {
  /**
   * @param {Slot} slot
   * @param {Shape} shape
   * @param {{ context: unknown }} kernel
   */
  constructor(slot, shape, kernel) {
    /** @type {Slot | null} */
    this.texture = slot.retain();
    this.shape = shape;
    this.kernel = kernel;
    this.context = kernel.context;
  }

  get output() {
    return this.shape.output;
  }

  get dimensions() {
    return [...this.output, 1, 1].slice(0, 3);
  }

  get type() {
    return this.shape.width === 1 ? 'NumberTexture' : `ArrayTexture(${this.shape.width})`;
  }

  toArray() {
    const { output, width, isPixels, Type } = this.shape;
    const values = isPixels ? channelsOf(imageOf(this), 'the texture') : read(this, Type);
    return nest(values, extentsOf(output, width));
  }

  /** The copy shares memory with this texture until either changes. */
  clone() {
    return new Texture(slotOf(this, 'the texture'), this.shape, this.kernel);
  }

  clear() {
    const old = slotOf(this, 'the texture');
    const slot = new Slot(old.group);
    inThisRealm(() => clearSlot(slot.id, old.id));
    refill(this, slot, this.shape);
  }

  delete() {
    this.texture?.release();
    this.texture = null;
  }

  [DISPOSE]() {
    this.delete();
  }
}

/**
 * @param {Texture} texture
 * @param {string} what
 */
function slotOf({ texture }, what) {
  if (!texture) throw badArgument(`${what} has been deleted`);
  return texture;
}

/**
 * Gives `texture` new contents. Its clones keep the old ones.
 * @param {Texture} texture
 * @param {Slot} slot
 * @param {Shape} shape
 */
function refill(texture, slot, shape) {
  texture.shape = shape;
  if (texture.texture === slot) return;
  texture.delete();
  texture.texture = slot.retain();
}

/**
 * The extents of a result, outermost first.
 * @param {number[]} output
 * @param {number} width
 */
function extentsOf(output, width) {
  const extents = output.toReversed();
  if (width > 1) extents.push(width);
  return extents;
}

/**
 * @template {import('./arrays').TypedArrayClass} T
 * @param {Texture} texture
 * @param {T} Type
 */
function read(texture, Type) {
  const { id } = slotOf(texture, 'the texture');
  const { output, width } = texture.shape;
  const values = allocate(
    Type,
    output.reduce((product, extent) => product * extent, width),
    'the texture',
  );
  inThisRealm(() => readSlot(id, values));
  return values;
}

/**
 * Reads a slot without blocking the thread.
 * @template {TypedArrayClass} T
 * @param {Slot} slot
 * @param {T} Type
 * @param {number} length
 * @returns {import('./queue').Work<InstanceType<T>>}
 */
function* readLater({ id }, Type, length) {
  const values = allocate(Type, length, 'the result');
  if (isAtHand(id)) readSlot(id, values);
  // The job writes to `values`, so its callback must hold them.
  else
    yield (onEnd) =>
      Job.read(
        id,
        values,
        Object.assign(() => onEnd(), { values }),
      );
  return values;
}

/** @param {Texture} texture The result of a graphical kernel. */
function imageOf(texture) {
  const [width, height] = texture.output;
  return { width, height, data: read(texture, Uint8ClampedArray) };
}

module.exports = { Texture, extentsOf, imageOf, readLater, refill, slotOf };
