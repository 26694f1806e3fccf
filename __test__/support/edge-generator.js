'use strict';
// Adds to random kernels what analyses get wrong: whole numbers at the edges of each type, loops that
// carry many variables, and `null`, `undefined` and booleans where numbers are expected.
const { Generator, LIMIT, term } = require('./generator');

const EDGES = [2 ** 24, 2 ** 31, 2 ** 32, 2 ** 53];

class EdgeGenerator extends Generator {
  /** Variables that hold whole numbers of any size. */
  bigs = [];
  /** Variables that may hold `null`, `undefined`, a boolean or a number. */
  odds = [];

  constructor(random) {
    super(random);
    this.parameters += ', mask, edge';
    this.kinds.push('bigs', 'odds');
  }

  nearEdge() {
    return this.pick([1, 1, -1]) * (this.pick(EDGES) + this.below(5) - 3);
  }

  smallWhole() {
    return this.pick(['x', 'y', 'n', '1', '(x - 2)', 'u8[x]', 'i16[x]', ...this.counters]);
  }

  big(depth) {
    const leaf = () =>
      this.any(
        () => `(${this.nearEdge()})`,
        () => 'edge',
        () => this.word(0),
        () => 'i32[x]',
        this.bigs.length && (() => this.pick(this.bigs)),
      );
    if (depth <= 0) return leaf();
    const inner = () => this.big(depth - 1);
    return this.any(
      () => `(${inner()} ${this.pick(['+', '-'])} ${this.smallWhole()})`,
      () => `(${inner()} ${this.pick(['+', '-'])} ${inner()})`,
      () => `(${inner()} % ${this.pick([65537, 16777259, 1e9 + 7])} * ${this.pick([3, 257, 48271, 4194301])})`,
      () => `(${inner()} % ${Math.abs(this.nearEdge())})`,
      () => `Math.${this.pick(['floor', 'trunc'])}(${inner()} % ${2 ** 40} / ${this.pick([2, 3, 1000, -7])})`,
      () => `Math.${this.pick(['fround', 'abs', 'round'])}(${inner()})`,
      () => `Math.${this.pick(['min', 'max'])}(${inner()}, ${inner()})`,
      () => `(${this.condition(0)} ? ${inner()} : ${inner()})`,
    );
  }

  odd(depth) {
    return this.any(
      () => this.pick(['null', 'undefined', 'true', 'false', 'flag']),
      () => `mask[${this.pick(['x', 'y', 'x - 1'])}]`,
      this.odds.length && (() => this.pick(this.odds)),
      depth > 0 && (() => this.pick(['0', '1', '(x & 3)', 'NaN'])),
      depth > 0 && (() => this.condition(0)),
      depth > 0 && (() => `(${this.condition(0)} ? ${this.odd(depth - 1)} : ${this.odd(depth)})`),
      depth > 0 && (() => `(${this.odd(depth - 1)} ${this.pick(['??', '||', '&&'])} ${this.odd(depth - 1)})`),
      depth > 0 && (() => `[${this.odd(0)}, ${this.odd(0)}, ${this.odd(depth - 1)}][x % 3]`),
    );
  }

  index(depth) {
    if (this.random() < 0.92) return super.index(depth);
    return this.any(
      () => this.odd(1),
      () => this.big(1),
    );
  }

  number(depth) {
    if (depth <= 0 || this.random() < 0.88) return super.number(depth);
    return this.any(
      () => term(`(${this.big(depth)} % ${this.pick([7, 61, 64])})`, LIMIT),
      () => term(`(${this.odd(1)} ${this.pick(['+', '-', '*'])} ${this.odd(1)} || 5)`, 16),
      () => term(`(${this.pick(['Number', 'Math.abs', '+', '~'])}(${this.odd(1)}) || 2)`, 8),
    );
  }

  word(depth) {
    if (depth <= 0 || this.random() < 0.9) return super.word(depth);
    return `(${this.random() < 0.8 ? this.big(depth) : this.odd(1)} ${this.pick(['| 0', '>>> 0', '>> 1'])})`;
  }

  condition(depth) {
    if (depth <= 0 || this.random() < 0.8) return super.condition(depth);
    const operator = this.pick(['<', '>=', '===', '!==', '==', '!=']);
    return this.any(
      () => `(${this.big(depth)} ${operator} ${this.big(depth - 1)})`,
      () => `(${this.odd(1)} ${operator} ${this.odd(1)})`,
      () => `(typeof ${this.odd(1)} === '${this.pick(['boolean', 'number', 'undefined', 'object'])}')`,
      () => `${this.pick(['Number.isNaN', 'isNaN', 'Number.isInteger', 'Number.isFinite', 'Boolean'])}(${this.odd(1)})`,
    );
  }

  /** A loop whose variables pass their values round, so that ranges take many turns to settle. */
  carousel() {
    const names = Array.from({ length: 2 + this.below(11) }, () => `v${this.names++}`);
    const starts = names.map((name) => `${name} = ${this.random() < 0.8 ? this.smallWhole() : this.big(0)}`);
    const [first, last, i] = [names[0], names.at(-1), `k${this.names++}`];
    const next = this.pick([
      `${first} + 1`,
      `${first} + ${last}`,
      `(${first} % 1000000007 * 31 + ${last}) % 1000000007`,
      `(${first} + ${this.nearEdge()}) % ${2 ** 32 + 15}`,
      `${first} - ${i}`,
    ]);
    const moves = names.map((name, at) => `${name} = ${names[at + 1] ?? 'next'};`);
    this.bigs.push(first, last);
    const turns = this.pick([5, 30, 'n * 9', '(x & 15)']);
    return `let ${starts}; for (let ${i} = 0; ${i} < ${turns}; ${i}++) { const next = ${next}; ${moves.join(' ')} }`;
  }

  statement(depth) {
    if (this.random() < 0.85) return super.statement(depth);
    return this.any(
      () => this.setOrDeclare('odds', this.odd(2)),
      // The remainder keeps a loop from doubling it to infinity.
      () => this.setOrDeclare('bigs', `${this.big(2)} % ${2 ** 54}`),
      depth > 1 && (() => this.carousel()),
    );
  }

  total() {
    const parts = [
      ...this.bigs.map((big) => `${big} % 59`),
      ...this.odds.map((odd) => `(${odd} === null ? 7 : ${odd} === true ? 9 : ${odd} + 1 || 11)`),
    ];
    return `(${[super.total(), ...parts].join(' + ')})`;
  }

  call() {
    const { output, args } = super.call();
    const mask = Array.from({ length: 1 + this.below(120) }, () => this.random() < 0.5);
    return { output, args: [...args, mask, this.random() < 0.3 ? this.below(9) : this.nearEdge()] };
  }
}

module.exports = { EdgeGenerator };
