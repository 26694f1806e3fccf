'use strict';
// A kernel's native program, for one choice of the settings that it is compiled with.
const { isMainThread } = require('node:worker_threads');
const addon = require('./addon');
const { allocate, nest } = require('./arrays');
const { Call, wordsOf } = require('./call');
const { inThisRealm } = require('./errors');
const { mentions, sourcesOf } = require('./functions');
const { unseeded } = require('./random');
const { slotToRefill } = require('./results');
const { checkArgumentCount, checkCompileSettings, checkedOutput, checkedTimeout, resultClass } = require('./settings');
const { SharedArray, checkedTargets } = require('./shared-arrays');
const { Slot } = require('./slot');
const { extentsOf } = require('./texture');

/**
 * @typedef {import('./kernel').Kernel} Kernel
 * @typedef {{ slot: Slot, shape: import('./texture').Shape }} Kept A result on the device.
 */

const runProgram = addon.createRunner(!isMainThread);

/** @param {unknown} type */
const holdsVectors = (type) => typeof type === 'string' && /^Array[1-3]D\([2-4]\)$/.test(type);

/** Its counter must stay exact in a double. */
const MAX_LOOP_CAP = 2 ** 50;

/**
 * Constants that no source mentions are never read, so they cost nothing and may be anything.
 * @param {Kernel} kernel
 */
function usedConstants(kernel) {
  const names = [];
  for (const name in kernel.constants) if (mentions(kernel, name)) names.push(name);
  return names;
}

class Compiled {
  #program;
  #settings;
  #constants;
  #constantNames;
  #Type;
  /** @type {Call | null} Null while in use, since a getter in an argument may call the kernel again. */
  #idleCall = null;
  /** @type {(() => Float64Array) | null} Describes the last call, if that was asynchronous. */
  #remembered = null;
  /** @type {import('./native').Layout | null} */
  #layout = null;
  /** Whether a call has got as far as a program, or has been handed on for one. */
  isBuilt = false;
  /** @type {string | null} */
  fallbackReason = null;

  /**
   * @param {Kernel} kernel
   * @param {import('./context').Context} context
   */
  constructor(kernel, context) {
    checkCompileSettings(kernel);
    const { precision, graphical, loopMaxIterations, fallback, format, reduce, checkBounds, contract } = kernel;
    const doublePrecision = precision === 'double' || (contract.computesDoubles && precision !== 'single');
    this.#settings = { precision, graphical, loopMaxIterations, fallback, format, reduce, checkBounds };
    this.#constants = kernel.constants;
    this.#constantNames = usedConstants(kernel);
    this.#Type = resultClass(kernel);
    this.reduces = Boolean(reduce);
    /** @type {import('./reader').Reading} */
    this.reading = {
      Float: doublePrecision ? Float64Array : Float32Array,
      readsDoubles: doublePrecision || context.device.kind === 'cpu',
      usesAtomics: mentions(kernel, 'Atomics'),
    };
    const settings = {
      doublePrecision,
      format: this.#Type.name,
      reduce: reduce || undefined,
      checkBounds: Boolean(checkBounds),
      graphical: Boolean(graphical),
      roundColorsDown: contract.computesDoubles,
      loopCap: loopMaxIterations ? Math.min(loopMaxIterations, MAX_LOOP_CAP) : undefined,
      constants: this.#constantNames,
      fallback: fallback !== false,
    };
    const { id } = (this.#program = new Slot(kernel.group).retain());
    this.parameters = inThisRealm(() =>
      addon.createProgram(id, sourcesOf(kernel.source, kernel), context.native, settings),
    );
    this.argumentLabels = this.parameters.names.map((name) => `the argument \`${name}\``);
    this.constantLabels = this.#constantNames.map((name) => `the constant \`${name}\``);
  }

  /** @param {Kernel} kernel */
  suits(kernel) {
    const { precision, graphical, loopMaxIterations, fallback, format, reduce, checkBounds } = this.#settings;
    if (kernel.precision !== precision || kernel.graphical !== graphical) return false;
    if (kernel.loopMaxIterations !== loopMaxIterations || kernel.fallback !== fallback) return false;
    if (kernel.format !== format || kernel.reduce !== reduce || kernel.checkBounds !== checkBounds) return false;
    if (kernel.constants !== this.#constants && String(usedConstants(kernel)) !== String(this.#constantNames))
      return false;
    this.#constants = kernel.constants;
    return true;
  }

  /** Gives the program to a user that will release it, and that may outlast this object. */
  share() {
    this.isBuilt = true;
    return this.#program.retain();
  }

  /**
   * @param {number[]} output
   * @param {import('./snapshot').Item[]} items
   */
  remember(output, items) {
    const forms = items.map(({ type, params }) => ({ type, params }));
    this.#remembered = () => wordsOf(forms, [output[0], output[1] ?? 1, output[2] ?? 1, 0, 0]);
  }

  /** @param {ArrayLike<unknown>} args Those that are `undefined` at the end are left to their defaults. */
  #countGiven(args) {
    checkArgumentCount(this.parameters, args.length);
    let given = args.length;
    while (given > this.parameters.required && args[given - 1] === undefined) given--;
    return given;
  }

  /**
   * Gives `reader` the arguments, and then the constants.
   * @param {Kernel} kernel
   * @param {ArrayLike<unknown>} args
   * @param {Record<'add' | 'addArgument', Call['addArgument']>} reader
   */
  readInputs({ constants, constantTypes, declaredArgumentTypes }, args, reader, given = this.#countGiven(args)) {
    const names = this.#constantNames;
    for (let index = 0; index < given; index++) {
      reader.addArgument(
        args[index],
        this.argumentLabels[index] ?? `argument ${index + 1}`,
        declaredArgumentTypes !== null && holdsVectors(declaredArgumentTypes[index]),
      );
    }
    for (let index = 0; index < names.length; index++) {
      reader.add(
        constants?.[names[index]],
        this.constantLabels[index],
        constantTypes !== null && holdsVectors(constantTypes?.[names[index]]),
      );
    }
  }

  /**
   * @param {Kernel} kernel
   * @param {number[]} output
   * @param {ArrayLike<unknown>} args
   * @param {import('./random').RandomStream} random
   */
  #describe(kernel, output, args, random) {
    const given = this.#countGiven(args);
    const count = given + this.#constantNames.length;
    const call = this.#idleCall?.inputCount === count ? this.#idleCall : new Call(count, this.reading);
    this.#idleCall = this.#remembered = null;
    call.begin(output, random);
    this.readInputs(kernel, args, call, given);
    return call;
  }

  /** @param {Call} call */
  #finish(call) {
    call.memory = [];
    if (call.owners.length > 0) call.owners = [];
    this.#idleCall = call;
  }

  /** A slot's number is given to another once it is released, so that of a destroyed program must not be used. */
  get #id() {
    return this.#program.users > 0 ? this.#program.id : 2 ** 32 - 1;
  }

  /** @param {Float64Array} words */
  #findLayout(words) {
    this.#layout = inThisRealm(() => addon.layout(this.#id, words));
    this.isBuilt = true;
    return this.#layout;
  }

  /**
   * @param {number} index 0 for the kernel's result, then those of its sub-kernels.
   * @param {number[]} output
   * @param {number} width
   * @returns {import('./texture').Shape}
   */
  shapeOf(index, output, width) {
    const isPixels = Boolean(this.#settings.graphical) && index === 0;
    return isPixels
      ? { output, width: 4, isPixels, Type: Uint8ClampedArray }
      : { output, width, isPixels, Type: this.#Type };
  }

  /**
   * Gives one result for the kernel and one for each sub-kernel.
   * @param {Kernel} kernel
   * @param {number[]} output
   * @param {ArrayLike<unknown>} args
   * @param {import('./random').RandomStream} random
   * @param {boolean} keepsOnDevice Pixels always stay there.
   * @returns {any[]} Numbers, arrays, or for what stays on the device a `Kept`.
   */
  run(kernel, output, args, random, keepsOnDevice) {
    const timeout = checkedTimeout(kernel.timeout);
    const call = this.#describe(kernel, output, args, random);
    const { words, memory } = call;
    const inputCount = memory.length;
    const cells = output[0] * (output[1] ?? 1) * (output[2] ?? 1);
    const { reduces } = this;
    const { graphical } = this.#settings;
    // The results nearly always have the layout of the last call's, so one native call is enough.
    for (let layout = this.reading.usesAtomics ? null : this.#layout; ; layout = null) {
      const { id, widths, written } = layout ?? this.#findLayout(words);
      const changes = written.length > 0 ? changesTo(call, written) : null;
      /** @type {any[]} */
      const results = new Array(widths.length);
      for (let index = 0; index < widths.length; index++) {
        const stays = keepsOnDevice || (graphical && index === 0);
        results[index] = stays
          ? (slotToRefill(kernel, index) ?? new Slot(kernel.group))
          : reduces
            ? new Float64Array(1)
            : allocate(this.#Type, cells * widths[index], 'the result');
        memory[inputCount + index] = stays ? results[index].id : results[index];
      }
      if (changes) memory.push(...changes.map(({ words }) => words));
      const outcome = inThisRealm(() => runProgram(this.#id, words, id, timeout, ...memory));
      if (outcome === false) continue;
      this.fallbackReason = outcome === true ? null : outcome;
      this.#finish(call);
      changes?.forEach(({ target, words }) => target.write(words));
      for (let index = 0; index < widths.length; index++) {
        const [result, width] = [results[index], widths[index]];
        if (keepsOnDevice || (graphical && index === 0))
          results[index] = { slot: result, shape: this.shapeOf(index, output, width) };
        else if (reduces) results[index] = result[0];
        else if (output.length > 1 || width > 1) results[index] = nest(result, extentsOf(output, width));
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
    let words = args.length === 0 ? (this.#remembered?.() ?? this.#idleCall?.words) : undefined;
    if (!words) {
      const call = this.#describe(kernel, checkedOutput(kernel, args), args, unseeded);
      this.#finish(call);
      words = call.words;
    }
    this.#findLayout(words);
    inThisRealm(() => addon.compile(this.#id, words));
    return words;
  }

  /**
   * @param {Kernel} kernel
   * @param {ArrayLike<unknown>} args
   */
  explain(kernel, args) {
    const words = this.build(kernel, args);
    const { device, ir, code, gathers } = inThisRealm(() => addon.explain(this.#id, words));
    return { device: { kind: device.kind, name: device.name }, ir, code, gathers: [...gathers] };
  }

  /** @param {import('./native').Uniform[]} uniforms */
  setUniforms(uniforms) {
    inThisRealm(() => addon.setUniforms(this.#id, uniforms));
  }

  destroy() {
    this.#program.release();
  }
}

/**
 * Room for the outcome of each array that `Atomics` changes, once the calls before this one are done with it.
 * @param {Call} call
 * @param {number[]} written
 */
function changesTo({ owners }, written) {
  const shared = Array.from(written, (input) => owners[input]).map((owner) =>
    owner instanceof SharedArray ? owner : undefined,
  );
  return checkedTargets(shared).map((target) => {
    target.lastCall?.queue.flush(target.lastCall);
    return { target, words: allocate(Int32Array, target.before.length, 'an array that `Atomics` changes') };
  });
}

module.exports = { Compiled };
