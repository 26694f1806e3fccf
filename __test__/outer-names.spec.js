'use strict';
// Kernels that use what is around them, and arguments that are objects.
const test = require('ava');
const { GPU } = require('..');
const { Vec3, scale } = require('./fixtures/outer/geometry');
const { onEngines, onEveryMode } = require('./support/engines');
const { flat } = require('./support/oracle');
const { runNode, temporaryProject } = require('./support/projects');

const LOBES = 3;
const SQUARES = Float32Array.of(0, 1, 4, 9);
const Material = { Matte: 0, Metal: 1, 0: 'Matte', 1: 'Metal' };
const ACTIVATIONS = { relu: (v) => Math.max(v, 0), twice: (v) => 2 * v };
const NEIGHBOURS = [[1, 2], [0], [], [0, 1, 2]];
const { hypot, PI } = Math;
const twice = (v) => 2 * v;
const fourTimes = (v) => twice(twice(v));
const plane = { dot: (a, b) => a[0] * b[0] + a[1] * b[1] };
const solid = { dot: (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2] };
const bounce = (light, depth) => (depth === 0 || light < 4 ? light : 1 + bounce(light / 2, depth - 1));

class Shape {
  static UNIT = new Vec3(1, 1, 1);
  #id;
  constructor(id) {
    this.#id = id;
  }
  get id() {
    return this.#id;
  }
  weight() {
    return this.id * 100;
  }
}
class Ball extends Shape {
  constructor(id, at, radius) {
    super(id);
    this.at = at;
    this.radius = radius;
  }
  weight() {
    return super.weight() + this.at.plus(Shape.UNIT).squared * this.radius;
  }
}
class Wall extends Shape {
  height = 7;
  weight() {
    return this.height + this.id;
  }
}
const light = new Ball(1, new Vec3(1, 2, 3), 2);
const scene = { light, things: [new Wall(2), light, null, new Ball(3, new Vec3(0, 1, 0), 0.5)], unused: new Map() };

const plain = (fn, width, args) =>
  flat(Array.from({ length: width }, (_, x) => fn.apply({ thread: { x } }, args))).map(Math.fround);

const KERNELS = {
  'numbers, tables and enums': [
    function () {
      return [
        LOBES * SQUARES[this.thread.x] + Material.Metal,
        +(Material[this.thread.x] === 'Metal'),
        hypot(3, 4) + Math.round(PI),
      ];
    },
  ],
  'helpers of helpers, and recursion': [
    function () {
      return fourTimes(this.thread.x) + bounce(4 ** this.thread.x, LOBES);
    },
  ],
  'two modules with one name': [
    function (p) {
      return plane.dot(p, p) + solid.dot(p, p);
    },
    [1, 2, 3],
  ],
  'a class and a helper from another file': [
    function () {
      const sum = new Vec3(this.thread.x, 1, 2).plus(Vec3.all(2));
      return [sum.squared, scale(sum).x, new Ball(this.thread.x, sum, 2).weight(), new Wall(1).weight()];
    },
  ],
  'a scene of several classes': [
    function () {
      const thing = scene.things[this.thread.x];
      return [thing?.weight() ?? -1, +(thing === scene.light), +(thing instanceof Ball), scene.things.indexOf(light)];
    },
  ],
  'ragged rows': [
    function () {
      return NEIGHBOURS[this.thread.x].reduce((sum, other) => sum + other + 1, 0);
    },
  ],
  'an options object': [
    function (a, { gain, lens, extra = 5 }) {
      return a[this.thread.x] * gain + lens.shift[1] + extra;
    },
    [1, 2, 3, 4],
    {
      gain: 3,
      lens: { shift: [0, 10] },
      unused: new Date(),
      get broken() {
        throw new Error('unused');
      },
    },
  ],
  'an array of records': [
    function (balls) {
      const own = balls[this.thread.x];
      let pull = 0;
      for (const ball of balls)
        if (ball !== own && ball.solid === true && ball.kind !== 'ghost') pull += ball.at[0] - (ball.id % 1000);
      return [pull, ...own.at, +(own.kind === balls[0].kind)];
    },
    [0, 1, 2, 3].map((n) => ({
      at: [n, 2 * n],
      solid: n !== 1,
      kind: ['rock', 'ice', 'ghost', 'rock'][n],
      id: 2 ** 30 + n,
    })),
  ],
  'an empty array of records': [
    function (balls) {
      let sum = this.thread.x;
      for (const ball of balls) sum += ball.at.plus(ball.at).x;
      return sum;
    },
    [],
  ],
  'a graph': [
    function (nodes) {
      let node = nodes[this.thread.x];
      for (let hop = 0; hop < 5; hop++) node = node.next[hop % node.next.length];
      return node.value;
    },
    NEIGHBOURS.map((_, value) => ({ value })).map((node, n, all) =>
      Object.assign(node, { next: n % 2 ? [all[0]] : [all[3 - n], all[2]] }),
    ),
  ],
  'a string that picks a branch or a function': [
    function (a, kind) {
      return (kind === 'relu' ? 10 : 20) + ACTIVATIONS[kind](a[this.thread.x]);
    },
    [-1, 2, 3, -4],
    'twice',
  ],
};

for (const [title, [fn, ...args]] of Object.entries(KERNELS)) {
  onEveryMode(title, (t, gpu) => t.deepEqual(flat(gpu.createKernel(fn, { output: [4] })(...args)), plain(fn, 4, args)));
  onEngines(
    `${title}, stored and opened`,
    (t, gpu) => {
      const kernel = gpu.createKernel(fn, { output: [4] });
      t.deepEqual(flat(gpu.createKernel(JSON.parse(JSON.stringify(kernel.toJSON())))(...args)), plain(fn, 4, args));
      t.deepEqual(flat(new Function(`return ${kernel}`)()({ context: gpu.context })(...args)), plain(fn, 4, args));
    },
    title.includes('class') ? ['cpu'] : ['cpu', 'dev'],
  );
}

onEveryMode('data is read at each call, however many there have been', async (t, gpu) => {
  let gain = 2;
  const table = [1, 2];
  const kernel = gpu.createKernel(
    function () {
      return gain * table[this.thread.x] + LOBES;
    },
    { output: [2] },
  );
  for (let call = 0; call < 120; call++) kernel();
  [gain, table[1]] = [2.5, 4];
  const later = kernel.exec();
  gain = 1;
  t.deepEqual([...kernel(), ...(await later)], [4, 7, 5.5, 13]);
});

onEngines('structures, strings and depths change from call to call', (t, gpu) => {
  const fn = function (options, kind) {
    return bounce(4096, options.depth) + (options.lens?.zoom ?? 0) + ACTIVATIONS[kind](-1 - this.thread.x);
  };
  const kernel = gpu.createKernel(fn, { output: [2] });
  for (const args of [
    [{ depth: 1 }, 'relu'],
    [{ depth: 3, lens: { zoom: 2 } }, 'twice'],
    [{ depth: 0, lens: null }, 'twice'],
    [{ depth: 1 }, 'twice'],
  ])
    t.deepEqual(flat(kernel(...args)), plain(fn, 2, args));
});

test('new numbers and strings in an object cost few compiles', (t) => {
  const gpu = new GPU({ device: 'cpu' });
  const kernel = gpu.createKernel((balls, { time, name }) => balls.length * time + (name === 'sun'), { output: [1] });
  for (let call = 1; call < 60; call++)
    t.is(kernel(Array(call).fill({}), { time: call / 2, name: `ball ${call}` })[0], (call * call) / 2);
  t.true(gpu.memoryUsage().programs < 10);
});

onEveryMode('constants may be objects, and are stored', (t, gpu) => {
  const constants = { lens: { zoom: 2 }, balls: [{ r: 1 }, { r: 5 }], mode: 'far' };
  const kernel = gpu.createKernel(
    function () {
      return this.constants.lens.zoom * this.constants.balls[this.thread.x].r + (this.constants.mode === 'far');
    },
    { output: [2], constants },
  );
  t.deepEqual([...kernel(), ...gpu.createKernel(JSON.parse(JSON.stringify(kernel.toJSON())))()], [3, 11, 3, 11]);
});

onEveryMode('an added function wins over an outer one, and has outer names of its own', (t, gpu) => {
  const kernel = gpu.createKernel(
    function () {
      return twice(this.thread.x);
    },
    { output: [2], functions: { twice: (v) => v + LOBES } },
  );
  t.deepEqual([...kernel(), ...gpu.createKernel(kernel.toJSON())()], [3, 4, 3, 4]);
});

onEveryMode('`scope` gives names to source text', (t, gpu) => {
  const kernel = gpu.createKernel('function (p) { return plane.dot(p, p) + solid.dot(p, p) + LOBES; }', {
    output: [1],
    scope: { plane, solid, LOBES },
  });
  t.is(kernel([1, 2, 3])[0], 22);
  t.is(kernel.setScope({ plane, solid: plane, LOBES: 0 })([1, 2, 3])[0], 10);
});

onEveryMode('two objects that cannot be found do not share an added function', (t, gpu) => {
  const kernel = gpu.createKernel('function (p) { return plane.dot(p, p) + solid.dot(p, p); }', {
    output: [1],
    functions: plane,
  });
  t.throws(() => kernel([1, 2, 3]), { code: 'GPURS_COMPILE', message: /plane\.dot.*solid\.dot/ });
});

onEveryMode('what only gpu.js accepts has its plain meaning', (t, gpu) => {
  const source = 'function () { const gain = gain(this.thread.x), step = 1; step += 2; return gain + step; }';
  t.deepEqual([...gpu.createKernel(source, { output: [2], functions: { gain: (v) => 4 * v } })()], [3, 7]);
});

onEngines('any array may be read with too few indices, or too many', (t, gpu) => {
  const kernel = gpu.createKernel(
    'function (m, v) { return 2 * m[this.thread.x] + 10 * v[0][this.thread.x] + m[0][1][0]; }',
    { output: [4] },
  );
  t.deepEqual(
    [
      ...kernel(
        [
          [1, 2],
          [3, 4],
        ],
        [1, 2, 3, 4],
      ),
    ],
    [15, 27, 39, 51],
  );
});

onEngines('outer names are read-only', (t, gpu) => {
  let calls = 0;
  t.throws(
    gpu.createKernel(() => calls++, { output: [1] }),
    { code: 'GPURS_COMPILE', message: /cannot assign to `calls`/ },
  );
  t.throws(
    gpu.createKernel(() => (light.radius = 1), { output: [1] }),
    { code: 'GPURS_COMPILE', message: /part of .*`light`/ },
  );
  t.is(calls, 0);
});

onEngines('data of the wrong kind is named', (t, gpu) => {
  const kernel = gpu.createKernel((balls) => balls[1].radius * 2, { output: [1] });
  t.throws(() => kernel([{ radius: 1 }, { radius: '2' }]), {
    code: 'GPURS_ARGUMENT',
    message: /string.*`balls\[\]\.radius`/,
  });
  t.throws(() => kernel([{ radius: 1n }, { radius: 2n }]), {
    code: 'GPURS_ARGUMENT',
    message: /`balls\[\]\.radius` is a bigint/,
  });
  t.is(kernel([{ radius: 'unread' }, { radius: 2 }])[0], 4);
});

onEveryMode('a pipeline sees new outer data and new objects', (t, gpu) => {
  let gain = 2;
  const step = gpu.createKernel(
    function (v, { add }) {
      return v[this.thread.x] * gain + add;
    },
    { output: [2] },
  );
  const pipeline = gpu.createPipeline((v, options) => step(step(v, options), options));
  t.deepEqual([...pipeline.run([1, 2], { add: 1 })], [7, 11]);
  t.deepEqual([...pipeline.run([1, 2], { add: 0 })], [4, 8]);
  const fixed = gpu.createPipeline((v) => step(v, { add: 1 }));
  fixed.run([1, 2]);
  gain = 3;
  t.deepEqual([...fixed.run([1, 2])], [4, 7]);
});

test('where no scope can be seen, the error says to use `scope`', async (t) => {
  const script = `const { GPU } = require('gpurs-node');
    require('node:inspector').Session.prototype.post = () => {};
    const gain = 2, kernel = new GPU({ device: 'cpu' }).createKernel(() => gain, { output: [1] });
    try { kernel(); } catch ({ code, message }) { console.log(code, /use \`scope\`/.test(message), kernel.setScope({ gain })()[0]); }`;
  const { stdout } = await runNode(['main.js'], { cwd: temporaryProject(t, { 'main.js': script }) });
  t.is(stdout.trim(), 'GPURS_COMPILE true 2');
});
