'use strict';
const { MIXED, grid, mixed, on } = require('./data');

module.exports = [
  [
    'nested functions are hoisted',
    function (v) {
      return twice(v[this.thread.x]);
      function twice(a) {
        return once(a) + once(a);
      }
      function once(a) {
        return a;
      }
    },
    mixed,
    MIXED,
  ],
  [
    'closures share variables',
    function () {
      let total = 0;
      const add = (n) => {
        total += n;
      };
      for (let i = 0; i < this.thread.x; i++) add(i);
      return total;
    },
    on(9),
  ],
  [
    'functions as arguments, and defaults',
    function () {
      const apply = (f, a, b = a + 1) => f(a, b);
      return apply((a, b) => a * b, this.thread.x) + apply(Math.max, 1, 7);
    },
    on(5),
  ],
  [
    'added functions take arrays and rows',
    function (m) {
      return total(m[this.thread.x]) + total([1, 2]) + corner(m);
    },
    {
      output: [3],
      functions: [
        function total(row) {
          let s = 0;
          for (let i = 0; i < row.length; i++) s += row[i];
          return s;
        },
        function corner(m) {
          return m[1][this.thread.x];
        },
      ],
    },
    grid(3, 6),
  ],
  [
    'a function returns one of two arrays',
    function () {
      function pick(n) {
        if (n % 2) return [1, n];
        return [n, 2];
      }
      const [a, b] = pick(this.thread.x);
      return a * 10 + b;
    },
    on(5),
  ],
  [
    'names that GLSL reserves',
    function (float, gl_Position) {
      const vec3 = 2,
        main = 3,
        a__b = 4,
        $ = 5,
        é = 6;
      return float + gl_Position + vec3 + main + a__b + $ + é;
    },
    on(1),
    1,
    2,
  ],
];
