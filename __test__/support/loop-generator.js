'use strict';
// Random kernels with long loops over arrays: those that get panels, stacked rows, or run once a row.
// Every number is a small integer, so all engines must agree to the bit.
const { input } = require('../..');
const { difference, evaluate, flat, randomSource } = require('./oracle');

const TYPES = [
  Float32Array,
  Float32Array,
  Float32Array,
  Int32Array,
  Uint32Array,
  Uint8Array,
  Int8Array,
  Int16Array,
  Uint16Array,
  Float64Array,
];

/** Reads along the cell's own row, down a column, and of what all of a row or plane shares. Some leave their array. */
const READS = [
  'rows[x][i]',
  'rows[x][i]',
  'rows[x + 1][i - 2]',
  'rows[this.output.x - 1 - x][n - i]',
  'rows[y][i]',
  'rows[z][i]',
  'rows[x][2 * i]',
  'rows[(x * 7) % 5][i]',
  'columns[i][x]',
  'columns[i][x]',
  'columns[i + y][x - 1]',
  'columns[n - i][2 * x]',
  'columns[i][y]',
  'list[x * n + i]',
  'list[x * 37 + i + y]',
  'list[(x << 5) - i]',
  'list[i * 160 + x]',
  'list[Math.imul(x, 0x10000001) + i]',
  'list[x * i]',
  'list[i]',
  'list[z * n + i]',
  '(x > 0 && y < 5 ? columns[i + y][x - 1] : 1)',
];
const HEADS = [
  'let i = 0; i < n; i++',
  'let i = 0; i < n; i++',
  'let i = 0; i < 29; i++',
  'let i = 3; i <= n; i++',
  'let i = -2; i < rows[0].length; i++',
  'let i = y; i < n; i++',
  'let i = 0; i < n + x % 2; i++',
  'let i = 0; i < n; i += 2',
  'let i = n; i > 0; i--',
];

function kernelText(pick) {
  const loop = () => {
    const product = `${pick(READS)} * ${pick([...READS, 'rows[y][i]', 'rows[z][i]', '(1 + y + z)', '(i & 3)'])}`;
    const update = pick([`sum += ${product};`, `sum += ${product};`, `sum = ((sum * 3) + ${product}) & 1023;`]);
    const extra = pick(['', '', '', '', `most = Math.max(most, ${pick(READS)});`, 'if (sum > 300) break;']);
    return `for (${pick(HEADS)}) { ${update} ${extra} }`;
  };
  const ofRow = () =>
    `let total = ${pick(['0', 'z'])}; for (const value of rows[y]) { total += value; ${pick(['', 'if (total > 40) break;'])} } most += total;`;
  const part = () => {
    const inner = pick([loop, loop, loop, ofRow])();
    return pick([
      `{ ${inner} }`,
      `{ ${inner} }`,
      `{ ${inner} }`,
      `if (x % 19 > 16) { ${inner} }`,
      `if (x > 40) { ${inner} }`,
      `if (y === 1) return -1; { ${inner} }`,
      `for (let j = 0; j < n % 3; j++) { most += j; ${inner} }`,
    ]);
  };
  return `function (rows, columns, list, n) {
    const { x, y, z } = this.thread;
    let sum = 0, most = 0;
    ${part()}
    ${pick([part, () => ''])()}
    return sum + most;
  }`;
}

/** Runs the kernel of `seed` on each of `gpus`, at two sizes. Describes the first result that is not plain JavaScript's. */
function checkRandomLoops(seed, gpus) {
  const random = randomSource(seed);
  const pick = (choices) => choices[Math.floor(random() * choices.length)];
  const [source, Type] = [kernelText(pick), pick(TYPES)];
  const least = Type.name.startsWith('Int') ? -2 : 0;
  const numbers = (length) => Type.from({ length }, () => least + Math.floor(random() * 4));
  const call = () => {
    const output = pick([
      [131],
      [64],
      [67, 11],
      [33, 9],
      [16, 8],
      [70, 3],
      [35, 2, 9],
      [40, 1, 17],
      [3, 40],
      [10, 7, 5],
    ]);
    const [n, margin] = [pick([5, 24, 27, 33]), pick([0, 0, 3, 3, 3, -2])];
    const [wide, long] = [output[0] + margin, n + margin];
    const grid = (width, height) => input(numbers(width * height), [width, height]);
    const args = [grid(long, wide), grid(160, long), numbers(pick([wide * n, 7000])), n];
    return { output, args, expected: evaluate(source, { output }, args) };
  };
  const calls = [call(), call()];
  for (const gpu of gpus) {
    const kernel = gpu.createKernel(source, { dynamicOutput: true, dynamicArguments: true });
    for (const { output, args, expected } of calls) {
      const problem = difference(flat(kernel.setOutput(output)(...args)), expected);
      if (problem) return `seed ${seed}, output [${output}], ${Type.name}, ${gpu.device.name}: ${problem}\n${source}`;
    }
    kernel.destroy();
  }
}

module.exports = { checkRandomLoops };
