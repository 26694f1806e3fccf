'use strict';
// Kernel calls that the addon runs as one job, off this thread. An async call is a plan of one step.
const { Job, writeSlot } = require('./addon');
const { nest } = require('./arrays');
const { wordsOf } = require('./call');
const { inThisRealm } = require('./errors');
const { BOOLEAN, classOf } = require('./reader');
const { checkedTimeout } = require('./settings');
const { checkedTargets } = require('./shared-arrays');
const { Slot } = require('./slot');
const { Snapshot } = require('./snapshot');
const { extentsOf, readLater } = require('./texture');

/**
 * @typedef {import('./compiled').Compiled} Compiled
 * @typedef {import('./kernel').Kernel} Kernel
 * @typedef {import('./snapshot').Item} Item
 * @typedef {{ reference: Reference, stays: boolean }} Wanted What `stays` on its device comes as a `Kept`.
 */

/** Stands for an argument of the plan, for a value that is frozen into it, or for a result. */
class Reference {
  /**
   * @param {'arguments' | 'frozen' | 'results'} list
   * @param {number} index
   * @param {Omit<import('./texture').Shape, 'width'> & { isNumber: boolean }} [result]
   */
  constructor(list, index, result) {
    this.list = list;
    this.index = index;
    this.result = result;
  }
}

class Plan {
  /** @type {{ stage: number, output: number[], random: import('./random').RandomStream, inputs: [Reference, boolean][] }[]} */
  steps = [];
  /** @type {{ compiled: Compiled, program: Slot, uniforms: import('./native').Uniform[], timeout: number }[]} */
  #stages = [];
  #resultCount = 0;
  #frozen;
  /** @type {import('./reader').Reading} For the plan's own arguments: what suits every step. */
  #reading = { Float: Float32Array, readsDoubles: true, usesAtomics: false };

  /**
   * @param {number} group
   * @param {boolean} isTraced Whether it may have many steps.
   */
  constructor(group, isTraced) {
    this.#frozen = new Snapshot(this.#reading, group);
    this.#frozen.recent = isTraced ? new Map() : null;
  }

  /**
   * Adds a step. Whatever is no `Reference` is read now.
   * @param {Kernel} kernel
   * @param {unknown[]} args
   * @returns {Reference[]} For the kernel's result, then for each sub-kernel's.
   */
  record(kernel, args) {
    const { compiled, output, random } = kernel.prepare(args);
    const [frozen, stage] = [this.#frozen, this.#stageFor(kernel, compiled)];
    /** @type {[Reference, boolean][]} */
    const inputs = [];
    /** @type {(read: Snapshot['addArgument']) => Snapshot['addArgument']} */
    const freezing = (read) => (value, what, holdsVectors) => {
      if (value instanceof Reference) return void inputs.push([value, holdsVectors]);
      read.call(frozen, value, what, holdsVectors);
      inputs.push([new Reference('frozen', frozen.latest), false]);
    };
    frozen.reading = compiled.reading;
    compiled.readInputs(kernel, args, { addArgument: freezing(frozen.addArgument), add: freezing(frozen.add) });
    if (inputs.every(([{ list }]) => list === 'frozen'))
      compiled.remember(
        output,
        inputs.map(([{ index }]) => frozen.items[index]),
      );
    this.steps.push({ stage, output, random, inputs });
    return Array.from({ length: 1 + (kernel.subKernels?.length ?? 0) }, (_, index) => {
      return new Reference('results', this.#resultCount++, {
        ...compiled.shapeOf(index, output, 1),
        isNumber: compiled.reduces,
      });
    });
  }

  /**
   * @param {Kernel} kernel
   * @param {Compiled} compiled
   */
  #stageFor(kernel, compiled) {
    const [uniforms, timeout] = [kernel.listUniforms(), checkedTimeout(kernel.timeout)];
    const found = this.#stages.findLastIndex((stage) => stage.compiled === compiled);
    const isSame = (/** @type {unknown} */ uniform, /** @type {number} */ index) =>
      uniform === this.#stages[found].uniforms[index];
    if (found >= 0 && this.#stages[found].timeout === timeout && uniforms.every(isSame)) return found;
    const { Float, readsDoubles, usesAtomics } = compiled.reading;
    const reading = this.#reading;
    if (Float === Float64Array) reading.Float = Float;
    reading.readsDoubles = reading.Float === Float64Array || (reading.readsDoubles && readsDoubles);
    reading.usesAtomics ||= usesAtomics;
    return this.#stages.push({ compiled, program: compiled.share(), uniforms, timeout }) - 1;
  }

  /**
   * Reads the arguments and draws the seeds now, and gives the rest of a call for a `Queue`.
   * @param {unknown[]} args
   * @param {Wanted[]} wanted
   * @param {(results: any[], fallbackReason: string | null) => unknown} deliver
   * @param {{ timeout?: number, threads?: boolean }} [settings]
   */
  call(args, wanted, deliver, { timeout = 0, threads = true } = {}) {
    const { group } = this.#frozen;
    const given = new Snapshot(this.#reading, group);
    this.#frozen.recent = null;
    try {
      args.forEach((arg, index) => given.addArgument(arg, `argument ${index + 1} of the pipeline`, false));
    } catch (error) {
      given.release();
      throw error;
    }
    const items = [...given.items, ...this.#frozen.items];
    const starts = { arguments: 0, frozen: args.length, results: items.length };
    const code = (/** @type {Reference} */ { list, index }, /** @type {boolean} */ flag) =>
      2 * (starts[list] + index) + +flag;
    /** @type {number[]} */
    const steps = [];
    for (const { stage, output, random, inputs } of this.steps) {
      steps.push(
        stage,
        output.length,
        inputs.length,
        output[0],
        output[1] ?? 1,
        output[2] ?? 1,
        random.next(),
        random.next(),
      );
      for (const [reference, holdsVectors] of inputs) steps.push(code(reference, holdsVectors));
    }
    const settings = {
      memory: items.flatMap(({ slot }) => slot?.id ?? []),
      stages: this.#stages.map(({ program, uniforms, timeout }) => ({ program: program.id, uniforms, timeout })),
      wanted: wanted.map(({ reference, stays }) => code(reference, !stays)),
      timeout,
      threads,
    };
    // The plan may be dropped while this call waits.
    const held = [
      ...this.#frozen.items.flatMap(({ slot }) => slot ?? []),
      ...this.#stages.map(({ program }) => program),
    ];
    held.forEach((slot) => slot.retain());
    const shared = items.flatMap((item) => item.shared ?? []);
    const earlierCalls = shared.flatMap((array) => array.lastCall ?? []);

    /** @returns {import('./queue').Work<unknown>} */
    function* work() {
      for (const call of earlierCalls) if (!call.isSettled) yield call.settling;
      items.forEach(refresh);
      /** @type {import('./native').Job} */
      let job;
      /** @type {ReturnType<typeof job.finish>} */
      const { written, sizes, fallback } = yield (onEnd) =>
        (job = Job.run(wordsOf(items, []), new Float64Array(steps), settings, onEnd));
      const slots = Array.from(sizes, (_, index) => {
        const slot = new Slot(group).retain();
        held.push(slot);
        job.take(index, slot.id);
        return slot;
      });
      const results = [];
      for (const [index, { reference, stays }] of wanted.entries())
        results.push(yield* fetch(reference.result ?? items[reference.index], slots[index], sizes[index], stays));
      const changes = [];
      for (let index = wanted.length; index < slots.length; index++)
        changes.push(yield* readLater(slots[index], Int32Array, sizes[index] / 4));
      for (const [index, target] of checkedTargets(Array.from(written, (item) => items[item].shared)).entries())
        target.write(changes[index]);
      return deliver(results, fallback ?? null);
    }
    const release = () => {
      given.release();
      held.forEach((slot) => slot.release());
    };
    return { work: work(), release, shared };
  }

  release() {
    this.#frozen.release();
    for (const { program } of this.#stages.splice(0)) program.release();
  }
}

/**
 * A call that counts into an array goes on from where the calls before it left that.
 * @param {Item} item
 */
function refresh({ shared, slot, params }) {
  if (!shared?.isStale || !slot || shared.array.length !== params.reduce((product, extent) => product * extent)) return;
  shared.read();
  inThisRealm(() => writeSlot(slot.id, shared.before));
}

/**
 * @param {NonNullable<Reference['result']> | Item} source A result, or an argument that is given back.
 * @param {Slot} slot
 * @param {number} bytes
 * @param {boolean} stays
 * @returns {import('./queue').Work<unknown>}
 */
function* fetch(source, slot, bytes, stays) {
  if ('type' in source) {
    if (!source.slot) return source.type === BOOLEAN ? source.params[0] !== 0 : source.params[0];
    const Type = classOf(source.type);
    return nest(yield* readLater(slot, Type, bytes / Type.BYTES_PER_ELEMENT), source.params);
  }
  const { output, Type, isPixels, isNumber } = source;
  if (isNumber) return (yield* readLater(slot, Float64Array, 1))[0];
  const length = bytes / Type.BYTES_PER_ELEMENT;
  const width = output.reduce((left, extent) => left / extent, length);
  if (stays) return { slot, shape: { output, width, isPixels, Type } };
  const values = yield* readLater(slot, Type, length);
  return isPixels ? values : nest(values, extentsOf(output, width));
}

module.exports = { Plan, Reference };
