'use strict';
// `mode: 'dev'`: the function itself in a loop, so that breakpoints and closures work.
const { allocate, isArray, nest } = require('./arrays');
const { boundsError, toPlain, watch, withLenientAtomics } = require('./dev-values');
const { failure } = require('./errors');
const { isJavaScript, mentions } = require('./functions');
const { Kernel } = require('./kernel');
const { now } = require('./queue');
const { checkCompileSettings, checkedOutput, checkedSignal, checkedTimeout, resultClass } = require('./settings');
const { extentsOf } = require('./texture');
const { tracing } = require('./tracing');

/** @type {Record<string, (a: number, b: number) => number>} */
const REDUCTIONS = { sum: (a, b) => a + b, min: Math.min, max: Math.max };

/** Gathers one result's cells, which may be numbers or short arrays. */
class Cells {
  /** @type {import('./arrays').TypedArray | null} */
  #values = null;
  #width = 1;

  /**
   * @param {number[]} output
   * @param {import('./arrays').TypedArrayClass} Type
   */
  constructor(output, Type) {
    this.output = output;
    this.Type = Type;
    this.count = output.reduce((product, extent) => product * extent);
  }

  /**
   * @param {number} cell
   * @param {any} value
   */
  set(cell, value) {
    if (value == null) return;
    if (!this.#values) this.#width = isArray(value) ? value.length : 1;
    this.#values ??= allocate(this.Type, this.count * this.#width, 'the result');
    if (isArray(value)) this.#values.set(value, cell * this.#width);
    else this.#values[cell] = value;
  }

  /** @param {string | null} reduce */
  toResult(reduce) {
    const values = this.#values ?? new this.Type(this.count);
    if (!reduce) return nest(values, extentsOf(this.output, this.#width));
    if (this.#width > 1)
      throw failure('GPURS_COMPILE', 'a kernel with `reduce` cannot return an array. Return a number');
    return /** @type {Float64Array} */ (values).reduce((all, cell) => REDUCTIONS[reduce](all, cell));
  }
}

class DevKernel extends Kernel {
  static mode = 'dev';
  static contract = { computesDoubles: true, keepsTextures: false, device: 'cpu' };

  /** @type {Function | null} */
  #original;

  /** @param {ConstructorParameters<typeof Kernel>} args */
  constructor(...args) {
    super(...args);
    this.#original = typeof args[0] === 'function' ? args[0] : null;
  }

  build() {}

  /**
   * Evaluates the source, with the added functions in scope in place of the original's closure.
   * @param {object} self
   * @param {(index: number, value: unknown) => void} record Gets each sub-kernel's result.
   */
  #evaluate(self, record) {
    const named = [
      ...this.functions,
      ...this.nativeFunctions.filter(({ source }) => isJavaScript(source)),
      ...(this.subKernels ?? []),
    ];
    const firstSubKernel = named.length - (this.subKernels?.length ?? 0);
    const scope = Object.create(null);
    const prelude = isJavaScript(this.injectedNative ?? '') ? this.injectedNative : '';
    const compile = (/** @type {string} */ source) => {
      const evaluate = (/** @type {string} */ expression) =>
        new Function(`with (arguments[0]) { ${prelude}\n; return ${expression}; }`).call(self, scope);
      try {
        return /^\s*(function\b|\(|[^(]*=>)/.test(source)
          ? evaluate(`(${source}\n)`)
          : evaluate(`Object.values({ ${source}\n})[0]`);
      } catch (error) {
        throw failure('GPURS_COMPILE', `syntax error: ${/** @type {Error} */ (error).message}`);
      }
    };
    named.forEach(({ name, source }, index) => {
      /** @type {Function} */
      let compiled;
      scope[name ?? ''] = (/** @type {unknown[]} */ ...args) => {
        const result = (compiled ??= compile(source)).apply(self, args);
        if (index >= firstSubKernel) record(index - firstSubKernel, result);
        return result;
      };
    });
    return compile(this.source);
  }

  /**
   * @param {unknown[]} args
   * @returns {any}
   */
  run(...args) {
    if (tracing.record) return tracing.record(this, args);
    const results = this.compute(checkedOutput(this, args), args);
    if (this.graphical) this.show(results[0]);
    return this.collect(
      results.map((result, index) => (this.graphical && index === 0 ? undefined : this.#finish(result))),
    );
  }

  /**
   * @param {unknown[]} args
   * @returns {any}
   */
  exec(...args) {
    if (tracing.record) return tracing.record(this, args);
    return this.queue.add(() => ({ signal: checkedSignal(this.signal), work: now(() => this.run(...args)) }));
  }

  /** @param {any} pixels */
  show(pixels) {
    this.picture.show(pixels);
  }

  /**
   * @param {number[]} output
   * @param {unknown[]} args
   * @returns {any[]} The kernel's result or its pixels, then each sub-kernel's result.
   */
  compute(output, args, constants = this.constants) {
    const original = this.subKernels ? null : this.#original;
    try {
      return this.#runCells(original, output, args, constants);
    } catch (error) {
      const isMissing = (/** @type {{ name: string | null }} */ { name }) =>
        String(error) === `ReferenceError: ${name} is not defined`;
      if (!original || ![...this.functions, ...this.nativeFunctions].some(isMissing)) throw error;
      this.#original = null;
      return this.#runCells(null, output, args, constants);
    }
  }

  /**
   * @param {Function | null} original
   * @param {number[]} output
   * @param {unknown[]} args
   * @param {object | null} constants
   */
  #runCells(original, output, args, constants) {
    checkCompileSettings(this);
    const timeout = checkedTimeout(this.timeout);
    const deadline = timeout && performance.now() + timeout;
    const [width, height = 1, depth = 1] = output;
    const data = this.graphical ? allocate(Uint8ClampedArray, 4 * width * height, 'the picture') : null;
    const thread = { x: 0, y: 0, z: 0 };
    const onFault = this.checkBounds ? boundsError(thread) : null;
    const seen = (/** @type {unknown} */ value, /** @type {string} */ name) =>
      onFault ? watch(toPlain(value), name, onFault) : toPlain(value);
    const self = {
      thread,
      output: { x: width, y: height, z: depth },
      constants: Object.fromEntries(Object.entries(constants ?? {}).map(([name, value]) => [name, seen(value, name)])),
      color(/** @type {any[]} */ ...channels) {
        const [r = 0, g = 0, b = 0, a = 1] = isArray(channels[0]) ? Array.from(channels[0]) : channels;
        data?.set(
          [r, g, b, a].map((channel) => Math.floor(255 * channel)),
          4 * ((height - 1 - thread.y) * width + thread.x),
        );
      },
    };
    const results = Array.from(
      { length: 1 + (this.subKernels?.length ?? 0) },
      () => new Cells(output, resultClass(this)),
    );
    let cell = 0;
    const kernel = original ?? this.#evaluate(self, (index, value) => results[index + 1].set(cell, value));
    const names = onFault ? this.argumentNames : [];
    const plainArgs = args.map((arg, index) => seen(arg, names[index] ?? 'arguments'));
    const runAll = () => {
      for (; cell < results[0].count; cell++) {
        if (deadline && performance.now() > deadline)
          throw failure('GPURS_TIMEOUT', `the kernel was stopped, as its \`timeout\` of ${timeout} ms had passed`);
        Object.assign(thread, {
          x: cell % width,
          y: Math.floor(cell / width) % height,
          z: Math.floor(cell / width / height),
        });
        results[0].set(cell, kernel.apply(self, plainArgs));
      }
    };
    if (mentions(this, 'Atomics')) withLenientAtomics(onFault, runAll);
    else runAll();
    return results.map((cells, index) => (data && index === 0 ? { width, height, data } : cells.toResult(this.reduce)));
  }

  /** @param {any} result As in gpu.js, a pipeline's arrays answer `toArray` too. */
  #finish(result) {
    return this.pipeline && !this.reduce ? Object.defineProperty(result, 'toArray', { value: () => result }) : result;
  }
}

module.exports = { DevKernel };
