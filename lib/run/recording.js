'use strict';
// The steps that a pipeline's function made. With a call's arguments, they become a plan.
const addon = require('../addon');
const { Operand } = require('../data/operands');
const { Slot } = require('../data/slot');
const { needsStructure } = require('../data/values');
const { PLAIN_READING, Source, resultsOf } = require('./plan');
const { watchOuterData } = require('./structured');

/** @typedef {import('../data/operands').Reading} Reading */

/** One of the pipeline's own arguments. */
class Argument {
  /**
   * @param {number} position
   * @param {unknown} structure Its value, if that is an object or a string. Kernels are compiled for those.
   */
  constructor(position, structure) {
    this.position = position;
    this.structure = structure;
  }
}

class Recording {
  /** @type {import('./plan').Step[]} */
  steps = [];
  /** @type {(Operand | { position: number, reading: Reading, holdsVectors: boolean })[]} */
  #given = [];
  /** @type {Map<string, Source>} An argument is read once for each way in which the steps want it. */
  #argumentSources = new Map();
  /** @type {Map<unknown, number[]>} The positions in `#given` that have each frozen array. */
  #positionsOf = new Map();
  /** @type {Set<import('./runner').Runner>} Those that have read data under outer names. */
  #liveRunners = new Set();
  /** @type {(() => boolean)[]} */
  #watches = [];
  #hasStructure = false;
  #resultCount = 0;
  #users = 1;
  #executor;
  #group;
  /** @type {Slot} */
  #memo;
  /** @type {(operand: Operand) => Operand} */
  #freeze;

  /**
   * @param {import('./call').Executor} executor
   * @param {number} group
   * @param {Recording | undefined} earlier One of the same function, whose fused kernels may serve again.
   */
  constructor(executor, group, earlier) {
    this.#executor = executor;
    this.#group = group;
    this.#memo = earlier ? earlier.#memo.retain() : Slot.filledBy(group, addon.createMemo);
    this.#freeze = executor.freezer(group);
  }

  /**
   * Adds a step. Whatever is no `Argument` or `Source` is copied now.
   * @param {import('./runner').Runner | import('./blocks').Block} runner
   * @param {unknown[]} args
   * @param {(value: unknown) => Source | Argument | undefined} meaningOf For the handles inside an object.
   * @returns {Source[]} The kernel's result, then each sub-kernel's.
   */
  record(runner, args, meaningOf) {
    const known = args.map((arg) => (arg instanceof Argument ? (arg.structure ?? arg) : arg));
    const step = runner.describe(known, {
      resolve: (value) => (value instanceof Source || value instanceof Argument ? value : meaningOf(value)),
      read: (value, what, reading, holdsVectors, isConstant) => {
        if (value instanceof Source || value instanceof Argument) return this.sourceOf(value, reading, holdsVectors);
        return this.#frozen(this.#executor.read(value, what, reading, holdsVectors, isConstant));
      },
      release() {},
    });
    step.program.isBuilt = true;
    if ('isLive' in runner && runner.isLive) this.#liveRunners.add(runner);
    this.steps.push(step);
    const results = resultsOf(step, this.#resultCount);
    this.#resultCount += results.length;
    return results;
  }

  /** @param {Source | Argument} value */
  sourceOf(value, reading = this.#widestReading(), holdsVectors = false) {
    if (value instanceof Source) return value;
    const { float, readsDoubles, withoutDoubles, warnsOfDoubles } = reading;
    const key = [value.position, float.name, readsDoubles, !withoutDoubles, warnsOfDoubles, holdsVectors].join();
    const source =
      this.#argumentSources.get(key) ??
      new Source(this.#given.push({ position: value.position, reading, holdsVectors }) - 1);
    this.#argumentSources.set(key, source);
    return source;
  }

  #widestReading() {
    return this.steps.find(({ program }) => program.computesDoubles)?.program.reading ?? PLAIN_READING;
  }

  /** @param {Operand} operand */
  #frozen(operand) {
    const frozen = this.#freeze(operand);
    const positions = this.#positionsOf.get(frozen.value) ?? [];
    const isSame = (/** @type {any} */ { shape, value, origin }) =>
      Object.is(value, frozen.value) &&
      origin === frozen.origin &&
      shape?.element === frozen.shape?.element &&
      shape?.cells === frozen.shape?.cells &&
      shape?.plain === frozen.shape?.plain &&
      String(shape?.extents) === String(frozen.shape?.extents);
    // A loop passes the same few arrays again and again, so only the latest are worth comparing.
    const known = positions.slice(-8).find((position) => isSame(this.#given[position]));
    if (known !== undefined) {
      frozen.release();
      return new Source(known);
    }
    this.#positionsOf.set(frozen.value, positions);
    positions.push(this.#given.length);
    return new Source(this.#given.push(frozen) - 1);
  }

  /**
   * @param {unknown} value
   * @param {number} position
   */
  argument(value, position) {
    const isStructured = this.#executor.compiles && needsStructure(value);
    this.#hasStructure ||= isStructured;
    return new Argument(position, isStructured ? value : undefined);
  }

  /**
   * Whether the function must be traced again, because something that was copied into the steps may have changed.
   * @param {ArrayLike<unknown>} args
   */
  isStale(args) {
    if (this.#hasStructure || (this.#executor.compiles && Array.prototype.some.call(args, needsStructure))) return true;
    return this.#watches.some((hasChanged) => hasChanged());
  }

  /** Lets go of what only recording needs. */
  end() {
    this.#freeze = (operand) => operand;
    this.#positionsOf.clear();
    this.#watches = Array.from(this.#liveRunners, ({ reach }) => watchOuterData(reach));
    this.#liveRunners.clear();
    if (this.steps.some(({ program }) => program.reach.usesAtomics)) return;
    for (const entry of this.#given) if (entry instanceof Operand) entry.forgetOrigin();
  }

  /**
   * Reads the arguments, and lets `use` run or start the plan.
   * @template T
   * @param {ArrayLike<unknown>} args
   * @param {Pick<import('./plan').Plan, 'wanted' | 'timeout' | 'threads'>} settings
   * @param {(plan: import('./plan').Plan) => T} use
   */
  withPlan(args, settings, use) {
    // A getter in an argument may have the pipeline drop this recording.
    this.#users++;
    /** @type {Operand[]} */
    const read = [];
    try {
      const given = this.#given.map((entry) => {
        if (entry instanceof Operand) return entry;
        const { position, reading, holdsVectors } = entry;
        const what = `argument ${position + 1} of the pipeline`;
        read.push(this.#executor.read(args[position], what, reading, holdsVectors, false));
        return read[read.length - 1];
      });
      return use({ ...settings, given, steps: this.steps, group: this.#group, memo: this.#memo });
    } finally {
      for (const operand of read) operand.release();
      this.release();
    }
  }

  /** How the addon did the last run that ended well, or null. Steps are in the order of their calls. */
  lastGroups() {
    const groups = addon.groupsOfLastRun(this.#memo.id);
    const sorted = (/** @type {number[]} */ steps) => Array.from(steps).sort((a, b) => a - b);
    return (
      groups &&
      Array.from(groups, ({ kernels, tile, reason }) => ({
        steps: sorted(kernels.flat()),
        kernels: Array.from(kernels, sorted),
        tile: tile ? Array.from(tile) : null,
        reason,
      }))
    );
  }

  release() {
    if (--this.#users > 0) return;
    for (const entry of this.#given) if (entry instanceof Operand) entry.release();
    for (const { program } of this.steps) program.release();
    this.#memo.release();
  }
}

module.exports = { Argument, Recording };
