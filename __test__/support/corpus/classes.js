'use strict';
const { on, scrambled } = require('./data');

module.exports = [
  [
    'a class with fields, accessors, statics and private members',
    function () {
      class Counter {
        static made = 0;
        static #step = 2;
        static {
          this.first = 5;
        }
        #count = Counter.first;
        label;
        constructor(start = 0) {
          this.#count += start;
          Counter.made++;
        }
        #bump(times) {
          this.#count += times * Counter.#step;
        }
        get count() {
          return this.#count;
        }
        set count(value) {
          this.#count = Math.max(value, 0);
        }
        add(times) {
          this.#bump(times);
          return this;
        }
      }
      const [a, b] = [new Counter(this.thread.x), new Counter()];
      a.add(1).add(2);
      b.count -= 3 * this.thread.x;
      return [a.count, b.count, Counter.made, +(a.label === undefined)];
    },
    on(4),
  ],
  [
    'classes extend each other, and a method is chosen as the kernel runs',
    function () {
      class Shape {
        scale = 2;
        constructor(size) {
          this.size = size;
        }
        area() {
          return this.size * this.scale;
        }
        get twice() {
          return 2 * this.area();
        }
        static of(size) {
          return new this(size);
        }
      }
      class Square extends Shape {
        area() {
          return super.area() * this.size;
        }
      }
      class Ring extends Square {
        hole = this.size - 1;
        constructor(size, scale) {
          super(size + 1);
          this.scale = scale;
        }
        area() {
          return super.area() - this.hole;
        }
      }
      const shapes = [Shape.of(3), Square.of(this.thread.x), new Ring(2, 5)];
      const chosen = shapes[this.thread.x % 3];
      return [
        chosen.twice,
        shapes.reduce((sum, shape) => sum + shape.area(), 0),
        (chosen instanceof Square) + 2 * (chosen instanceof Ring),
      ];
    },
    on(7),
  ],
  [
    'constructors and prototypes as they were before classes',
    function () {
      function Point(x) {
        this.x = x;
      }
      Point.prototype.plus = function (other) {
        return new Point(this.x + other.x);
      };
      var at = new Point(1);
      for (var i = 0; i < this.thread.x; i++) at = at.plus(at);
      return at.plus.call(new Point(100), at).x + Math.max.apply(null, [1, at.x, 3]) + at.plus.bind(at)(at).x;
    },
    on(6),
  ],
  [
    'methods, getters and new fields in object literals',
    function () {
      const range = {
        low: this.thread.x,
        high: 9,
        get span() {
          return this.high - this.low;
        },
        widen(by) {
          this.high += by;
        },
      };
      range.widen(2);
      if (this.thread.x % 2) range.note = 7;
      const { low, ...rest } = range;
      return [
        range.span,
        range.note ?? -1,
        rest.span + rest.high + low,
        { ...(low > 1 ? { a: 1 } : null), b: 2 }.a ?? 5,
      ];
    },
    on(4),
  ],
  [
    'optional chains stop short',
    function () {
      const { x } = this.thread;
      const hit = x ? { normal: x > 1 ? [x, 2] : null, shade: x > 2 ? (v) => v * x : undefined } : null;
      let calls = 0;
      return [hit?.normal?.[0] ?? -1, hit?.shade?.(++calls) ?? -2, calls, +(hit?.normal === undefined)];
    },
    on(4),
  ],
  [
    'logical assignment writes only when it must',
    function () {
      const state = { cached: this.thread.x ? 3 : undefined, flag: this.thread.x > 1 };
      state.cached ??= 8;
      state.flag &&= 5;
      let count = this.thread.x;
      count ||= 10;
      return [state.cached, +state.flag, count];
    },
    on(3),
  ],
  [
    'functions are chosen as the kernel runs, with what they captured',
    function () {
      const { x } = this.thread;
      const scaler = (by) => {
        if (by > 2) return (v) => v * by;
        return (v) => v + by;
      };
      let step = Math.abs;
      const made = [];
      for (let i = 0; i < 4; i++) {
        if (i === x) step = scaler(i);
        made.push(() => i * 10);
      }
      return [step(-7), made[x % 4](), { up: Math.ceil, down: Math.floor }[x % 2 ? 'up' : 'down'](x / 4)];
    },
    on(6),
  ],
  [
    'a closure in a for initializer keeps the first variable',
    function () {
      let sum = 0;
      for (let i = 0, first = () => i; i < 3; i++) sum += first() + 10 * i;
      return sum;
    },
    on(1),
  ],
  [
    'recursion to a depth that a literal or an argument gives',
    function (values, depth) {
      const fib = (n) => (n < 2 ? n : fib(n - 1) + fib(n - 2));
      const total = (low, high) =>
        high - low === 1 ? values[low + this.thread.x] : total(low, (low + high) >> 1) + total((low + high) >> 1, high);
      function halve(light, level = 0) {
        return level >= depth || light < 2 ? light : 1 + halve(light / 2, level + 1);
      }
      const isEven = (n) => n === 0 || isOdd(n - 1),
        isOdd = (n) => n !== 0 && isEven(n - 1);
      return [fib(7), total(0, depth), halve(2 ** this.thread.x), +isEven(depth)];
    },
    on(9),
    scrambled(20),
    5,
  ],
  [
    'a variable changes type once its old value is dead',
    function (count) {
      var sum = 0;
      for (var i = 0; i < count; i++) {
        var part = [i, 1];
        sum += part[0] * part[1];
      }
      for (var j = 0; j < count; j++)
        if (j !== this.thread.x) {
          part = { weight: j };
          sum += part.weight;
        }
      let either = this.thread.x % 2 ? 3 : [4, 5];
      either = typeof either === 'number' ? either : either[1];
      return sum + either;
    },
    on(4),
    3,
  ],
  [
    'objects made in a loop are each their own, changed or not',
    function (turns) {
      let [kept, last, same] = [null, null, 0];
      for (let turn = 0; turn < turns; turn++) {
        const made = { turn };
        if (turn % 7 === this.thread.x) kept = made;
        same += made === kept ? 1 : last === kept ? 10 : 0;
        last = made;
      }
      let [older, newer] = [{ count: 0 }, { count: 1 }];
      for (let turn = 0; turn < turns; turn++) {
        newer.count += older.count % 5;
        if (turn % 3 !== this.thread.x % 3) [older, newer] = [newer, { count: turn }];
        older.count++;
      }
      return [same, kept.turn, older.count, newer.count];
    },
    { ...on(7), needsDoubles: true },
    40,
  ],
  [
    'a linked list',
    function (values) {
      let head = null;
      for (const value of values) if (value % 3 === this.thread.x) head = { value, next: head };
      let digits = 0;
      for (let node = head; node !== null; node = node.next) digits = (digits * 7 + node.value) % 1009;
      return digits;
    },
    on(4),
    scrambled(30),
  ],
  [
    'strings are compared',
    function () {
      const kind = ['matte', 'metal', ''][this.thread.x];
      const weights = { matte: 1, metal: 2 };
      switch (kind) {
        case 'metal':
          return [weights[kind], 1, 0];
        default:
          return [weights[kind] ?? 7, kind ? 2 : 3, +(kind !== 'matte')];
      }
    },
    on(3),
  ],
];
