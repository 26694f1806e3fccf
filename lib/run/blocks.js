'use strict';
// Scan, sort, filter and top-k as steps of a plan. A block stands where a kernel's runner and program would.
const addon = require('../addon');
const { ELEMENTS, isArray, product } = require('../data/arrays');
const { Input } = require('../data/input');
const { FLAT } = require('../data/shapes');
const { Slot } = require('../data/slot');
const { Texture } = require('../data/texture');
const { badArgument, describe } = require('../errors');
const { PLAIN_READING } = require('./plan');
const { unseeded } = require('./random');

/**
 * @typedef {'scan' | 'exclusiveScan' | 'sort' | 'argsort' | 'filter' | 'topK'} BlockName
 * @typedef {import('../data/shapes').Shape} Shape
 */

/** A plain number that is too small for float32 is still truthy. */
const MASK_READING = { ...PLAIN_READING, float: ELEMENTS.Float64Array };

/** @type {import('../native').Uniform[]} */
const NO_UNIFORMS = [];

/**
 * @param {import('../data/arrays').Element} element
 * @param {number} length
 * @returns {Shape}
 */
const flatShape = (element, length) => ({ element, cells: FLAT, extents: [length] });

/**
 * @param {unknown} value
 * @param {string} name
 */
function checkArgument(value, name) {
  if (name === 'k' && !(typeof value === 'number' && value >= 0 && Math.floor(value) === value))
    throw badArgument(`\`k\` is ${describe(value)}, not a whole number of 0 or more`);
  if (name !== 'k' && !(isArray(value) || value instanceof Texture || value instanceof Input))
    throw badArgument(`\`${name}\` is ${describe(value)}, not an array or a Texture`);
}

class Block {
  // What a plan asks of any program.
  isBuilt = false;
  isGraphical = false;
  /** @type {Map<string, (number | null)[]>} */
  lastWidths = new Map();
  #slot;

  /**
   * @param {BlockName} name
   * @param {import('./program').Contract} contract
   * @param {{ device: import('./device').Device, group: number }} host
   * @param {boolean} mayFallBack
   */
  constructor(name, { computesDoubles }, { device, group }, mayFallBack) {
    this.name = name;
    this.group = group;
    this.computesDoubles = computesDoubles;
    this.parameterNames = ['values', ...(name === 'filter' ? ['mask'] : name === 'topK' ? ['k'] : [])];
    this.reading = { ...PLAIN_READING, float: computesDoubles ? ELEMENTS.Float64Array : ELEMENTS.Float32Array };
    this.reach = { usesAtomics: false, logs: false, makesObjects: name === 'topK', origins: () => undefined };
    this.#slot = Slot.filledBy(group, (id) => addon.createBlock(id, name, device.native, mayFallBack));
  }

  get id() {
    return this.#slot.id;
  }

  /** It lasts as long as its `GPU`, so nothing counts its users. */
  retain() {
    return this;
  }

  release() {}

  /** @param {number} position */
  readingAt(position) {
    return position === 0 ? this.reading : MASK_READING;
  }

  /**
   * As a runner's `describe`.
   * @template Input
   * @param {ArrayLike<unknown>} args
   * @param {import('./call').Reader<Input>} reader
   * @returns {import('./call').Call<Input>}
   */
  describe(args, reader, keepsOnDevice = false) {
    /** @type {Input[]} */
    const inputs = [];
    try {
      this.parameterNames.forEach((name, position) => {
        if (reader.resolve?.(args[position]) === undefined) checkArgument(args[position], name);
        inputs.push(reader.read(args[position], `\`${name}\``, this.readingAt(position), false, false));
      });
    } catch (error) {
      inputs.forEach((input) => reader.release(input));
      throw error;
    }
    const form = {
      keepsOnDevice,
      givesTexturesAway: true,
      givesPixels: false,
      isOneRun: true,
      isFlat: true,
      answersToArray: false,
      properties: null,
    };
    const program = /** @type {any} */ (this);
    return { program, block: this, output: [1], inputs, timeout: 0, uniforms: NO_UNIFORMS, random: unseeded, form };
  }

  /**
   * The largest that its results can be, for values of this shape. Fields are in the order of their names.
   * @param {Shape} values
   * @returns {{ field: string | null, shape: Shape }[]}
   */
  resultsFor({ element, extents }) {
    const [same, indices] = [element, ELEMENTS.Uint32Array].map((kind) => flatShape(kind, product(extents)));
    if (this.name !== 'topK') return [{ field: null, shape: this.name === 'argsort' ? indices : same }];
    return [
      { field: 'indices', shape: indices },
      { field: 'values', shape: same },
    ];
  }

  /** Whether the length of its result is known before it runs. */
  get keepsLength() {
    return this.parameterNames.length === 1;
  }
}

module.exports = { Block, checkArgument, flatShape };
