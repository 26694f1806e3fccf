'use strict';
// Functions from their text. The compiler needs only the text, so it is evaluated only if `dev` mode calls it.
const { failure } = require('../errors');
const { addStandIn } = require('./sources');

/**
 * @param {string} source A function, a class, a method or an accessor.
 * @param {Record<string, unknown>} scope Its outer names. It has no prototype.
 * @param {unknown} [self] The `this` of an arrow function.
 * @returns {Function}
 */
function evaluate(source, scope, self, prelude = '') {
  const isExpression = /^\s*((async\s+)?function\b|class\b|\(|[^(]*=>)/.test(source);
  // What a class extends was computed from names that are not stored.
  const text = 'super()' in scope ? source.replace(/\bextends\b[^{]*/, "extends arguments[0]['super()'] ") : source;
  const method = `Object.values(Object.getOwnPropertyDescriptors({ __proto__: arguments[0]['super.'] ?? null, ${text}\n}))[0]`;
  const expression = isExpression ? `(${text}\n)` : `((member) => member.value ?? member.get ?? member.set)(${method})`;
  try {
    return new Function(`with (arguments[0]) { ${prelude}\n; return ${expression}; }`).call(self, scope);
  } catch (error) {
    throw failure('GPURS_COMPILE', `syntax error: ${/** @type {Error} */ (error).message}`);
  }
}

/**
 * A function that counts as having this text and these outer names.
 * @param {string} source
 * @param {Map<string, unknown>} scope
 * @param {string} name
 */
function makeStandIn(source, scope, name) {
  /** @type {Function | undefined} */
  let real;
  /** @this {unknown} @param {unknown[]} args */
  function standIn(...args) {
    real ??= evaluate(source, Object.assign(Object.create(null), Object.fromEntries(scope)));
    return new.target ? Reflect.construct(real, args, new.target) : real.apply(this, args);
  }
  addStandIn(standIn, { source, scope });
  return Object.defineProperty(standIn, 'name', { value: name });
}

module.exports = { evaluate, makeStandIn };
