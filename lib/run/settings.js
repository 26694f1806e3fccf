'use strict';
// Checks of the settings that decide a result. They run at the call, since settings are public fields.
const { ELEMENTS, checkLength, elementNamed, isArray } = require('../data/arrays');
const { Input } = require('../data/input');
const { getDimensions } = require('../data/kinds');
const { Texture } = require('../data/texture');
const { badArgument, describe } = require('../errors');

/**
 * The public fields of a kernel.
 * @typedef {Record<string, any>} Settings
 */

/** @param {ArrayLike<unknown>} args */
function outputLike(args) {
  const only = args[0];
  if (args.length === 1 && (isArray(only) || only instanceof Input || only instanceof Texture))
    return Array.from(getDimensions(only));
  throw badArgument(
    'the kernel has no `output`: call `setOutput`. Auto output only supported for kernels with only one input, an array',
  );
}

/**
 * With no `output`, a kernel of one array has a cell for each of its elements.
 * @param {Settings} settings
 * @param {ArrayLike<unknown>} args
 * @returns {number[]}
 */
function checkedOutput(settings, args) {
  const output = settings.output ?? outputLike(args);
  if (!isArray(output)) throw badArgument(`kernel.output not an array, but ${describe(output)}`);
  const rank = output.length;
  if (rank < 1) throw badArgument('kernel.output is empty, needs at least 1 value');
  if (rank > 3) throw badArgument(`kernel.output has ${rank} dimensions; the most is 3`);
  if (settings.graphical && rank !== 2) throw badArgument('Output must have 2 dimensions on graphical mode');
  const checked = new Array(rank);
  let cells = 1;
  for (let axis = 0; axis < rank; axis++) {
    const length = output[axis];
    if (!Number.isInteger(length) || length < 1) {
      throw badArgument(
        `kernel.output[${axis}] incorrectly defined as \`${describe(length)}\`, needs to be numeric, and greater than 0, and whole`,
      );
    }
    checked[axis] = length;
    cells *= length;
  }
  checkLength(cells, 'the output');
  return checked;
}

/** @type {(name: string, value: unknown, expected: string) => Error} */
const bad = (name, value, expected) => badArgument(`the setting \`${name}\` is ${describe(value)}, not ${expected}`);

/**
 * The array that a cell is stored in. A reduction stores none, and so rounds no more than it computes.
 * @param {Settings} settings
 * @param {boolean} computesDoubles
 */
function resultElement({ format, precision, reduce }, computesDoubles) {
  if (!format)
    return precision === 'double' || (reduce && computesDoubles) ? ELEMENTS.Float64Array : ELEMENTS.Float32Array;
  const element = elementNamed(typeof format === 'function' ? format.name : format);
  if (!element) throw bad('format', format, `one of ${Object.keys(ELEMENTS).join(', ')}`);
  return element;
}

/**
 * The array that a reduction gives, where it gives more than one number.
 * @param {string | null} reduce
 * @param {import('../data/arrays').Element} element As `resultElement` gives it.
 */
function reducedElement(reduce, element) {
  if (reduce?.startsWith('arg')) return ELEMENTS.Uint32Array;
  return element.size >= 4 && element !== ELEMENTS.Float32Array ? ELEMENTS.Float64Array : ELEMENTS.Float32Array;
}

/**
 * The one axis that is reduced. It is null for the only axis of an output too, since that leaves a number.
 * @param {Settings} settings
 */
function reducedAxis({ reduce, reduceAxis, output }) {
  if (reduceAxis == null) return null;
  const axis = ['x', 'y', 'z'].indexOf(reduceAxis);
  if (axis < 0) throw bad('reduceAxis', reduceAxis, "'x', 'y' or 'z'");
  if (!reduce) throw badArgument('`reduceAxis` says which axis to reduce, but not how; set `reduce` too');
  if (!isArray(output)) throw badArgument('a kernel with `reduceAxis` needs an `output`: call `setOutput`');
  if (axis >= output.length) throw badArgument(`\`reduceAxis\` is '${reduceAxis}', which the output [${output}] lacks`);
  return output.length > 1 ? axis : null;
}

/**
 * @param {unknown} timeout
 * @returns {number} 0 for none.
 */
function checkedTimeout(timeout) {
  if (timeout == null || timeout === false) return 0;
  if (typeof timeout === 'number' && timeout >= 0) return timeout;
  throw bad('timeout', timeout, 'a number of milliseconds');
}

/**
 * @param {any} signal
 * @returns {AbortSignal | null}
 */
function checkedSignal(signal) {
  if (signal && typeof signal.addEventListener !== 'function') throw bad('signal', signal, 'an AbortSignal');
  return signal || null;
}

/** @param {Settings} settings */
function checkCompileSettings({ precision, loopMaxIterations, constants, scope, reduce, graphical, colorDepth }) {
  if (precision != null && !['single', 'double', 'unsigned'].includes(precision))
    throw bad('precision', precision, "'single', 'double' or 'unsigned'");
  if (reduce && !['sum', 'min', 'max', 'argmin', 'argmax'].includes(reduce))
    throw bad('reduce', reduce, "'sum', 'min', 'max', 'argmin' or 'argmax'");
  if (reduce && graphical)
    throw badArgument('a graphical kernel has no numbers to reduce; drop `reduce` or `graphical`');
  if (colorDepth != null && colorDepth !== 8 && colorDepth !== 16) throw bad('colorDepth', colorDepth, '8 or 16');
  if (loopMaxIterations != null && !(typeof loopMaxIterations === 'number' && loopMaxIterations >= 0)) {
    throw bad('loopMaxIterations', loopMaxIterations, 'a positive number');
  }
  if (constants != null && typeof constants !== 'object') throw bad('constants', constants, 'an object');
  if (scope != null && typeof scope !== 'object') throw bad('scope', scope, 'an object');
}

module.exports = {
  checkCompileSettings,
  checkedOutput,
  checkedSignal,
  checkedTimeout,
  reducedAxis,
  reducedElement,
  resultElement,
};
