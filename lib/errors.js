'use strict';
const { withPlaces } = require('./places');

/**
 * @typedef {'GPURS_COMPILE' | 'GPURS_ARGUMENT' | 'GPURS_LIMIT' | 'GPURS_LOOP_LIMIT' | 'GPURS_TIMEOUT'
 *   | 'GPURS_BOUNDS' | 'GPURS_THROWN' | 'GPURS_DEVICE'} Code
 */

/**
 * @param {Code} code
 * @param {string} message
 */
function failure(code, message) {
  return Object.assign(new Error(message), { code });
}

/** @param {string} message */
function badArgument(message) {
  return failure('GPURS_ARGUMENT', message);
}

/**
 * Names a value in a message, without running any of its code.
 * @param {unknown} value
 */
function describe(value) {
  if (typeof value === 'string') return `the string ${JSON.stringify(value.slice(0, 40))}`;
  if (typeof value === 'number' || typeof value === 'boolean' || value == null) return String(value);
  if (Array.isArray(value)) return 'an array';
  return typeof value === 'object'
    ? `an object (${Object.prototype.toString.call(value).slice(8, -1)})`
    : `a ${typeof value}`;
}

/**
 * The addon's errors belong to Node's main realm, which under Jest is not ours.
 * @param {any} error
 * @param {import('./places').Origins} [origins]
 */
function fromAddon({ code, message }, origins) {
  return failure(code?.startsWith('GPURS_') ? code : 'GPURS_ARGUMENT', withPlaces(message, origins));
}

/**
 * Runs a call into the addon.
 * @template T
 * @param {() => T} work
 * @param {import('./places').Origins} [origins]
 * @returns {T}
 */
function inThisRealm(work, origins) {
  try {
    return work();
  } catch (error) {
    throw fromAddon(error, origins);
  }
}

const warned = new Set();

/** @param {string} message */
function warnOnce(message) {
  if (!warned.has(message)) console.warn(`gpurs-node: ${message}`);
  warned.add(message);
}

module.exports = { badArgument, describe, failure, fromAddon, inThisRealm, warnOnce };
