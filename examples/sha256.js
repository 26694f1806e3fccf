'use strict';
// SHA-256 of many messages at once, one in each cell.
const { GPU } = require('gpurs-node');

const primes = [];
for (let candidate = 2; primes.length < 64; candidate++)
  if (primes.every((prime) => candidate % prime)) primes.push(candidate);
/** The standard's constants are the first 32 bits after the point. */
const fractionBits = (number) => (number % 1) * 2 ** 32;
const constants = {
  initial: Int32Array.from(primes.slice(0, 8), (prime) => fractionBits(Math.sqrt(prime))),
  rounds: Int32Array.from(primes, (prime) => fractionBits(Math.cbrt(prime))),
};

function hashOne(bytes, starts, digests) {
  const rotate = (word, bits) => (word >>> bits) | (word << (32 - bits));
  const start = starts[this.thread.x];
  const length = (starts[this.thread.x + 1] - start) | 0;
  const blocks = (length + 72) >> 6;
  const byteAt = (index) => (index < length ? bytes[start + index] : index === length ? 0x80 : 0);
  const state = new Int32Array(this.constants.initial);
  const w = new Int32Array(64);
  for (let block = 0; block < blocks; block++) {
    for (let t = 0; t < 16; t++) {
      const at = (block << 6) | (t << 2);
      w[t] = (byteAt(at) << 24) | (byteAt(at | 1) << 16) | (byteAt(at | 2) << 8) | byteAt(at | 3);
    }
    if (block === blocks - 1) [w[14], w[15]] = [length >>> 29, length << 3];
    for (let t = 16; t < 64; t++) {
      const [far, near] = [w[t - 15], w[t - 2]];
      w[t] =
        w[t - 16] +
        (rotate(far, 7) ^ rotate(far, 18) ^ (far >>> 3)) +
        w[t - 7] +
        (rotate(near, 17) ^ rotate(near, 19) ^ (near >>> 10));
    }
    let [a, b, c, d, e, f, g, h] = state;
    for (let t = 0; t < 64; t++) {
      const first =
        h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + ((e & f) ^ (~e & g)) + this.constants.rounds[t] + w[t];
      const second = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
      [a, b, c, d, e, f, g, h] = [(first + second) | 0, a, b, c, (d + first) | 0, e, f, g];
    }
    let index = 0;
    for (const word of [a, b, c, d, e, f, g, h]) state[index++] += word;
  }
  for (let index = 0; index < 8; index++) Atomics.store(digests, 8 * this.thread.x + index, state[index]);
}

/** Gives a function of the messages, end to end, and of where each starts and the last ends. It returns 32 bytes for each. */
function hasher(gpu) {
  const kernel = gpu.createKernel(hashOne, { constants });
  return (bytes, starts) => {
    const digests = new Int32Array(8 * (starts.length - 1));
    kernel.setOutput([starts.length - 1])(bytes, starts, digests);
    return Buffer.from(digests.buffer).swap32();
  };
}

if (require.main === module) console.log(hasher(new GPU())(Buffer.from('abc'), Int32Array.of(0, 3)).toString('hex'));

module.exports = { constants, hasher };
