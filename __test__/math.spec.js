'use strict';
const { onEngines } = require('./support/engines');
const { randomSource } = require('./support/oracle');

const UNARY =
  'abs acos acosh asin asinh atan atanh cbrt ceil clz32 cos cosh exp expm1 floor fround log log10 log1p log2 round sign sin sinh sqrt tan tanh trunc';
const BINARY = 'atan2 hypot imul max min pow';
const EDGES = [
  0,
  0.5,
  1,
  1.5,
  2,
  3,
  10,
  88.7,
  89.3,
  104,
  200,
  Math.PI / 2,
  Math.PI,
  252.89821,
  1e4,
  Infinity,
  NaN,
].flatMap((x) => [x, -x]);
const EXTREMES = [1e-45, 1e-39, 1e-30, 16777217, 1e20, 3.4e38].flatMap((x) => [x, -x]);

/** Arguments near 0, near 1 and of every magnitude up to `10 ** digits`. */
function samples(seed, digits) {
  const random = randomSource(seed);
  const signed = (x) => (random() < 0.5 ? x : -x);
  const makers = [
    () => signed(random()),
    () => signed(10 * random()),
    () => 1 + signed(10 ** (-7 * random())),
    () => signed(10 ** signed(digits * random())),
  ];
  return Array.from({ length: 8000 }, (_, index) => makers[index % 4]());
}

function argumentsFor(isBinary, engine) {
  const edges = engine === 'gl' ? EDGES : [...EDGES, ...EXTREMES];
  const digits = engine === 'gl' ? 4 : 38;
  const first = [...edges.flatMap((x) => (isBinary ? edges.map(() => x) : x)), ...samples(1, digits)];
  return [first, [...edges.flatMap(() => (isBinary ? edges : 0)), ...samples(2, digits / 10)]];
}

const ulp = (x, digits, least) => 2 ** Math.max(Math.floor(Math.log2(Math.abs(x))) - digits + 1, least);

function worstError(actual, expected, errorOf) {
  const errors = expected.map((want, index) => {
    const [got, rounded] = [actual[index], Math.fround(want)];
    return Object.is(got, rounded)
      ? 0
      : Number.isFinite(got) && Number.isFinite(rounded)
        ? errorOf(got, want)
        : Infinity;
  });
  const index = errors.reduce((worst, error, at) => (error > errors[worst] ? at : worst), 0);
  return { index, error: errors[index] };
}

for (const name of `${UNARY} ${BINARY}`.split(' ')) {
  const isBinary = BINARY.split(' ').includes(name);
  const call = `Math.${name}(a[this.thread.x]${isBinary ? ', b[this.thread.x]' : ''})`;
  const reference = (a, b) => Array.from(a, (x, index) => Math[name](x, b[index]));

  onEngines(
    `Math.${name} in float32`,
    (t, gpu, engine) => {
      const [a, b] = argumentsFor(isBinary, engine).map((values) => Float32Array.from(values));
      const actual = gpu.createKernel(`function (a, b) { return ${call}; }`, { output: [a.length] })(a, b);
      const expected = reference(a, b);
      const inUlps = (got, want) => (got === want ? Infinity : Math.abs(got - want) / ulp(want, 24, -149));
      const inParts = (got, want) => Math.abs(got - want) / Math.max(1, Math.abs(want));
      const { index, error } = worstError(actual, expected, engine === 'gl' ? inParts : inUlps);
      t.true(
        error <= (engine === 'gl' ? 1e-5 : 4),
        `${name}(${a[index]}, ${b[index]}) is ${actual[index]}, not ${expected[index]}: ${error}`,
      );
    },
    ['cpu', 'gl'],
  );

  // Results are stored as float32, so the kernel itself measures its error against V8's.
  onEngines(
    `Math.${name} in float64`,
    (t, gpu, engine) => {
      const [a, b] = argumentsFor(isBinary, engine).map((values) =>
        Float64Array.from([...values, 5e-324, 1e-300, 709.7, 710.4, -745, 1e300]),
      );
      const expected = Float64Array.from(reference(a, b));
      const source = `function (a, b, expected, ulps) {
      const got = ${call}, want = expected[this.thread.x];
      if (got === want) return 1 / got === 1 / want ? 0 : Infinity;
      return isNaN(got) && isNaN(want) ? 0 : Math.abs(got - want) / ulps[this.thread.x];
    }`;
      const errors = gpu.createKernel(source, { output: [a.length] })(
        a,
        b,
        expected,
        expected.map((want) => ulp(want, 53, -1074)),
      );
      const index = errors.findIndex((error) => !(error <= 4));
      t.is(index, -1, `${name}(${a[index]}, ${b[index]}) is ${errors[index]} ULP from ${expected[index]}`);
    },
    ['cpu-f64'],
  );
}

onEngines(
  'float64 arithmetic equals V8 bit for bit',
  (t, gpu) => {
    const formula = (a, b) => Math.sqrt(Math.abs(a * b + a)) / (b - a * 0.1) + (a % b);
    const [a, b] = [3, 4].map((seed) => Float64Array.from(samples(seed, 30)));
    const kernel = gpu.createKernel(`function (a, b, expected) {
    const x = this.thread.x;
    return (${formula})(a[x], b[x]) === expected[x];
  }`);
    t.false(
      kernel
        .setOutput([a.length])(
          a,
          b,
          a.map((x, index) => formula(x, b[index])),
        )
        .includes(0),
    );
  },
  ['cpu-f64'],
);

function draws(gpu, settings) {
  return gpu.createKernel(
    function () {
      return [Math.random(), Math.random()];
    },
    { output: [128, 128], ...settings },
  );
}

onEngines('Math.random is uniform, and independent across cells and draws', (t, gpu) => {
  const cells = draws(gpu, { randomSeed: 1 })().flat();
  for (const pair of [(index) => cells[index], (index) => [cells[index][0], cells[(index + 1) % cells.length][0]]]) {
    const bins = new Array(16).fill(0);
    cells.forEach((_, index) => bins[4 * Math.floor(4 * pair(index)[0]) + Math.floor(4 * pair(index)[1])]++);
    t.true(bins.length === 16 && bins.every((count) => Math.abs(count - 1024) < 130), String(bins));
  }
});

onEngines('a seed gives one stream on every engine, and each call moves on', (t, gpu) => {
  const kernel = draws(gpu, { randomSeed: 42 });
  const [first, second] = [kernel(), kernel()];
  t.notDeepEqual(first[0], second[0]);
  t.deepEqual(kernel.setRandomSeed(42)()[127], first[127]);
  t.deepEqual(draws(new gpu.constructor({ mode: 'webasm' }), { randomSeed: 42 })()[127], first[127]);
  t.notDeepEqual(draws(gpu)()[0], draws(gpu)()[0]);
});
