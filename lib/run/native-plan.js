'use strict';
// Runs a plan in the addon: now, with its arguments read in place, or later on another thread.
const { isMainThread } = require('node:worker_threads');
const addon = require('../addon');
const { allocateToFill, elementNamed, overlap, product, spanOf } = require('../data/arrays');
const { Operand } = require('../data/operands');
const { Slot } = require('../data/slot');
const { readSlot } = require('../data/texture');
const { inThisRealm } = require('../errors');
const { findTargets } = require('./atomics');
const { flatShape } = require('./blocks');
const { shapeOfResult } = require('./call');
const { Turn, changingLine, finishChanges } = require('./ledger');
const { printLog } = require('./log');
const { Source } = require('./plan');
const { COPY, KEEP, PlanWriter, sharedWords } = require('./words');

/**
 * @typedef {import('../data/arrays').TypedArray} TypedArray
 * @typedef {import('../data/results').Piece} Piece
 * @typedef {import('./call').Outcome} Outcome
 * @typedef {import('./plan').Plan} Plan
 *
 * @typedef {object} Entry One of the things that a plan is given, as this run has it.
 * @property {Operand} operand Only its type and size, or its number.
 * @property {Slot | null} slot
 * @property {TypedArray | null} borrowed The array itself, where there is no slot.
 * @property {import('../data/arrays').Span | null} home Where it lies, if the plan changes any of that memory.
 * @property {TypedArray | null} target The caller's array, if a step changes it.
 * @property {Turn | null} turn
 */

/** One run of a plan. */
class Run {
  /** @type {Entry[]} */
  #entries = [];
  /** @type {Set<import('./program').Program>} */
  #programs = new Set();
  /** @type {TypedArray[][]} For each wanted result, the arrays that have been made for its pieces. */
  #arrays = [];
  /** @type {Slot[]} Those that the addon has made for the outcome. */
  #made = [];
  #plan;
  #writer;
  /** @type {number[]} */
  #stepWords = [];

  /** @param {Plan} plan */
  constructor(plan) {
    this.#plan = plan;
    this.#writer = new PlanWriter(plan.given.length);
  }

  /**
   * Takes from the plan all that could change before it runs.
   * @param {boolean} isLater
   */
  capture(isLater) {
    const { given, steps, group, memo } = this.#plan;
    memo?.retain();
    for (const { program } of steps) {
      if (!this.#programs.has(program)) this.#programs.add(program.retain());
      program.isBuilt = true;
    }
    const targets = findTargets(this.#plan);
    const changed = Array.from(targets, ({ origin }) => spanOf(/** @type {TypedArray} */ (origin)));
    const homes = given.map(({ origin }) => {
      const span = origin && changed.length > 0 ? spanOf(origin) : null;
      return span && changed.some((other) => overlap(span, other)) ? span : null;
    });
    // What a pipeline froze is read anew if the pipeline itself changes it.
    const arrays = given.map(({ shape, value, origin }, index) =>
      homes[index] ? origin : shape === null || value instanceof Slot ? null : value,
    );
    if (!isLater) given.forEach(({ origin }, index) => arrays[index] && finishChanges(origin));

    /** @type {Map<TypedArray, Slot>} */
    const copies = new Map();
    given.forEach((operand, index) => {
      const [{ shape, value, origin }, array, home] = [operand, arrays[index], homes[index]];
      const target = targets.has(operand) ? origin : null;
      /** @type {Entry} */
      const entry = {
        operand: new Operand(shape, shape ? null : value, null),
        slot: null,
        borrowed: null,
        home,
        target,
        turn: null,
      };
      this.#entries.push(entry);
      if (!array) entry.slot = shape && value.retain();
      else if (!isLater && !home) entry.borrowed = array;
      else copies.set(array, (entry.slot = copies.get(array)?.retain() ?? Slot.briefCopyOf(group, array)));
      if (isLater && array && origin && (target || changingLine(origin)))
        entry.turn = new Turn(spanOf(origin), target !== null);
    });
    this.#stepWords = this.#writer.steps(steps);
  }

  get lines() {
    return this.#entries.flatMap(({ turn }) => turn?.line ?? []);
  }

  /**
   * Runs the call into the addon that ends the plan.
   * @param {() => import('../native').Ending} finish
   */
  end(finish) {
    const programs = [...this.#programs];
    try {
      return inThisRealm(finish, (origin) => programs.map(({ reach }) => reach.origins(origin)).find(Boolean));
    } finally {
      programs.forEach(printLog);
    }
  }

  get borrowed() {
    return this.#entries.flatMap(({ borrowed }) => (borrowed ? [borrowed] : []));
  }

  /**
   * @param {Source} source
   * @param {number | null} width
   */
  #shapeOf({ step, part, index }, width) {
    return step ? shapeOfResult(step, part, width) : this.#plan.given[index].shape;
  }

  /**
   * The shapes that a result's pieces are likely to have: a kernel's are as wide as they were last time.
   * @param {Source} source
   */
  #likelyShapes(source) {
    const { step, part, field } = source;
    if (step?.block) {
      const values = step.inputs[0].step ? null : this.#plan.given[step.inputs[0].index].shape;
      return values && step.block.keepsLength ? step.block.resultsFor(values).map(({ shape }) => shape) : [];
    }
    const widths = step?.program.lastWidths.get(`${part} ${field}`) ?? [null];
    return widths.flatMap((width) => this.#shapeOf(source, width) ?? []);
  }

  /** Makes arrays that the addon can write the results straight to, if they have those shapes. */
  #makeRoom() {
    return this.#plan.wanted.map(({ source, stays }) => {
      const shapes = stays ? [] : this.#likelyShapes(source);
      return shapes.map(({ element, extents }) => allocateToFill(element, product(extents), 'the result'));
    });
  }

  /** Describes the plan to the addon. */
  encode() {
    for (const entry of this.#entries) if (entry.turn && entry.slot) entry.slot = entry.turn.catchUp(entry.slot);
    const { wanted, timeout, threads, memo } = this.#plan;
    const arrays = (this.#arrays = this.#makeRoom());
    const deliveries = [
      ...wanted.map(({ source, stays }, index) => ({ source, delivery: stays ? KEEP : arrays[index].length })),
      ...this.#entries.flatMap(({ target }, index) => (target ? { source: new Source(index), delivery: COPY } : [])),
    ];
    const writer = this.#writer;
    const numbers = writer.given(this.#entries).concat(this.#stepWords, writer.wanted(deliveries));
    const words = sharedWords(numbers.length);
    words.set(numbers);
    return {
      words,
      settings: { stages: writer.stages, fields: writer.fields, timeout, threads, memo: memo?.id },
      results: arrays.flat(),
    };
  }

  /**
   * @param {import('../native').Ending} ending
   * @returns {Piece[][]} What is wanted, and then the outcome for each array that `Atomics` has changed.
   */
  decode(ending) {
    const { wanted, group } = this.#plan;
    return Array.from(ending.pieces, (infos, index) => {
      const source = wanted[index]?.source;
      const widths = Array.from(infos, ({ width = null }) => width);
      source?.step?.program.lastWidths.set(`${source.part} ${source.field}`, widths);
      return Array.from(infos, (info, position) => {
        const slot = info.slot === undefined ? null : new Slot(group, info);
        if (slot) this.#made.push(slot);
        const number = source && !source.step ? this.#entries[source.index].operand.value : info.number;
        const contents = slot ?? number ?? this.#arrays[index][position];
        const element = source?.step?.block && elementNamed(info.format);
        const shape = element
          ? flatShape(element, info.length ?? 0)
          : source && this.#shapeOf(source, widths[position]);
        return { field: info.field ?? null, shape: shape ?? null, contents };
      });
    });
  }

  /**
   * The pieces that the caller wants as arrays, and that are still in slots.
   * @param {Piece[][]} pieces
   */
  unread(pieces) {
    const read = pieces.filter((_, index) => this.#plan.wanted[index]?.stays === false);
    return /** @type {(Piece & { shape: {} })[]} */ (read.flat().filter(({ contents }) => contents instanceof Slot));
  }

  /**
   * Nothing can fail any more, so the caller's arrays now get what `Atomics` made of them.
   * @param {Piece[][]} pieces
   * @param {string | undefined} fallback
   * @returns {Outcome}
   */
  commit(pieces, fallback) {
    const results = pieces.slice(0, this.#plan.wanted.length);
    const changes = this.#entries
      .filter(({ target }) => target)
      .map((entry, index) => ({ ...entry, outcome: pieces[results.length + index][0].contents }));
    // Views that overlap have the same outcome there, and it must be added to shared memory only once.
    /** @type {Map<unknown, number>} */
    const storedUpTo = new Map();
    for (const { target, home, slot, turn, outcome } of changes.sort(
      (a, b) => (a.home?.start ?? 0) - (b.home?.start ?? 0),
    )) {
      if (!target || !home || !slot) continue;
      const first = Math.max(home.start, storedUpTo.get(home.buffer) ?? 0);
      inThisRealm(() =>
        addon.storeChanges(target, target[Symbol.toStringTag], slot.id, outcome.id, first - home.start),
      );
      storedUpTo.set(home.buffer, Math.max(first, home.end));
      turn?.record(outcome);
    }
    for (const { contents } of results.flat()) if (contents instanceof Slot) contents.retain();
    return { results, fallbackReason: fallback ?? null };
  }

  release() {
    for (const { slot, turn } of this.#entries) {
      slot?.release();
      turn?.end();
    }
    for (const held of [...this.#made, ...this.#programs]) held.release();
    this.#plan.memo?.release();
  }
}

/** @type {import('./call').Executor['runPlan']} */
function runPlan(plan) {
  const run = new Run(plan);
  try {
    run.capture(false);
    const { words, settings, results } = run.encode();
    const arrays = [...run.borrowed, ...results];
    const ending = run.end(() => addon.runPlan(words, settings, arrays, results.length, plan.group, !isMainThread));
    const pieces = run.decode(ending);
    for (const piece of run.unread(pieces)) piece.contents = readSlot(piece.contents, piece.shape);
    return run.commit(pieces, ending.fallback);
  } finally {
    run.release();
  }
}

/**
 * @param {import('../native').Job} job
 * @param {number} group
 * @returns {import('./queue').Job}
 */
const jobIn = (job, group) => ({ stop: () => job.stop(), finish: () => job.finish(group) });

/**
 * Reads a slot without blocking the thread.
 * @param {Slot} slot
 * @param {import('../data/shapes').Shape} shape
 * @returns {import('./queue').Work<TypedArray>}
 */
function* readLater(slot, shape) {
  if (addon.isAtHand(slot.id)) return readSlot(slot, shape);
  const values = allocateToFill(shape.element, product(shape.extents), 'the result');
  yield (onEnd) => jobIn(addon.Job.read(slot.id, values, onEnd), slot.group);
  return values;
}

/**
 * A generator function that was made anew for each call would keep its result until a full collection.
 * @param {Run} run
 * @param {number} group
 * @returns {import('./queue').Work<Outcome>}
 */
function* runLater(run, group) {
  const { words, settings, results } = run.encode();
  /** @type {import('../native').Ending} */
  const ending = yield (onEnd) => {
    const job = addon.Job.run(words, settings, results, onEnd);
    return { stop: () => job.stop(), finish: () => run.end(() => job.finish(group)) };
  };
  const pieces = run.decode(ending);
  for (const piece of run.unread(pieces)) piece.contents = yield* readLater(piece.contents, piece.shape);
  return run.commit(pieces, ending.fallback);
}

/** @type {import('./call').Executor['startPlan']} */
function startPlan(plan) {
  const run = new Run(plan);
  try {
    run.capture(true);
  } catch (error) {
    run.release();
    throw error;
  }
  return { work: runLater(run, plan.group), lines: run.lines, release: () => run.release() };
}

module.exports = { readLater, runPlan, startPlan };
