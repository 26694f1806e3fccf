'use strict';
const { allocate, nest } = require('./arrays');
const { badArgument, inThisRealm } = require('./errors');
const { channelsOf } = require('./images');

/**
 * Device memory, with a count of the textures that share it.
 * @typedef {{ slot: import('./native').Slot, users: number }} Shared
 * @typedef {{ output: number[], width: number, isPixels: boolean }} Shape `width` is the numbers in a cell.
 */

/** A result that stays on its device. */
class Texture {
  /**
   * @param {Shared} shared
   * @param {Shape} shape
   * @param {{ context: unknown }} kernel
   */
  constructor(shared, shape, kernel) {
    /** @type {Shared | null} */
    this.texture = shared;
    this.shape = shape;
    this.kernel = kernel;
    this.context = kernel.context;
    shared.users++;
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
    const { output, width, isPixels } = this.shape;
    const values = isPixels ? channelsOf(imageOf(this), 'the texture') : read(this, Float32Array);
    return nest(values, extentsOf(output, width));
  }

  /** The copy shares memory with this texture until either changes. */
  clone() {
    return new Texture(sharedBy(this, 'the texture'), this.shape, this.kernel);
  }

  clear() {
    const slot = sharedBy(this, 'the texture').slot.share();
    inThisRealm(() => slot.clear());
    refill(this, slot, this.shape);
  }

  delete() {
    if (this.texture && --this.texture.users === 0) this.texture.slot.release();
    this.texture = null;
  }
}

/**
 * @param {Texture} texture
 * @param {string} what
 */
function sharedBy({ texture }, what) {
  if (!texture) throw badArgument(`${what} has been deleted`);
  return texture;
}

/**
 * Gives `texture` new contents. Its clones keep the old ones.
 * @param {Texture} texture
 * @param {import('./native').Slot} slot
 * @param {Shape} shape
 */
function refill(texture, slot, shape) {
  texture.shape = shape;
  if (texture.texture?.slot === slot) return;
  texture.delete();
  texture.texture = { slot, users: 1 };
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
  const { slot } = sharedBy(texture, 'the texture');
  const { output, width } = texture.shape;
  const values = allocate(
    Type,
    output.reduce((product, extent) => product * extent, width),
    'the texture',
  );
  inThisRealm(() => slot.read(values));
  return values;
}

/** @param {Texture} texture The result of a graphical kernel. */
function imageOf(texture) {
  const [width, height] = texture.output;
  return { width, height, data: read(texture, Uint8ClampedArray) };
}

module.exports = { Texture, extentsOf, imageOf, refill, sharedBy };
