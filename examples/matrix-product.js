'use strict';
const { GPU } = require('..');

const gpu = new GPU();
const multiply = gpu
  .createKernel(function (a, b) {
    let sum = 0;
    for (let i = 0; i < 512; i++) sum += a[this.thread.y][i] * b[i][this.thread.x];
    return sum;
  })
  .setOutput([512, 512]);

const matrix = (cell) => Array.from({ length: 512 }, (_, y) => Array.from({ length: 512 }, (_, x) => cell(y, x)));
const [a, b] = [matrix((y, x) => (x + y) % 7), matrix((y, x) => (x * y) % 5)];

console.log(`Device: ${gpu.device.name}${gpu.device.reason ? `; ${gpu.device.reason}` : ''}`);
for (const call of ['First call, which compiles', 'Second call']) {
  const start = performance.now();
  const c = multiply(a, b);
  console.log(`${call}: ${(performance.now() - start).toFixed(1)} ms; c[3][4] = ${c[3][4]}`);
}
