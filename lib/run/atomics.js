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
 * A kernel would not see its own changes under a second name, so that is refused.
 * @param {Operand[]} operands Those of one call.
 * @param {number[]} written Positions among the arrays.
 * @returns {Operand[]} Those that are written.
 */
function checkWritten(operands, written) {
  if (written.length === 0) return [];
  const arrays = operands.filter(({ shape }) => shape !== null);
  return Array.from(written, (position) => {
    const [target, others] = [arrays[position], arrays.toSpliced(position, 1)];
    if (others.includes(target)) throw sameMemory();
    if (target instanceof Intermediate) return target;
    if (!target.origin)
      throw badArgument('`Atomics` can change only an Int32Array or a Uint32Array, not a plain array or a Texture');
    const span = spanOf(target.origin);
    if (others.some((other) => (other.origin && overlap(span, spanOf(other.origin))) || copiesFrom(other, span)))
      throw sameMemory();
    return target;
  });
}

/**
 * Follows the shapes through a plan's steps, without running them.
 * @param {import('./plan').Plan} plan
 * @returns {Set<Operand>} Those of `plan.given` that some step changes.
 */
function findTargets({ given, steps }) {
  /** @type {Set<Operand>} */
  const targets = new Set();
  const lastToChange = steps.findLastIndex(({ program }) => program.usage.usesAtomics);
  /** @type {{ field: string | null, operand: Operand }[][]} */
  const results = [];
  for (const step of steps.slice(0, lastToChange + 1)) {
    const operands = step.inputs.map((source) =>
      source.step ? pieceAt(results, source).operand : given[source.index],
    );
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

module.exports = { checkWritten, findTargets };
