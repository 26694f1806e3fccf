'use strict';
const fs = require('node:fs');
const path = require('node:path');
const test = require('ava');
const { GPU } = require('..');
const { adviceFor } = require('../bin/advice');
const { readHost } = require('../bin/host');
const { bin, version } = require('../package.json');
const { glTest } = require('./support/engines');
const { runNode, temporaryFolder } = require('./support/projects');

const command = (args, env) => runNode([bin['gpurs-node'], ...args], { env });

async function doctor(args = [], env = {}) {
  const { status, stdout } = await command(['doctor', '--json', ...args], env);
  return { status, ...JSON.parse(stdout) };
}

const codesOf = (advice) => advice.map(({ code }) => code);
const NO_LIBEGL = { GPURS_LIBEGL: '/nowhere/libEGL.so' };
const onLinux = process.platform === 'linux' ? test : test.skip;

test('the doctor lists every device with its limits, and runs a kernel on it', async (t) => {
  const [report, { stdout }] = await Promise.all([doctor(), command(['doctor'])]);
  t.like(report, { status: 0, version, problems: [] });
  t.deepEqual(
    report.devices.map(({ kind, name, error }) => ({ kind, name, error })),
    GPU.devices().map((device) => ({ ...device, error: null })),
  );
  for (const { index, kind, name, limits } of report.devices) {
    t.true((kind === 'cpu' ? limits.threads : limits.bufferBytes) > 0);
    t.true(stdout.includes(`${index}: ${name} [${kind}]`));
  }
  t.is(report.chosen.name, report.devices.find(({ kind }) => kind !== 'software').name);
  t.true(stdout.includes(`new GPU() takes\n  ${report.chosen.name}\n  because ${report.chosen.reason}`));
});

test('with --verify, the doctor checks known answers and measures each device', async (t) => {
  const { status, devices } = await doctor(['--verify']);
  t.is(status, 0);
  for (const { answers, speed } of devices) {
    t.true(answers.right + answers.declined.length > 250 && answers.wrong.length === 0);
    t.true(Object.keys(speed).length === 5 && Object.values(speed).every((figure) => figure > 0));
  }
});

glTest('the doctor says when GPURS_DEVICE made the choice', async (t) => {
  const { status, chosen } = await doctor(['--require', 'gl'], { GPURS_DEVICE: 'gl' });
  t.deepEqual([status, chosen.kind === 'cpu', chosen.reason], [0, false, 'GPURS_DEVICE is "gl"']);
});

test('a GPURS_DEVICE that names no device is a problem', async (t) => {
  const { status, chosen, problems } = await doctor([], { GPURS_DEVICE: 'no such card' });
  t.deepEqual([status, chosen], [1, null]);
  t.regex(problems[0], /no device with "no such card"/);
});

test('a missing GPU fails the command only under --require', async (t) => {
  t.like(await doctor([], NO_LIBEGL), { status: 0, chosen: { kind: 'cpu' } });
  for (const required of ['hardware', 'gl']) {
    const { status, problems } = await doctor(['--require', required], NO_LIBEGL);
    t.is(status, 1);
    t.regex(problems[0], new RegExp(`${required}.* is required`, 'i'));
  }
  t.is((await doctor(['--require', 'hardware'], { GPURS_DEVICE: 'cpu' })).status, 1);
});

onLinux('the doctor notices that libEGL is missing', async (t) => {
  t.is((await doctor([], NO_LIBEGL)).advice[0].code, 'no-libegl');
  t.regex((await command(['doctor'], NO_LIBEGL)).stdout, /nowhere\/libEGL.so, which GPURS_LIBEGL names.*\n.*libegl1/);
});

// Alpine's libEGL is Mesa's own, and reads no vendor files.
(fs.existsSync('/usr/share/glvnd') ? glTest : test.skip)('the doctor notices a missing vendor file', async (t) => {
  const { devices, advice } = await doctor([], { __EGL_VENDOR_LIBRARY_DIRS: temporaryFolder(t) });
  t.deepEqual([devices.length, advice[0].code], [1, 'no-vendor-file']);
});

const CONTAINER = { '.dockerenv': '' };
const MESA = { 'usr/share/glvnd/egl_vendor.d/50_mesa.json': '{"ICD":{"library_path":"libEGL_mesa.so.0"}}' };
const NVIDIA = { 'dev/nvidiactl': '', 'dev/nvidia0': '' };
const NVIDIA_EGL = { 'usr/lib/x86_64-linux-gnu/libEGL_nvidia.so.0': '' };
const NVIDIA_VENDOR = { 'etc/glvnd/egl_vendor.d/10_nvidia.json': '{"ICD":{"library_path":"libEGL_nvidia.so.0"}}' };
const capabilities = (value) => ({ NVIDIA_DRIVER_CAPABILITIES: value });
const withMesa = { hasLibEgl: true, hasGl: true };

for (const [machine, files, env, code, fix] of [
  ['a machine with no GPU', {}, {}, 'no-device-node', /kernel driver/],
  ['a container that was given no GPU', CONTAINER, {}, 'no-device-node', /--gpus all/],
  [
    'a container for CUDA',
    { ...CONTAINER, ...NVIDIA },
    capabilities('compute,utility'),
    'no-nvidia-graphics',
    /=graphics/,
  ],
  ['a pod for CUDA', NVIDIA, { KUBERNETES_SERVICE_HOST: 'set' }, 'no-nvidia-graphics', /=graphics/],
  [
    'a container on a host with no GL',
    { ...CONTAINER, ...NVIDIA },
    capabilities('all'),
    'no-nvidia-egl',
    /on the host/,
  ],
  ["NVIDIA's driver for compute only", NVIDIA, {}, 'no-nvidia-egl', /libegl-nvidia0/],
  ["NVIDIA's EGL with no vendor file", { ...NVIDIA, ...NVIDIA_EGL }, {}, 'no-nvidia-vendor-file', /10_nvidia.json/],
  ['a whole NVIDIA driver', { ...NVIDIA, ...NVIDIA_EGL, ...NVIDIA_VENDOR }, {}, 'no-driver', /nvidia-smi/],
  ['a GPU that Mesa does not know', { 'dev/dri/renderD128': '' }, {}, 'no-driver', /newer/],
]) {
  onLinux(`the advice for ${machine}`, (t) => {
    const advice = adviceFor(readHost(temporaryFolder(t, { ...MESA, ...files }), env), withMesa);
    t.deepEqual(codesOf(advice), [code]);
    t.regex(advice[0].fix, fix);
  });
}

onLinux('the advice for a render node that cannot be opened', (t) => {
  const root = temporaryFolder(t, { ...MESA, 'dev/dri/card0': '' });
  // Permissions would not stop root, but a link to nothing does.
  fs.symlinkSync('nothing', path.join(root, 'dev/dri/renderD128'));
  const advice = adviceFor(readHost(root, {}), withMesa);
  t.deepEqual(codesOf(advice), ['no-access']);
  t.regex(advice[0].fix, /usermod.*\/dev\/dri\/renderD128/);
});

test('--help and --version print, and bad usage names the mistake', async (t) => {
  t.like(await command(['--version']), { status: 0, stdout: `${version}\n` });
  t.regex((await command(['doctor', '--help'])).stdout, /^Usage: gpurs-node doctor/);
  for (const [args, message] of [
    [[], /no command was given/],
    [['docter'], /no command "docter"/],
    [['doctor', '--jsno'], /--jsno/],
    [['doctor', '--require', 'cuda'], /takes hardware or gl, not "cuda"/],
  ]) {
    const { status, stdout, stderr } = await command(args);
    t.deepEqual([status, stdout], [2, '']);
    t.regex(stderr, message);
  }
});
