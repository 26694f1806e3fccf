'use strict';
// The function that `createKernel` returns. It runs the kernel, and has the kernel's fields and methods.

/** @type {WeakMap<object, object>} */
const prototypes = new WeakMap();

/** @param {any} kernel */
function forwardingPrototype(kernel) {
  const prototype = Object.create(Function.prototype);
  for (let owner = kernel; owner !== Object.prototype; owner = Object.getPrototypeOf(owner)) {
    for (const [name, { value }] of Object.entries(Object.getOwnPropertyDescriptors(owner))) {
      if (name === 'constructor' || Object.hasOwn(prototype, name)) continue;
      Object.defineProperty(
        prototype,
        name,
        typeof value === 'function' && owner !== kernel ? method(name) : field(name),
      );
    }
  }
  return prototype;
}

/**
 * A getter, so that a method still works once it is taken off the shortcut.
 * @param {string} name
 * @returns {PropertyDescriptor & ThisType<any>}
 */
function method(name) {
  const chains = /^(set|add)/.test(name);
  return {
    get() {
      return (/** @type {unknown[]} */ ...args) => {
        const result = this.kernel[name](...args);
        return chains ? this : result;
      };
    },
    set(value) {
      Object.defineProperty(this, name, { value, writable: true, configurable: true });
    },
    configurable: true,
  };
}

/**
 * @param {string} name
 * @returns {PropertyDescriptor & ThisType<any>}
 */
function field(name) {
  return {
    get() {
      return this.kernel[name];
    },
    set(value) {
      this.kernel[name] = value;
    },
    configurable: true,
  };
}

/**
 * @param {import('./kernel').Kernel} kernel
 * @returns {any}
 */
function shortcutOf(kernel) {
  const shortcut = (/** @type {unknown[]} */ ...args) =>
    kernel.asyncMode ? kernel.exec(...args) : kernel.run(...args);
  if (!prototypes.has(kernel.constructor)) prototypes.set(kernel.constructor, forwardingPrototype(kernel));
  return Object.assign(Object.setPrototypeOf(shortcut, prototypes.get(kernel.constructor) ?? null), { kernel });
}

module.exports = { shortcutOf };
