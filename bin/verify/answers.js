'use strict';
// Runs the known-answer kernels on one device.
const { inspect } = require('node:util');
const { cases } = require('./cases');

/**
 * @typedef {import('./cases').Case} Case
 * @typedef {object} Answers
 * @property {number} right
 * @property {string[]} declined Why, for each kernel that the device would leave to the other engine.
 * @property {string[]} wrong
 */

/** @param {Case} each */
const sourceOf = ({ body }) => `function (a, b) { const { x, y } = this.thread; ${body} }`;

/**
 * @param {Case} each
 * @returns {ArrayLike<number>}
 */
function expectedOf(each) {
  const {
    output,
    precision,
    reduce,
    format = precision === 'double' ? 'Float64Array' : 'Float32Array',
  } = each.settings;
  const [kernel, numbers] = [new Function(`return ${sourceOf(each)}`)(), /** @type {number[]} */ ([])];
  for (let y = 0; y < (output[1] ?? 1); y++)
    for (let x = 0; x < output[0]; x++) numbers.push(...[kernel.apply({ thread: { x, y } }, each.args)].flat());
  /** @type {Float64Array} */
  const stored = /** @type {any} */ (globalThis)[format].from(numbers);
  return reduce ? [stored.reduce((a, b) => (reduce === 'sum' ? a + b : Math[reduce](a, b)))] : stored;
}

/**
 * Describes the first number that is wrong, if one is.
 * @param {Case} each
 * @param {ArrayLike<number>} actual
 */
function mistakeIn(each, actual) {
  const expected = expectedOf(each);
  for (let index = 0; index < expected.length; index++) {
    const [got, want] = [actual[index], expected[index]];
    const isNear = Number.isFinite(want) && Math.abs(got - want) < (each.tolerance ?? 0) * Math.max(1, Math.abs(want));
    if (!isNear && !Object.is(got, want)) return `number ${index} is ${inspect(got)}, not ${inspect(want)}`;
  }
}

/**
 * @param {import('../../lib/api/gpu').GPU} gpu One that does not fall back.
 * @returns {Answers}
 */
function checkAnswers(gpu) {
  /** @type {Answers} */
  const answers = { right: 0, declined: [], wrong: [] };
  for (const each of cases()) {
    const kernel = gpu.createKernel(sourceOf(each), { precision: 'single', flat: true, ...each.settings });
    const note = (/** @type {string} */ problem) =>
      answers.wrong.push(`${problem}, in \`${each.body.slice(0, 120)}\` with ${JSON.stringify(each.settings)}`);
    try {
      const result = kernel(...each.args);
      const mistake = mistakeIn(each, typeof result === 'number' ? [result] : result);
      if (mistake) note(mistake);
      else answers.right++;
    } catch (error) {
      const { message } = /** @type {Error} */ (error);
      const reason = /cannot run this kernel: (.*), and `fallback` is false/s.exec(message)?.[1];
      if (reason) answers.declined.push(reason);
      else note(message);
    }
    kernel.destroy();
  }
  return answers;
}

module.exports = { checkAnswers };
