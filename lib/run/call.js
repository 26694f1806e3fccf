'use strict';
// A call: all that decides what a kernel computes and returns, taken from its settings at one moment.
// Nothing changes a call once it is made. Every way to run a kernel starts from one, and hands it to
// an executor: at once, as a plan of one step, or as a step of a pipeline.
const { product } = require('../data/arrays');
const { NUMBERS, PIXELS, resultShape } = require('../data/shapes');
const { badArgument } = require('../errors');

/**
 * @typedef {import('../data/operands').Operand} Operand
 * @typedef {import('../data/results').Piece} Piece
 * @typedef {import('./program').Program} Program
 */

/**
 * @template [Input=Operand]
 * @typedef {object} Call
 * @property {Program} program
 * @property {import('./blocks').Block} [block] The same as `program`, if the step is a building block and no kernel.
 * @property {number[]} output
 * @property {Input[]} inputs The arguments, and the constants that the program uses, and the leaves of its structure.
 * @property {number} timeout In milliseconds, or 0.
 * @property {import('../native').Uniform[]} uniforms
 * @property {import('./random').RandomStream} random Each run draws its seed from this.
 * @property {Form} form
 */

/**
 * What the caller gets.
 * @typedef {object} Form
 * @property {boolean} keepsOnDevice Whether arrays come as textures. Pixels always stay on the device.
 * @property {boolean} givesTexturesAway Whether those are new at each call, and not refilled.
 * @property {boolean} givesPixels Whether a graphical kernel returns its picture, too.
 * @property {boolean} isOneRun Whether a result has a single axis, as later kernels see it.
 * @property {boolean} isFlat Whether it is read back as one typed array.
 * @property {boolean} answersToArray
 * @property {(string | number)[] | null} properties Those of a kernel map's sub-kernels.
 */

/**
 * @typedef {object} Outcome
 * @property {Piece[][]} results Of a call, the kernel's and then each sub-kernel's. Of a plan, what it wants.
 * @property {string | null} fallbackReason
 */

/**
 * Turns a call's arguments and constants into its inputs.
 * @template Input
 * @typedef {object} Reader
 * @property {(value: unknown, what: string, reading: import('../data/operands').Reading, holdsVectors: boolean,
 *   isConstant: boolean) => Input} read
 * @property {(value: unknown) => unknown} [resolve] In a pipeline: what a value stands for, if it is not there yet.
 * @property {(input: Input) => boolean} [isMixed] As in `Operand`. Only a reader that can undo a read by `release` has it.
 * @property {(input: Input) => void} release For those that have been read when a later one fails.
 */

/**
 * What runs calls: the addon, or in `dev` mode the function itself.
 * @typedef {object} Executor
 * @property {boolean} compiles
 * @property {Reader<Operand>['read']} read
 * @property {Reader<Operand>['isMixed']} [isMixed]
 * @property {(operand: Operand) => void} release
 * @property {(group: number) => (operand: Operand) => Operand} freezer Gives a function that takes
 *   operands and copies them, so that later edits do not reach them. It holds equal arrays once.
 * @property {(call: Call, target: import('./target').Target | null) => Outcome} runCall It may put the result in `target`.
 * @property {(plan: import('./plan').Plan) => Outcome} runPlan
 * @property {(plan: import('./plan').Plan) => import('./queue').Task<Outcome>} startPlan The plan's
 *   inputs are copied now, so the caller may release them.
 */

/**
 * The shape of one array that a call makes, or null if the call reduces it to a number.
 * @param {Call<unknown>} call
 * @param {number} part 0 for the kernel's result, then those of its sub-kernels.
 * @param {number | null} width The length of a cell that is an array.
 * @returns {import('../data/shapes').Shape | null}
 */
function shapeOfResult({ program, output, form }, part, width) {
  if (program.reduces) {
    const { reducedElement: element, reducedAxis } = program;
    if (reducedAxis === null) return width === null ? null : { element, cells: NUMBERS, extents: [width] };
    return arrayShape(element, output.toSpliced(reducedAxis, 1), width, form);
  }
  if (isPicture(program, part))
    return { element: program.pixelElement, cells: PIXELS, extents: [output[1], output[0], 4] };
  return arrayShape(program.element, output, width, form);
}

/**
 * @param {import('../data/arrays').Element} element
 * @param {number[]} output
 * @param {number | null} width
 * @param {Form} form
 */
function arrayShape(element, output, width, { isOneRun }) {
  if (isOneRun) return { element, cells: NUMBERS, extents: [product(output) * (width ?? 1)] };
  return resultShape(element, output, width);
}

/**
 * @param {Program} program
 * @param {number} part
 */
function isPicture(program, part) {
  return part === 0 && program.isGraphical;
}

/**
 * @param {Call<unknown>} call
 * @param {number} part
 */
function staysOnDevice({ program, form }, part) {
  return form.keepsOnDevice || isPicture(program, part);
}

/** @param {Call<unknown>} call */
function partCount({ form }) {
  return 1 + (form.properties?.length ?? 0);
}

/**
 * How many of the arguments count. Those that are `undefined` at the end are left to their defaults.
 * @param {import('../native').Parameters} parameters
 * @param {ArrayLike<unknown>} args
 */
function countArguments({ names, required, takesMore }, args) {
  let count = args.length;
  if (count < required || (count > names.length && !takesMore)) {
    const problem =
      count < required
        ? `not enough arguments for kernel: \`${names[count]}\` is missing`
        : 'too many arguments for kernel';
    throw badArgument(`${problem}. It takes ${names.length} (${names.join(', ')}) and got ${count}`);
  }
  while (count > required && args[count - 1] === undefined) count--;
  return count;
}

module.exports = { countArguments, isPicture, partCount, shapeOfResult, staysOnDevice };
