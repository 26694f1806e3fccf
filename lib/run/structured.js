'use strict';
// The calls that have more than operands: objects, strings, or data under outer names.
const { isDeepStrictEqual } = require('node:util');
const { describeStructure } = require('../data/structure');
const { isOpaque, needsStructure } = require('../data/values');
const { usedConstants } = require('./program');

/**
 * @typedef {import('./program').Program} Program
 * @typedef {(value: unknown) => unknown} Resolve As in `Reader`.
 */

/** Takes the place of an argument or a constant that the structure has. */
const REPLACED = Symbol('replaced');

/**
 * @param {unknown} value
 * @param {boolean} isConstant Only a constant may be a function.
 * @param {(value: unknown) => boolean} isStructure
 * @param {Resolve} [resolve]
 */
function isStructured(value, isConstant, isStructure, resolve) {
  if (typeof value === 'number') return false;
  return !resolve?.(value) && (isStructure(value) || (isConstant && typeof value === 'function'));
}

/**
 * Null for a call that `program` takes as it is.
 * @param {Program} program
 * @param {import('./settings').Settings} kernel
 * @param {import('./program').Contract} contract
 * @param {unknown[]} values The arguments, and then the program's constants.
 * @param {(value: unknown) => boolean} isStructure Decides only whether the call has any.
 * @param {Resolve} [resolve]
 * @returns {{ program: Program, values: unknown[], leaves: { value: unknown, label: string }[] } | null}
 */
function structuredCall(program, kernel, contract, values, isStructure, resolve) {
  const { reach, constantNames } = program;
  const count = values.length - constantNames.length;
  let needsVariant = program.isLive;
  for (let index = 0; index < values.length && !needsVariant; index++)
    needsVariant = isStructured(values[index], index >= count, isStructure, resolve);
  if (!needsVariant || program.devFunction) return null;

  let all = values;
  const roots = () => {
    const names = usedConstants(kernel.constants, contract, reach.constants);
    // A getter runs once for each call.
    const constantOf = (/** @type {string} */ name) =>
      constantNames.includes(name) ? values[count + constantNames.indexOf(name)] : kernel.constants[name];
    all = [...values.slice(0, count), ...names.map(constantOf)];
    return all.flatMap((value, position) => {
      const isConstant = position >= count;
      const text = isConstant ? names[position - count] : (reach.parameters.names[position] ?? `#${position + 1}`);
      const root = isConstant ? /** @type {const} */ ('constant') : /** @type {const} */ ('argument');
      return isStructured(value, isConstant, needsStructure, resolve)
        ? [{ position, value, path: { root, text, depth: 0 } }]
        : [];
    });
  };
  const description = describeStructure(reach, roots, resolve);
  for (const [position] of description.surroundings.replaced) all[position] = REPLACED;
  return { program: program.variant(kernel, description), values: all, leaves: description.leaves };
}

/**
 * Gives a function that tells whether the data under a kernel's outer names has changed since now.
 * @param {import('../data/reach').Reach} reach
 */
function watchOuterData(reach) {
  const read = () => {
    const { key, leaves, otherTexts } = describeStructure(reach, () => []);
    return { key, otherTexts, values: leaves.map(({ value }) => value) };
  };
  const now = read();
  // A texture or an image may be refilled at any time.
  if (now.values.some(isOpaque)) return () => true;
  /** @type {(value: any) => unknown} */
  const copyOf = (value) =>
    Array.isArray(value)
      ? value.map(copyOf)
      : typeof value === 'object'
        ? Uint8Array.prototype.slice.call(value)
        : value;
  const before = { ...now, values: copyOf(now.values) };
  return () => !isDeepStrictEqual(read(), before);
}

module.exports = { REPLACED, structuredCall, watchOuterData };
