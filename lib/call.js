'use strict';
// Describes one synchronous call to the addon: numbers in one array, which src/napi/values.rs
// reads, and everything that has memory in a list. Nothing is copied.
const { Reader } = require('./reader');
const { Slot } = require('./slot');

/** The counts of inputs and of parameters. */
const HEADER = 2;
/** The output's size, and the random seed. */
const FIXED_PARAMS = 5;

class Call extends Reader {
  /** @type {(ArrayBufferView | number)[]} */
  memory = [];
  /** @type {(Slot | import('./shared-arrays').SharedArray)[]} By position in `memory`, where a slot's number keeps nothing alive. */
  owners = [];
  #nextParam = 0;

  /**
   * @param {number} inputCount
   * @param {import('./reader').Reading} reading
   */
  constructor(inputCount, reading) {
    super(reading);
    this.inputCount = inputCount;
    this.words = new Float64Array(HEADER + FIXED_PARAMS + 5 * inputCount);
    this.words[0] = inputCount;
  }

  /**
   * @param {number[]} output
   * @param {import('./random').RandomStream} random
   */
  begin(output, random) {
    const { words } = this;
    const first = HEADER + this.inputCount;
    words[first] = output[0];
    words[first + 1] = output[1] ?? 1;
    words[first + 2] = output[2] ?? 1;
    words[first + 3] = random.next();
    words[first + 4] = random.next();
    words[1] = FIXED_PARAMS;
    this.count = 0;
    this.#nextParam = first + FIXED_PARAMS;
  }

  /** @param {number} value */
  #param(value) {
    this.words[this.#nextParam++] = value;
    this.words[1]++;
  }

  /** @type {Reader['keepScalar']} */
  keepScalar(type, value) {
    this.words[HEADER + this.count] = type;
    if (value !== undefined) this.#param(value);
  }

  /** @type {Reader['keepArray']} */
  keepArray(type, extents, memory, shared) {
    this.words[HEADER + this.count] = type;
    for (const extent of extents) this.#param(extent);
    const owner = memory instanceof Slot ? memory : shared;
    if (owner) this.owners[this.memory.length] = owner;
    this.memory.push(memory instanceof Slot ? memory.id : memory);
  }
}

/**
 * The same words as a `Call` has, for inputs that have been read already.
 * @param {{ type: number, params: number[] }[]} items
 * @param {number[]} fixedParams
 */
function wordsOf(items, fixedParams) {
  const params = [...fixedParams, ...items.flatMap((item) => item.params)];
  return new Float64Array([items.length, params.length, ...items.map((item) => item.type), ...params]);
}

module.exports = { Call, wordsOf };
