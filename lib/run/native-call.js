'use strict';
// Runs one call in the addon while the caller waits. Its arrays are used in place. src/napi/call.rs is the other end.
const { isMainThread } = require('node:worker_threads');
const addon = require('../addon');
const { ELEMENTS, allocateToFill, product } = require('../data/arrays');
const { Slot } = require('../data/slot');
const { giveBackSpare, takeSpare } = require('../data/spares');
const { fromAddon } = require('../errors');
const { checkWritten, findRefusal } = require('./atomics');
const { partCount, shapeOfResult, staysOnDevice } = require('./call');
const { finishChanges } = require('./ledger');
const { printLog } = require('./log');
const { mostSignatureWords, sharedWords, writeSignature } = require('./words');

/**
 * @typedef {import('../data/arrays').TypedArray} TypedArray
 * @typedef {import('../data/results').Piece} Piece
 * @typedef {import('./call').Call} Call
 * @typedef {import('./target').Target} Target
 */

/** The program, its layout, the timeout, and whether this is a Worker. */
const HEADER_WORDS = 4;

const run = addon.createRunner();

/**
 * Gives nothing, the reason for a fallback, or false if the results have another layout.
 * @param {Call} call
 * @param {import('../native').Layout} layout
 * @param {(Slot | TypedArray)[]} places Where each input and each result is.
 */
function send({ program, output, inputs, timeout, random }, layout, places) {
  const words = sharedWords(HEADER_WORDS + mostSignatureWords(inputs) + 1 + places.length);
  words[0] = program.id;
  words[1] = layout.number;
  words[2] = timeout;
  words[3] = isMainThread ? 0 : 1;
  let at = writeSignature(words, HEADER_WORDS, output, inputs, random);
  words[at++] = places.length;
  const arrays = [];
  for (const place of places) {
    words[at++] = place instanceof Slot ? place.id : -1;
    if (!(place instanceof Slot)) arrays.push(place);
  }
  try {
    return run(words, ...arrays);
  } catch (error) {
    throw fromAddon(error, program.reach.origins);
  } finally {
    printLog(program);
  }
}

/**
 * The length of the call's flat result, or null if it has several.
 * @param {Call} call
 * @param {import('../native').Layout} layout
 */
function flatLength(call, { outputs }) {
  if (outputs.length > 1 || outputs[0].field !== undefined) return null;
  const shape = shapeOfResult(call, 0, outputs[0].width ?? null);
  return shape === null ? 1 : product(shape.extents);
}

/**
 * @param {Call} call
 * @param {import('../data/shapes').Shape | null} shape
 * @param {number} part
 * @param {Target | null} target
 */
function roomFor(call, shape, part, target) {
  if (shape === null) return takeSpare(ELEMENTS.Float64Array, 1, 'the result');
  if (staysOnDevice(call, part)) return new Slot(call.program.group);
  if (target === null) return allocateToFill(shape.element, product(shape.extents), 'the result');
  if (target.takesDirectly(shape.element, call.inputs)) return target.array;
  return takeSpare(shape.element, product(shape.extents), 'the result');
}

/**
 * @param {Piece} piece Its contents are what `roomFor` gave.
 * @param {Target | null} target
 */
function takeResult({ shape, contents }, target) {
  if (shape === null) {
    giveBackSpare(contents);
    return contents[0];
  }
  if (target === null || contents instanceof Slot || contents === target.array) return contents;
  target.array.set(contents);
  giveBackSpare(contents);
  return target.array;
}

/**
 * @param {Call} call
 * @param {import('../native').Layout} layout
 * @param {Target | null} target
 * @returns {import('./call').Outcome | null} Null if the results have another layout. Nothing has then been done.
 */
function attempt(call, layout, target) {
  const places = [];
  for (const { shape, value } of call.inputs) if (shape !== null) places.push(value);
  /** @type {Piece[][]} */
  const results = [];
  for (let part = partCount(call); part > 0; part--) results.push([]);
  for (const { part, field = null, width = null } of layout.outputs) {
    const shape = shapeOfResult(call, part, width);
    const contents = roomFor(call, shape, part, target);
    results[part].push({ field, shape, contents });
    places.push(contents);
  }
  const ending = send(call, layout, places);
  if (ending === false) return null;
  for (const pieces of results) for (const piece of pieces) piece.contents = takeResult(piece, target);
  return { results, fallbackReason: ending ?? null };
}

/** @type {import('./call').Executor['runCall']} */
function runCall(call, target) {
  const { program, output, inputs, random } = call;
  for (let index = 0; index < inputs.length; index++) finishChanges(inputs[index].origin);
  program.useUniforms(call.uniforms);

  // Taking the last call's layout saves a call into the addon, which says if that was wrong.
  const guess = program.layout;
  const suitsGuess = guess !== null && (target === null || target.array.length === flatLength(call, guess));
  if (suitsGuess && findRefusal(inputs, guess.written) === null) {
    const outcome = attempt(call, guess, target);
    if (outcome !== null) return outcome;
    random.takeBack(2);
  }
  const layout = program.findLayout(output, inputs);
  target?.check(flatLength(call, layout));
  checkWritten(inputs, layout.written);
  return /** @type {import('./call').Outcome} */ (attempt(call, layout, target));
}

module.exports = { runCall };
