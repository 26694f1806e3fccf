'use strict';
// Particles that push their neighbours away, in a square with sides of 1. Each step bins them in a grid, by a sort
// and a scan, so that a particle looks only at those in the nine bins around it.
const { GPU } = require('gpurs-node');

/** A particle reaches no further than the side of a bin, so it misses no neighbour. */
const binAlong = (position, side) => Math.min(Math.floor(position * side), side - 1);

/** Where particle `own` goes. `starts` has, for each bin, its first position in `order`. */
function pushed(own, places, order, starts, side) {
  const [x, y] = [places[2 * own], places[2 * own + 1]];
  const [column, row] = [binAlong(x, side), binAlong(y, side)];
  let [pushX, pushY] = [0, 0];
  for (let near = Math.max(row - 1, 0); near <= Math.min(row + 1, side - 1); near++) {
    // Three bins of one row follow each other.
    const end = starts[near * side + Math.min(column + 2, side)];
    for (let at = starts[near * side + Math.max(column - 1, 0)]; at < end; at++) {
      const [dx, dy] = [x - places[2 * order[at]], y - places[2 * order[at] + 1]];
      const overlap = Math.max(1 - Math.sqrt(dx * dx + dy * dy) * side, 0);
      pushX += overlap * dx;
      pushY += overlap * dy;
    }
  }
  return [Math.min(Math.max(x + 0.1 * pushX, 0), 1), Math.min(Math.max(y + 0.1 * pushY, 0), 1)];
}

/** Gives a function from each particle's x and y, flat, to a Promise of those after `steps` steps. */
function simulation(gpu, count, side, steps) {
  const noCounts = gpu.createKernel(() => 0, { output: [side * side + 1], format: 'Int32Array' });
  const bin = gpu.createKernel(
    function (places, counts) {
      const own = binAlong(places[2 * this.thread.x + 1], side) * side + binAlong(places[2 * this.thread.x], side);
      this.atomicAdd(counts, own, 1);
      return own;
    },
    { output: [count], format: 'Int32Array' },
  );
  const move = gpu.createKernel(
    function (places, order, starts) {
      return pushed(this.thread.x, places, order, starts, side);
    },
    { output: [count], flat: true },
  );
  return gpu.createPipeline((places) => {
    for (let step = 0; step < steps; step++) {
      const counts = noCounts();
      const order = gpu.argsort(bin(places, counts));
      places = move(places, order, gpu.scan(counts, { exclusive: true }));
    }
    return places;
  });
}

if (require.main === module) {
  const crowd = Float32Array.from({ length: 2000 }, () => 0.45 + 0.1 * Math.random());
  simulation(
    new GPU(),
    1000,
    32,
    50,
  )(crowd).then((places) =>
    console.log(`they now reach from ${Math.min(...places).toFixed(2)} to ${Math.max(...places).toFixed(2)}`),
  );
}

module.exports = { binAlong, pushed, simulation };
