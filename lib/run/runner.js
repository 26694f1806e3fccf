'use strict';
// What stands behind a kernel: its program, its calls in flight, and what they leave behind.
const { getVariableType } = require('../data/kinds');
const { Reach } = require('../data/reach');
const { collectParts, shapeResult } = require('../data/results');
const { Slot } = require('../data/slot');
const { describeStructure } = require('../data/structure');
const { Texture, readSlot, refill } = require('../data/texture');
const { countArguments, isPicture } = require('./call');
const { readInputs } = require('./inputs');
const { nativeExecutor } = require('./native-executor');
const { Picture } = require('./picture');
const { planOf } = require('./plan');
const { Program } = require('./program');
const { Queue, delivering } = require('./queue');
const { unseeded } = require('./random');
const { Repeat } = require('./repeat');
const { checkCompileSettings, checkedOutput, checkedSignal, checkedTimeout, reducedAxis } = require('./settings');
const { profiled } = require('./stopwatch');
const { Target } = require('./target');

/**
 * @typedef {import('../data/results').Piece} Piece
 * @typedef {import('./call').Form} Form
 * @typedef {import('./call').Call} Call
 *
 * @typedef {object} Owner What a runner needs of its kernel, besides the settings.
 * @property {() => { device: import('./device').Device, group: number }} host
 * @property {() => void} onPicture
 */

/** @type {import('../native').Uniform[]} */
const NO_UNIFORMS = [];

/** Preparing a repeat costs about as much as a call, so a kernel whose calls keep changing tries only this often. */
const CALLS_BETWEEN_REPEATS = 16;

/** @type {Form} */
const INTO = {
  keepsOnDevice: false,
  givesTexturesAway: false,
  givesPixels: false,
  isOneRun: true,
  isFlat: true,
  answersToArray: false,
  properties: null,
};

/**
 * Most programs never use `dev` mode, so its files are loaded only when one does.
 * @param {import('./program').Contract} contract
 */
const executorFor = (contract) => (contract.runsAsJavaScript ? require('./dev-executor').devExecutor : nativeExecutor);

class Runner {
  queue = new Queue();
  random = unseeded;
  /** It is replaced, and never changed, since calls in flight hold it. */
  uniforms = NO_UNIFORMS;
  /** @type {string[] | null} */
  declaredArgumentTypes = null;
  /** @type {Texture[] | null} While `combineKernels` has the kernel, the textures that it has made. */
  intermediates = null;
  /** @type {Program | null} */
  #program = null;
  /** @type {Call | null} Its inputs have been released, so it holds no memory. */
  #lastCall = null;
  /** @type {Map<string, Texture>} Those that each call refills, by part and field. */
  #ownTextures = new Map();
  /** @type {Repeat | null} */
  #repeat = null;
  #callsBeforeRepeat = 2;
  #hasWarnedOfFallback = false;
  #kernel;
  #owner;
  #original;
  #executor;

  /**
   * @param {import('./settings').Settings} kernel
   * @param {import('./program').Contract} contract
   * @param {Owner} owner
   * @param {Function | null} original The function that the kernel was made from.
   */
  constructor(kernel, contract, owner, original) {
    this.#kernel = kernel;
    this.contract = contract;
    this.#owner = owner;
    this.#original = original;
    this.#executor = executorFor(contract);
    this.picture = new Picture(kernel, this.queue, owner.onPicture);
  }

  get isBuilt() {
    return this.#program?.family.some((program) => program.isBuilt) ?? false;
  }

  /** For when a source has changed. Calls in flight keep the program that they have. */
  dropProgram() {
    this.#program?.release();
    this.#program = this.#lastCall = this.#repeat = null;
  }

  #currentProgram() {
    if (this.#program?.suits(this.#kernel)) return this.#program;
    const { device, group } = this.#owner.host();
    checkCompileSettings(this.#kernel);
    const reach = new Reach(this.#kernel, this.#original, this.contract.runsAsJavaScript);
    const description =
      reach.hasOuterNames && !this.contract.runsAsJavaScript ? describeStructure(reach, () => []) : null;
    const program = new Program(this.#kernel, this.contract, device, group, reach, description);
    this.dropProgram();
    return (this.#program = program);
  }

  /** The code that the kernel can reach. Where there is a program, that has read the functions around it already. */
  get reach() {
    return this.#program?.reach ?? new Reach(this.#kernel, this.#original, true);
  }

  /** Whether its last call read data under outer names. */
  get isLive() {
    return this.#program?.isLive ?? false;
  }

  /** @returns {Form} */
  #form() {
    const { pipeline, immutable, flat, reduce, subKernels } = this.#kernel;
    const { keepsTextures, runsAsJavaScript } = this.contract;
    const isCombined = this.intermediates !== null;
    const mayKeep = keepsTextures && (!reduce || reducedAxis(this.#kernel) !== null);
    const keepsOnDevice = mayKeep && (isCombined || Boolean(pipeline));
    return {
      keepsOnDevice,
      givesTexturesAway: keepsOnDevice && (isCombined || Boolean(immutable)),
      givesPixels: isCombined ? keepsTextures : Boolean(pipeline),
      // A texture keeps its axes for the next kernel, and is flat only once it is read back.
      isOneRun: Boolean(flat) && !(mayKeep && pipeline),
      isFlat: Boolean(flat),
      answersToArray: runsAsJavaScript && Boolean(pipeline),
      properties: subKernels ? subKernels.map((/** @type {any} */ { property }) => property) : null,
    };
  }

  /**
   * Makes a call of the settings as they are now. The caller must release its program and its inputs.
   * @template Input
   * @param {ArrayLike<unknown>} args
   * @param {import('./call').Reader<Input>} reader
   * @returns {import('./call').Call<Input>}
   */
  describe(args, reader, form = this.#form()) {
    const kernel = this.#kernel;
    const output = checkedOutput(kernel, args);
    const timeout = checkedTimeout(kernel.timeout);
    const base = this.#currentProgram();
    if (!base.isBuilt && !this.isBuilt) this.#noteTypes(args);
    const { contract, uniforms, random, declaredArgumentTypes: argumentTypes } = this;
    const { constants } = kernel;
    const count = base.devFunction ? args.length : countArguments(base.parameters, args);

    // Reading may run a getter, and that may destroy the kernel.
    base.retain();
    try {
      const values = new Array(count + base.constantNames.length);
      for (let index = 0; index < values.length; index++)
        values[index] = index < count ? args[index] : constants[base.constantNames[index - count]];
      const { program, inputs } = readInputs({ base, kernel, contract, argumentTypes, values }, reader);
      return { program, output, inputs, timeout, uniforms, random, form };
    } finally {
      base.release();
    }
  }

  /** @param {ArrayLike<unknown>} args */
  #noteTypes(args) {
    const typeOf = (/** @type {unknown} */ arg, /** @type {number} */ index) =>
      this.declaredArgumentTypes?.[index] ?? getVariableType(arg, this.#kernel.strictIntegers);
    this.#kernel.argumentTypes = Array.from(args, typeOf);
  }

  /** @param {Call} call */
  #release(call) {
    const { inputs, program } = call;
    for (let index = 0; index < inputs.length; index++) inputs[index].release();
    program.release();
    if (program.reach === this.#program?.reach && !program.devFunction) this.#lastCall = call;
  }

  /** @param {Call} call */
  #printIfAsked(call) {
    if (call.program.isBuilt || !this.#kernel.debug || call.program.devFunction) return;
    const { device, ir, code } = call.program.explain(call);
    console.log(`gpurs-node: kernel for ${device.name}\n${ir}\n${code}`);
  }

  /**
   * @param {ArrayLike<unknown>} args
   * @param {Form} form
   * @param {Target | null} target
   * @param {import('./stopwatch').Stopwatch} [stopwatch]
   */
  #runNow(args, form, target, stopwatch) {
    const call = this.describe(args, this.#executor, form);
    try {
      stopwatch?.lap('copying');
      this.#printIfAsked(call);
      const outcome = this.#executor.runCall(call, target);
      stopwatch?.lap('running');
      if (outcome.fallbackReason !== null) this.#noteFallback(outcome.fallbackReason);
      else if (--this.#callsBeforeRepeat === 0) this.#prepareRepeat(call);
      return target === null ? this.#deliver(call, outcome.results) : this.#fill(target, outcome.results[0][0]);
    } finally {
      this.#release(call);
    }
  }

  /** @param {Call} call */
  #prepareRepeat(call) {
    this.#callsBeforeRepeat = CALLS_BETWEEN_REPEATS;
    if (call.program === this.#program && !call.program.devFunction)
      this.#repeat = Repeat.of({ ...call, form: this.#form() });
  }

  /**
   * Runs a call as a repeat, if it is like the last one.
   * @param {Repeat} repeat
   * @param {ArrayLike<unknown>} args
   */
  #ranAgain(repeat, args) {
    const kernel = this.#kernel;
    const { program, form } = repeat;
    const { constantNames } = program;
    // Getters run first, since they may change anything.
    const values =
      constantNames.length === 0
        ? args
        : [...Array.from(args), ...constantNames.map((name) => kernel.constants?.[name])];
    if (!program.suits(kernel) || !repeat.hasOutput(kernel.output) || repeat !== this.#repeat) return false;
    if (kernel.pipeline && this.contract.keepsTextures && !program.reduces) return false;
    if (Boolean(kernel.flat) !== form.isFlat || kernel.timeout || this.intermediates !== null) return false;
    return repeat.run(values, this.random);
  }

  /**
   * @param {ArrayLike<unknown>} args
   * @returns {any}
   */
  run(args) {
    if (this.queue.length > 0) this.queue.flush();
    const repeat = this.#repeat;
    if (repeat !== null && this.#ranAgain(repeat, args)) return shapeResult([repeat.piece()], repeat.form, null);
    return this.#runNow(args, this.#form(), null);
  }

  /** @param {ArrayLike<unknown>} args */
  profile(args) {
    this.queue.flush();
    return profiled((stopwatch) => {
      this.#currentProgram();
      stopwatch.lap('compiling');
      return this.#runNow(args, this.#form(), null, stopwatch);
    });
  }

  /**
   * @param {unknown} array
   * @param {ArrayLike<unknown>} args
   */
  into(array, args) {
    if (this.queue.length > 0) this.queue.flush();
    const repeat = this.#repeat;
    if (repeat !== null && repeat.fits(array) && this.#ranAgain(repeat, args)) {
      /** @type {Float64Array} */ (array).set(repeat.result);
      return array;
    }
    const target = new Target(array);
    return this.#runNow(
      args,
      this.#kernel.subKernels ? { ...INTO, properties: this.#form().properties } : INTO,
      target,
    );
  }

  /**
   * Puts the result in the target, unless the executor has.
   * @param {Target} target
   * @param {Piece} piece
   */
  #fill({ array }, { shape, contents }) {
    if (shape === null) {
      array[0] = contents;
    } else if (contents instanceof Slot) {
      this.picture.show(contents, shape);
      array.set(readSlot(contents, shape));
      contents.release();
    } else if (contents !== array) {
      array.set(contents);
    }
    return array;
  }

  /**
   * @param {ArrayLike<unknown>} args
   * @returns {Promise<any>}
   */
  exec(args) {
    this.picture.isAwaited = true;
    return this.queue.add(() => {
      const signal = checkedSignal(this.#kernel.signal);
      const call = this.describe(args, this.#executor);
      try {
        this.#printIfAsked(call);
        // A string in place of a number shows only now, and must not draw from the random stream.
        if (call.program !== this.#program && !call.program.isBuilt) call.program.findLayout(call.output, call.inputs);
        const task = delivering(this.#executor.startPlan(planOf(call)), ({ results, fallbackReason }) => {
          if (fallbackReason !== null) this.#noteFallback(fallbackReason);
          return this.#deliver(call, results);
        });
        return { ...task, signal };
      } finally {
        this.#release(call);
      }
    });
  }

  /**
   * Lets `use` ask the compiler about a call with `args`, or with none about the last call.
   * @template T
   * @param {ArrayLike<unknown>} args
   * @param {(call: Call) => T} use
   */
  inspect(args, use) {
    if (args.length === 0 && this.#lastCall && this.#currentProgram().family.includes(this.#lastCall?.program))
      return use(this.#lastCall);
    const call = this.describe(args, nativeExecutor);
    try {
      this.#printIfAsked(call);
      return use(call);
    } finally {
      this.#release(call);
    }
  }

  /**
   * @param {Call} call
   * @param {Piece[][]} results
   */
  #deliver({ program, form }, results) {
    const parts = new Array(results.length);
    for (let part = 0; part < results.length; part++) {
      parts[part] = shapeResult(results[part], form, (contents, field) => {
        const texture = this.#textureFor(contents, form, part, field);
        return isPicture(program, part) ? this.#showPicture(texture, contents, form) : texture;
      });
    }
    return collectParts(parts, form.properties);
  }

  /**
   * Unless the kernel is `immutable`, each call refills the textures of the last one, as gpu.js documents.
   * @param {import('../data/texture').Contents} contents
   * @param {Form} form
   * @param {number} part
   * @param {string | null} field
   */
  #textureFor(contents, form, part, field) {
    const [kernel, key] = [this.#kernel, `${part} ${field}`];
    const last = form.givesTexturesAway ? undefined : this.#ownTextures.get(key);
    if (last && refill(last, contents)) return last;
    const texture = new Texture(contents, { kernel, context: kernel.context });
    if (form.givesTexturesAway) {
      this.intermediates?.push(texture);
      return texture;
    }
    this.#ownTextures.set(key, texture);
    if (field === null && part === 0) kernel.texture = texture;
    else if (field === null) (kernel.mappedTextures ??= [])[part - 1] = texture;
    return texture;
  }

  /**
   * @param {Texture} texture
   * @param {import('../data/texture').Contents} contents
   * @param {Form} form
   */
  #showPicture(texture, { slot, shape }, form) {
    this.picture.show(slot, shape);
    if (!form.givesPixels) return undefined;
    return this.contract.keepsTextures ? texture : texture.toArray();
  }

  /** @param {string} reason */
  #noteFallback(reason) {
    this.#kernel.fallbackReason = reason;
    if (!this.#hasWarnedOfFallback) console.warn(`gpurs-node: a kernel runs on the other engine, because ${reason}`);
    this.#hasWarnedOfFallback = true;
  }

  /** Frees the compiled code and the kernel's own textures. Calls in flight get a moment to finish. */
  destroy() {
    for (const texture of this.#ownTextures.values()) texture.delete();
    this.#ownTextures.clear();
    this.#kernel.texture = this.#kernel.mappedTextures = null;
    this.picture.clear();
    this.dropProgram();
    this.queue.drain('the kernel');
  }
}

module.exports = { Runner, executorFor };
