'use strict';
// Checks of the settings that decide a result. They run at the call, since settings are public fields.
const { TYPED_ARRAYS, checkLength, isArray } = require('./arrays');
const { badArgument, describe } = require('./errors');
const { Input } = require('./input');
const { Texture } = require('./texture');
const { getDimensions } = require('./utils');

/** @typedef {import('./kernel').Kernel} Kernel */

/**
 * With no `output`, a kernel of one array has a cell for each of its elements.
 * @param {Kernel} kernel
 * @param {ArrayLike<unknown>} args
 * @returns {number[]}
 */
function checkedOutput({ output, graphical }, args) {
  if (output == null) {
    const [only] = Array.from(args);
    if (args.length !== 1 || !(isArray(only) || only instanceof Input || only instanceof Texture)) {
      throw badArgument(
        'the kernel has no `output`: call `setOutput`. Auto output only supported for kernels with only one input, an array',
      );
    }
    output = Array.from(getDimensions(only));
  }
  if (!isArray(output)) throw badArgument(`kernel.output not an array, but ${describe(output)}`);
  if (output.length < 1) throw badArgument('kernel.output is empty, needs at least 1 value');
  if (output.length > 3) throw badArgument(`kernel.output has ${output.length} dimensions; the most is 3`);
  if (graphical && output.length !== 2) throw badArgument('Output must have 2 dimensions on graphical mode');
  const checked = [];
  let cells = 1;
  for (let axis = 0; axis < output.length; axis++) {
    const length = output[axis];
    if (!Number.isInteger(length) || length < 1) {
      throw badArgument(
        `kernel.output[${axis}] incorrectly defined as \`${describe(length)}\`, needs to be numeric, and greater than 0, and whole`,
      );
    }
    checked.push(length);
    cells *= length;
  }
  checkLength(cells, 'the output');
  return checked;
}

/** @type {(name: string, value: unknown, expected: string) => Error} */
const bad = (name, value, expected) => badArgument(`the setting \`${name}\` is ${describe(value)}, not ${expected}`);

/**
 * The array that a cell is stored in. A reduction stores none, and so rounds no more than it computes.
 * @param {Kernel} kernel
 */
function resultClass({ format, precision, reduce, contract }) {
  const isDouble = precision === 'double' || (reduce && contract.computesDoubles && precision !== 'single');
  if (!format) return isDouble ? Float64Array : Float32Array;
  const Type = TYPED_ARRAYS.get(typeof format === 'function' ? format.name : format);
  if (!Type) throw bad('format', format, `one of ${[...TYPED_ARRAYS.keys()].join(', ')}`);
  return Type;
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

/** @param {Kernel} kernel */
function checkCompileSettings({ precision, loopMaxIterations, constants, reduce, graphical }) {
  if (precision != null && !['single', 'double', 'unsigned'].includes(precision))
    throw bad('precision', precision, "'single', 'double' or 'unsigned'");
  if (reduce && !['sum', 'min', 'max'].includes(reduce)) throw bad('reduce', reduce, "'sum', 'min' or 'max'");
  if (reduce && graphical)
    throw badArgument('a graphical kernel has no numbers to reduce; drop `reduce` or `graphical`');
  if (loopMaxIterations != null && !(typeof loopMaxIterations === 'number' && loopMaxIterations >= 0)) {
    throw bad('loopMaxIterations', loopMaxIterations, 'a positive number');
  }
  if (constants != null && typeof constants !== 'object') throw bad('constants', constants, 'an object');
}

/**
 * @param {{ names: string[], required: number, takesMore: boolean }} parameters
 * @param {number} count
 */
function checkArgumentCount({ names, required, takesMore }, count) {
  if (count >= required && (count <= names.length || takesMore)) return;
  const problem =
    count < required
      ? `not enough arguments for kernel: \`${names[count]}\` is missing`
      : 'too many arguments for kernel';
  throw badArgument(`${problem}. It takes ${names.length} (${names.join(', ')}) and got ${count}`);
}

module.exports = {
  checkArgumentCount,
  checkCompileSettings,
  checkedOutput,
  checkedSignal,
  checkedTimeout,
  resultClass,
};
