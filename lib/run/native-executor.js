'use strict';
// The executor that compiles kernels, and runs them in the addon.
const addon = require('../addon');
const { Operand, isUsable, readOperand } = require('../data/operands');
const { Slot } = require('../data/slot');
const { badArgument, describe, inThisRealm } = require('../errors');
const { runCall } = require('./native-call');
const { finishChanges } = require('./ledger');
const { runPlan, startPlan } = require('./native-plan');

/** @type {import('./call').Executor['read']} */
function read(value, what, reading, holdsVectors, isConstant) {
  const operand = readOperand(value, what, reading, holdsVectors);
  // A constant is an error only if the compiler finds that the kernel reads it.
  if (isConstant || isUsable(operand)) return operand;
  throw badArgument(
    `${what} is ${describe(value)}; pass a number, a boolean, an array, an Input, a Texture or an image`,
  );
}

/** @type {import('./call').Executor['freezer']} */
function freezer(group) {
  /** @type {Map<number, Slot>} By the hash of their bytes. A traced loop may edit an array between two steps. */
  const copies = new Map();
  return (operand) => {
    const { shape, value, origin, wordRows } = operand;
    if (shape === null || value instanceof Slot) return operand;
    finishChanges(origin);
    const hash = inThisRealm(() => addon.hashOf(value));
    const earlier = copies.get(hash);
    const isRepeat = earlier && inThisRealm(() => addon.slotEquals(earlier.id, value));
    const slot = isRepeat ? earlier.retain() : Slot.copyOf(group, value);
    copies.set(hash, slot);
    operand.release();
    return Object.assign(new Operand(shape, slot, origin), { wordRows });
  };
}

/** @type {import('./call').Executor} */
const nativeExecutor = {
  compiles: true,
  read,
  isMixed: (operand) => operand.isMixed,
  release: (operand) => operand.release(),
  freezer,
  runCall,
  runPlan,
  startPlan,
};

module.exports = { nativeExecutor };
