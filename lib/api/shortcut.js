'use strict';
// The function that `createKernel` or `createPipeline` returns. It runs its target, and has the
// target's fields and methods.
const { DISPOSE } = require('../dispose');

/** @type {WeakMap<object, object>} */
const prototypes = new WeakMap();

/**
 * @param {string} key
 * @param {any} target
 */
function forwardingPrototype(key, target) {
  const prototype = Object.create(Function.prototype);
  for (let owner = target; owner !== Object.prototype; owner = Object.getPrototypeOf(owner)) {
    for (const name of Reflect.ownKeys(owner)) {
      // A function's own `call` must stay.
      if (name === 'constructor' || name === 'call' || Object.hasOwn(prototype, name)) continue;
      if (typeof name === 'symbol' && name !== DISPOSE) continue;
      const isMethod = typeof Object.getOwnPropertyDescriptor(owner, name)?.value === 'function' && owner !== target;
      Object.defineProperty(prototype, name, isMethod ? method(key, name) : field(key, name));
    }
  }
  return prototype;
}

/**
 * A getter, so that a method still works once it is taken off the shortcut. It makes the method only once.
 * @param {string} key
 * @param {string | symbol} name
 * @returns {PropertyDescriptor & ThisType<any>}
 */
function method(key, name) {
  const chains = /^(set|add)/.test(String(name));
  return {
    get() {
      const bound = this[key][name].bind(this[key]);
      return (this[name] = chains ? (/** @type {unknown[]} */ ...args) => (bound(...args), this) : bound);
    },
    set(value) {
      Object.defineProperty(this, name, { value, writable: true, configurable: true });
    },
    configurable: true,
  };
}

/**
 * @param {string} key
 * @param {string | symbol} name
 * @returns {PropertyDescriptor & ThisType<any>}
 */
function field(key, name) {
  return {
    get() {
      return this[key][name];
    },
    set(value) {
      this[key][name] = value;
    },
    configurable: true,
  };
}

/**
 * @param {'kernel' | 'pipeline'} key The property that holds `target`.
 * @param {object} target
 * @param {(...args: unknown[]) => unknown} shortcut
 * @returns {any}
 */
function shortcutOf(key, target, shortcut) {
  if (!prototypes.has(target.constructor)) prototypes.set(target.constructor, forwardingPrototype(key, target));
  return Object.assign(Object.setPrototypeOf(shortcut, prototypes.get(target.constructor) ?? null), { [key]: target });
}

module.exports = { shortcutOf };
