'use strict';
// The function that `dev` mode calls for each cell.
const { isJavaScript } = require('../data/sources');
const { failure } = require('../errors');

class DevFunction {
  #source;
  #prelude;
  /** @type {{ name: string | null, source: string }[]} The sub-kernels come last. */
  #helpers;
  #firstSubKernel;
  /** @type {Function | null} The user's own, which has its closure and takes breakpoints. */
  #original;

  /**
   * @param {import('./settings').Settings} kernel
   * @param {Function | null} original
   */
  constructor({ source, functions, nativeFunctions, subKernels, injectedNative }, original) {
    const natives = nativeFunctions.filter((/** @type {{ source: string }} */ { source }) => isJavaScript(source));
    this.#source = source;
    this.#prelude = isJavaScript(injectedNative ?? '') ? injectedNative : '';
    this.#helpers = [...functions, ...natives, ...(subKernels ?? [])];
    this.#firstSubKernel = functions.length + natives.length;
    // The original would not tell what its sub-kernels return.
    this.#original = subKernels ? null : original;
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
   * Whether `error` says that the original lacks an added function. From then on the source is
   * evaluated, with the added functions in scope in place of the original's closure.
   * @param {unknown} error
   */
  recoversFrom(error) {
    const lacksHelper = this.#helpers.some(({ name }) => String(error) === `ReferenceError: ${name} is not defined`);
    if (!this.#original || !lacksHelper) return false;
    this.#original = null;
    return true;
  }

  /** @type {DevFunction['bind']} */
  #evaluate(self, record) {
    const scope = Object.create(null);
    const evaluate = (/** @type {string} */ expression) =>
      new Function(`with (arguments[0]) { ${this.#prelude}\n; return ${expression}; }`).call(self, scope);
    const compile = (/** @type {string} */ source) => {
      try {
        const isExpression = /^\s*(function\b|\(|[^(]*=>)/.test(source);
        return evaluate(isExpression ? `(${source}\n)` : `Object.values({ ${source}\n})[0]`);
      } catch (error) {
        throw failure('GPURS_COMPILE', `syntax error: ${/** @type {Error} */ (error).message}`);
      }
    };
    this.#helpers.forEach(({ name, source }, index) => {
      /** @type {Function} */
      let compiled;
      scope[name ?? ''] = (/** @type {unknown[]} */ ...args) => {
        const result = (compiled ??= compile(source)).apply(self, args);
        if (index >= this.#firstSubKernel) record(index - this.#firstSubKernel, result);
        return result;
      };
    });
    return compile(this.#source);
  }
}

module.exports = { DevFunction };
