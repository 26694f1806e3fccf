'use strict';
// Calls and plans as lists of numbers, which cross to the addon far faster than objects do.
// src/napi/words.rs and src/napi/plan.rs read them.
const { typeCodeOf } = require('../data/operands');

/**
 * @typedef {import('../data/operands').Operand} Operand
 * @typedef {import('./plan').Source} Source
 */

/** The three sizes of the output, and the two halves of the seed. */
const FIXED_PARAMS = 5;
/** In place of a count of arrays to read a result into: it stays where it is, or comes to the host's memory. */
const [KEEP, COPY] = [-1, -2];

let shared = new Float64Array(256);

/**
 * Room for a description that goes to the addon before any user code runs. A new array for each would
 * also make V8 collect while a large result is in flight, and then keep that result for longer.
 * @param {number} count
 */
function sharedWords(count) {
  if (count > shared.length) shared = new Float64Array(2 * count);
  return shared;
}

/** @param {Operand[]} operands */
function mostSignatureWords(operands) {
  return 2 + FIXED_PARAMS + 5 * operands.length;
}

/**
 * @param {Float64Array | number[]} words
 * @param {number} at
 * @param {number[]} output
 * @param {import('./random').RandomStream | null} random
 * @returns {number} Where the next word goes, as the other writers give too.
 */
function writeFixedParams(words, at, output, random) {
  words[at++] = output[0];
  words[at++] = output.length > 1 ? output[1] : 1;
  words[at++] = output.length > 2 ? output[2] : 1;
  words[at++] = random ? random.next() : 0;
  words[at++] = random ? random.next() : 0;
  return at;
}

/**
 * An array's extents, or a number's value.
 * @param {Float64Array | number[]} words
 * @param {number} at
 * @param {Operand} operand
 */
function writeParams(words, at, { shape, value }) {
  if (shape !== null) for (let axis = 0; axis < shape.extents.length; axis++) words[at++] = shape.extents[axis];
  else if (typeof value === 'number' || typeof value === 'boolean') words[at++] = +value;
  return at;
}

/**
 * What the compiler needs to know of a call: the type of each input, and then all parameters.
 * @param {Float64Array} words
 * @param {number} at
 * @param {number[]} output
 * @param {Operand[]} operands
 * @param {import('./random').RandomStream | null} random
 */
function writeSignature(words, at, output, operands, random) {
  words[at++] = operands.length;
  for (let index = 0; index < operands.length; index++) words[at++] = typeCodeOf(operands[index]);
  const countAt = at++;
  at = writeFixedParams(words, at, output, random);
  for (let index = 0; index < operands.length; index++) at = writeParams(words, at, operands[index]);
  words[countAt] = at - countAt - 1;
  return at;
}

/**
 * @param {number[]} output
 * @param {Operand[]} operands
 */
function signatureOf(output, operands) {
  const words = new Float64Array(mostSignatureWords(operands));
  writeSignature(words, 0, output, operands, null);
  return words;
}

/** Writes a plan in three parts, which must come in the order `given`, `steps`, `wanted`. */
class PlanWriter {
  /** @type {string[]} */
  fields = [];
  /** @type {import('../native').PlanSettings['stages']} */
  stages = [];
  #givenCount;

  /** @param {number} givenCount */
  constructor(givenCount) {
    this.#givenCount = givenCount;
  }

  /**
   * @param {{ operand: Operand, slot: import('../data/slot').Slot | null, home: import('../data/arrays').Span | null }[]} entries
   *   An array with no slot is borrowed.
   */
  given(entries) {
    const words = [entries.length];
    const buffers = [...new Set(entries.map(({ home }) => home?.buffer))];
    for (const { operand, slot, home } of entries) {
      words.push(typeCodeOf(operand));
      writeParams(words, words.length, operand);
      if (operand.shape) words.push(slot?.id ?? -1, home ? buffers.indexOf(home.buffer) : -1, home?.start ?? 0);
    }
    return words;
  }

  /** @param {import('./plan').Step[]} steps Their seeds are drawn now. */
  steps(steps) {
    const words = [steps.length];
    /** @type {Map<unknown, number>} The latest stage of each program. */
    const stageOf = new Map();
    for (const { program, output, inputs, timeout, uniforms, random, form } of steps) {
      let stage = stageOf.get(program) ?? -1;
      if (this.stages[stage]?.timeout !== timeout || this.stages[stage].uniforms !== uniforms)
        stageOf.set(program, (stage = this.stages.push({ program: program.id, uniforms, timeout }) - 1));
      words.push(stage, form.isOneRun ? 0 : output.length);
      writeFixedParams(words, words.length, output, random);
      words.push(inputs.length);
      for (const source of inputs) this.#source(words, source);
    }
    return words;
  }

  /** @param {{ source: Source, delivery: number }[]} wanted A delivery is a count of arrays, `KEEP` or `COPY`. */
  wanted(wanted) {
    const words = [wanted.length];
    for (const { source, delivery } of wanted) {
      this.#source(words, source);
      words.push(delivery);
    }
    return words;
  }

  /**
   * @param {number[]} words
   * @param {Source} source
   */
  #source(words, { step, index, field }) {
    if (field !== null && !this.fields.includes(field)) this.fields.push(field);
    words.push(step ? this.#givenCount + index : index, field === null ? -1 : this.fields.indexOf(field));
  }
}

module.exports = {
  COPY,
  FIXED_PARAMS,
  KEEP,
  PlanWriter,
  mostSignatureWords,
  sharedWords,
  signatureOf,
  writeFixedParams,
  writeSignature,
};
