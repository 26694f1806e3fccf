'use strict';
// Everything that can run a workload. An engine has a `library` with gpu.js's API, or else the `command` of a program
// that has its own version of each workload and prints `median_ms`. install.sh puts the peers in place.
const os = require('node:os');
const path = require('node:path');

const PEERS = process.env.GPURS_PEERS ?? path.join(os.tmpdir(), 'gpurs-peers');
const OURS = path.join(__dirname, '../../index.js');
const GPU_JS = path.join(PEERS, 'node_modules/gpu.js');
const inPython = (name) => ({
  command: [path.join(PEERS, 'py/bin/python'), '-B', path.join(__dirname, 'programs.py'), name],
});

const ENGINES = {
  cpu: { library: OURS, gpu: { device: 'cpu' } },
  'cpu-f64': { library: OURS, gpu: { mode: 'cpu' } },
  'cpu-128': { library: OURS, gpu: { device: 'cpu' }, env: { GPURS_CPU_TARGET: 'cranelift' } },
  gl: { library: OURS, gpu: { mode: 'headlessgl', fallback: false } },
  javascript: { library: path.join(__dirname, 'plain-javascript.js') },
  'gpujs-cpu': { library: GPU_JS, gpu: { mode: 'cpu' } },
  'gpujs-wasm': { library: GPU_JS, gpu: { mode: 'webasm' } },
  'gpujs-wasm-threads': { library: GPU_JS, gpu: { mode: 'webasm' }, kernel: { asyncMode: true } },
  'gpujs-gl': { library: GPU_JS, gpu: { mode: 'headlessgl' }, wrapper: ['xvfb-run', '-a'] },
  ispc: { command: [path.join(PEERS, 'kernels')] },
  'ispc-native': { command: [path.join(PEERS, 'kernels-native')] },
  'ispc-128': { command: [path.join(PEERS, 'kernels-128')] },
  halide: inPython('halide'),
  xla: inPython('xla'),
  numpy: inPython('numpy'),
};

module.exports = { ENGINES, OURS, PEERS };
