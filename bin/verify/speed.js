'use strict';
// Measures one device, in about two seconds.

/**
 * @typedef {object} Speed
 * @property {number} uploadGBps
 * @property {number} readbackGBps
 * @property {number} smallCallMicroseconds
 * @property {number} elementWiseGBps What is read and what is written both count.
 * @property {number} matrixProductGflops
 */

/** A size grows until a call takes this many ms, so that a slow device is not kept long and a fast one is kept busy. */
const LONG_ENOUGH = 20;

/** @param {() => unknown} call */
function medianMs(call) {
  const times = [];
  call();
  for (const end = performance.now() + 100; times.length < 3 || performance.now() < end;) {
    const start = performance.now();
    call();
    times.push(performance.now() - start);
  }
  return times.sort((a, b) => a - b)[times.length >> 1];
}

/**
 * Billions of `amountOf(size)` a second, at the first of `sizes` that takes long enough.
 * @param {number[]} sizes
 * @param {(size: number) => number} amountOf
 * @param {(size: number) => () => unknown} prepare
 */
function rate(sizes, amountOf, prepare) {
  let [size, ms] = [0, 0];
  for (size of sizes) if ((ms = medianMs(prepare(size))) >= LONG_ENOUGH) break;
  return amountOf(size) / ms / 1e6;
}

/**
 * @param {import('../../lib/api/gpu').GPU} gpu
 * @returns {Speed}
 */
function measureSpeed(gpu) {
  /** @type {(body: string, output: number[], pipeline: boolean) => (...args: unknown[]) => any} */
  const kernel = (body, output, pipeline) =>
    gpu.createKernel(`function (a) { const { x, y } = this.thread; ${body} }`, { output, pipeline });
  const ones = (/** @type {number} */ length) => new Float32Array(length).fill(1);
  // A call that gives a texture does not wait for the device. Reading one number of its result does.
  const firstOf = kernel('return a[0];', [1], false);
  const [lengths, bytes] = [[1 << 18, 1 << 21, 1 << 24], (/** @type {number} */ length) => 4 * length];
  const [small, few] = [kernel('return 2 * a[x];', [64], false), ones(64)];
  return {
    uploadGBps: rate(lengths, bytes, (length) => {
      const values = ones(length);
      return () => {
        const texture = gpu.upload(values);
        firstOf(texture);
        texture.delete();
      };
    }),
    readbackGBps: rate(lengths, bytes, (length) => {
      const texture = gpu.upload(ones(length));
      return () => texture.toArray();
    }),
    smallCallMicroseconds: 1000 * medianMs(() => small(few)),
    elementWiseGBps: rate(
      lengths,
      (length) => 8 * 2 * bytes(length),
      (length) => {
        const [negate, texture] = [kernel('return -a[x];', [length], true), gpu.upload(ones(length))];
        return () => firstOf(Array.from({ length: 8 }).reduce((last) => negate(last), texture));
      },
    ),
    matrixProductGflops: rate(
      [64, 256, 512, 1024, 2048, 4096],
      (size) => 2 * size ** 3,
      (size) => {
        const square = kernel(
          'let s = 0; for (let i = 0; i < a.length; i++) s += a[y][i] * a[i][x]; return s;',
          [size, size],
          true,
        );
        const matrix = gpu.upload(ones(size * size), [size, size]);
        return () => firstOf(square(matrix));
      },
    ),
  };
}

module.exports = { measureSpeed };
