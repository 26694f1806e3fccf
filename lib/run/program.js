'use strict';
// A kernel's sources, with one choice of the settings that they are compiled with.
const addon = require('../addon');
const { ELEMENTS } = require('../data/arrays');
const { Slot } = require('../data/slot');
const { inThisRealm } = require('../errors');
const { DevFunction } = require('./dev-function');
const { finishChanges } = require('./ledger');
const { reducedAxis, reducedElement, resultElement } = require('./settings');
const { signatureOf } = require('./words');

/**
 * @typedef {import('./settings').Settings} Settings
 * @typedef {import('../data/operands').Operand} Operand
 *
 * @typedef {object} Contract What a `mode` promises, whatever device it runs on.
 * @property {boolean} computesDoubles
 * @property {boolean} keepsTextures
 * @property {boolean} runsAsJavaScript
 */

/** Its counter must stay exact in a double. */
const MAX_LOOP_CAP = 2 ** 50;

/** How many structures of its data a kernel keeps programs for. */
const MOST_VARIANTS = 16;

/**
 * @param {any} constants
 * @param {string} name
 */
function hasConstant(constants, name) {
  if (typeof constants !== 'object' || constants === null || !(name in constants)) return false;
  return !(name in Object.prototype) || Object.hasOwn(constants, name);
}

/**
 * The constants that a kernel may read. The others are never looked at, so they cost nothing and may be anything.
 * @param {any} constants
 * @param {Contract} contract
 * @param {string[]} mentioned
 */
function usedConstants(constants, contract, mentioned) {
  const names = new Set(mentioned.filter((name) => hasConstant(constants, name)));
  // The function itself may hand `this` to code that the compiler cannot see.
  if (contract.runsAsJavaScript) for (const name in constants) names.add(name);
  return [...names];
}

class Program {
  #settings;
  #contract;
  #users = 1;
  /** @type {Slot | null} */
  #slot = null;
  /** @type {import('../native').Uniform[] | null} Those that the addon has for synchronous calls. */
  #uniforms = null;
  /** @type {import('../native').Layout | null} That of the last call, which the next nearly always has too. */
  layout = null;
  /** @type {Map<string, (number | null)[]>} The same for plans: the widths of each result's pieces. */
  lastWidths = new Map();
  /** Whether a call has got as far as the compiler, or has been handed on for it. */
  isBuilt = false;
  /** @type {string[]} The strings of the last call's data that the code does not have, for its log. */
  otherTexts = [];
  /** @type {Map<string, Program>} By structure, the most recently used last. */
  #variants = new Map();
  #mentionedConstants;
  #description;

  /**
   * @param {Settings} kernel
   * @param {Contract} contract
   * @param {import('./device').Device} device
   * @param {number} group
   * @param {import('../data/reach').Reach} reach
   * @param {import('../data/structure').Description | null} description Of its objects and outer names.
   */
  constructor(kernel, contract, device, group, reach, description) {
    const { precision, graphical, colorDepth, loopMaxIterations, fallback, format, reduce, checkBounds, fastMath } =
      kernel;
    this.#settings = {
      precision,
      graphical,
      colorDepth,
      loopMaxIterations,
      fallback,
      format,
      reduce,
      checkBounds,
      fastMath,
    };
    this.#contract = contract;
    this.device = device;
    this.group = group;
    this.devFunction = contract.runsAsJavaScript ? new DevFunction(reach) : null;

    this.reach = reach;
    this.#description = description && { scopes: description.scopes, surroundings: description.surroundings };
    /** Whether its outer names have data, which each call must describe anew. */
    this.isLive = description !== null && (description.leaves.length > 0 || reach.isLive);
    this.parameters = reach.parameters;
    this.#mentionedConstants = [...new Set(reach.constants)];
    this.constantNames = usedConstants(kernel.constants, contract, this.#mentionedConstants);
    this.argumentLabels = this.parameters.names.map((name) => `the argument \`${name}\``);
    this.constantLabels = this.constantNames.map((name) => `the constant \`${name}\``);

    this.computesDoubles = precision === 'double' || (contract.computesDoubles && precision !== 'single');
    this.element = resultElement(kernel, this.computesDoubles);
    this.pixelElement = colorDepth === 16 ? ELEMENTS.Uint16Array : ELEMENTS.Uint8ClampedArray;
    this.isGraphical = Boolean(graphical);
    this.checksBounds = Boolean(checkBounds);
    /** @type {import('./dev-reductions').Reduction | null} */
    this.reduces = reduce || null;
    this.reducedAxis = reducedAxis(kernel);
    this.reducedElement = reducedElement(this.reduces, this.element);
    /** @type {import('../data/operands').Reading} */
    this.reading = {
      float: this.computesDoubles ? ELEMENTS.Float64Array : ELEMENTS.Float32Array,
      // The array that `this.atomicAdd` changes must not be a rounded copy.
      readsDoubles: this.computesDoubles || reach.scatters || device.info.kind === 'cpu',
      withoutDoubles: this.computesDoubles || device.hasDoubles ? null : device.native,
      warnsOfDoubles: !this.computesDoubles && precision == null && !reach.scatters,
      beforeCopy: finishChanges,
    };
  }

  /**
   * Whether it is still what `kernel` asks for. A change to the sources drops the program when it is made.
   * @param {Settings} kernel
   */
  suits(kernel) {
    const own = this.#settings;
    if (kernel.precision !== own.precision || kernel.format !== own.format || kernel.reduce !== own.reduce)
      return false;
    if (kernel.graphical !== own.graphical || kernel.colorDepth !== own.colorDepth) return false;
    if (kernel.loopMaxIterations !== own.loopMaxIterations || kernel.checkBounds !== own.checkBounds) return false;
    if (kernel.fallback !== own.fallback || kernel.fastMath !== own.fastMath) return false;
    if (reducedAxis(kernel) !== this.reducedAxis) return false;
    const { constants } = kernel;
    if (constants != null && typeof constants !== 'object') return false;
    if (this.devFunction)
      return String(usedConstants(constants, this.#contract, this.#mentionedConstants)) === String(this.constantNames);
    return this.#mentionedConstants.length === 0 || this.#hasSameConstants(constants);
  }

  /** @param {unknown} constants */
  #hasSameConstants(constants) {
    let found = 0;
    for (const name of this.#mentionedConstants)
      if (hasConstant(constants, name) && name !== this.constantNames[found++]) return false;
    return found === this.constantNames.length;
  }

  /**
   * The program for a call whose data has this structure. It lasts at least until the next such question.
   * @param {Settings} kernel
   * @param {import('../data/structure').Description} description
   */
  variant(kernel, description) {
    const key = `${usedConstants(kernel.constants, this.#contract, this.reach.constants)} ${description.key}`;
    const variant =
      this.#variants.get(key) ?? new Program(kernel, this.#contract, this.device, this.group, this.reach, description);
    this.#variants.delete(key);
    this.#variants.set(key, variant);
    for (const [oldKey, old] of this.#variants) {
      if (this.#variants.size <= MOST_VARIANTS) break;
      this.#variants.delete(oldKey);
      old.release();
    }
    variant.otherTexts = description.otherTexts;
    return variant;
  }

  /**
   * It, and the programs that `variant` has made.
   * @returns {Program[]}
   */
  get family() {
    return [this, ...this.#variants.values()];
  }

  /** @returns {import('../native').Sources} */
  #sources() {
    const { sources, kernel, added } = this.reach;
    const scopes = this.#description?.scopes ?? [];
    const units = [kernel, ...added.values()];
    /** @type {(source: import('../native').NamedSource, unit?: import('../data/outer-names').Unit) => import('../native').NamedSource} */
    const linked = ({ name, source }, unit = added.get(name)) => ({
      name,
      source,
      origin: unit?.origin,
      scope: unit && scopes[units.indexOf(unit)],
    });
    return {
      ...sources,
      kernel: linked(sources.kernel, kernel),
      functions: sources.functions.map((source) => linked(source)),
      subKernels: sources.subKernels.map((source) => linked(source)),
      surroundings: this.#description?.surroundings,
    };
  }

  /** The number of its slot in the addon. Use it only while the program is retained. */
  get id() {
    return (this.#slot ??= this.#create()).id;
  }

  #create() {
    const { colorDepth, loopMaxIterations, fallback } = this.#settings;
    const settings = {
      doublePrecision: this.computesDoubles,
      format: this.element.name,
      reduce: this.reduces ?? undefined,
      reduceAxis: this.reducedAxis ?? undefined,
      checkBounds: this.checksBounds,
      fastMath: Boolean(this.#settings.fastMath),
      graphical: this.isGraphical,
      colorDepth: colorDepth ?? 8,
      roundColorsDown: this.#contract.computesDoubles,
      loopCap: loopMaxIterations ? Math.min(loopMaxIterations, MAX_LOOP_CAP) : undefined,
      constants: this.constantNames,
      fallback: fallback !== false,
    };
    return Slot.filledBy(this.group, (id) => addon.createProgram(id, this.#sources(), this.device.native, settings));
  }

  /**
   * Has the compiler find the results, and the arrays that `Atomics` changes. It generates no code.
   * @param {number[]} output
   * @param {Operand[]} operands
   */
  findLayout(output, operands) {
    const layout = inThisRealm(() => addon.layout(this.id, signatureOf(output, operands)), this.reach.origins);
    this.isBuilt = true;
    return (this.layout = layout);
  }

  /** @param {import('./call').Call} call */
  compile({ output, inputs }) {
    this.findLayout(output, inputs);
    inThisRealm(() => addon.compile(this.id, signatureOf(output, inputs)));
  }

  /** @param {import('./call').Call} call */
  explain({ output, inputs }) {
    this.findLayout(output, inputs);
    const { device, ir, code, gathers } = inThisRealm(() => addon.explain(this.id, signatureOf(output, inputs)));
    return { device: { kind: device.kind, name: device.name }, ir, code, gathers: [...gathers] };
  }

  /** @param {import('../native').Uniform[]} uniforms A list that never changes. */
  useUniforms(uniforms) {
    if (uniforms !== this.#uniforms) inThisRealm(() => addon.setUniforms(this.id, uniforms));
    this.#uniforms = uniforms;
  }

  retain() {
    this.#users++;
    return this;
  }

  release() {
    if (--this.#users > 0) return;
    this.#slot?.release();
    for (const variant of this.#variants.values()) variant.release();
  }
}

module.exports = { Program, usedConstants };
