'use strict';
// The transport of a synchronous call, whose other end is src/napi/call.rs.
//
// Each array that is passed to the addon costs about as much as a small kernel does. So one array,
// the exchange, holds the description of the call, copies of the small inputs, and room for the
// small results. Large arrays are passed beside it, and used in place.
const { isMainThread } = require('node:worker_threads');
const addon = require('../addon');
const { ELEMENTS, allocate, product } = require('../data/arrays');
const { Slot } = require('../data/slot');
const { giveBackSpare, takeSpare } = require('../data/spares');
const { fromAddon } = require('../errors');
const { checkWritten } = require('./atomics');
const { partCount, shapeOfResult, staysOnDevice } = require('./call');
const { finishChanges } = require('./ledger');
const { mostSignatureWords, writeSignature } = require('./words');

/**
 * @typedef {import('../data/arrays').Element} Element
 * @typedef {import('../data/arrays').TypedArray} TypedArray
 * @typedef {import('../data/results').Piece} Piece
 * @typedef {import('./call').Call} Call
 * @typedef {import('./target').Target} Target
 */

/** Copying this many bytes takes about as long as passing an array. */
const SMALL_BYTES = 1024;
const DATA_BYTES = 16 * SMALL_BYTES;
const USUAL_WORDS = 1024;
/** The count of words, the program, its layout, the timeout, and whether this is a Worker. */
const HEADER_WORDS = 5;
/** The kinds of place that an input or a result may have. Each is followed by two numbers. */
const [IN_EXCHANGE, BESIDE, IN_SLOT] = [0, 1, 2];

const run = addon.createRunner();

/** The true length, even of an array whose `length` has been redefined. */
const lengthOf = /** @type {(this: TypedArray) => number} */ (
  Object.getOwnPropertyDescriptor(Object.getPrototypeOf(Int8Array.prototype), 'length')?.get
);

class Exchange {
  /** Where the next word goes. */
  at = 0;
  signatureEnd = 0;
  /** The first byte that is free for data. */
  free = 0;
  /** @type {TypedArray[] | null} */
  beside = null;
  /** @type {TypedArray | null} */
  #lastPart = null;

  /** @param {number} wordCount */
  constructor(wordCount) {
    const buffer = new ArrayBuffer(8 * wordCount + DATA_BYTES);
    this.dataStart = 8 * wordCount;
    this.dataEnd = buffer.byteLength;
    this.words = new Float64Array(buffer);
    this.views = new Map(Object.values(ELEMENTS).map((element) => [element, new element.Type(buffer)]));
  }

  /** @param {Element} element */
  viewOf(element) {
    return /** @type {TypedArray} */ (this.views.get(element));
  }

  /**
   * @param {Call} call
   * @param {import('../native').Layout} layout
   */
  begin({ program, output, inputs, timeout, random }, layout) {
    const { words } = this;
    words[1] = program.id;
    words[2] = layout.number;
    words[3] = timeout;
    words[4] = isMainThread ? 0 : 1;
    this.signatureEnd = writeSignature(words, HEADER_WORDS, output, inputs, random);
    this.at = this.signatureEnd + 1;
    this.free = this.dataStart;
    this.beside = null;
  }

  /** @type {(kind: number, first: number, second: number) => void} */
  #place(kind, first, second) {
    const { words, at } = this;
    words[at] = kind;
    words[at + 1] = first;
    words[at + 2] = second;
    this.at = at + 3;
  }

  /** @param {Slot} slot */
  addSlot(slot) {
    this.#place(IN_SLOT, slot.id, 0);
    return slot;
  }

  /** @param {TypedArray} array */
  addBeside(array) {
    this.#place(BESIDE, (this.beside ??= []).push(array) - 1, 0);
    return array;
  }

  /**
   * Gives the index of the first element in `viewOf(element)`, or -1 if the array is too large.
   * @param {Element} element
   * @param {number} length
   */
  addRoom(element, length) {
    const [start, bytes] = [this.free, length * element.size];
    if (bytes > SMALL_BYTES || start + bytes > this.dataEnd) return -1;
    this.#place(IN_EXCHANGE, start, start + bytes);
    this.free = (start + bytes + 7) & ~7;
    return start / element.size;
  }

  /**
   * @param {import('../data/operands').Operand} operand
   * @param {boolean} mayCopy
   */
  addInput({ shape, value }, mayCopy) {
    if (shape === null) return;
    if (value instanceof Slot) return void this.addSlot(value);
    // The addon refuses an array that has not kept its length since it was read.
    const length = product(shape.extents);
    const start = mayCopy && length > 0 && lengthOf.call(value) === length ? this.addRoom(shape.element, length) : -1;
    if (start < 0) this.addBeside(value);
    else this.viewOf(shape.element).set(value, start);
  }

  /**
   * A view of a result. A loop asks for the same one at each call.
   * @param {Element} element
   * @param {number} start
   * @param {number} length
   */
  part(element, start, length) {
    const last = this.#lastPart;
    if (last?.constructor === element.Type && last.length === length && last.byteOffset === start * element.size)
      return last;
    return (this.#lastPart = this.viewOf(element).subarray(start, start + length));
  }

  /** Gives nothing, the reason for a fallback, or false if the results have another layout. */
  send() {
    const { words, beside, at, signatureEnd } = this;
    words[0] = at;
    words[signatureEnd] = (at - signatureEnd - 1) / 3;
    this.beside = null;
    try {
      return beside === null ? run(words) : run(words, ...beside);
    } catch (error) {
      throw fromAddon(error);
    }
  }
}

/** No user code runs between `begin` and the reading of the results, so all calls can share it. */
const usual = new Exchange(USUAL_WORDS);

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
 * Where a result goes: a slot, an array, or an index in the exchange.
 * @param {Exchange} exchange
 * @param {Call} call
 * @param {import('../data/shapes').Shape | null} shape
 * @param {boolean} stays
 * @param {Target | null} target
 */
function placeResult(exchange, call, shape, stays, target) {
  if (shape !== null && stays) return exchange.addSlot(new Slot(call.program.group));
  const element = shape === null ? ELEMENTS.Float64Array : shape.element;
  const length = shape === null ? 1 : product(shape.extents);
  const start = exchange.addRoom(element, length);
  if (start >= 0) return start;
  if (target === null) return exchange.addBeside(allocate(element, length, 'the result'));
  const isDirect = target.takesDirectly(element, call.inputs);
  return exchange.addBeside(isDirect ? target.array : takeSpare(element, length, 'the result'));
}

/**
 * @param {Exchange} exchange
 * @param {Piece} piece Its contents are what `placeResult` gave.
 * @param {Target | null} target
 */
function takeResult(exchange, { shape, contents }, target) {
  if (shape === null) return typeof contents === 'number' ? exchange.words[contents] : contents[0];
  if (contents instanceof Slot) return contents;
  const isInExchange = typeof contents === 'number';
  if (target === null) {
    return isInExchange ? exchange.viewOf(shape.element).slice(contents, contents + product(shape.extents)) : contents;
  }
  if (isInExchange) {
    target.array.set(exchange.part(shape.element, contents, product(shape.extents)));
  } else if (contents !== target.array) {
    target.array.set(contents);
    giveBackSpare(contents);
  }
  return target.array;
}

/**
 * @param {Call} call
 * @param {import('../native').Layout} layout
 * @param {Target | null} target
 * @returns {import('./call').Outcome | null} Null if the results have another layout. Nothing has then been done.
 */
function attempt(call, layout, target) {
  const { inputs } = call;
  const { outputs, written } = layout;
  const wordCount = HEADER_WORDS + mostSignatureWords(inputs) + 1 + 3 * (inputs.length + outputs.length);
  const exchange = wordCount <= USUAL_WORDS ? usual : new Exchange(wordCount);
  exchange.begin(call, layout);
  // `Atomics` must reach the caller's own array.
  for (let index = 0; index < inputs.length; index++) exchange.addInput(inputs[index], written.length === 0);

  /** @type {Piece[]} */
  const pieces = new Array(outputs.length);
  for (let index = 0; index < outputs.length; index++) {
    const { part, field = null, width = null } = outputs[index];
    const shape = shapeOfResult(call, part, width);
    pieces[index] = { field, shape, contents: placeResult(exchange, call, shape, staysOnDevice(call, part), target) };
  }
  const ending = exchange.send();
  if (ending === false) return null;

  for (let index = 0; index < pieces.length; index++)
    pieces[index].contents = takeResult(exchange, pieces[index], target);
  const piecesOf = (/** @type {unknown} */ _, /** @type {number} */ part) =>
    pieces.filter((_, index) => outputs[index].part === part);
  const results = call.form.properties === null ? [pieces] : Array.from({ length: partCount(call) }, piecesOf);
  return { results, fallbackReason: ending ?? null };
}

/** @type {import('./call').Executor['runCall']} */
function runCall(call, target) {
  const { program, output, inputs, random } = call;
  for (let index = 0; index < inputs.length; index++) finishChanges(inputs[index].origin);
  program.useUniforms(call.uniforms);

  // Taking the last call's layout saves a call into the addon, which says if that was wrong.
  const guess = program.usage.usesAtomics ? null : program.layout;
  if (guess !== null && (target === null || target.array.length === flatLength(call, guess))) {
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
