'use strict';
const addon = require('../addon');
const { DISPOSE } = require('../dispose');
const { badArgument, inThisRealm } = require('../errors');
const { ELEMENTS, allocateToFill, isArray, product } = require('./arrays');
const { asKernelSees } = require('./images');
const { checkedExtents, toDimensions } = require('./input');
const { nest } = require('./nest');
const { FLAT, PIXELS, hasArrayCells, outputOf } = require('./shapes');
const { Slot } = require('./slot');

/**
 * @typedef {import('./shapes').Shape} Shape
 * @typedef {object} Contents
 * @property {Slot} slot
 * @property {Shape} shape
 * @property {boolean} isFlat Whether `toArray` gives one typed array unless it is told otherwise.
 * @typedef {{ kernel: unknown, context: unknown }} Maker An uploaded texture has no kernel.
 */

/** @type {(texture: Texture, what: string) => Contents} Throws if the texture has been deleted. */
let contentsOf;
/** @type {(texture: Texture, contents: Contents) => boolean} Gives it new contents, unless it has been deleted. Its clones keep the old ones. */
let refill;

/** An array that stays on its device. */
class Texture {
  #contents;
  #isDeleted = false;

  /**
   * @param {Contents} contents It takes over one use of the slot.
   * @param {Maker} maker
   */
  constructor(contents, { kernel, context }) {
    this.#contents = contents;
    this.kernel = kernel;
    this.context = context;
  }

  static {
    contentsOf = (texture, what) => {
      if (texture.#isDeleted) throw badArgument(`${what} has been deleted`);
      return texture.#contents;
    };
    refill = (texture, contents) => {
      if (texture.#isDeleted) return false;
      texture.#contents.slot.release();
      texture.#contents = contents;
      return true;
    };
  }

  get output() {
    return outputOf(this.#contents.shape);
  }

  get dimensions() {
    const { output } = this;
    return [...output, 1, 1].slice(0, Math.max(output.length, 3));
  }

  get type() {
    const { shape } = this.#contents;
    if (!hasArrayCells(shape)) return 'NumberTexture';
    return `ArrayTexture(${shape.cells === PIXELS ? 4 : shape.extents.at(-1)})`;
  }

  /** @param {{ flat?: boolean }} [settings] */
  toArray(settings) {
    const isFlat = settings?.flat ?? this.#contents.isFlat;
    const stored = readTexture(this, 'the texture');
    const { values, shape } = stored.shape.cells === PIXELS ? asKernelSees(stored, ELEMENTS.Float32Array) : stored;
    return isFlat ? values : nest(values, shape.extents);
  }

  /** The copy shares memory with this texture until either changes. */
  clone() {
    return this.#sharing(this.#contents.shape);
  }

  /** @param {unknown} size As for `input()`. It counts the numbers, or else cells that stay arrays. */
  reshape(size) {
    const [dimensions, { shape }] = [toDimensions(size), this.#contents];
    const cells = product(this.output);
    const mayKeepCells = hasArrayCells(shape) && isArray(dimensions) && product(Array.from(dimensions)) === cells;
    if (mayKeepCells && (shape.cells === PIXELS ? [2, 3] : [1, 2, 3]).includes(dimensions.length)) {
      const extents = [...checkedExtents(dimensions, cells, 'the texture'), ...shape.extents.slice(-1)];
      return this.#sharing({ ...shape, extents });
    }
    const extents = checkedExtents(dimensions, product(shape.extents), 'the texture');
    return this.#sharing({ element: shape.element, cells: FLAT, extents });
  }

  /** @param {Shape} shape */
  #sharing(shape) {
    const { slot, isFlat } = contentsOf(this, 'the texture');
    return new Texture({ slot: slot.retain(), shape, isFlat }, this);
  }

  clear() {
    const old = contentsOf(this, 'the texture');
    refill(this, { ...old, slot: Slot.filledBy(old.slot.group, (id) => addon.clearSlot(id, old.slot.id)) });
  }

  delete() {
    if (!this.#isDeleted) this.#contents.slot.release();
    this.#isDeleted = true;
  }

  [DISPOSE]() {
    this.delete();
  }
}

/**
 * @param {Slot} slot
 * @param {Shape} shape
 */
function readSlot(slot, shape) {
  const values = allocateToFill(shape.element, product(shape.extents), 'the result');
  inThisRealm(() => addon.readSlot(slot.id, values));
  return values;
}

/**
 * A copy of the numbers as they are stored.
 * @param {Texture} texture
 * @param {string} what
 */
function readTexture(texture, what) {
  const { slot, shape } = contentsOf(texture, what);
  return { values: readSlot(slot, shape), shape };
}

module.exports = { Texture, contentsOf, readSlot, readTexture, refill };
