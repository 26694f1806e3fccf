'use strict';
// The workloads for the examples that use the building blocks. `example-workloads.js` says what one is.
const { input } = require('..');
const { salesByShop } = require('../examples/group-by');
const { solverUntil } = require('../examples/jacobi');
const { binAlong, pushed, simulation } = require('../examples/particles');
const { createIndex } = require('../examples/vector-search');
const { floats } = require('./data');

/** Keeps the `count` best rows in order as it goes. */
function bestRows(vectors, query, count) {
  const found = [];
  for (let row = 0, width = query.length; row * width < vectors.length; row++) {
    let score = 0;
    for (let i = 0; i < width; i++) score += vectors[row * width + i] * query[i];
    let place = found.length;
    while (place > 0 && score > found[place - 1].score) place--;
    if (place < count) found.splice(place, 0, { row, score });
    if (found.length > count) found.pop();
  }
  return found.map(({ row }) => row);
}

const search = (Type, scale) => (isLarge) => {
  const [rows, width] = isLarge ? [100_000, 384] : [300, 12];
  const [vectors, query] = [rows * width, width].map((length, seed) =>
    Type.from(floats(length, seed + 1, -scale, scale)),
  );
  return {
    plain: () => bestRows(vectors, query, 10),
    on(gpu) {
      const index = createIndex(gpu, vectors, width);
      return () => index.search.run(query, 10).indices;
    },
  };
};

function simulate(places, side, steps) {
  const count = places.length / 2;
  const [bins, order] = [new Int32Array(count), new Uint32Array(count)];
  for (let step = 0; step < steps; step++) {
    const [starts, next] = [new Int32Array(side * side + 1), new Float32Array(places.length)];
    for (let own = 0; own < count; own++)
      starts[(bins[own] = binAlong(places[2 * own + 1], side) * side + binAlong(places[2 * own], side)) + 1]++;
    for (let bin = 1; bin < starts.length; bin++) starts[bin] += starts[bin - 1];
    const free = starts.slice();
    for (let own = 0; own < count; own++) order[free[bins[own]]++] = own;
    for (let own = 0; own < count; own++) [next[2 * own], next[2 * own + 1]] = pushed(own, places, order, starts, side);
    places = next;
  }
  return places;
}

function groupBy({ shop, day, price, quantity }, shopCount, since) {
  const [revenue, dearest] = [new Float64Array(shopCount), new Float32Array(shopCount)];
  for (let row = 0; row < shop.length; row++) {
    if (day[row] < since) continue;
    revenue[shop[row]] += price[row] * quantity[row];
    if (price[row] > dearest[shop[row]]) dearest[shop[row]] = price[row];
  }
  return [...revenue, ...dearest];
}

/** `relax` does plain Jacobi sweeps. */
module.exports = (relax) => ({
  'vector-search': search(Float32Array, 1),
  'vector-search-int8': search(Int8Array, 127),
  particles(isLarge) {
    const [count, side, steps] = isLarge ? [100_000, 128, 4] : [700, 9, 2];
    const places = floats(2 * count, 1, 0, 1);
    return {
      plain: () => simulate(places, side, steps),
      on: (gpu) => simulation(gpu, count, side, steps).bind(null, places),
      tolerance: 1e-5,
    };
  },
  'group-by'(isLarge) {
    const column = (Type, seed, most) => Type.from(floats(isLarge ? 4e6 : 5003, seed, 0, most));
    const table = {
      shop: column(Uint16Array, 1, 499.9),
      day: column(Uint16Array, 2, 365),
      price: column(Float32Array, 3, 100),
      quantity: column(Uint8Array, 4, 9),
    };
    return {
      plain: () => groupBy(table, 500, 180),
      on: (gpu) => salesByShop(gpu, table, 500).bind(null, 180),
      tolerance: 1e-4,
    };
  },
  'jacobi-until-small'(isLarge) {
    const [size, sweeps, limit] = isLarge ? [256, 64, 0.03] : [19, 16, 1e-3];
    const [first, q] = [floats(size * size, 1, 0, 1), new Float32Array(size * size)];
    const plain = () => {
      for (let u = first; ;) {
        const before = relax(u, q, size, sweeps - 1);
        u = relax(before, q, size, 1);
        let residual = 0;
        for (let at = 0; at < u.length; at++) residual = Math.max(residual, Math.abs(u[at] - before[at]));
        if (residual < limit) return u;
      }
    };
    const args = [first, q].map((values) => input(values, [size, size]));
    return { plain, on: (gpu) => solverUntil(gpu, size, sweeps).bind(null, ...args, limit), tolerance: 1e-4 };
  },
});
