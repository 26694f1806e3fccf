'use strict';
// Solves Poisson's equation by Jacobi sweeps. They run as one job, with nothing read back in between.
const { GPU } = require('gpurs-node');

/** Gives a function from a first guess, whose edge stays fixed, and the sources, to a Promise of the solution. */
function solver(gpu, size, sweeps) {
  const sweep = gpu.createKernel(
    function (u, q) {
      const x = this.thread.x;
      const y = this.thread.y;
      if (x === 0 || y === 0 || x === this.constants.last || y === this.constants.last) return u[y][x];
      return 0.25 * (u[y][x - 1] + u[y][x + 1] + u[y - 1][x] + u[y + 1][x] + q[y][x]);
    },
    { output: [size, size], constants: { last: size - 1 } },
  );
  return gpu.createPipeline(
    function (u, q) {
      for (let step = 0; step < this.constants.sweeps; step++) u = sweep(u, q);
      return u;
    },
    { constants: { sweeps } },
  );
}

if (require.main === module) {
  const grid = (value) => Array.from({ length: 33 }, () => new Float32Array(33).fill(value));
  solver(new GPU(), 33, 2000)(grid(0), grid(1)).then((u) => console.log(u[16][16].toFixed(1)));
}

module.exports = { solver };
