'use strict';
// Solves Poisson's equation by Jacobi sweeps. They run as one job, with nothing read back in between.
const { GPU } = require('gpurs-node');

function sweepKernel(gpu, size) {
  return gpu.createKernel(
    function (u, q) {
      const x = this.thread.x;
      const y = this.thread.y;
      if (x === 0 || y === 0 || x === this.constants.last || y === this.constants.last) return u[y][x];
      return 0.25 * (u[y][x - 1] + u[y][x + 1] + u[y - 1][x] + u[y + 1][x] + q[y][x]);
    },
    { output: [size, size], constants: { last: size - 1 } },
  );
}

/** Gives a function from a first guess, whose edge stays fixed, and the sources, to a Promise of the solution. */
function solver(gpu, size, sweeps) {
  const sweep = sweepKernel(gpu, size);
  return gpu.createPipeline(
    function (u, q) {
      for (let step = 0; step < this.constants.sweeps; step++) u = sweep(u, q);
      return u;
    },
    { constants: { sweeps } },
  );
}

/** The same, with a limit: it does `sweeps` at a time, until the last of them changes no cell by that much. */
function solverUntil(gpu, size, sweeps) {
  const sweep = sweepKernel(gpu, size);
  const largestChange = gpu.createKernel(
    function (before, after) {
      return Math.abs(after[this.thread.y][this.thread.x] - before[this.thread.y][this.thread.x]);
    },
    { output: [size, size], reduce: 'max' },
  );
  const batch = gpu.createPipeline(
    (u, q) => {
      for (let step = 1; step < sweeps; step++) u = sweep(u, q);
      const next = sweep(u, q);
      return { next, residual: largestChange(u, next) };
    },
    { pipeline: true },
  );
  return async (guess, sources, limit) => {
    const q = gpu.upload(sources);
    let u = gpu.upload(guess);
    for (let isSmall = false; !isSmall;) {
      const { next, residual } = await batch(u, q);
      u.delete();
      // NaN ends it too.
      [u, isSmall] = [next, !(residual >= limit)];
    }
    const solution = u.toArray();
    [u, q].forEach((texture) => texture.delete());
    return solution;
  };
}

if (require.main === module) {
  const grid = (value) => Array.from({ length: 33 }, () => new Float32Array(33).fill(value));
  solverUntil(new GPU(), 33, 100)(grid(0), grid(1), 1e-4).then((u) => console.log(u[16][16].toFixed(1)));
}

module.exports = { solver, solverUntil };
