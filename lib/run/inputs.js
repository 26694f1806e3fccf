'use strict';
// Reads a call's arguments and constants, and finds the program that takes them.
const { needsStructure, startsAsStructure } = require('../data/values');
const { REPLACED, structuredCall } = require('./structured');

/**
 * @typedef {import('./program').Program} Program
 *
 * @typedef {object} Given
 * @property {Program} base The kernel's program for calls that have only operands.
 * @property {import('./settings').Settings} kernel
 * @property {import('./program').Contract} contract
 * @property {string[] | null} argumentTypes As declared.
 * @property {unknown[]} values The arguments, and then the constants of `base`.
 */

/** @param {unknown} type */
const holdsVectors = (type) => typeof type === 'string' && /^Array[1-3]D\(\d+\)$/.test(type);

/**
 * @template Input
 * @param {{ program: Program, inputs: Input[] }} read
 * @param {import('./call').Reader<Input>} reader
 */
function release({ program, inputs }, reader) {
  inputs.forEach((input) => reader.release(input));
  program.release();
}

/**
 * @template Input
 * @param {Given} given
 * @param {import('./call').Reader<Input>} reader
 * @param {(value: unknown) => boolean} isStructure
 */
function readWith({ base, kernel, contract, argumentTypes, values: givenValues }, reader, isStructure) {
  const count = givenValues.length - base.constantNames.length;
  const structured = structuredCall(base, kernel, contract, givenValues, isStructure, reader.resolve);
  const [program, values] = [(structured?.program ?? base).retain(), structured?.values ?? givenValues];
  /** @type {Input[]} */
  const inputs = [];
  try {
    const { reading, constantNames, argumentLabels, constantLabels } = program;
    for (let index = 0; index < values.length; index++) {
      const [value, isConstant] = [values[index], index >= count];
      const what = isConstant ? constantLabels[index - count] : (argumentLabels[index] ?? `argument ${index + 1}`);
      const type = isConstant ? kernel.constantTypes?.[constantNames[index - count]] : argumentTypes?.[index];
      inputs.push(reader.read(value, what, reading, holdsVectors(type), isConstant || value === REPLACED));
    }
    if (structured)
      for (const { value, label } of structured.leaves) inputs.push(reader.read(value, label, reading, false, true));
  } catch (error) {
    release({ program, inputs }, reader);
    throw error;
  }
  return { program, inputs };
}

/**
 * The caller must release the program and the inputs.
 *
 * An array such as `[[1, 2], [3, true]]` needs a structure, but to look for its boolean takes half as long as to
 * copy it. So this guesses from the first element, and starts again if copying shows that the guess may be wrong.
 * @template Input
 * @param {Given} given
 * @param {import('./call').Reader<Input>} reader
 */
function readInputs(given, reader) {
  if (reader.isMixed) {
    try {
      const guessed = readWith(given, reader, startsAsStructure);
      if (!guessed.inputs.some(reader.isMixed)) return guessed;
      release(guessed, reader);
    } catch (error) {
      // Ragged rows are an error for an operand, and not for a structure.
      if (!given.values.some((value) => !startsAsStructure(value) && needsStructure(value))) throw error;
    }
  }
  return readWith(given, reader, needsStructure);
}

module.exports = { readInputs };
