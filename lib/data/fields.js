'use strict';
// The parts of an object or a function that a kernel may use.
const { isBuiltIn, textOf } = require('./sources');
const { isModule, prototypeOf } = require('./values');

/** Every function has these, and reading the last two may throw. */
const OF_ALL_FUNCTIONS = ['name', 'length', 'arguments', 'caller'];

/** Stands for a field whose getter has thrown. */
const UNREADABLE = Symbol('a field that cannot be read');

/**
 * @param {any} object
 * @param {string} name
 */
function readField(object, name) {
  try {
    return object[name];
  } catch {
    return UNREADABLE;
  }
}

/**
 * A getter is compiled like a method. But one that reads a private field of an object from outside can only be called.
 * @param {Function} getter
 */
function mustBeCalled(getter) {
  return isBuiltIn(getter) || textOf(getter, 'a getter').includes('.#');
}

/**
 * The names under which `object` inherits a getter that must be called.
 * @param {object} object
 * @param {(name: string) => boolean} wants
 */
function inheritedValues(object, wants) {
  const names = [];
  for (let link = prototypeOf(object); link !== null; link = prototypeOf(link)) {
    for (const name of Object.getOwnPropertyNames(link).filter(wants)) {
      const getter = Object.getOwnPropertyDescriptor(link, name)?.get;
      if (getter && mustBeCalled(getter)) names.push(name);
    }
  }
  return names;
}

/**
 * @param {object} object
 * @param {(name: string) => boolean} wants
 * @param {boolean} isPrototype Then its getters are for other objects, and are never called on it.
 */
function fieldsOf(object, wants, isPrototype) {
  /** @type {Record<'values' | 'getters' | 'setters', [string, any][]>} */
  const { values, getters, setters } = { values: [], getters: [], setters: [] };
  const isFunction = typeof object === 'function';
  let isWhole = true;
  for (const name of Object.getOwnPropertyNames(object)) {
    if (isFunction && OF_ALL_FUNCTIONS.includes(name)) continue;
    if (!wants(name)) {
      isWhole &&= !Object.prototype.propertyIsEnumerable.call(object, name);
      continue;
    }
    const { get, set } = (!isModule(object) && Object.getOwnPropertyDescriptor(object, name)) || {};
    if (set && !isBuiltIn(set)) setters.push([name, set]);
    if (get && !isBuiltIn(get) && (isPrototype || !mustBeCalled(get))) getters.push([name, get]);
    else values.push([name, readField(object, name)]);
  }
  if (!isPrototype) for (const name of inheritedValues(object, wants)) values.push([name, readField(object, name)]);
  return { values, getters, setters, isWhole };
}

/**
 * What `super` means in a function, under the names that `syntax/classes.rs` has for that.
 * @param {import('./outer-names').Unit} unit
 * @param {object | null} home The object that it is a method of.
 * @returns {[string, unknown][]}
 */
function supersOf({ fn, source, mentions }, home) {
  const isClass = source.startsWith('class');
  const [own, instances] = /** @type {any[]} */ (isClass ? [fn, fn?.prototype] : [null, home]);
  const owners = Object.entries({ 'super()': own, 'super.': instances }).filter(
    ([name, owner]) => owner && mentions?.outer.includes(name),
  );
  return owners.map(([name, owner]) => [name, prototypeOf(owner)]);
}

module.exports = { UNREADABLE, fieldsOf, inheritedValues, readField, supersOf };
