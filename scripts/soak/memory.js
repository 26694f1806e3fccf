'use strict';
// Resident memory over many turns of one thing. Garbage makes it a sawtooth, so peaks are compared.
const { GPU } = require('../..');

const MAX_GROWTH = 0.1;
const PARTS = 4;

const source = (offset) => `function (v) { return v[this.thread.x % v.length] + ${offset}; }`;

/** Warms up with `turns` turns, and compares the peak of their last half with that of each part of as many more. */
async function level(what, turns, turn) {
  const peaks = [];
  for (let part = 0, index = 0; part < 2 * PARTS; part++) {
    let peak = 0;
    for (const end = index + turns / PARTS; index < end; index++) {
      // Awaiting only what is a Promise keeps the other loops synchronous.
      const pending = turn(index);
      if (pending) await pending;
      if (index % Math.ceil(turns / 2000) === 0) peak = Math.max(peak, process.memoryUsage.rss());
    }
    peaks.push(peak / 1e6);
  }
  const [warm, after] = [Math.max(...peaks.slice(PARTS / 2, PARTS)), peaks.slice(PARTS)];
  const growth = Math.max(...after) / warm - 1;
  return {
    holds: growth <= MAX_GROWTH,
    report: `${turns} ${what}: ${warm.toFixed(0)} MB warm, then ${after.map((peak) => peak.toFixed(0)).join(', ')} (${(100 * growth).toFixed(1)}%)`,
  };
}

function expect(actual, expected) {
  if (actual !== expected) throw new Error(`a kernel gave ${actual}, not ${expected}`);
}

function calls(settings) {
  const kernel = new GPU(settings).createKernel(source(1), { output: [256] });
  return level('calls, every other one async', 100000, (index) => {
    const values = new Float32Array(1 + (index % 300)).fill(index);
    const check = (result) => expect(result[255], index + 1);
    return index % 2 ? kernel.exec(values).then(check) : check(kernel(values));
  });
}

function cycles(settings) {
  return level('create-and-destroy cycles', 2000, (index) => {
    const gpu = new GPU(settings);
    expect(
      gpu
        .createKernel(source(index), { output: [4096], pipeline: true })([1])
        .toArray()[9],
      index + 1,
    );
    return gpu.destroy();
  });
}

function textures(settings) {
  const kernel = new GPU(settings).createKernel(source(1), { output: [1 << 19], pipeline: true, immutable: true });
  return level('forgotten 2 MB textures', 2000, (index) => void kernel([index]));
}

module.exports = { calls, cycles, textures };
