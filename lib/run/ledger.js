'use strict';
// Keeps the order of calls on memory that `Atomics` changes.
//
// An async call copies its arrays when it is made. If an earlier call is yet to change one of them,
// that copy is out of date. So while a call in flight may change a buffer, the buffer has a ledger:
// every call that uses it stands in one line, and the changes are kept for those that still wait.
//
//   count.exec(bins)   stands first, and records its outcome for `bins`
//   read.exec(bins)    waits, and then lays that outcome over its own copy
//   read(bins)         is synchronous, and so drives both to their end first
const addon = require('../addon');
const { overlap, spanOf } = require('../data/arrays');
const { Slot } = require('../data/slot');
const { Line } = require('./queue');

/** @typedef {import('../data/arrays').Span} Span */

/** @type {Map<Span['buffer'], Ledger>} */
const ledgers = new Map();

class Ledger {
  line = new Line();
  turns = 0;
  writers = 0;
  /** Counts the changes, so that a call can tell those that came after its copy. */
  clock = 0;
  /** @type {{ span: Span, slot: Slot, time: number }[]} Oldest first. */
  changes = [];
}

/** One array's place in the ledger of its buffer. */
class Turn {
  #ledger;
  #span;
  #writes;
  #since;

  /**
   * @param {Span} span
   * @param {boolean} writes
   */
  constructor(span, writes) {
    const ledger = ledgers.get(span.buffer) ?? new Ledger();
    ledgers.set(span.buffer, ledger);
    ledger.turns++;
    ledger.writers += Number(writes);
    this.#ledger = ledger;
    this.#span = span;
    this.#writes = writes;
    this.#since = ledger.clock;
  }

  get line() {
    return this.#ledger.line;
  }

  /**
   * @param {Slot} copy The array as it was at the call. This releases it.
   * @returns {Slot} The same, with what earlier calls have changed since.
   */
  catchUp(copy) {
    for (const { span, slot, time } of this.#ledger.changes) {
      if (time <= this.#since || !overlap(span, this.#span)) continue;
      const old = copy;
      copy = Slot.filledBy(old.group, (id) => addon.overlaySlot(id, old.id, this.#span.start, slot.id, span.start));
      old.release();
    }
    return copy;
  }

  /** @param {Slot} outcome What the call made of the array. */
  record(outcome) {
    const [ledger, span] = [this.#ledger, this.#span];
    const isCovered = (/** @type {{ span: Span }} */ old) => span.start <= old.span.start && old.span.end <= span.end;
    for (const old of ledger.changes.filter(isCovered)) old.slot.release();
    ledger.changes = ledger.changes.filter((old) => !isCovered(old));
    ledger.changes.push({ span, slot: outcome.retain(), time: ++ledger.clock });
  }

  end() {
    const ledger = this.#ledger;
    ledger.writers -= Number(this.#writes);
    if (--ledger.turns > 0) return;
    ledgers.delete(this.#span.buffer);
    for (const { slot } of ledger.changes) slot.release();
  }
}

/**
 * The line of the calls on the memory of `array`, if one of them is yet to change it.
 * @param {import('../data/arrays').TypedArray | null} array
 */
function changingLine(array) {
  if (ledgers.size === 0 || array === null) return null;
  const ledger = ledgers.get(spanOf(array).buffer);
  return ledger && ledger.writers > 0 ? ledger.line : null;
}

/**
 * Blocks until no call in flight will change the memory of `array`.
 * @param {import('../data/arrays').TypedArray | null} array
 */
function finishChanges(array) {
  changingLine(array)?.flush();
}

/** Whether any call in flight may change any memory. */
function hasLedgers() {
  return ledgers.size > 0;
}

module.exports = { Turn, changingLine, finishChanges, hasLedgers };
