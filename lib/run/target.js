'use strict';
// The array that `kernel.into` writes to.
const { checkAttached, elementOf, isAmongThreads, overlap, spanOf } = require('../data/arrays');
const { badArgument, describe } = require('../errors');
const { finishChanges } = require('./ledger');

class Target {
  /** @param {any} array */
  constructor(array) {
    const element = elementOf(array);
    if (!element) throw badArgument(`the target of \`into\` is ${describe(array)}, not a typed array`);
    /** @type {import('../data/arrays').TypedArray} */
    this.array = array;
    this.element = element;
    finishChanges(array);
  }

  /** @param {number | null} length That of the flat result, or null if there are several results. */
  check(length) {
    if (length === this.array.length) return;
    if (length === null)
      throw badArgument('`into` fills one array, but this kernel gives several results; call it with `flat: true`');
    checkAttached(this.array, 'the target of `into`');
    throw badArgument(`the target of \`into\` has length ${this.array.length}, but the result has ${length} numbers`);
  }

  /**
   * Whether a kernel may write straight to it, while it reads `operands`.
   * @param {import('../data/arrays').Element} element
   * @param {import('../data/operands').Operand[]} operands
   */
  takesDirectly(element, operands) {
    if (element !== this.element || isAmongThreads(this.array)) return false;
    const span = spanOf(this.array);
    return !operands.some(({ origin }) => origin && overlap(span, spanOf(origin)));
  }
}

module.exports = { Target };
