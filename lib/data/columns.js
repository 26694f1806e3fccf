'use strict';
// An array of objects as columns: one of numbers for each field, with a row for each object.
const { elementOf, isArray } = require('./arrays');
const { inheritedValues, readField } = require('./fields');
const { integerElementFor } = require('./flatten');
const { builtinPathOf, isOpaque, isRecord, prototypeOf } = require('./values');

/**
 * @typedef {import('./structure').Path} Path
 *
 * @typedef {object} Table The items of one list, or of the lists in one column.
 * @property {unknown[]} items
 * @property {Table | null} outer
 * @property {number[]} links Those of its list's node, of which the last is the item's.
 * @property {Map<string, { leaf: number, columns: unknown[] }>} inputs By type. Columns share inputs, of which a GPU has few.
 */

/** A row that is of another kind than its column. */
const BLANK = Symbol('blank');
const MOST_KINDS = 64;
/** Objects that lead to each other could else be copied without end. */
const DEEPEST = 24;
const MOST_CELLS = 2 ** 26;

/** @type {(path: Path, step: string) => Path} */
const deeper = ({ root, text, depth }, step) => ({ root, text: text + step, depth: depth + 1 });

/**
 * Rows of one kind share their nodes. A function or a texture is a kind of its own.
 * @param {unknown} value
 */
function kindOf(value) {
  if (typeof value !== 'object' || value === null)
    return typeof value === 'function' || value === null ? value : typeof value;
  if (isArray(value) && !isOpaque(value)) return elementOf(value)?.name ?? 'Array';
  return isRecord(value) ? (prototypeOf(value) ?? 'object') : value;
}

class Columns {
  #structure;
  #path;
  #cells = 0;

  /**
   * @param {import('./structure').Structure} structure
   * @param {Path} path
   */
  constructor(structure, path) {
    this.#structure = structure;
    this.#path = path;
  }

  /** @param {unknown[]} array One that is not in rows itself. */
  list(array) {
    const [structure, path] = [this.#structure, this.#path];
    const id = structure.add('list', path);
    structure.singles.set(array, id);
    this.#fill(id, [-1, structure.one(array.length, deeper(path, '.length'))], Array.from(array), null, path);
    return id;
  }

  /**
   * @param {number} list
   * @param {number[]} links Its start and its length.
   * @param {unknown[]} items
   * @param {Table | null} outer
   * @param {Path} path
   */
  #fill(list, links, items, outer, path) {
    this.#structure.nodes[list].links = links;
    links.push(this.#column(items, { items, outer, links, inputs: new Map() }, deeper(path, '[]')));
  }

  /**
   * @param {import('../native').Node['kind']} kind
   * @param {Path} path
   * @param {Partial<import('../native').Node>} more
   */
  #add(kind, path, more) {
    return this.#structure.add(kind, path, { isInRows: true, ...more });
  }

  /**
   * @param {number[] | Int32Array} values
   * @param {Table} table
   * @param {Path} path
   * @param {'numbers' | 'booleans'} kind
   */
  #numbers(values, table, path, kind = 'numbers') {
    // As in a plain array, whole numbers past 2^24 stay exact if a 32-bit integer holds them all.
    const isLong = Array.isArray(values) && values.some((value) => Math.abs(value) >= 2 ** 24);
    const element = isLong ? integerElementFor(/** @type {any} */ (values)) : elementOf(values);
    const type = element?.name ?? 'Array';
    let input = table.inputs.get(type);
    if (!input) {
      const columns = /** @type {unknown[]} */ ([]);
      table.inputs.set(type, (input = { leaf: this.#structure.addLeaf(columns, path), columns }));
    }
    return this.#add(kind, path, {
      links: [input.leaf, input.columns.push(element && isLong ? new element.Type(values) : values) - 1],
    });
  }

  /**
   * @param {unknown[]} values One for each row of `table`.
   * @param {Table} table
   * @param {Path} path
   * @returns {number}
   */
  #column(values, table, path) {
    const structure = this.#structure;
    this.#cells += values.length;
    if (structure.isTooLarge(path) || path.depth > this.#path.depth + DEEPEST || this.#cells > MOST_CELLS)
      return structure.add('unusable', path, { name: 'part of a structure that is too large' });
    if (values.length > 0 && values.every((value) => typeof value === 'number'))
      return this.#numbers(values, table, path);

    /** @type {Map<unknown, number>} */
    const kinds = new Map();
    const selector = Int32Array.from(values, (value) => {
      if (value === BLANK) return -1;
      const kind = kindOf(value);
      return kinds.get(kind) ?? kinds.set(kind, kinds.size).size - 1;
    });
    if (kinds.size === 0) return structure.one(undefined, path);
    if (kinds.size === 1) return this.#ofOneKind(values, table, path);
    if (kinds.size > MOST_KINDS)
      return structure.add('unusable', path, { name: `one of over ${MOST_KINDS} kinds of value` });
    const ofKind = (/** @type {number} */ kind) => values.map((value, row) => (selector[row] === kind ? value : BLANK));
    const options = Array.from(kinds.values(), (kind) => this.#ofOneKind(ofKind(kind), table, path));
    return this.#add('either', path, { links: [this.#numbers(selector, table, path), ...options] });
  }

  /**
   * @param {any[]} values
   * @param {Table} table
   * @param {Path} path
   */
  #ofOneKind(values, table, path) {
    const [structure, first] = [this.#structure, values.find((value) => value !== BLANK)];
    if (typeof first === 'number')
      return this.#numbers(
        values.map((value) => (value === BLANK ? 0 : value)),
        table,
        path,
      );
    if (typeof first === 'boolean')
      return this.#numbers(
        Int32Array.from(values, (value) => Number(value === true)),
        table,
        path,
        'booleans',
      );
    if (typeof first === 'string') {
      const numbers = new Int32Array(values.length);
      values.forEach((text, row) => text !== BLANK && structure.numberText(text, (number) => (numbers[row] = number)));
      return this.#add('text', path, { links: [this.#numbers(numbers, table, path)] });
    }
    const isShared = structure.singles.has(first) && values.every((value) => value === first || value === BLANK);
    if (isShared || builtinPathOf(first) || isOpaque(first) || !(isArray(first) || isRecord(first)))
      return structure.one(first, path);
    return isArray(first)
      ? this.#lists(values, table, path)
      : (this.#references(values, first, table, path) ?? this.#objects(values, first, table, path));
  }

  /**
   * @param {any[]} arrays
   * @param {Table} table
   * @param {Path} path
   */
  #lists(arrays, table, path) {
    const first = arrays.find((array) => array !== BLANK);
    const isEven = arrays.every((array) => array === BLANK || array.length === first.length);
    const [items, starts, lengths] = [
      /** @type {unknown[]} */ ([]),
      new Int32Array(arrays.length),
      new Int32Array(arrays.length),
    ];
    arrays.forEach((array, row) => {
      starts[row] = items.length;
      lengths[row] = isEven ? first.length : array === BLANK ? 0 : array.length;
      for (let index = 0; index < lengths[row]; index++) items.push(array === BLANK ? BLANK : array[index]);
    });
    const id = this.#add('list', path, { name: elementOf(first)?.name });
    const links = isEven
      ? [-1, this.#structure.one(first.length, path)]
      : [starts, lengths].map((column) => this.#numbers(column, table, path));
    this.#fill(id, links, items, table, path);
    return id;
  }

  /**
   * Objects that are all items of a list around them, as the neighbours in a graph are, need only their rows.
   * @param {unknown[]} values
   * @param {object} first
   * @param {Table} table
   * @param {Path} path
   */
  #references(values, first, table, path) {
    for (let home = /** @type {Table | null} */ (table); home; home = home.outer) {
      const isItself =
        home === table &&
        home.links.length < 3 &&
        values.every((value, row) => value === BLANK || value === table.items[row]);
      if (isItself || !home.items.includes(first)) continue;
      const rowOf = new Map(home.items.map((item, row) => [item, row]));
      if (!values.every((value) => value === BLANK || rowOf.has(value))) continue;
      const { links } = home;
      const own = [
        this.#numbers(
          Int32Array.from(values, (value) => rowOf.get(value) ?? 0),
          table,
          path,
        ),
      ];
      this.#structure.atEnd(() => own.push(links[2]));
      return this.#add('reference', path, { links: own });
    }
    return null;
  }

  /**
   * @param {any[]} objects
   * @param {object} first
   * @param {Table} table
   * @param {Path} path
   */
  #objects(objects, first, table, path) {
    const structure = this.#structure;
    const wants = structure.wantedIn(first);
    const own = new Set();
    for (const object of objects) if (object !== BLANK) for (const name of Object.keys(object)) own.add(name);
    const names = [...own].filter(wants);
    const fields = [...names, ...inheritedValues(first, wants)].map((name) => {
      const values = objects.map((object) => (object === BLANK ? BLANK : readField(object, name)));
      return /** @type {[string, number]} */ ([name, this.#column(values, table, deeper(path, `.${name}`))]);
    });
    const identity = structure.reach.compares ? this.#identities(objects, table, path) : -1;
    return this.#add('object', path, {
      fields,
      isWhole: names.length === own.size,
      links: [structure.prototype(first, path), -1, identity],
    });
  }

  /**
   * @param {unknown[]} objects
   * @param {Table} table
   * @param {Path} path
   */
  #identities(objects, table, path) {
    const [{ singles, nodes }, identities] = [this.#structure, new Int32Array(objects.length)];
    // An object that is not in rows is known by its node, and the others by numbers past those.
    const identityOf = (/** @type {unknown} */ object) =>
      singles.get(object) ?? singles.set(object, nodes.length + singles.size).get(object) ?? 0;
    this.#structure.atEnd(() => objects.forEach((object, row) => (identities[row] = identityOf(object))));
    return this.#numbers(identities, table, path);
  }
}

module.exports = { Columns, deeper };
