'use strict';
const { MIXED, mixed, on, ramp, scrambled } = require('./data');

module.exports = [
  [
    'a loop that one x of a narrow output enters',
    'function () { let sum = 0; if (this.thread.y === 0) for (let k = 0; k < this.thread.x; k++) sum += 3; return sum; }',
    on(2, 16, 2),
  ],
  [
    'early returns',
    function (v) {
      const a = v[this.thread.x];
      if (a < 0) return -1;
      if (a > 5) {
        if (a > 50) return 3;
        return 2;
      }
      return a;
    },
    mixed,
    MIXED,
  ],
  [
    'a return inside a loop',
    function (limits, marks) {
      for (let band = 0; band < 4; band++) {
        if (marks[this.thread.x] < limits[band]) return band;
      }
      return 99;
    },
    on(5),
    [10, 20, 40, 80],
    [35, 2, 500, 79, 10],
  ],
  [
    'loops of different lengths',
    function () {
      let n = this.thread.x + 1,
        steps = 0;
      while (n !== 1) {
        n = n % 2 === 0 ? n / 2 : 3 * n + 1;
        steps++;
      }
      return steps;
    },
    on(67),
  ],
  [
    'break and continue',
    function () {
      let sum = 0;
      for (let i = 0; i < 40; i++) {
        if (i % 3 === this.thread.x % 3) continue;
        if (i > this.thread.x) break;
        sum += i;
      }
      return sum;
    },
    on(45),
  ],
  [
    'labels',
    function () {
      let sum = 0;
      outer: for (let i = 0; i < 30; i++) {
        for (let j = 0; j < 30; j++) {
          if (j > i) continue outer;
          if (i * j > this.thread.x) break outer;
          sum += j;
        }
      }
      return sum;
    },
    on(37),
  ],
  [
    'do-while runs once',
    function () {
      let i = 0;
      do {
        i += 2;
        if (i === 4) continue;
      } while (i < this.thread.x);
      return i;
    },
    on(11),
  ],
  [
    'switch falls through',
    function () {
      let r = 0;
      switch (this.thread.x) {
        case 1:
          r += 1;
        case 2:
          r += 10;
          break;
        default:
          r += 100;
        case 4:
          r += 1000;
          break;
        case 5:
          return -1;
      }
      return r;
    },
    on(7),
  ],
  [
    'a loop runs past 1000',
    function (n) {
      let s = 0;
      for (let i = 0; i < n; i++) s += 1;
      return s;
    },
    on(2),
    5000,
  ],
  [
    'a bound read from an array',
    function (counts) {
      let s = 0;
      for (let i = 0; i < counts[this.thread.x]; i++) s += i;
      return s;
    },
    mixed,
    MIXED,
  ],
  [
    'binary search',
    function (sorted) {
      let lo = 0,
        hi = sorted.length;
      while (lo < hi) {
        const mid = (lo + hi) >> 1;
        if (sorted[mid] < this.thread.x) lo = mid + 1;
        else hi = mid;
      }
      return lo;
    },
    on(50),
    ramp(20, Int32Array, 2),
  ],
  [
    'var is function-scoped',
    function (v) {
      var fee = 1;
      if (v[this.thread.x] > 1) {
        var fee = 5,
          late = 2;
      }
      return late === undefined ? fee : fee + late;
    },
    mixed,
    MIXED,
  ],
  [
    'let is block-scoped',
    function () {
      let a = 1;
      {
        let a = 2;
        a++;
      }
      for (let a = 0; a < 3; a++);
      return a + this.thread.x;
    },
    on(2),
  ],
  [
    'a local named like a constant',
    function () {
      let gap = this.constants.gap + this.thread.x;
      gap *= 2;
      return gap - this.constants.gap;
    },
    { output: [3], constants: { gap: 7 } },
  ],
  [
    'minified logic',
    'function(t){var e=t[this.thread.x],n=!1,r=0;return e>5&&(n=!0),n||(r=-1),e%2||(r+=10),n?e+r:r}',
    on(4),
    [3, 4, 7, 8],
  ],
  [
    'a minified loop header',
    'function(t){for(var e=1,n=.5,r=0;r<3;r++)e*=t[this.thread.x],n+=e;return n}',
    on(3),
    [1, 2, 0.5],
  ],
  [
    'operands are evaluated in order',
    function () {
      let a = this.thread.x;
      const b = a + (a = 10) + a++;
      return [b, a];
    },
    on(3),
  ],
  [
    'a cell that returns nothing is 0',
    function () {
      if (this.thread.x === 1) return 5;
    },
    on(3),
  ],
  [
    'cells that leave a loop at different times keep what they last computed',
    function (values) {
      let [at, last] = [this.thread.x, 0];
      do {
        last = values[at];
        at++;
      } while (last < 17 && at < 30);
      return last;
    },
    on(19),
    scrambled(40),
  ],
  [
    'so do those that leave an inner loop',
    function (values, turns) {
      let sum = 0.5;
      for (let turn = 0; turn < turns; turn++) {
        let [at, last] = [this.thread.x & 7, 0];
        do last = values[at + turn];
        while (++at < 6);
        sum += last;
      }
      return sum;
    },
    { ...on(19), precision: 'double', needsDoubles: true },
    scrambled(50),
    41,
  ],
];
