'use strict';
// Which of the caller's arrays `Atomics` will change, and whether they can be changed.
const { overlap, spanOf } = require('../data/arrays');
const { Operand } = require('../data/operands');
const { badArgument } = require('../errors');
const { shapeOfResult } = require('./call');
const { pieceAt } = require('./plan');

/** A step's result, of which only the shape is known yet. It belongs to the plan, so `Atomics` may change it. */
class Intermediate extends Operand {}

/**
 * @param {Operand} operand
 * @param {import('../data/arrays').Span} span
 */
const copiesFrom = ({ wordRows }, span) => wordRows.some((row) => overlap(span, spanOf(row)));

const sameMemory = () =>
  badArgument('an array that `Atomics` changes and another input are the same memory; pass it once, or pass a copy');

/**
 * Why `Atomics` cannot change one of a call's arrays, if it cannot. A kernel would not see its own
 * changes under a second name, so that is refused.
 * @param {Operand[]} arrays
 * @param {number} position
 */
function refusalOf(arrays, position) {
  const target = arrays[position];
  const isOwn = target instanceof Intermediate;
  if (!isOwn && !target?.origin)
    return badArgument(
      '`Atomics` can change only an Int32Array or a Uint32Array, and `this.atomicAdd` an array of floats too, but not a plain array or a Texture',
    );
  for (let index = 0; index < arrays.length; index++) {
    const other = arrays[index];
    if (index === position) continue;
    if (other === target) return sameMemory();
    if (isOwn || !target.origin) continue;
    const span = spanOf(target.origin);
    if ((other.origin && overlap(span, spanOf(other.origin))) || copiesFrom(other, span)) return sameMemory();
  }
  return null;
}

/**
 * @param {Operand[]} operands Those of one call.
 * @param {number[]} written Positions among the arrays.
 * @returns {Error | null} The reason for refusing the call, if there is one.
 */
function findRefusal(operands, written) {
  if (written.length === 0) return null;
  const arrays = [];
  for (let index = 0; index < operands.length; index++) if (operands[index].shape) arrays.push(operands[index]);
  let refusal = null;
  for (let index = 0; index < written.length; index++) refusal ??= refusalOf(arrays, written[index]);
  return refusal;
}

/**
 * @param {Operand[]} operands
 * @param {number[]} written
 * @returns {Operand[]} Those that are written.
 */
function checkWritten(operands, written) {
  const refusal = findRefusal(operands, written);
  if (refusal) throw refusal;
  const arrays = operands.filter(({ shape }) => shape !== null);
  return Array.from(written, (position) => arrays[position]);
}

/**
 * Follows the shapes through a plan's steps, without running them.
 * @param {import('./plan').Plan} plan
 * @returns {Set<Operand>} Those of `plan.given` that some step changes.
 */
function findTargets({ given, steps }) {
  /** @type {Set<Operand>} */
  const targets = new Set();
  const lastToChange = steps.findLastIndex(({ program }) => program.reach.usesAtomics);
  /** @type {{ field: string | null, operand: Operand }[][]} */
  const results = [];
  for (const step of steps.slice(0, lastToChange + 1)) {
    const operands = step.inputs.map((source) =>
      source.step ? pieceAt(results, source).operand : given[source.index],
    );
    if (step.block) {
      if (!operands[0].shape) throw badArgument('`values` is not an array or a Texture');
      const made = step.block.resultsFor(operands[0].shape);
      results.push(made.map(({ field, shape }) => ({ field, operand: new Intermediate(shape, 1, null) })));
      continue;
    }
    const { outputs, written } = step.program.findLayout(step.output, operands);
    for (const target of checkWritten(operands, written)) if (!(target instanceof Intermediate)) targets.add(target);
    const first = results.length;
    for (const { part, field = null, width = null } of outputs) {
      // The outcome of a reduction is not known yet, and any number has the same type.
      (results[first + part] ??= []).push({
        field,
        operand: new Intermediate(shapeOfResult(step, part, width), 1, null),
      });
    }
  }
  for (const { origin } of targets)
    if (origin && given.some((operand) => copiesFrom(operand, spanOf(origin)))) throw sameMemory();
  return targets;
}

module.exports = { checkWritten, findRefusal, findTargets };
