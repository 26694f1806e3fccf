'use strict';
// The programs in examples/, each with its input and the same algorithm in plain JavaScript. The
// tests run them small, and the benchmark large.
const { input } = require('..');
const { SEAHORSE, zoomer } = require('../examples/deep-zoom');
const { equalizer } = require('../examples/equalize-histogram');
const { solver } = require('../examples/jacobi');
const { medianFilter } = require('../examples/median-filter');
const { pricer } = require('../examples/monte-carlo');
const { constants: sha, hasher } = require('../examples/sha256');

function noise(length, range = 256) {
  const bytes = new Uint8Array(length);
  for (let index = 0, state = 1; index < length; index++)
    bytes[index] = ((state = (Math.imul(state, 1664525) + 1013904223) | 0) >>> 16) % range;
  return bytes;
}

function median(pixels, width, height, radius) {
  const [result, window] = [new Uint8Array(pixels.length), new Uint8Array((2 * radius + 1) ** 2)];
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      let next = 0;
      for (let dy = -radius; dy <= radius; dy++) {
        const line = Math.min(Math.max(y + dy, 0), height - 1) * width;
        for (let dx = -radius; dx <= radius; dx++)
          window[next++] = pixels[line + Math.min(Math.max(x + dx, 0), width - 1)];
      }
      let least = 0;
      for (let first = 0; first <= window.length >> 1; first++) {
        least = window[first];
        for (let other = first + 1; other < window.length; other++) {
          const value = window[other];
          window[other] = Math.max(least, value);
          least = Math.min(least, value);
        }
      }
      result[y * width + x] = least;
    }
  }
  return result;
}

function equalize(pixels) {
  const [bins, levels, result] = [new Int32Array(256), new Uint8Array(256), new Uint8Array(pixels.length)];
  for (let index = 0; index < pixels.length; index++) bins[pixels[index]]++;
  for (let grey = 0, sum = 0; grey < 256; grey++)
    levels[grey] = Math.floor(((sum += bins[grey]) * 255) / pixels.length);
  for (let index = 0; index < pixels.length; index++) result[index] = levels[pixels[index]];
  return result;
}

const rotate = (word, bits) => (word >>> bits) | (word << (32 - bits));

function compress(state, w) {
  for (let t = 16; t < 64; t++) {
    const far = w[t - 15];
    const near = w[t - 2];
    w[t] =
      w[t - 16] +
      (rotate(far, 7) ^ rotate(far, 18) ^ (far >>> 3)) +
      w[t - 7] +
      (rotate(near, 17) ^ rotate(near, 19) ^ (near >>> 10));
  }
  // prettier-ignore
  let a = state[0], b = state[1], c = state[2], d = state[3], e = state[4], f = state[5], g = state[6], h = state[7];
  for (let t = 0; t < 64; t++) {
    const first =
      (h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + ((e & f) ^ (~e & g)) + sha.rounds[t] + w[t]) | 0;
    const second = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
    ((h = g), (g = f), (f = e), (e = (d + first) | 0), (d = c), (c = b), (b = a), (a = (first + second) | 0));
  }
  ((state[0] += a), (state[1] += b), (state[2] += c), (state[3] += d));
  ((state[4] += e), (state[5] += f), (state[6] += g), (state[7] += h));
}

function hash(bytes, starts) {
  const [digests, state, w] = [new Int32Array(8 * (starts.length - 1)), new Int32Array(8), new Int32Array(64)];
  for (let message = 0; message < starts.length - 1; message++) {
    const start = starts[message];
    const length = starts[message + 1] - start;
    state.set(sha.initial);
    for (let block = 0, blocks = (length + 72) >> 6; block < blocks; block++) {
      for (let at = block << 6, end = at + 64; at < end; at++)
        w[(at >> 2) & 15] = (w[(at >> 2) & 15] << 8) | (at < length ? bytes[start + at] : at === length ? 0x80 : 0);
      if (block === blocks - 1) ((w[14] = length >>> 29), (w[15] = length << 3));
      compress(state, w);
    }
    digests.set(state, 8 * message);
  }
  return Buffer.from(digests.buffer).swap32();
}

function price({ spot, strike, rate, volatility }, paths, dates) {
  const [drift, spread] = [(rate - volatility ** 2 / 2) / dates, volatility / Math.sqrt(dates)];
  const state = new Int32Array(1);
  const uniform = () => {
    state[0] = Math.imul(state[0], 747796405) + 2891336453;
    const bits = Math.imul(state[0] ^ (state[0] >>> ((state[0] >>> 28) + 4)), 277803737);
    return (((bits ^ (bits >>> 22)) >>> 9) + 0.5) / 2 ** 23;
  };
  let sum = 0;
  for (let path = 0; path < paths; path++) {
    state[0] = Math.imul(path + 1, 0x9e3779b9);
    let total = 0;
    for (let date = 0, now = spot; date < dates; date++)
      total += now *= Math.exp(
        drift + spread * Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform()),
      );
    sum += Math.max(total / dates - strike, 0);
  }
  return (Math.exp(-rate) * sum) / paths;
}

function zoom(view, width, height, limit) {
  const [counts, step] = [new Uint16Array(width * height), view.span / width];
  for (let cell = 0; cell < counts.length; cell++) {
    const cx = view.x + ((cell % width) - width / 2) * step;
    const cy = view.y + (Math.floor(cell / width) - height / 2) * step;
    let count = 0;
    for (let x = 0, y = 0; count < limit && x * x + y * y <= 4; count++) {
      const next = x * x - y * y + cx;
      y = 2 * x * y + cy;
      x = next;
    }
    counts[cell] = count;
  }
  return counts;
}

function relax(first, q, size, sweeps) {
  let [u, next] = [first.slice(), first.slice()];
  for (let sweep = 0; sweep < sweeps; sweep++, [u, next] = [next, u]) {
    for (let y = 1; y < size - 1; y++) {
      for (let at = y * size + 1, end = at + size - 2; at < end; at++)
        next[at] = 0.25 * (u[at - 1] + u[at + 1] + u[at - size] + u[at + size] + q[at]);
    }
  }
  return u;
}

/**
 * Each gives `{ plain(), on(gpu) }`, where `on` gives a function like `plain`. It may add the
 * `tolerance` and `strays` that `difference` takes, and `flattenedOn(gpu)` for a version without objects.
 */
module.exports = {
  ...require('./block-workloads')(relax),
  'path-tracer': require('./path-tracer'),
  'median-filter'(isLarge) {
    const [width, height] = isLarge ? [640, 480] : [45, 13];
    const pixels = noise(width * height);
    return {
      plain: () => median(pixels, width, height, 2),
      on: (gpu) => medianFilter(gpu, width, height, 2).bind(null, pixels),
    };
  },
  'equalize-histogram'(isLarge) {
    const pixels = noise(isLarge ? 3840 * 2160 : 5003, 97);
    return {
      plain: () => equalize(pixels),
      on: (gpu) => equalizer(gpu, pixels.length).bind(null, pixels),
      needsDoubles: true,
    };
  },
  sha256(isLarge) {
    // The small run has every length around the ends of the first blocks.
    const starts = new Int32Array(isLarge ? 50001 : 201);
    for (let index = 1; index < starts.length; index++)
      starts[index] = starts[index - 1] + (isLarge ? 130 + (index % 50) : index - 1);
    const bytes = noise(starts.at(-1));
    return { plain: () => hash(bytes, starts), on: (gpu) => hasher(gpu).bind(null, bytes, starts), bytes, starts };
  },
  'monte-carlo'(isLarge) {
    const [option, paths] = [{ spot: 100, strike: 100, rate: 0.05, volatility: 0.2 }, isLarge ? 2e5 : 3001];
    return {
      plain: () => price(option, paths, 52),
      on: (gpu) => pricer(gpu, paths, 52).bind(null, option),
      tolerance: 1e-4,
    };
  },
  'deep-zoom'(isLarge) {
    const [width, height] = isLarge ? [480, 270] : [37, 9];
    return {
      plain: () => zoom(SEAHORSE, width, height, 3000),
      on: (gpu) => zoomer(gpu, width, height, 3000).bind(null, SEAHORSE),
      needsDoubles: true,
    };
  },
  jacobi(isLarge) {
    const [size, sweeps] = isLarge ? [512, 512] : [35, 40];
    const [u, q] = [noise(size * size), noise(size * size, 3)].map((bytes) => Float32Array.from(bytes));
    const args = [u, q].map((values) => input(values, [size, size]));
    return {
      plain: () => relax(u, q, size, sweeps),
      on: (gpu) => solver(gpu, size, sweeps).bind(null, ...args),
      tolerance: 1e-4,
      u,
      q,
      size,
      sweeps,
    };
  },
};
