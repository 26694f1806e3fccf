'use strict';
const { ROWS, on, scrambled } = require('./data');

module.exports = [
  [
    'the methods that give a changed copy, and lastIndexOf',
    `function (v) { const { x } = this.thread, own = [x, 2, 1, 2];
      return [v.toSorted((a, b) => b - a)[x], own.toReversed()[x], own.with(-1 - x, 9)[2] + own[2], own.lastIndexOf(2, x - 2), v.lastIndexOf(x)]; }`,
    on(4),
    Int16Array.of(2, 10, 2, 0),
  ],
  [
    'methods that search a row',
    function (rows) {
      const row = rows[this.thread.x];
      const isLarge = (value, index) => value > 20 && index > 2;
      return [
        row.some(isLarge) + 2 * row.every((value) => value < 22) + 4 * row.includes(7, -9),
        row.find(isLarge) ?? -1,
        row.findIndex(isLarge),
        row.findLast(isLarge) ?? -1,
        row.findLastIndex(isLarge),
        row.indexOf(5, 3),
        row.at(-2),
        row.at(99) ?? -1,
      ];
    },
    on(9),
    ROWS,
  ],
  [
    'methods that fold and visit',
    function (rows) {
      const row = rows[this.thread.x];
      let weighted = 0;
      row.forEach((value, index, all) => {
        weighted += value * index + all.length;
      });
      return [
        row.reduce((a, b) => a - b),
        row.reduceRight((a, b, index) => (a * 3 + b + index) % 101, 0),
        weighted,
        rows.reduce((sum, each) => sum + each[this.thread.x], 0),
      ];
    },
    on(9),
    ROWS,
  ],
  [
    'methods that make arrays',
    function (rows) {
      const row = rows[this.thread.x];
      const doubled = row.map((value) => 2 * value);
      const large = row.filter((value) => value > 11 + this.thread.x);
      const part = row.slice(this.thread.x, -3);
      part[0] = 99;
      return [
        doubled[20] + doubled.length,
        large.length + 100 * large.at(-1),
        part[0] + part.length + row[this.thread.x],
      ].concat(7, row.slice(2, 4), [[8]][0]);
    },
    on(9),
    ROWS,
  ],
  [
    'map keeps the class of a typed array',
    function (bytes, clamped, plain) {
      const grow = (value) => value * 100.5;
      return [
        bytes.map(grow)[this.thread.x],
        clamped.map(grow)[this.thread.x],
        plain.map((value) => value / 2)[this.thread.x],
        +Array.isArray(bytes.slice()) + 2 * Array.isArray(plain.slice()),
      ];
    },
    on(3),
    Uint8Array.of(1, 2, 3),
    Uint8ClampedArray.of(1, 2, 3),
    [1, 3, 2 ** 25],
  ],
  [
    'subarray shares its elements',
    function (values) {
      const own = Int16Array.from(values, (value) => value * 2);
      let window = own.subarray(this.thread.x, -1);
      window[1] = 500.7;
      while (window.length > 6) window = window.subarray(2);
      window.fill(-1, 4);
      own.set(values.subarray(0, 2), 18);
      return [own[this.thread.x + 1], window.length, window.reduce((a, b) => a + b, 0), own[19]];
    },
    on(5),
    Float32Array.from(scrambled(20)),
  ],
  [
    'a part of an argument is returned',
    function (values) {
      return values.subarray(3 * this.thread.x, 3 * this.thread.x + 3).map((value) => value + 1);
    },
    on(6),
    Float32Array.from(scrambled(20)),
  ],
  [
    'from and of',
    function () {
      const squares = Array.from({ length: 20 }, (_, index) => index * index);
      const grid = Array.from({ length: 20 }, () => new Int32Array(20));
      for (let y = 1; y < 20; y++)
        for (let x = 1; x < 20; x++) grid[y][x] = (grid[y - 1][x] + grid[y][x - 1] + this.thread.x + 1) % 97;
      return [
        squares[this.thread.x],
        grid[19][19],
        Uint8Array.of(300, -1)[this.thread.x % 2],
        Array.of(7).length,
        Array.from([1, 2], (v, i) => v * i)[1],
      ];
    },
    on(5),
  ],
  [
    'sorting',
    function (rows) {
      const row = rows[this.thread.x];
      const byLast = [...row].sort((a, b) => (a % 10) - (b % 10));
      const typed = Float32Array.from(row).sort().reverse();
      const nearest = row
        .slice(0, 5)
        .map((value, index) => ({ value, index }))
        .sort((a, b) => a.value - b.value)[0];
      return [byLast[3], byLast[20], typed[1], nearest.index];
    },
    on(9),
    ROWS,
  ],
  [
    'a stack and a queue',
    function (children) {
      const [open, order] = [[{ node: this.thread.x, depth: 0 }], []];
      while (open.length > 0) {
        const { node, depth } = this.thread.x % 2 ? open.pop() : open.shift();
        order.unshift(node * 10 + depth);
        for (const child of children[node]) if (child > 0) open.push({ node: child, depth: depth + 1 });
      }
      return [order.length, order[0], open.pop() === undefined ? 1 : 0, order.push(1, 2), order.push(...children[0])];
    },
    on(4),
    [
      [1, 2],
      [3, 4],
      [5, 0],
      [0, 0],
      [0, 0],
      [0, 0],
    ],
  ],
  [
    'arrays grow by index, and are returned',
    function () {
      const series = [this.thread.x, 1];
      for (let i = 2; i < 20; i++) series[i] = series[i - 1] + series[i - 2];
      return series;
    },
    on(3),
  ],
  [
    'an array grows past 256 where a bound can be proved',
    function (count) {
      const all = [];
      for (let i = 0; i < count; i++) if (i % 3 !== this.thread.x) all.push(i);
      return all.length + all[500];
    },
    on(4),
    1000,
  ],
  [
    'holes, and setting the length',
    function () {
      const sparse = [];
      sparse[3 + this.thread.x] = 5;
      sparse[1] = 2;
      let visits = 0;
      sparse.forEach(() => visits++);
      const cut = [1, 2, 3, 4];
      cut.length = this.thread.x;
      cut[3] = 9;
      return [
        sparse.length,
        visits,
        sparse[0] ?? -1,
        cut[2] ?? -1,
        new Array(3).map(() => 1)[0] ?? -1,
        sparse.indexOf(undefined),
        +sparse.includes(undefined),
      ];
    },
    on(4),
  ],
  [
    'a row of any length is spread',
    function (values) {
      const { max } = Math;
      return [
        Math.max(...values),
        Math.min(this.thread.x, ...values, 7),
        max(...values.slice(this.thread.x, 9)),
        [0, ...values, 1][1001],
        Math.hypot(...values.slice(0, this.thread.x - 5)),
      ];
    },
    { output: [3], tolerance: 1e-5 },
    scrambled(1000).map((value, index) => value + (index === 777 ? 100 : 1)),
  ],
];
