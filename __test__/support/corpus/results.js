'use strict';
const { EDGES, on } = require('./data');

module.exports = [
  ...['Int8', 'Uint8', 'Uint8Clamped', 'Int16', 'Uint16', 'Int32', 'Uint32', 'Float64'].flatMap((type) => {
    const settings = { format: `${type}Array`, needsDoubles: type === 'Float64' };
    return [
      [
        `format ${type}Array`,
        'function (v) { return v[this.thread.x]; }',
        { ...settings, ...on(EDGES.length) },
        Float32Array.from(EDGES),
      ],
      [
        `format ${type}Array, three to a cell`,
        'function () { const { x, y } = this.thread; return [x, -y, x * y]; }',
        { ...settings, ...on(531, 3) },
      ],
    ];
  }),
  [
    'a format keeps whole numbers exact',
    'function () { return this.thread.x * 123456789 + 1; }',
    { output: [30], format: 'Uint32Array' },
  ],
  [
    'doubles equal V8 to the bit',
    function (a, b) {
      const [x, y] = [a[this.thread.x], b[this.thread.x]];
      return [x / y, x * y + 0.1, Math.sqrt(x), x % y];
    },
    { output: [4], precision: 'double', needsDoubles: true },
    [0.30000000000000004, 1e300, 7, 1 / 3],
    Float64Array.of(0.1, 3e-5, 49, 1e-9),
  ],
  ...['sum', 'min', 'max'].flatMap((reduce) => [
    [
      `${reduce} of a volume`,
      'function () { const { x, y, z } = this.thread; return ((x * 7 + y * 3 + z) % 19) - 30.5; }',
      { output: [67, 5, 3], reduce },
    ],
    [`${reduce} of one cell`, '() => 4', { output: [1], reduce }],
    [`${reduce} with NaN`, 'function () { return this.thread.x === 333 ? NaN : 1; }', { output: [1000], reduce }],
    [
      `${reduce} with an infinity`,
      'function () { return this.thread.x === 5 ? -Infinity : 1; }',
      { output: [300], reduce },
    ],
    [`${reduce} of bytes`, 'function () { return this.thread.x * 3; }', { output: [300], reduce, format: 'Int8Array' }],
    [
      `${reduce} of words`,
      'function () { return 4e9 + this.thread.x; }',
      { output: [300], reduce, format: 'Uint32Array', needsDoubles: true },
    ],
  ]),
  [
    'a sum that cancels',
    'function () { return [1e8, 1, -1e8][this.thread.x % 3]; }',
    { output: [3000], reduce: 'sum' },
  ],
];
