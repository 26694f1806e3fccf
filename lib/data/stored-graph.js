'use strict';
// Outer names, and constants that are objects, as JSON and back. They may share parts and lead to each other, so each
// object, function and class is an entry of one list, and is named by its position there.
const { badArgument, failure } = require('../errors');
const { isArray } = require('./arrays');
const { fieldsOf, supersOf } = require('./fields');
const { isBuiltIn } = require('./sources');
const { makeStandIn } = require('./stand-ins');
const { checkStorable, decode } = require('./stored-values');
const { GLOBALS, builtinPathOf, isBox, isModule, isOpaque, isRecord, prototypeOf } = require('./values');

const MOST_ENTRIES = 2 ** 22;

class GraphWriter {
  /** @type {Record<string, any>[]} */
  entries = [];
  /** @type {Map<unknown, number>} */
  #positions = new Map();
  /** @type {(() => void)[]} Entries are filled in turn, so a long chain takes no stack. */
  #unfilled = [];
  #reach;
  #encoder;

  /**
   * @param {import('./reach').Reach} reach
   * @param {import('./stored-values').Encoder} encoder
   */
  constructor(reach, encoder) {
    this.#reach = reach;
    this.#encoder = encoder;
  }

  /**
   * @param {import('./outer-names').Unit} unit
   * @param {[string, unknown][]} more
   */
  scope(unit, more = []) {
    return [...this.#reach.scopeOf(unit), ...more].map(([name, value]) => [name, this.value(value, name, null)]);
  }

  /**
   * @param {any} value
   * @param {string} name What it was found under.
   * @param {object | null} home The object that it was found in.
   * @returns {unknown}
   */
  value(value, name, home) {
    if (value === undefined) return { $type: 'Undefined' };
    const builtin = builtinPathOf(value);
    if (builtin) return { $type: 'Builtin', name: builtin };
    if (
      value === null ||
      ['number', 'boolean', 'string'].includes(typeof value) ||
      isOpaque(value) ||
      (isArray(value) && isBox(value))
    ) {
      checkStorable([[name, value]]);
      return this.#encoder.encode(value);
    }
    if (!Array.isArray(value) && !isRecord(value) && !(typeof value === 'function' && !isBuiltIn(value)))
      return { $type: 'Unusable' };
    if (!this.#positions.has(value)) {
      if (this.entries.length >= MOST_ENTRIES)
        throw failure('GPURS_LIMIT', `the kernel is too large to store: it uses over ${MOST_ENTRIES} objects`);
      const position = this.entries.push({}) - 1;
      this.#positions.set(value, position);
      this.#unfilled.push(() => (this.entries[position] = this.#entry(value, name, home)));
    }
    return { $type: 'Entry', position: this.#positions.get(value) };
  }

  /**
   * @param {any} object
   * @param {string} name
   * @param {object | null} home
   */
  #entry(object, name, home) {
    if (Array.isArray(object)) return { items: Array.from(object, (item) => this.value(item, name, null)) };
    const reach = this.#reach;
    const unit = typeof object === 'function' ? reach.unitOf(object, `\`${name}\``) : null;
    const isPrototype = Object.hasOwn(object, 'constructor');
    // A string that comes with a later call may name any field of what is indexed.
    const takesAll = !unit && !isPrototype && (reach.indexed.has(name) || (reach.copiesFields && !isModule(object)));
    const wants = (/** @type {string} */ field) =>
      takesAll || reach.properties.has(field) || String(Number(field)) === field;
    const { values, getters, setters } = fieldsOf(object, wants, isPrototype);
    const written = (/** @type {[string, unknown][]} */ fields) =>
      fields.map(([field, value]) => [field, this.value(value, field, object)]);
    return {
      ...(unit && { source: unit.source, name: unit.name, scope: this.scope(unit, supersOf(unit, home)) }),
      fields: written(values),
      ...(getters.length + setters.length > 0 && { getters: written(getters), setters: written(setters) }),
      prototype: this.value(prototypeOf(object), '', null),
    };
  }

  finish() {
    for (const fill of this.#unfilled) fill();
    return this.entries;
  }
}

const damaged = () => badArgument('the outer names in the kernel JSON are damaged');

/**
 * @param {any} list
 * @returns {[string, any][]}
 */
function pairsOf(list = []) {
  if (!Array.isArray(list) || !list.every((pair) => Array.isArray(pair) && typeof pair[0] === 'string'))
    throw damaged();
  return list;
}

class GraphReader {
  /** @type {any[]} */
  #objects;

  /** @param {any} entries No stored code runs, as functions come back as stand-ins. */
  constructor(entries = []) {
    if (!Array.isArray(entries) || !entries.every(isRecord)) throw damaged();
    /** @type {Map<string, unknown>[]} */
    const scopes = entries.map(() => new Map());
    this.#objects = entries.map(({ items, source, name }, position) => {
      if (typeof source === 'string')
        return makeStandIn(source, scopes[position], typeof name === 'string' ? name : '');
      return Array.isArray(items) ? [] : {};
    });
    entries.forEach((entry, position) => {
      for (const [name, value] of this.scope(entry.scope)) scopes[position].set(name, value);
      this.#fill(this.#objects[position], entry);
    });
  }

  /**
   * @param {any} object
   * @param {Record<string, any>} entry
   */
  #fill(object, { items, fields, getters, setters, prototype }) {
    if (Array.isArray(object)) return items.forEach((/** @type {unknown} */ item) => object.push(this.value(item)));
    try {
      for (const [name, value] of this.scope(fields)) {
        if (typeof object === 'function' && name === 'prototype') object.prototype = value;
        else Object.defineProperty(object, name, { value, enumerable: true, configurable: true, writable: true });
      }
      for (const [name, get] of this.scope(getters)) Object.defineProperty(object, name, { get, configurable: true });
      for (const [name, set] of this.scope(setters)) Object.defineProperty(object, name, { set, configurable: true });
      const parent = this.value(prototype ?? null);
      if (parent !== null && typeof parent !== 'symbol') Object.setPrototypeOf(object, parent);
    } catch (error) {
      throw /** @type {any} */ (error).code ? error : damaged();
    }
  }

  /** @param {unknown} pairs */
  scope(pairs) {
    return new Map(pairsOf(pairs).map(([name, value]) => [name, this.value(value)]));
  }

  /**
   * @param {any} stored
   * @returns {any}
   */
  value(stored) {
    if (stored?.$type === 'Undefined') return undefined;
    if (stored?.$type === 'Unusable') return Symbol('unusable');
    if (stored?.$type === 'Entry') {
      if (!Number.isInteger(stored.position) || !this.#objects[stored.position]) throw damaged();
      return this.#objects[stored.position];
    }
    if (stored?.$type !== 'Builtin') return decode(stored);
    const [owner, member] = typeof stored.name === 'string' ? stored.name.split('.') : [];
    const global = /** @type {any} */ (globalThis);
    const found = GLOBALS.has(owner)
      ? member
        ? Object.getOwnPropertyDescriptor(global[owner], member)?.value
        : global[owner]
      : undefined;
    if (!builtinPathOf(found)) throw damaged();
    return found;
  }
}

module.exports = { GraphReader, GraphWriter, pairsOf };
