'use strict';
// Adds to random kernels what ordinary JavaScript has: classes, array methods, arrays that grow,
// recursion, and arguments that are objects.
const { EdgeGenerator } = require('./edge-generator');
const { LIMIT, term } = require('./generator');

const CLASSES = `class Pair {
  steps = 0;
  constructor(a, b) { this.a = a; this.b = b; }
  get gap() { return (this.a - this.b) % ${LIMIT}; }
  moved(by) { return new Pair(this.b, (this.a + by) % ${LIMIT}); }
  step(by) { this.a = (this.a + by) % ${LIMIT}; this.steps = (this.steps + 1) % 8; return this; }
}
class Twisted extends Pair {
  get gap() { return -super.gap; }
  step(by) { this.b = by; return super.step(1); }
}
const halves = (depth, v) => (depth <= 0 ? v : (halves(depth - 1, v + 1) - halves(depth - 2, -v)) % ${LIMIT});`;

class OrdinaryGenerator extends EdgeGenerator {
  pairs = [];
  /** Arrays that grow and shrink. */
  stacks = [];

  constructor(random) {
    super(random);
    this.parameters += ', items, options';
    this.kinds.push('pairs', 'stacks');
    this.opening += `\n${CLASSES}`;
  }

  small() {
    return this.tame(this.number(this.below(2))).text;
  }

  pair() {
    return this.any(
      () => `new ${this.pick(['Pair', 'Twisted'])}(${this.small()}, ${this.small()})`,
      this.pairs.length && (() => this.pick(this.pairs)),
      this.pairs.length && (() => `${this.pick(this.pairs)}.${this.pick(['moved', 'step'])}(${this.small()})`),
      this.pairs.length && (() => `(${this.condition(1)} ? ${this.pick(this.pairs)} : ${this.pair()})`),
    );
  }

  /** An array of small numbers, of any length. */
  sequence() {
    return this.any(
      () => this.list(),
      this.stacks.length && (() => this.pick(this.stacks)),
      this.stacks.length && (() => this.pick(this.stacks)),
      () => `items.map((item) => item.${this.pick(['size', 'at[1]'])})`,
      () => `Array.from({ length: ${this.pick([2, 'n'])} }, (_, i) => i - y)`,
      () => `${this.list()}.${this.pick(['slice(1)', 'slice(x & 1, -1)', `concat(${this.list()})`])}`,
      () => `${this.list()}.filter((e) => e > ${this.small()})`,
    );
  }

  number(depth) {
    if (depth <= 1 || this.random() < 0.9) return super.number(depth);
    const text = this.any(
      () => `${this.pair()}.${this.pick(['a', 'gap'])}`,
      () => `(${this.sequence()}.reduce((sum, e, i) => sum + e * (i & 1), 0) % ${LIMIT})`,
      () => `${this.sequence()}.${this.pick([`indexOf(${this.small()})`, 'findIndex((e) => e < 0)', 'length'])}`,
      () => `(${this.sequence()}.${this.pick(['at(-1)', 'at(x & 3)', 'find((e) => e > 1)'])} ?? 3)`,
      () => `(+${this.sequence()}.${this.pick(['some', 'every'])}((e) => e >= ${this.small()}))`,
      () => `Math.max(-1, ...${this.sequence()})`,
      () => `items[x % items.length].${this.pick(['size', 'at[y & 1]'])}`,
      () => `(items.find((item) => item.kind === options.kind)?.size ?? options.scale)`,
      () => `halves(${this.pick([2, 3, 'n'])}, ${this.small()})`,
    );
    return term(text, LIMIT, 2);
  }

  statement(depth) {
    if (this.random() < 0.85) return super.statement(depth);
    const stack = this.pick(this.stacks);
    return this.any(
      () => this.setOrDeclare('pairs', this.pair()),
      () => this.setOrDeclare('pairs', this.pair()),
      () => this.setOrDeclare('stacks', this.pick(['[]', `[${this.small()}]`])),
      () => `${this.sequence()}.forEach((e) => { ${this.pick(this.numbers)} = e; });`,
      stack && (() => `if (${stack}.length < 6) ${stack}.push(${this.value()});`),
      stack && (() => `if (${stack}.length < 6) ${stack}[${stack}.length] = ${this.small()};`),
      stack && (() => `${this.pick(this.numbers)} = ${stack}.pop() ?? 1;`),
    );
  }

  total() {
    const parts = [
      ...this.pairs.map((pair) => `${pair}.gap + ${pair}.steps`),
      ...this.stacks.map((stack) => `${stack}.length + (${stack}.at(-1) ?? 2)`),
    ];
    return `(${[super.total(), ...parts].join(' + ')})`;
  }

  call() {
    const { output, args } = super.call();
    const [quarter, kind] = [() => (this.below(65) - 32) / 4, () => this.pick(['ball', 'box', 'cone'])];
    const item = () => ({ size: quarter(), kind: kind(), at: [quarter(), quarter()] });
    const items = Array.from({ length: 1 + this.below(5) }, item);
    return { output, args: [...args, items, { scale: quarter(), kind: kind() }] };
  }
}

module.exports = { OrdinaryGenerator };
