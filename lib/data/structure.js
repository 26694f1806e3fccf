'use strict';
// Describes objects, strings, functions and classes to the compiler. src/compiler/front/given.rs is the other end.
//
// The description is a list of nodes, and is part of the program. The numbers and arrays in it are its leaves: they
// are further inputs of the call, so they can change with no new compile.
const { describe } = require('../errors');
const { isArray } = require('./arrays');
const { Columns, deeper } = require('./columns');
const { UNREADABLE, fieldsOf, supersOf } = require('./fields');
const { isBuiltIn } = require('./sources');
const { builtinPathOf, isBox, isModule, isOpaque, isRecord, prototypeOf } = require('./values');

/**
 * @typedef {import('../native').Node} Node
 *
 * @typedef {object} Path Where a value was found, for messages.
 * @property {'argument' | 'constant' | 'outer name'} root
 * @property {string} text
 * @property {number} depth
 *
 * @typedef {object} Root An argument or a constant that is no operand.
 * @property {number} position Among the inputs.
 * @property {unknown} value
 * @property {Path} path
 */

const MOST_NODES = 20_000;
const DEEPEST = 200;

/** One pass over all that a call can reach. */
class Structure {
  /** @type {Node[]} */
  nodes = [];
  /** @type {{ value: unknown, label: string }[]} */
  leaves = [];
  /** @type {import('../native').NamedSource[]} */
  functions = [];
  /** @type {Map<unknown, number>} The node of each object that is not in rows. */
  singles = new Map();
  /** @type {Map<string, number>} Every string of the data. */
  #numbersOfTexts = new Map();
  /** @type {(() => void)[]} What must wait until all nodes are known. */
  #last = [];
  #unwanted = new Set();
  #resolve;

  /**
   * @param {import('./reach').Reach} reach
   * @param {(value: unknown) => unknown} resolve Gives what a pipeline's handle stands for, and nothing for other values.
   */
  constructor(reach, resolve) {
    this.reach = reach;
    this.#resolve = resolve;
  }

  /**
   * @param {Node['kind']} kind
   * @param {Path} path
   * @param {Partial<Node>} [more]
   */
  add(kind, { root, text }, more) {
    const node = {
      kind,
      label: `the ${root} \`${text}\``,
      isInRows: false,
      isOuter: root === 'outer name',
      links: [],
      ...more,
    };
    return this.nodes.push(node) - 1;
  }

  /**
   * @param {unknown} value
   * @param {Path} path
   */
  addLeaf(value, { root, text }) {
    return this.leaves.push({ value, label: `the ${root} \`${text}\`` }) - 1;
  }

  /** @param {() => void} work */
  atEnd(work) {
    this.#last.push(work);
  }

  /** @param {Path} path */
  isTooLarge(path) {
    return this.nodes.length > MOST_NODES || path.depth > DEEPEST;
  }

  /**
   * Says which fields of `owner` may be used. Any index may be computed, and `...` takes all.
   * @param {object} owner
   */
  wantedIn(owner) {
    const takesAll =
      this.reach.copiesFields &&
      !isModule(owner) &&
      typeof owner !== 'function' &&
      !Object.hasOwn(owner, 'constructor');
    return (/** @type {string} */ name) => {
      const isWanted = takesAll || this.reach.properties.has(name) || String(Number(name)) === name;
      if (!isWanted) this.#unwanted.add(name);
      return isWanted;
    };
  }

  /**
   * @param {unknown} value
   * @param {Path} path
   * @param {{ home?: object, isPrototype?: boolean, isGetter?: boolean }} [role]
   * @returns {number}
   */
  one(value, path, role = {}) {
    const input = (/** @type {unknown} */ leaf) => this.add('input', path, { links: [this.addLeaf(leaf, path)] });
    if (value == null) return this.add(value === null ? 'null' : 'undefined', path);
    if (typeof value === 'number' || typeof value === 'boolean') return input(value);
    if (typeof value === 'string') {
      const number = input(0);
      const leaf = this.leaves[this.leaves.length - 1];
      this.numberText(value, (known) => (leaf.value = known));
      return this.add('text', path, { links: [number] });
    }
    const known = this.singles.get(value);
    if (known !== undefined) return known;
    const [meaning, builtin] = [this.#resolve(value), builtinPathOf(value)];
    if (meaning) return input(meaning);
    if (builtin) return this.#builtin(builtin, path);
    if (this.isTooLarge(path)) return this.add('unusable', path, { name: 'part of a structure that is too large' });
    if (isOpaque(value) || (isArray(value) && isBox(value))) {
      this.singles.set(value, this.nodes.length);
      return input(value);
    }
    if (Array.isArray(value)) return new Columns(this, path).list(value);
    if (typeof value === 'function' && !isBuiltIn(value)) return this.#function(value, path, role);
    if (isRecord(value) || role.isPrototype) return this.#object(/** @type {object} */ (value), path, role);
    return this.add('unusable', path, { name: unusableKind(value) });
  }

  /**
   * @param {string} name
   * @param {Path} path
   */
  #builtin(name, path) {
    this.reach.usesAtomics ||= name.startsWith('Atomics');
    this.reach.logs ||= name.startsWith('console');
    return this.add('builtin', path, { name });
  }

  /**
   * @param {object} object
   * @param {Path} path
   * @param {{ isPrototype?: boolean, isGetter?: boolean }} role
   */
  #object(object, path, { isPrototype = false, isGetter = false }, functionNumber = -1) {
    const id = this.add(isGetter ? 'getter' : 'object', path);
    this.singles.set(object, id);
    const { values, getters, setters, isWhole } = fieldsOf(object, this.wantedIn(object), isPrototype);
    /** @type {(entries: [string, unknown][], isGetter?: boolean) => [string, number][]} */
    const described = (entries, isGetter) =>
      entries.map(([name, value]) => {
        const isPrototype = name === 'prototype' && functionNumber >= 0;
        return [name, this.one(value, deeper(path, `.${name}`), { home: object, isPrototype, isGetter })];
      });
    const fields = [...described(values), ...described(getters, true)];
    Object.assign(this.nodes[id], {
      fields,
      setters: described(setters),
      isWhole,
      links: [this.prototype(object, path), functionNumber],
    });
    return id;
  }

  /**
   * @param {object} object
   * @param {Path} path
   */
  prototype(object, path) {
    const prototype = prototypeOf(object);
    return prototype === null
      ? -1
      : this.one(prototype, deeper(path, ''), { isPrototype: typeof prototype !== 'function' });
  }

  /**
   * @param {Function} fn
   * @param {Path} path
   * @param {{ home?: object, isGetter?: boolean }} role
   */
  #function(fn, path, role) {
    const name = this.reach.addedNameOf(fn);
    if (name !== undefined) {
      this.reach.mention(name);
      return this.add('added', path, { name });
    }
    const unit = this.reach.unitOf(fn, `\`${path.text}\``);
    /** @type {import('../native').NamedSource} */
    const source = { name: unit.name, source: unit.source, origin: unit.origin };
    const id = this.#object(fn, path, role, this.functions.push(source) - 1);
    const ownName = unit.mentions?.ownName;
    source.scope = this.scope(unit, path.depth, [
      ...supersOf(unit, role.home ?? null),
      ...(ownName ? [/** @type {[string, unknown]} */ ([ownName, fn])] : []),
    ]);
    return id;
  }

  /**
   * @param {import('./outer-names').Unit} unit
   * @param {number} depth
   * @param {[string, unknown][]} more
   * @returns {[string, number][]}
   */
  scope(unit, depth = 0, more = []) {
    return [...this.reach.scopeOf(unit), ...more].map(([text, value]) => [
      text,
      this.one(
        value,
        { root: 'outer name', text, depth: depth + 1 },
        { isPrototype: text === 'super.' && typeof value === 'object' },
      ),
    ]);
  }

  /**
   * Hands `use` the number of a string, once all strings of the code are known.
   * @param {string} text
   * @param {(number: number) => void} use
   */
  numberText(text, use) {
    this.#numbersOfTexts.set(text, 0);
    this.atEnd(() => use(/** @type {number} */ (this.#numbersOfTexts.get(text))));
  }

  /** Whether a field that was passed over has since turned out to be wanted. A string of the data may name one too. */
  hasMissedFields() {
    const missed = [...this.#unwanted].filter(
      (name) => this.reach.properties.has(name) || this.#numbersOfTexts.has(name),
    );
    for (const name of missed) this.reach.properties.add(name);
    return missed.length > 0;
  }

  /** Gives the strings of the code, which have their positions as numbers, and the others, which count down from -1. */
  finish() {
    const texts = this.#numbersOfTexts.size > 0 ? [...this.reach.properties] : [];
    const otherTexts = [...this.#numbersOfTexts.keys()].filter((text) => !this.reach.properties.has(text));
    texts.forEach((text, position) => this.#numbersOfTexts.set(text, position));
    otherTexts.forEach((text, position) => this.#numbersOfTexts.set(text, -1 - position));
    for (const work of this.#last) work();
    return { texts, otherTexts };
  }
}

/** @param {unknown} value */
function unusableKind(value) {
  if (value === UNREADABLE) return 'a field whose getter throws';
  return typeof value === 'function' ? 'a bound or built-in function' : describe(value);
}

/**
 * @param {import('./reach').Reach} reach
 * @param {() => Root[]} roots Asked anew in each pass, since code that is found may read more constants.
 * @param {(value: unknown) => unknown} [resolve]
 */
function describeStructure(reach, roots, resolve = () => undefined) {
  const progress = () => [reach.copiesFields, reach.compares, reach.added.size, reach.constants.length].join();
  for (;;) {
    const [before, structure] = [progress(), new Structure(reach, resolve)];
    const scopes = [reach.kernel, ...reach.added.values()].map((unit) => structure.scope(unit));
    const replaced = roots().map(
      ({ position, value, path }) => /** @type {[number, number]} */ ([position, structure.one(value, path)]),
    );
    if (structure.hasMissedFields() || progress() !== before) continue;

    const { texts, otherTexts } = structure.finish();
    const { nodes, functions, leaves } = structure;
    const surroundings = { nodes, replaced, extraInputs: leaves.length, functions, texts };
    // A function's origin stands for its text.
    const key = JSON.stringify([
      nodes,
      replaced,
      scopes,
      texts.length,
      functions.map(({ origin, scope }) => [origin, scope]),
    ]);
    return { key, leaves, otherTexts, scopes, surroundings };
  }
}

/** @typedef {ReturnType<typeof describeStructure>} Description */

module.exports = { Structure, describeStructure };
