'use strict';
// `mode: 'dev'`: the function itself in a loop, so that breakpoints and closures work.
const { allocate, isArray, nest } = require('./arrays');
const { failure } = require('./errors');
const { isJavaScript } = require('./functions');
const { channelsOf, isImage } = require('./images');
const { Input } = require('./input');
const { Kernel } = require('./kernel');
const { checkedOutput } = require('./settings');
const { Texture, extentsOf } = require('./texture');

/**
 * What a kernel indexes, for values that are not arrays in JavaScript.
 * @param {any} value
 * @returns {any}
 */
function toPlain(value) {
  if (value instanceof Input || value instanceof Texture) return value.toArray();
  if (Array.isArray(value) && isImage(value[0])) return value.map(toPlain);
  return isImage(value) ? nest(channelsOf(value, 'an image'), [value.height, value.width, 4]) : value;
}

/** Gathers one result's cells, which may be numbers or short arrays. */
class Cells {
  /** @type {Float32Array | null} */
  #values = null;
  #width = 1;

  /** @param {number[]} output */
  constructor(output) {
    this.output = output;
    this.count = output.reduce((product, extent) => product * extent);
  }

  /**
   * @param {number} cell
   * @param {any} value
   */
  set(cell, value) {
    if (value == null) return;
    if (!this.#values) this.#width = isArray(value) ? value.length : 1;
    this.#values ??= allocate(Float32Array, this.count * this.#width, 'the result');
    if (isArray(value)) this.#values.set(value, cell * this.#width);
    else this.#values[cell] = value;
  }

  toArray() {
    return nest(this.#values ?? new Float32Array(this.count), extentsOf(this.output, this.#width));
  }
}

class DevKernel extends Kernel {
  static mode = 'dev';
  static contract = { computesDoubles: true, keepsTextures: false, device: 'cpu' };

  /** @type {Function | null} */
  #original;
  /** @type {ReturnType<Kernel['readPicture']>} */
  #pixels = null;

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
    const original = this.subKernels ? null : this.#original;
    try {
      return this.#runCells(original, args);
    } catch (error) {
      const isMissing = (/** @type {{ name: string | null }} */ { name }) =>
        String(error) === `ReferenceError: ${name} is not defined`;
      if (!original || ![...this.functions, ...this.nativeFunctions].some(isMissing)) throw error;
      this.#original = null;
      return this.#runCells(null, args);
    }
  }

  /**
   * @param {Function | null} original
   * @param {unknown[]} args
   */
  #runCells(original, args) {
    const output = checkedOutput(this, args);
    const [width, height = 1, depth = 1] = output;
    const data = this.graphical ? allocate(Uint8ClampedArray, 4 * width * height, 'the picture') : null;
    const thread = { x: 0, y: 0, z: 0 };
    const self = {
      thread,
      output: { x: width, y: height, z: depth },
      constants: Object.fromEntries(
        Object.entries(this.constants ?? {}).map(([name, value]) => [name, toPlain(value)]),
      ),
      color(/** @type {any[]} */ ...channels) {
        const [r = 0, g = 0, b = 0, a = 1] = isArray(channels[0]) ? Array.from(channels[0]) : channels;
        data?.set(
          [r, g, b, a].map((channel) => Math.floor(255 * channel)),
          4 * ((height - 1 - thread.y) * width + thread.x),
        );
      },
    };
    const results = Array.from({ length: 1 + (this.subKernels?.length ?? 0) }, () => new Cells(output));
    let cell = 0;
    const kernel = original ?? this.#evaluate(self, (index, value) => results[index + 1].set(cell, value));
    const plainArgs = args.map(toPlain);
    for (; cell < results[0].count; cell++) {
      Object.assign(thread, {
        x: cell % width,
        y: Math.floor(cell / width) % height,
        z: Math.floor(cell / width / height),
      });
      results[0].set(cell, kernel.apply(self, plainArgs));
    }
    this.#pixels = data && { width, height, data };
    return this.collect(
      results.map((cells, index) => (data && index === 0 ? undefined : this.#finish(cells.toArray()))),
    );
  }

  /** @param {any} result As in gpu.js, a pipeline's arrays answer `toArray` too. */
  #finish(result) {
    return this.pipeline ? Object.defineProperty(result, 'toArray', { value: () => result }) : result;
  }

  readPicture() {
    return this.#pixels && { ...this.#pixels, data: this.#pixels.data.slice() };
  }
}

module.exports = { DevKernel };
