'use strict';
const { input } = require('../../..');
const { ROWS, lines, on, scrambled } = require('./data');

module.exports = [
  [
    'objects alias, and spreading copies',
    function () {
      const a = { x: this.thread.x, inner: { y: 1 } };
      const [b, c] = [a, { ...a }];
      b.x += 10;
      c.inner.y++;
      return [a.x, c.x, a.inner.y, +(a === b) + 2 * (a === c)];
    },
    on(5),
  ],
  [
    'objects pass through functions and loops, in any order of fields',
    function (rows) {
      const better = (best, value, at) => (best === null || value > best.value ? { at, value } : best);
      let best = null;
      for (let at = 0; at < rows[0].length; at++) best = better(best, rows[this.thread.x][at], at);
      const { value, at: index, missing = 4 } = this.thread.x ? best : { value: -1, at: -1 };
      return [value, index, missing];
    },
    on(41),
    ROWS,
  ],
  [
    'an array of objects, at a computed index',
    function () {
      const balls = [
        { r: 1, length: 2, hit: false },
        { r: 3, length: 4, hit: false },
      ];
      balls[this.thread.x % 2].hit = true;
      let sum = 0;
      for (const { r, length, hit } of balls) if (hit === true) sum += r * length;
      return sum;
    },
    on(4),
  ],
  [
    'for...of over rows, with labels, and into an outer variable',
    function (m) {
      let [sum, last] = [0, -1];
      rows: for (const row of m) {
        for (last of row) {
          if (last === this.thread.x) continue rows;
          if (sum > 900) break rows;
          sum += last;
        }
      }
      for (var [p, q] of [
        [1, 2],
        [3, 4],
      ])
        sum += p * q;
      return [sum, last, q];
    },
    on(23),
    input(ROWS.flat(), [25, 41]),
  ],
  [
    'what starts as null or undefined becomes an array further down a loop',
    function (n) {
      let before = null;
      let total = 0;
      let count;
      for (let step = 0; step < n; step++) {
        if (before) {
          const [first] = before;
          for (const item of before) total += item * first;
        }
        total += count ?? 100;
        count = step;
        before = step % 2 ? new Float32Array([step, this.thread.x]) : null;
      }
      return total;
    },
    on(9),
    7,
  ],
  [
    'holes and null fields take arrays and objects',
    function (v) {
      const points = new Array(3);
      const grid = new Array(2);
      for (let index = 0; index < 3; index++) points[index] = { x: v[index], y: this.thread.x };
      for (let row = 0; row < 2; row++) grid[row] = new Array(3).fill(row);
      grid[1][this.thread.x] = 9;
      const found = { best: null, changes: 0 };
      for (const point of points) {
        if (found.best === null || point.x * point.y > found.best.x)
          [found.best, found.changes] = [point, found.changes + 1];
      }
      const x = found.best.x;
      if (this.thread.x === 1) found.best = null;
      return [
        x,
        found.changes,
        grid[1][1],
        (found.best === null) + 2 * (found.best === undefined) + 4 * (found.best == undefined),
      ];
    },
    on(3),
    [2, 1, 5],
  ],
  [
    'options with defaults',
    function (v) {
      const total = ({ a = 1, b = 2 } = {}) => 10 * a + b;
      return [total(), total({ a: v[this.thread.x] }), total({ b: 0 })];
    },
    on(2),
    [3, 4],
  ],
  [
    'swaps',
    function () {
      let [a, b] = [this.thread.x, 2];
      const [list, memory] = [[1, 2, 3], new Float32Array([4, 5, 6])];
      const i = this.thread.x % 3;
      [a, b] = [b, a];
      [list[i], list[0]] = [list[0], list[i]];
      [memory[i], memory[2]] = [memory[2], memory[i]];
      return [a - b, list[0], memory[2], memory[i]];
    },
    on(7),
  ],
  [
    'a hundred ways out',
    `function (v) { ${lines(100, (n) => `if (v[this.thread.x] === ${n}) return v[${n}] + 0.5;`)} }`,
    on(120),
    Array.from({ length: 120 }, (_, n) => 119 - n),
  ],
  [
    'a hundred cases',
    `function (v) { let r = -1; switch (this.thread.x) { ${lines(100, (n) => `case ${n}: r = v[${n}]; break;`)} } return r; }`,
    on(120),
    scrambled(100),
  ],
  [
    'an element belongs to the array that was there before its index and value were computed',
    function () {
      let [front, back] = [{ count: 1 }, { count: 2 }];
      const state = { near: [1, 2], far: [3, 4] };
      const turn = () => {
        if (this.thread.x % 3 === 0) return 0;
        [front, back] = [back, front];
        [state.near, state.far] = [state.far, state.near];
        return 1;
      };
      front.count += 10 + turn();
      state.near[turn()] = 20;
      const read = state.near[turn()];
      state.far[0] = ((state.far = [7, 8]), 9);
      return [front.count * 100 + back.count, state.near[0] * 100 + state.near[1], state.far[0], read];
    },
    on(7),
  ],
  [
    'fields and elements swap buffers, and take rows',
    function (rows) {
      const { x } = this.thread;
      const life = { now: new Int32Array(8), next: new Int32Array(8) };
      const pair = [new Float32Array(2), new Float32Array([x, 1])];
      const best = { row: rows[0] };
      const other = x % 2 ? life : { now: new Int32Array(8).fill(2), next: life.now };
      life.now[x % 8] = 1;
      for (let step = 0; step < x % 5; step++) {
        for (let i = 0; i < 8; i++) life.next[i] = life.now[(i + 7) % 8] + 2 * life.now[(i + 1) % 8];
        [life.now, life.next] = [life.next, life.now];
        [pair[0], pair[1]] = [pair[1], pair[0]];
        pair[0][1] += step;
      }
      if (x > 4) best.row = x > 8 ? rows[x] : new Uint8Array([7, 8, 9]);
      if (x % 3 === 0) other.next = new Int32Array([4, 5]);
      return [life.now[3] + 100 * life.next[1], pair[0][1] - pair[1][0], best.row[2], other.next.length];
    },
    on(21),
    ROWS,
  ],
  [
    'a field is null on one path and an array on another',
    function () {
      const { x } = this.thread;
      const hit = (ball) => {
        if ((x + ball) % 3 === 0) return { distance: 99, normal: null, ball: { id: -1 } };
        if (x % 5 === 0) return { distance: 98, normal: [0, 0], ball: undefined };
        return { distance: (x * ball) % 7, normal: [ball, x], ball: { id: ball } };
      };
      const none = { distance: 50, normal: null, ball: null };
      let best = none;
      for (let ball = 0; ball < x % 4; ball++) {
        const found = hit(ball);
        if (found.distance < best.distance) best = found;
      }
      if (x > 15 && best.normal === null) best.normal = [8, 9];
      return [best.distance, best.normal ? best.normal[0] : -1, best.ball ? best.ball.id : -2, none.normal ? 1 : 0];
    },
    on(23),
  ],
];
