'use strict';
// Random kernels of numbers, branches, loops and arrays.
// Every number in one stays exact in float32, so all engines must agree to the bit.

/** Variables stay below this, in quarters. */
const LIMIT = 64;

/** `size` bounds the magnitude, and `bits` the digits after the point. */
const term = (text, size, bits = 0) => ({ text, size, bits });

class Generator {
  parameters = 'f, u8, i16, i32, f64, m, n, q, flag, bins';
  /** The fields that list the names in scope. */
  kinds = ['numbers', 'counters', 'words', 'lists', 'stores', 'objects', 'rows', 'helpers', 'loops'];
  /** What every kernel starts with. */
  opening = 'const { x, y } = this.thread;';
  numbers = [];
  counters = [];
  words = [];
  lists = [];
  stores = [];
  objects = [];
  rows = [];
  helpers = [];
  loops = [];
  names = 0;

  constructor(random) {
    this.random = random;
  }

  below(count) {
    return Math.floor(this.random() * count);
  }

  pick(choices) {
    return choices[this.below(choices.length)];
  }

  any(...makers) {
    return this.pick(makers.filter(Boolean))();
  }

  scoped(body) {
    const lengths = this.kinds.map((kind) => [kind, this[kind].length]);
    const text = body();
    for (const [kind, length] of lengths) this[kind].length = length;
    return text;
  }

  /** Brings an expression into the range of a variable. */
  tame({ text, size, bits }) {
    const rounded = bits > 2 ? `Math.${this.pick(['floor', 'ceil', 'round', 'trunc'])}(${text} * 4) / 4` : text;
    if (size <= LIMIT) return term(`(${rounded})`, size, Math.min(bits, 2));
    const wrapped =
      this.random() < 0.7 ? `(${rounded}) % ${this.pick([7, 32, 61, 64])}` : `Math.max(-9, Math.min(${rounded}, 50))`;
    return term(`(${wrapped})`, LIMIT, Math.min(bits, 2));
  }

  /** The shapes of index that the CPU engine treats specially, and some that it cannot. */
  index(depth) {
    const offset = this.any(
      () => this.below(5) - 2,
      this.counters.length && (() => this.pick(this.counters)),
      () => 'n',
    );
    const near = `(${this.pick(['x', 'x', 'x', 'y'])} + ${offset})`;
    return this.any(
      () => near,
      () => near,
      () => `${offset}`,
      () => `Math.min(Math.max(${near}, 0), this.output.x - 1)`,
      () => `(${near} + f.length) % f.length`,
      () => `(${near} < 0 ? 0 : ${near})`,
      () => `(x === 0 ? this.output.x - 1 : x - 1)`,
      () => `x * ${this.pick([2, 3, 4, 5, 9, -1, -2])} + ${this.pick([0, 1, 150])}`,
      () => `${near} ${this.pick(['& 127', '& 255', '>> 7', '>>> 8', '/ 2', '% 150'])}`,
      () => `Math.floor(${near} / ${this.pick([3, 130, 'f.length'])})`,
      () => this.number(depth - 1).text,
    );
  }

  leaf() {
    return this.any(
      () => term(`(${this.below(13) - 4})`, 8),
      () => term(`(${(this.below(33) - 16) / 4})`, 4, 2),
      () => term(this.pick(['x', 'x', 'y', 'n', 'this.output.x', 'this.constants.whole']), 512),
      () => term(this.pick(['q', 'this.constants.part']), 8, 2),
      this.counters.length && (() => term(this.pick(this.counters), 1024)),
      this.numbers.length && (() => term(this.pick(this.numbers), LIMIT, 2)),
      this.numbers.length && (() => term(this.pick(this.numbers), LIMIT, 2)),
    );
  }

  number(depth) {
    if (depth <= 0) return this.leaf();
    const inner = () => this.number(depth - 1 - this.below(2));
    const small = () => this.tame(inner());
    const either = (text, a, b) => term(text, Math.max(a.size, b.size), Math.max(a.bits, b.bits));
    const two = (combine) => () => combine(inner(), inner());
    const result = this.any(
      () => this.leaf(),
      two((a, b) => term(`(${a.text} ${this.pick(['+', '-'])} ${b.text})`, a.size + b.size, Math.max(a.bits, b.bits))),
      two((a, b) => term(`(${a.text} + ${b.text})`, a.size + b.size, Math.max(a.bits, b.bits))),
      (a = small(), b = small()) => term(`(${a.text} * ${b.text})`, a.size * b.size, a.bits + b.bits),
      (a = inner()) => term(`(${a.text} / ${this.pick([2, 4, -2])})`, a.size, a.bits + 2),
      (a = inner()) =>
        term(
          `Math.${this.pick(['floor', 'trunc', 'ceil'])}(${a.text} / (${this.pick([3, -7, 10, 'n + 1', '(x & 3) + 1', '-1 - y'])}))`,
          a.size + 1,
        ),
      two((a, b) => either(`(${a.text} % ${this.random() < 0.9 ? `(Math.abs(${b.text}) + 1)` : b.text})`, a, b)),
      two((a, b) => either(`Math.${this.pick(['min', 'max'])}(${a.text}, ${b.text})`, a, b)),
      two((a, b) => either(`(${this.condition(depth - 1)} ? ${a.text} : ${b.text})`, a, b)),
      two((a, b) => either(`(${a.text} ${this.pick(['||', '&&'])} ${b.text})`, a, b)),
      (a = inner()) =>
        term(
          `(${this.pick(['-', 'Math.abs', 'Math.floor', 'Math.round', 'Math.sign', 'Math.trunc'])}(${a.text}))`,
          a.size + 1,
          a.bits,
        ),
      () => term(`(+${this.condition(depth - 1)})`, 1),
      () => term(`(${this.word(depth - 1)} ${this.pick(['& 63', '>>> 26', '>> 27', '% 37'])})`, 64),
      () => term(`${this.pick(['f', 'u8', 'i16', 'f64'])}[${this.index(depth)}]`, 300, 2),
      () => term(`m[${this.index(depth)}][${this.index(depth)}]`, 8, 2),
      this.counters.length && ((i = this.pick(this.counters)) => term(`(m[y][${i}] * m[${i}][x])`, 64, 4)),
      this.lists.length && (() => term(`${this.pick(this.lists)}[${this.position(depth)}]`, LIMIT, 2)),
      this.helpers.length &&
        (() =>
          term(
            `${this.pick(this.helpers)}(${small().text}${this.random() < 0.7 ? `, ${small().text}` : ''})`,
            LIMIT,
            2,
          )),
      this.stores.length && (() => term(this.element(depth), 256, 2)),
      this.objects.length && (() => term(this.field(depth), LIMIT, 2)),
      this.rows.length && (() => term(`${this.pick(this.rows)}[${this.index(depth)}]`, 8, 2)),
      () => (this.random() < 0.3 ? term(this.entry(depth), 16, 2) : this.leaf()),
      // The root of a whole number is never near a half.
      () => (this.random() < 0.1 ? term(`Math.round(Math.hypot(${small().text} | 0, x))`, 512) : this.leaf()),
    );
    return result.size * 2 ** result.bits > 2 ** 17 ? this.tame(result) : result;
  }

  position(depth) {
    return this.any(
      () => this.below(3),
      () => `(${this.word(depth - 1)} >>> 0) % 3`,
    );
  }

  /** An element of a local array in memory. */
  element(depth, store = this.pick(this.stores)) {
    const index = this.any(
      () => this.below(3),
      () => `(${this.word(depth - 1)} >>> 0) % ${store}.length`,
      this.counters.length && (() => `(${this.pick(this.counters)} >>> 0) % ${store}.length`),
    );
    return `${store}[${index}]`;
  }

  field(depth) {
    return `${this.pick(this.objects)}.${this.pick(['p', 'q', `list[${this.position(depth)}]`])}`;
  }

  /** An entry of a literal that is long enough to be a table. */
  entry(depth) {
    const step = this.pick([1, 4]);
    return `[${Array.from({ length: 11 }, () => (this.below(33) - 16) / step)}][(${this.word(depth - 1)} >>> 0) % 11]`;
  }

  store() {
    const type = this.pick(['Float32', 'Float64', 'Int8', 'Uint8', 'Uint8Clamped', 'Int16', 'Int32']);
    return this.any(
      () => `new ${type}Array(${this.pick([3, 5, 20, 'n + 3'])})`,
      () => `new ${type}Array([${this.value()}, ${this.value()}, ${this.value()}])`,
      () => `new Array(${this.pick([17, 24])}).fill(${this.value()})`,
      this.stores.length && (() => this.pick(this.stores)),
      this.stores.length && (() => `(${this.condition(1)} ? ${this.pick(this.stores)} : ${this.store()})`),
    );
  }

  object() {
    return this.any(
      () => `{ q: ${this.value()}, p: ${this.value()}, list: ${this.list()} }`,
      this.objects.length && (() => `{ ...${this.pick(this.objects)}, p: ${this.value()} }`),
      this.objects.length && (() => `(${this.condition(1)} ? ${this.pick(this.objects)} : ${this.object()})`),
    );
  }

  /** A statement about local arrays, objects, rows, closures or `Atomics`. */
  structured(depth) {
    const swap = (a, b) => `[${a}, ${b}] = [${b}, ${a}];`;
    return this.any(
      () => this.setOrDeclare('stores', this.store()),
      () => this.setOrDeclare('objects', this.object()),
      () => this.setOrDeclare('rows', `m[${this.index(1)}]`),
      this.stores.length && (() => `${this.element(1)} = ${this.value()};`),
      this.stores.length && (() => `${this.element(2)} = ${this.value()};`),
      this.stores.length &&
        (() => `${this.pick(this.stores)}.fill(${this.value()}, ${this.pick(['1', '-2', 'x & 3, -1'])});`),
      this.stores.length && (() => swap(this.pick(this.stores), this.pick(this.stores))),
      this.objects.length && (() => `${this.field(1)} = ${this.value()};`),
      this.objects.length && (() => swap(this.field(0), this.pick(this.numbers))),
      () => `Atomics.${this.atomic}(bins, ${this.index(1)}, ${this.word(1)});`,
      depth > 1 && (() => this.helper()),
      depth > 0 && (() => this.forOf(depth)),
    );
  }

  forOf(depth) {
    const [label, item] = [`loop${this.names}`, `e${this.names++}`];
    const array = this.any(() => this.list(), this.stores.length && (() => this.pick(this.stores)));
    return this.scoped(() => {
      this.loops.push(label);
      this.numbers.push(item);
      return `${label}: for (let ${item} of ${array}) { ${item} %= ${LIMIT}; ${this.block(depth - 2)} }`;
    });
  }

  /** A 32-bit integer, signed or not. */
  word(depth) {
    const inner = () => this.word(depth - 1);
    if (depth <= 0)
      return this.any(
        () => `(${this.leaf().text} | 0)`,
        () => `(${(this.random() * 2 ** 32) | 0})`,
        this.words.length && (() => this.pick(this.words)),
      );
    return this.any(
      () => `(${this.number(depth - 1).text} | 0)`,
      () => `(${inner()} ${this.pick(['&', '|', '^', '<<', '>>', '>>>'])} ${inner()})`,
      () => `((${inner()} ${this.pick(['+', '-'])} ${inner()}) ${this.pick(['| 0', '>>> 0'])})`,
      () =>
        `((${inner()} * ${this.pick([31, 16807, 1664525])} + 12345) ${this.pick(['| 0', '>>> 0', '% 2147483647'])})`,
      () => `(${inner()} ${this.pick(['/', '%'])} ${this.pick([3, 7, 1000, 65536, '(x + 1)'])} | 0)`,
      () => `Math.imul(${inner()}, ${inner()})`,
      () => `Math.clz32(~${inner()})`,
      () => `i32[${this.index(depth)}]`,
    );
  }

  condition(depth) {
    const operator = this.pick(['<', '<=', '>', '>=', '===', '!==']);
    return this.any(
      () => `(${this.number(depth - 1).text} ${operator} ${this.number(depth - 1).text})`,
      () => `(${this.number(depth - 1).text} ${operator} ${this.leaf().text})`,
      () => `(x ${operator} ${this.pick(['0', '1', 'y', 'n', '40', 'this.output.x - 1'])})`,
      () => `(${this.word(depth - 1)} ${operator} ${this.word(depth - 1)})`,
      () => this.pick(['flag', '(y % 2 === 0)', '(x % 3 === 1)']),
      depth > 0 && (() => `(${this.condition(depth - 1)} ${this.pick(['&&', '||'])} ${this.condition(depth - 1)})`),
      depth > 0 && (() => `(!${this.number(depth - 1).text})`),
    );
  }

  value() {
    return this.tame(this.number(1 + this.below(3))).text;
  }

  list() {
    return this.any(
      () => `[${this.value()}, ${this.value()}, ${this.value()}]`,
      this.lists.length && (() => this.pick(this.lists)),
      this.lists.length && (() => `(${this.condition(1)} ? ${this.pick(this.lists)} : ${this.list()})`),
    );
  }

  declare(kind, initializer) {
    const name = `v${this.names++}`;
    this[kind].push(name);
    return `let ${name} = ${initializer};`;
  }

  setOrDeclare(kind, value) {
    return this[kind].length && this.random() < 0.6
      ? `${this.pick(this[kind])} = ${value};`
      : this.declare(kind, value);
  }

  loop(depth) {
    const [label, i] = [`loop${this.names}`, `k${this.names++}`];
    const bound = this.any(
      () => 1 + this.below(4),
      () => 19,
      () => 'n',
      () => '(x & 3)',
      () => `Math.min(${this.value()}, 5)`,
    );
    const extra = this.random() < 0.2 ? ` && ${this.condition(1)}` : '';
    const body = this.scoped(() => {
      this.loops.push(label);
      this.counters.push(i);
      return this.block(depth - (bound === 19 ? 2 : 1));
    });
    // Cells leave at different times, each with what it last computed.
    const last = this.numbers.length ? `${this.pick(this.numbers)} = u8[${i}] % ${LIMIT};` : '';
    return this.pick([
      `let ${i} = x & 7; ${label}: do { ${body} ${last} } while (++${i} < 6${extra});`,
      `${label}: for (let ${i} = 0; ${i} < ${bound}${extra}; ${i}++) ${body}`,
      `${label}: for (var ${i} = ${bound}; ${i} > 0; ${i} -= 2) ${body}`,
      `${label}: for (let ${i} = x - 1; ${i} <= x + 1; ${i}++) ${body}`,
      `let ${i} = -1; ${label}: while (++${i} < ${bound}${extra}) ${body}`,
      `let ${i} = 0; ${label}: do ${body} while (++${i} !== 3${extra});`,
    ]);
  }

  switch(depth) {
    const labels = ['case 0', 'case 1', 'case n', 'default', 'case 3'].filter(() => this.random() < 0.7);
    const cases = labels.map((label) => `${label}: ${this.block(depth - 1)} ${this.random() < 0.6 ? 'break;' : ''}`);
    return `switch (${this.pick(['x % 5', 'y', this.value()])}) { ${cases.join('\n')} }`;
  }

  statement(depth) {
    const assign = this.numbers.length && (() => `${this.pick(this.numbers)} = ${this.value()};`);
    const accumulate = (name = this.pick(this.numbers)) => `${name} = (${name} + ${this.value()}) % ${LIMIT};`;
    return this.any(
      () => this.declare('numbers', this.value()),
      () => this.structured(depth),
      () => this.structured(depth),
      () => this.structured(depth),
      assign,
      accumulate,
      accumulate,
      () =>
        this.words.length && this.random() < 0.7
          ? `${this.pick(this.words)} = ${this.word(2)};`
          : this.declare('words', this.word(2)),
      () =>
        this.lists.length && this.random() < 0.5
          ? `${this.pick(this.lists)} = ${this.list()};`
          : this.declare('lists', this.list()),
      this.lists.length && (() => `${this.pick(this.lists)}[${this.position(1)}] = ${this.value()};`),
      this.loops.length &&
        (() => `if (${this.condition(2)}) ${this.pick(['break', 'continue'])} ${this.pick(this.loops)};`),
      () => (this.random() < 0.3 ? `if (${this.condition(2)}) return ${this.result()};` : accumulate()),
      depth > 0 &&
        (() =>
          `if (${this.condition(2)}) ${this.block(depth - 1)}${this.random() < 0.5 ? ` else ${this.block(depth - 1)}` : ''}`),
      depth > 0 && (() => this.loop(depth)),
      depth > 0 && (() => (this.random() < 0.4 ? this.switch(depth) : this.loop(depth))),
    );
  }

  statements(depth) {
    return Array.from({ length: 1 + this.below(3) }, () => this.statement(depth)).join('\n');
  }

  block(depth) {
    return this.scoped(() => `{\n${this.statements(depth)}\n}`);
  }

  /** Depends on everything in scope, so that little of the kernel is dead. */
  total() {
    const parts = [
      ...this.numbers,
      ...this.words.map((word) => `${word} % 61`),
      ...this.lists.map((list) => `${list}[${this.below(3)}]`),
      ...this.stores.map((store) => this.element(0, store)),
      ...this.objects.map((object) => `${object}.p - ${object}.q + ${object}.list[1]`),
    ];
    return `(${parts.join(' + ')})`;
  }

  helper() {
    const [name, { loops, result }] = [`helper${this.names++}`, this];
    this.loops = [];
    const text = this.scoped(() => {
      this.numbers.push('a', 'b');
      this.result = () => `${this.total()} % ${LIMIT}`;
      return `const ${name} = (a, b = a) => {\n${this.statements(1)}\nreturn ${this.result()};\n};`;
    });
    Object.assign(this, { loops, result }).helpers.push(name);
    return text;
  }

  kernel() {
    // The order of cells must not matter.
    this.atomic = this.pick(['add', 'sub', 'xor', 'or']);
    const helpers = Array.from({ length: this.below(3) }, () => this.helper());
    const width = this.pick([1, 1, 1, 2, 3, 4]);
    this.settings = this.any(
      () => ({}),
      () => ({}),
      () => ({
        format: this.pick([
          'Int8Array',
          'Uint8ClampedArray',
          'Uint16Array',
          'Int32Array',
          'Uint32Array',
          'Float64Array',
        ]),
      }),
      () => (this.random() < 0.5 ? { precision: 'double' } : {}),
      width === 1 && (() => ({ reduce: this.pick(['sum', 'min', 'max']) })),
    );
    this.result = () =>
      width === 1 ? this.total() : `[${this.total()}, ${Array.from({ length: width - 1 }, () => this.number(2).text)}]`;
    const body = [this.declare('numbers', this.value()), this.statements(3), this.statements(2)];
    return `function (${this.parameters}) {\n${this.opening}\n${[...helpers, ...body].join('\n')}\nreturn ${this.result()};\n}`;
  }

  call() {
    const output = this.any(
      () => [1 + this.below(300)],
      () => [1 + this.below(100), 1 + this.below(6)],
      () => [1 + this.below(4), 1 + this.below(20), 2],
    );
    const length = () => this.pick([output[0], output[0], 1 + this.below(300), 500]);
    const fill = (Type, item, count = length()) => Type.from({ length: count }, item);
    const quarter = () => (this.below(65) - 32) / 4;
    const columns = length();
    const args = [
      fill(Float32Array, quarter),
      fill(Uint8Array, () => this.below(256), length() + 1).subarray(1),
      fill(Int16Array, () => this.below(600) - 300),
      fill(this.pick([Int32Array, Uint32Array]), () => this.random() * 2 ** 32),
      fill(Float64Array, quarter),
      fill(Array, () => fill(Float32Array, quarter, columns), 1 + this.below(40)),
      this.below(5),
      quarter(),
      this.random() < 0.5,
      fill(Int32Array, () => this.below(9)),
    ];
    return { output, args };
  }
}

module.exports = { Generator, LIMIT, term };
