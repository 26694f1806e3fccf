'use strict';
// Runs the ava tests, then those that depend on generated code again with the other targets.
const { spawnSync } = require('node:child_process');
const { GPU } = require('..');

const GENERATED_CODE = [
  'atomics',
  'corpus',
  'data-in-place',
  'drivers',
  'examples',
  'groups',
  'limits',
  'loops',
  'math',
  'random-kernels',
  'repeats',
  'results',
  'shaders',
  'special-values',
  'stencils',
  'textures',
].map((name) => `__test__/${name}.spec.js`);

function ava(title, files, env) {
  console.log(`\n${title}`);
  const options = { stdio: 'inherit', shell: true, env: { ...process.env, ...env } };
  if (spawnSync(['npx ava', ...files].join(' '), options).status !== 0) process.exitCode = 1;
}

const hasGl = GPU.isHeadlessGLSupported;
ava('With the targets that this machine prefers', [], {});
ava('With Cranelift, and OpenGL ES on the surfaceless platform', GENERATED_CODE, {
  GPURS_CPU_TARGET: 'cranelift',
  GPURS_GL_API: 'es',
  ...(hasGl && process.platform === 'linux' && { GPURS_LIBEGL: process.env.GPURS_LIBEGL ?? 'libEGL.so.1' }),
});
if (new GPU({ device: 'cpu' }).device.name.includes('AVX-512'))
  ava('With AVX2', [...GENERATED_CODE, '--match="!*[gl]"'], { GPURS_CPU_TARGET: 'avx2' });
if (!hasGl) {
  console.log('\nThe GL tests were skipped: there is no EGL device.');
  console.log('To run them, install Mesa (Debian: libegl1 libegl-mesa0 libgl1-mesa-dri) or a GPU driver.');
}
