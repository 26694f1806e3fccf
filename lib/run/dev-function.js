'use strict';
// The function that `dev` mode calls for each cell.
const { Unit } = require('../data/outer-names');
const { originalOf, standInOf } = require('../data/sources');
const { evaluate } = require('../data/stand-ins');
const { failure } = require('../errors');

class DevFunction {
  #reach;
  /** @type {import('../data/sources').NamedSource[]} The sub-kernels come last. */
  #helpers;
  /** @type {Function | null} The user's own, which has its closure and takes breakpoints. */
  #original;

  /** @param {import('../data/reach').Reach} reach */
  constructor(reach) {
    const { kernel, sources } = reach;
    this.#reach = reach;
    this.#helpers = [...sources.functions, ...sources.subKernels];
    // The original would not tell what its sub-kernels return.
    const runsAsItIs =
      kernel.fn && !standInOf(kernel.fn) && sources.subKernels.length === 0 && !kernel.mentions?.repaired;
    this.#original = runsAsItIs && !this.#hidesHelper() ? kernel.fn : null;
  }

  /** Whether the original sees another function under the name of an added one, which must win. */
  #hidesHelper() {
    const { kernel, properties } = this.#reach;
    const helpers = new Map(this.#helpers.map((helper) => [helper.name, originalOf(helper)]));
    const seen = new Unit(kernel.name, kernel.source, kernel.fn, kernel.mentions, (name) => !helpers.has(name));
    return [...seen.values(properties)].some(([name, value]) => value !== helpers.get(name));
  }

  /**
   * @param {object} self The kernel's `this`.
   * @param {(index: number, value: unknown) => void} record Gets each sub-kernel's result.
   * @returns {Function}
   */
  bind(self, record) {
    return this.#original ?? this.#evaluate(self, record);
  }

  /**
   * Whether `error` says that the original lacks a name that may have been given to the kernel. From then on the
   * source is evaluated, with those names in scope besides the original's.
   * @param {unknown} error
   */
  recoversFrom(error) {
    const { kernel, sources } = this.#reach;
    const name = /^ReferenceError: (.*) is not defined$/.exec(String(error))?.[1];
    const isGiven = (/** @type {[string, unknown]} */ [own]) => own === name;
    if (
      !this.#original ||
      !name ||
      !(this.#helpers.length > 0 || sources.prelude || this.#reach.scopeOf(kernel).some(isGiven))
    )
      return false;
    this.#original = null;
    return true;
  }

  /** @type {DevFunction['bind']} */
  #evaluate(self, record) {
    const { kernel, added, sources } = this.#reach;
    const helpers = Object.create(null);
    /** @type {Map<string, string>} For a helper `f` that was called as `a.f`, the name of that `a`. */
    const callers = new Map();
    const compile = (/** @type {Unit | undefined} */ unit, /** @type {string} */ source) => {
      const outer = new Map(unit ? this.#reach.scopeOf(unit) : []);
      const modules = (unit?.missingNames(outer) ?? []).filter(
        (name) => !(name in globalThis) && source.includes(`${name}.`),
      );
      const scope = Object.assign(Object.create(null), Object.fromEntries(outer), helpers);
      for (const name of modules) scope[name] = missingModule(name, helpers, callers);
      return evaluate(unit?.mentions?.repaired ?? source, scope, self, sources.prelude);
    };
    this.#helpers.forEach(({ name, source }, index) => {
      /** @type {Function} */
      let compiled;
      helpers[name] = (/** @type {unknown[]} */ ...args) => {
        const result = (compiled ??= compile(added.get(name), source)).apply(self, args);
        if (index >= sources.functions.length) record(index - sources.functions.length, result);
        return result;
      };
    });
    return compile(kernel, kernel.source);
  }
}

/**
 * Stands for the `a` of `a.f(x)` where that cannot be found, as in src/compiler/front/emit/members.rs.
 * @param {string} own
 * @param {Record<string, Function>} helpers
 * @param {Map<string, string>} callers
 */
function missingModule(own, helpers, callers) {
  const get = (/** @type {object} */ _, /** @type {string} */ name) => {
    if (!(name in helpers)) throw new ReferenceError(`${own} is not defined`);
    const other = callers.get(name) ?? own;
    if (other !== own) {
      const problem = `\`${other}.${name}\` and \`${own}.${name}\` would both be the added function \`${name}\`, as neither object can be found`;
      throw failure('GPURS_COMPILE', `${problem}\nGive the objects in the kernel's \`scope\`.`);
    }
    callers.set(name, own);
    return helpers[name];
  };
  return new Proxy({}, { get });
}

module.exports = { DevFunction };
