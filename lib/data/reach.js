'use strict';
// All the code that a kernel can reach, and what that code mentions.
//
// Data is read before the compiler runs, so what to read must follow from the text alone: a field counts as used if
// any of the code has its name. More code is found as data is read, since an object's methods are among its fields.
const { Unit } = require('./outer-names');
const { mentionsOf, originalOf, sourcesOf, textOf } = require('./sources');

/** What `typeof` gives, and the one string that is falsy. The compiler may need these unasked. */
const ALWAYS_MENTIONED = ['', 'undefined', 'boolean', 'number', 'string', 'function', 'object', 'null', 'prototype'];
/** The library's own code reads these. */
const READ_BY_LIBRARY = ['length', 'message'];

class Reach {
  /** The names of properties, and strings. */
  properties = new Set([...ALWAYS_MENTIONED, ...READ_BY_LIBRARY]);
  /** The `a` of each `a[key]` and `b.a[key]`. */
  indexed = new Set();
  usesAtomics = false;
  /** Whether it has `this.atomicAdd` or its kin, which count as `Atomics` too. */
  scatters = false;
  logs = false;
  makesObjects = false;
  copiesFields = false;
  compares = false;
  /** @type {Map<string, Unit>} The added functions and sub-kernels that are mentioned, by name. */
  added = new Map();
  /** @type {Map<Function, Unit>} */
  #outer = new Map();
  #constants = new Set();
  /** @type {Map<string, import('./sources').NamedSource>} */
  #addable;
  /** @type {Set<string>} The names that mean the same in the kernel and all added functions. */
  #taken;
  #scope;

  /**
   * @param {Record<string, any>} settings
   * @param {Function | null} original The function that the kernel was made from.
   * @param {boolean} isLenient In `dev` mode a kernel may be JavaScript that the compiler does not even parse.
   */
  constructor(settings, original, isLenient) {
    this.sources = sourcesOf(settings.source, settings);
    this.#scope = settings.scope ?? {};
    const { functions, subKernels, natives, prelude } = this.sources;
    this.#addable = new Map([...functions, ...subKernels].map((added) => [added.name, added]));
    const exported = prelude ? mentionsOrNull(prelude, true) : null;
    this.#taken = new Set([...this.#addable.keys(), ...natives.map(({ name }) => name), ...(exported?.exports ?? [])]);

    const mentions = isLenient ? mentionsOrNull(settings.source) : mentionsOf(settings.source);
    this.parameters = mentions?.parameters ?? { names: [], required: 0, takesMore: true };
    this.usesAtomics = mentions === null;
    this.kernel = this.#add('kernel', settings.source, original, mentions, this.#taken);
    this.#note(exported);
  }

  /** The names that it may read from `this.constants`. After `const all = this.constants`, any `something.name` may. */
  get constants() {
    return [...this.#constants, ...(this.properties.has('constants') ? this.properties : [])];
  }

  /** Whether a variable must be read again at each call. */
  get isLive() {
    return this.#units().some((unit) => unit.isLive);
  }

  get hasOuterNames() {
    return this.#units().some((unit) => unit.hasOuterNames);
  }

  #units() {
    return [this.kernel, ...this.added.values(), ...this.#outer.values()];
  }

  /** @type {import('../places').Origins} */
  origins = (origin) => this.#units().find((unit) => unit.origin === origin)?.fn ?? undefined;

  /**
   * @param {string} name
   * @param {string} source
   * @param {Function | null} fn
   * @param {import('../native').Mentions | null} mentions
   * @param {Set<string>} taken
   * @param {(unit: Unit) => void} [keep] Runs before the functions that it mentions are added, which may mention it.
   */
  #add(name, source, fn, mentions, taken, keep) {
    const unit = new Unit(name, source, fn, mentions, (outer) => taken.has(outer));
    keep?.(unit);
    this.#note(mentions);
    return unit;
  }

  /** @param {import('../native').Mentions | null} mentions */
  #note(mentions) {
    if (!mentions) return;
    for (const name of mentions.properties) this.properties.add(name);
    for (const name of mentions.indexed) this.indexed.add(name);
    for (const name of mentions.constants) this.#constants.add(name);
    this.scatters ||= mentions.properties.some((name) => /^atomic(Add|Min|Max)$/.test(name));
    this.usesAtomics ||= this.scatters || mentions.outer.includes('Atomics');
    this.logs ||= mentions.outer.includes('console');
    this.makesObjects ||= mentions.makesObjects;
    this.copiesFields ||= mentions.copiesFields;
    this.compares ||=
      mentions.compares || mentions.properties.some((name) => name === 'indexOf' || name === 'includes');
    // Bundlers turn a call of `helper` into one of `module.helper`.
    for (const name of [...mentions.outer, ...mentions.properties]) this.mention(name);
  }

  /** Takes in the added function of this name, if there is one. */
  mention(/** @type {string} */ name) {
    const added = this.#addable.get(name);
    if (!added || this.added.has(name)) return;
    const keep = (/** @type {Unit} */ unit) => void this.added.set(name, unit);
    this.#add(name, added.source, originalOf(added), mentionsOrNull(added.source), this.#taken, keep);
  }

  /**
   * A function that has been found in the data, or under an outer name.
   * @param {Function} fn
   * @param {string} label
   */
  unitOf(fn, label) {
    const known = this.#outer.get(fn);
    if (known) return known;
    const source = textOf(fn, label);
    const name = typeof fn.name === 'string' && /^[\p{ID_Continue}$ ]+$/u.test(fn.name) ? fn.name : 'a function';
    return this.#add(name, source, fn, mentionsOrNull(source), new Set(), (unit) => void this.#outer.set(fn, unit));
  }

  /**
   * The name under which `fn` was added too, if it must run as that: with the kernel's `this`, or as a sub-kernel.
   * @param {Function} fn
   */
  addedNameOf(fn) {
    const needsKernel = (/** @type {import('./sources').NamedSource} */ added) =>
      this.sources.subKernels.includes(added) ||
      /\bthis\s*\.\s*(thread|output|constants|color|atomic\w+)\b/.test(added.source);
    return [...this.#addable.values()].find((added) => originalOf(added) === fn && needsKernel(added))?.name;
  }

  /**
   * A unit's outer names with their values as they are now. An added function wins over an outer one.
   * @param {Unit} unit
   */
  scopeOf(unit) {
    const values = unit.values(this.properties);
    const given = unit
      .missingNames(values)
      .filter((name) => Object.hasOwn(this.#scope, name) && !this.#taken.has(name));
    const found = [...values].filter(([name, value]) => !(typeof value === 'function' && this.#taken.has(name)));
    return [...found, ...given.map((name) => /** @type {[string, unknown]} */ ([name, this.#scope[name]]))];
  }
}

/**
 * Text that does not parse is an error only once the kernel runs it.
 * @param {string} source
 */
function mentionsOrNull(source, isPrelude = false) {
  try {
    return mentionsOf(source, isPrelude);
  } catch {
    return null;
  }
}

module.exports = { Reach };
