'use strict';
// One kernel that uses module constants, helpers from another file, a TypeScript enum and gl-matrix, with nothing
// registered, in each way that projects are commonly built and run.
const fs = require('node:fs');
const path = require('node:path');
const test = require('ava');
const esbuild = require('esbuild');
const ts = require('typescript');
const { hasGl } = require('./support/engines');
const { ROOT, runNode, temporaryProject } = require('./support/projects');

const SOURCES = {
  shading: `
export enum Finish { Matte, Metal }
export const AMBIENT = 0.25;
const clamp = (value: number) => Math.min(Math.max(value, 0), 1);
export class Surface {
  static plain = new Surface(Finish.Matte);
  gloss = 3;
  constructor(readonly finish: Finish) {}
  shade(facing: number) {
    return this.finish === Finish.Metal ? clamp(facing) ** this.gloss : clamp(facing);
  }
}
export function brighten(value: number, mode: string) {
  const [gain, lift] = mode === 'high' ? [2, AMBIENT] : [1, 0];
  return value * gain + lift;
}`,
  kernel: `
import { GPU } from 'gpurs-node';
import { mat4, vec3, vec4 } from 'gl-matrix';
import { AMBIENT, Finish, Surface, brighten } from './shading.js';

const LIGHT = vec3.normalize(vec3.create(), [1, 2, 2]);
const TURNS = 3;

function shade(this: any, angle: number) {
  const turn = mat4.rotateY(mat4.create(), mat4.fromXRotation(mat4.create(), 0.5), angle * this.thread.x);
  let normal = vec3.fromValues(0, 1, 1);
  for (let i = 0; i < TURNS; i++) normal = vec3.transformMat4(vec3.create(), normal, turn);
  vec3.normalize(normal, normal);
  const surface = this.thread.x % 2 ? new Surface(Finish.Metal) : Surface.plain;
  const square = (value: number) => value * value;
  const p = [1, 2, 3, 4];
  return brighten(AMBIENT + surface.shade(vec3.dot(normal, LIGHT)), 'high') + square(vec4.dot(p, p) - vec3.dot(p, p)) + +vec3.equals(normal, LIGHT);
}

function broken() {
  const early = 1;
  return early + Date.now(); // Line 22.
}

export function check() {
  const expected = Array.from({ length: 8 }, (_, x) => shade.call({ thread: { x } }, 0.3));
  const agrees = ${JSON.stringify([{ device: 'cpu' }, { mode: 'dev' }, ...(hasGl ? [{ mode: 'headlessgl' }] : [])])}.map((settings) => {
    const result = new GPU({ ...settings, fallback: false } as any).createKernel(shade, { output: [8] })(0.3);
    return expected.every((value, x) => Math.abs(result[x] - value) < 1e-3);
  });
  try {
    new GPU({ device: 'cpu' }).createKernel(broken, { output: [1] })();
  } catch (error: any) {
    return 'agrees: ' + agrees.every(Boolean) + '\\n' + error.message;
  }
}`,
};

const typeScript = { 'shading.ts': SOURCES.shading, 'kernel.ts': SOURCES.kernel };
const compiled = (module) =>
  Object.fromEntries(
    Object.entries(SOURCES).map(([name, text]) => [
      `${name}.js`,
      ts.transpileModule(text, { compilerOptions: { target: 'es2022', module } }).outputText,
    ]),
  );
const PRINTS = "import { check } from './kernel.js'; console.log(check());";
const bin = (name) => path.join(ROOT, 'node_modules', name);

const bundled = (keepNames) => ({
  files: { ...typeScript, 'main.ts': PRINTS },
  prepare: (cwd) =>
    esbuild.buildSync({
      absWorkingDir: cwd,
      entryPoints: ['main.ts'],
      outfile: 'out.js',
      bundle: true,
      minify: true,
      keepNames,
      sourcemap: true,
      platform: 'node',
      external: ['gpurs-node'],
    }),
  args: ['--enable-source-maps', 'out.js'],
  place: /kernel\.ts:22:18/,
});

const PROJECTS = {
  CommonJS: { files: compiled('commonjs'), args: ['-p', "require('./kernel').check()"], place: /kernel\.js:\d+/ },
  'ES modules': {
    files: { ...compiled('es2022'), 'main.js': PRINTS, 'package.json': '{ "type": "module" }' },
    args: ['main.js'],
    place: /kernel\.js:\d+/,
  },
  'a Worker': {
    files: { ...compiled('commonjs'), 'worker.js': "console.log(require('./kernel').check());" },
    args: ['-e', "new (require('node:worker_threads').Worker)('./worker.js')"],
    place: /kernel\.js:\d+/,
  },
  'Jest with coverage': {
    files: {
      ...compiled('commonjs'),
      'kernel.test.js': "test('it', () => void process.stdout.write(require('./kernel').check()), 120000);",
    },
    // The addon's own folder is outside the project, and would be instrumented too.
    args: [bin('jest/bin/jest.js'), '--runInBand', '--coverage', '--collectCoverageFrom=*.js'],
    place: /early \+ Date\.now\(\);[^]*kernel\.js:\d+/,
  },
  Vitest: {
    files: {
      ...typeScript,
      'kernel.test.ts': "import { check } from './kernel.js'; it('runs', () => console.log(check()), 120000);",
      'vitest.config.mjs':
        'export default { test: { globals: true, server: { deps: { external: [/index\\.js$/, /\\/lib\\//] } } } };',
    },
    args: [bin('vitest/vitest.mjs'), 'run'],
    place: /kernel\.ts:22:18/,
  },
  tsx: {
    files: { ...typeScript, 'main.ts': PRINTS },
    args: [bin('tsx/dist/cli.mjs'), 'main.ts'],
    place: /line 22, column 18[^]*kernel\.ts:22:18/,
  },
  'esbuild --bundle --minify': bundled(false),
  'esbuild --bundle --minify --keep-names': bundled(true),
};

for (const [name, { files, prepare, args, place }] of Object.entries(PROJECTS)) {
  test(`outer names and the place of an error under ${name}`, async (t) => {
    const cwd = fs.realpathSync(temporaryProject(t, files, ['gl-matrix']));
    prepare?.(cwd);
    const { status, stdout, stderr } = await runNode(args, { cwd });
    t.is(status, 0, stdout + stderr);
    t.regex(stdout, /agrees: true/);
    t.regex(stdout, place);
  });
}
