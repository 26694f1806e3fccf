'use strict';
// A kernel's native program, for one choice of the settings that it is compiled with.
const { Program } = require('./addon');
const { allocate, nest } = require('./arrays');
const { Call } = require('./call');
const { inThisRealm } = require('./errors');
const { moduleOf } = require('./functions');
const { unseeded } = require('./random');
const { slotToRefill } = require('./results');
const { checkArgumentCount, checkCompileSettings, checkedOutput } = require('./settings');
const { Slot } = require('./slot');
const { extentsOf } = require('./texture');

/**
 * @typedef {import('./kernel').Kernel} Kernel
 * @typedef {{ slot: Slot, shape: import('./texture').Shape }} Kept A result on the device.
 */

/** @param {unknown} type */
const holdsVectors = (type) => typeof type === 'string' && /^Array[1-3]D\([2-4]\)$/.test(type);

/** Its counter must stay exact in a double. */
const MAX_LOOP_CAP = 2 ** 50;

/**
 * Constants that no source mentions are never read, so they cost nothing and may be anything.
 * @param {Kernel} kernel
 */
function usedConstants({ constants, source, functions, subKernels, nativeFunctions, injectedNative }) {
  const texts = [
    source,
    injectedNative ?? '',
    ...[...functions, ...(subKernels ?? []), ...nativeFunctions].map((part) => part.source),
  ];
  const names = [];
  for (const name in constants) if (texts.some((text) => text.includes(name))) names.push(name);
  return names;
}

class Compiled {
  #program;
  #run;
  #settings;
  #constants;
  #constantNames;
  #numbers;
  /** @type {Call | null} Null while in use, since a getter in an argument may call the kernel again. */
  #idleCall = null;
  /** @type {import('./native').Layout | null} */
  #layout = null;
  /** @type {string | null} */
  fallbackReason = null;

  /**
   * @param {Kernel} kernel
   * @param {import('./context').Context} context
   */
  constructor(kernel, context) {
    checkCompileSettings(kernel);
    const { precision, graphical, loopMaxIterations, fallback, contract } = kernel;
    const module = moduleOf(kernel.source, kernel);
    const doublePrecision = contract.computesDoubles && precision !== 'single';
    this.parameters = inThisRealm(() => module.parameters());
    this.#settings = { precision, graphical, loopMaxIterations, fallback };
    this.#constants = kernel.constants;
    this.#constantNames = usedConstants(kernel);
    this.#numbers = {
      Float: doublePrecision ? Float64Array : Float32Array,
      readsDoubles: context.device.kind === 'cpu',
    };
    this.argumentLabels = this.parameters.names.map((name) => `the argument \`${name}\``);
    this.constantLabels = this.#constantNames.map((name) => `the constant \`${name}\``);
    this.#program = new Program(module, context.native, {
      doublePrecision,
      graphical: Boolean(graphical),
      roundColorsDown: contract.computesDoubles,
      loopCap: loopMaxIterations ? Math.min(loopMaxIterations, MAX_LOOP_CAP) : undefined,
      constants: this.#constantNames,
      fallback: fallback !== false,
    });
    this.#run = this.#program.runner();
  }

  /** @param {Kernel} kernel */
  suits(kernel) {
    const { precision, graphical, loopMaxIterations, fallback } = this.#settings;
    if (kernel.precision !== precision || kernel.graphical !== graphical) return false;
    if (kernel.loopMaxIterations !== loopMaxIterations || kernel.fallback !== fallback) return false;
    if (kernel.constants !== this.#constants && String(usedConstants(kernel)) !== String(this.#constantNames))
      return false;
    this.#constants = kernel.constants;
    return true;
  }

  /** Whether a call has got as far as a program. */
  get isBuilt() {
    return this.#layout !== null;
  }

  /**
   * @param {Kernel} kernel
   * @param {number[]} output
   * @param {ArrayLike<unknown>} args
   * @param {import('./random').RandomStream} random
   */
  #describe({ constants, constantTypes, declaredArgumentTypes }, output, args, random) {
    checkArgumentCount(this.parameters, args.length);
    const names = this.#constantNames;
    let given = args.length;
    while (given > this.parameters.required && args[given - 1] === undefined) given--;
    const call =
      this.#idleCall?.inputCount === given + names.length
        ? this.#idleCall
        : new Call(given + names.length, this.#numbers);
    this.#idleCall = null;
    call.begin(output, random);
    for (let index = 0; index < given; index++) {
      call.addArgument(
        args[index],
        this.argumentLabels[index] ?? `argument ${index + 1}`,
        declaredArgumentTypes !== null && holdsVectors(declaredArgumentTypes[index]),
      );
    }
    for (let index = 0; index < names.length; index++) {
      call.add(
        constants?.[names[index]],
        this.constantLabels[index],
        constantTypes !== null && holdsVectors(constantTypes?.[names[index]]),
      );
    }
    return call;
  }

  /** @param {Call} call */
  #finish(call) {
    call.memory = [];
    if (call.slots.length > 0) call.slots = [];
    this.#idleCall = call;
  }

  /**
   * Gives one result for the kernel and one for each sub-kernel.
   * @param {Kernel} kernel
   * @param {number[]} output
   * @param {ArrayLike<unknown>} args
   * @param {import('./random').RandomStream} random
   * @param {boolean} keepsOnDevice Pixels always stay there.
   * @returns {any[]} Arrays, or for what stays on the device a `Kept`.
   */
  run(kernel, output, args, random, keepsOnDevice) {
    const call = this.#describe(kernel, output, args, random);
    const { words, memory } = call;
    const inputCount = memory.length;
    const cells = output[0] * (output[1] ?? 1) * (output[2] ?? 1);
    const { graphical } = this.#settings;
    // The results nearly always have the layout of the last call's, so one native call is enough.
    for (let layout = this.#layout; ; layout = null) {
      const { id, widths } = (this.#layout = layout ?? inThisRealm(() => this.#program.layout(words)));
      /** @type {any[]} */
      const results = new Array(widths.length);
      for (let index = 0; index < widths.length; index++) {
        const stays = keepsOnDevice || (graphical && index === 0);
        results[index] = stays
          ? (slotToRefill(kernel, index) ?? new Slot())
          : allocate(Float32Array, cells * widths[index], 'the result');
        memory[inputCount + index] = stays ? results[index].id : results[index];
      }
      const outcome = inThisRealm(() => this.#run(words, id, ...memory));
      if (outcome === false) continue;
      this.fallbackReason = outcome === true ? null : outcome;
      this.#finish(call);
      for (let index = 0; index < widths.length; index++) {
        const [width, isPixels] = [widths[index], Boolean(graphical) && index === 0];
        if (keepsOnDevice || isPixels)
          results[index] = { slot: results[index], shape: { output, width: isPixels ? 4 : width, isPixels } };
        else if (output.length > 1 || width > 1) results[index] = nest(results[index], extentsOf(output, width));
      }
      return results;
    }
  }

  /**
   * Compiles for `args` without running. With none, it takes those of the last call.
   * @param {Kernel} kernel
   * @param {ArrayLike<unknown>} args
   */
  build(kernel, args) {
    const call =
      args.length === 0 && this.#idleCall
        ? this.#idleCall
        : this.#describe(kernel, checkedOutput(kernel, args), args, unseeded);
    inThisRealm(() => this.#program.compile(call.words));
    this.#layout = this.#program.layout(call.words);
    this.#finish(call);
    return call.words;
  }

  /**
   * @param {Kernel} kernel
   * @param {ArrayLike<unknown>} args
   */
  explain(kernel, args) {
    const words = this.build(kernel, args);
    const { device, ir, code, gathers } = inThisRealm(() => this.#program.explain(words));
    return { device: { kind: device.kind, name: device.name }, ir, code, gathers: [...gathers] };
  }

  /** @param {import('./native').Uniform[]} uniforms */
  setUniforms(uniforms) {
    inThisRealm(() => this.#program.setUniforms(uniforms));
  }

  destroy() {
    this.#program.destroy();
  }
}

module.exports = { Compiled };
