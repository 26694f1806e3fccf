'use strict';
// What a kernel is made of: its sources and its settings, with their setters.
const { badArgument } = require('./errors');
const functions = require('./functions');
const { toDimensions } = require('./input');
const { setterOf } = require('./legacy');

/** Settings that are plain fields, with their defaults. Each gets a chainable setter. */
const PLAIN_SETTINGS = {
  asyncMode: false,
  canvas: null,
  checkBounds: false,
  constants: null,
  constantTypes: null,
  context: null,
  debug: false,
  dynamicArguments: false,
  dynamicOutput: false,
  fallback: true,
  fixIntegerDivisionAccuracy: null,
  format: null,
  graphical: false,
  immutable: false,
  loopMaxIterations: 0,
  optimizeFloatMemory: null,
  pipeline: false,
  precision: null,
  reduce: null,
  returnType: null,
  signal: null,
  strictIntegers: false,
  tactic: null,
  timeout: null,
  useLegacyEncoder: false,
};

/** Holds the plain settings, so that subclasses have their types. */
const PlainSettings = /** @type {new () => Record<keyof typeof PLAIN_SETTINGS, any>} */ (
  /** @type {unknown} */ (
    class {
      constructor() {
        Object.assign(this, PLAIN_SETTINGS);
      }
    }
  )
);

for (const name of Object.keys(PLAIN_SETTINGS)) {
  /** @this {any} @param {unknown} setting */
  const value = function (setting) {
    this[name] = setting;
    return this;
  };
  Object.defineProperty(PlainSettings.prototype, setterOf(name), { value, writable: true, configurable: true });
}

class KernelSettings extends PlainSettings {
  source = '';
  /** @type {number[] | null} */
  output = null;
  /** @type {import('./functions').AddedFunction[]} */
  functions = [];
  /** @type {import('./functions').NamedSource[]} */
  nativeFunctions = [];
  /** @type {string | null} */
  injectedNative = null;
  /** @type {(import('./functions').NamedSource & { property: string | number })[] | null} */
  subKernels = null;
  /** @type {string[] | null} Those declared, or else those of the first call. */
  argumentTypes = null;
  /** @type {string[] | null} */
  declaredArgumentTypes = null;
  /** @type {number | null} */
  randomSeed = null;

  get argumentNames() {
    return [...functions.parametersOf(this.source).names];
  }

  /** Called when a source has changed. */
  recompile() {
    return this;
  }

  /** @param {unknown} output */
  setOutput(output) {
    this.output = toDimensions(output);
    return this;
  }

  /** @param {any} types */
  setArgumentTypes(types) {
    this.argumentTypes = this.declaredArgumentTypes =
      types && functions.typesByPosition(types, () => this.argumentNames);
    return this;
  }

  /**
   * @param {unknown} source
   * @param {object} [settings]
   */
  functionToIGPUFunction(source, settings) {
    return functions.toAddedFunction(source, settings);
  }

  /**
   * @param {unknown} source
   * @param {object} [settings]
   */
  addFunction(source, settings) {
    this.functions.push(this.functionToIGPUFunction(source, settings));
    return this.recompile();
  }

  /** @param {unknown} list As in gpu.js, these add to the functions that the kernel has. */
  setFunctions(list) {
    for (const definition of functions.listOf(list, 'functions')) this.addFunction(definition);
    return this;
  }

  /**
   * @param {string} name
   * @param {unknown} source
   * @param {object} [settings]
   */
  addNativeFunction(name, source, settings) {
    this.nativeFunctions.push(functions.toNativeFunction(name, source, settings));
    return this.recompile();
  }

  /** @param {unknown} list */
  setNativeFunctions(list) {
    for (const native of functions.listOf(list, 'nativeFunctions'))
      this.addNativeFunction(native?.name, native?.source, native);
    return this;
  }

  /** @param {unknown} source */
  setInjectedNative(source) {
    this.injectedNative = source == null ? null : functions.textOf(source, 'the injected code');
    return this.recompile();
  }

  /** @param {string} code It goes before all other injected code. */
  prependString(code) {
    this.setInjectedNative(`${code}\n${this.injectedNative ?? ''}`);
  }

  /** @param {string} code */
  hasPrependString(code) {
    return this.injectedNative?.includes(code) ?? false;
  }

  /** @param {any} subKernel `{ source, property, name }`, or in gpu.js 1.x a function. */
  addSubKernel(subKernel) {
    if (typeof subKernel === 'function') subKernel = { source: subKernel, property: this.subKernels?.length ?? 0 };
    if (!subKernel?.source) throw badArgument('subKernel missing "source" property');
    if (subKernel.property == null) throw badArgument('subKernel missing "property" property');
    const { name, source } = functions.toAddedFunction(subKernel);
    if (!name) throw badArgument('subKernel missing "name" property');
    (this.subKernels ??= []).push({ name, source, property: subKernel.property });
    return this.recompile();
  }

  /** @param {any[] | null} list */
  setSubKernels(list) {
    this.subKernels = list && [];
    for (const subKernel of functions.listOf(list, 'subKernels')) this.addSubKernel(subKernel);
    return this.recompile();
  }
}

module.exports = { KernelSettings };
