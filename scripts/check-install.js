'use strict';
// Installs the built checkout into empty projects, as users do. In each it runs the README's example, the doctor, and
// a program on Node, Bun and Deno and through esbuild. Bun and Deno must be on the PATH.
//   node scripts/check-install.js [tarball] [folder] [git]
const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { pathToFileURL } = require('node:url');
const esbuild = require('esbuild');
const { PNG } = require('pngjs');
const { snippetsOf } = require('../__test__/support/snippets');

const MAX_ADDON_BYTES = 20e6;
const root = path.join(__dirname, '..');
const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'gpurs-install-'));
process.on('exit', () => fs.rmSync(scratch, { recursive: true }));

function run([program, ...args], cwd, env) {
  const stdio = ['ignore', 'pipe', 'inherit'];
  return execFileSync(program, args, { cwd, env: { ...process.env, ...env }, stdio, encoding: 'utf8' });
}

/** An environment in which any use of Rust fails. */
function withoutRust() {
  const folder = fs.mkdtempSync(path.join(scratch, 'no-rust-'));
  for (const tool of ['cargo', 'rustc'])
    fs.writeFileSync(path.join(folder, tool), `#!/bin/sh\necho "${tool} was run" >&2\nexit 1\n`, { mode: 0o755 });
  return { PATH: `${folder}${path.delimiter}${process.env.PATH}` };
}

const INSTALLS = {
  tarball(project) {
    const [{ filename }] = JSON.parse(
      run(['npm', 'pack', '--json', '--ignore-scripts', '--pack-destination', scratch], root),
    );
    run(['npm', 'install', '--ignore-scripts', '--offline', path.join(scratch, filename)], project, withoutRust());
  },

  folder(project) {
    run(['npm', 'install', '--offline', root], project, withoutRust());
  },

  git(project) {
    // The working tree and not HEAD, since cargo will take what this builds for the checkout's own.
    const repository = path.join(scratch, 'gpurs-node.git');
    const git = ['git', '--git-dir', repository, '--work-tree', root];
    run(['git', 'init', '--quiet', '--bare', repository], scratch);
    run([...git, 'add', '--all'], root);
    run([...git, '-c', 'user.name=check', '-c', 'user.email=', 'commit', '--quiet', '--message=Snapshot'], root);
    // With the checkout's target directory, only our own crate is built again.
    const CARGO_TARGET_DIR = path.resolve(root, process.env.CARGO_TARGET_DIR ?? 'target');
    run(['npm', 'install', `git+${pathToFileURL(repository)}`], project, { CARGO_TARGET_DIR });
  },
};

function checkRuntimes(project) {
  const check = (command, cwd) => assert.equal(run(command, cwd), 'ok\n', command.join(' '));
  fs.copyFileSync(path.join(root, '__test__/fixtures/deployed.mjs'), path.join(project, 'main.mjs'));
  check([process.execPath, 'main.mjs'], project);
  check(['bun', 'main.mjs'], project);
  check(['deno', 'run', '--allow-ffi', '--allow-read', '--allow-env', 'main.mjs'], project);

  // The bundle lies outside the project, so it can reach no node_modules.
  const outdir = fs.mkdtempSync(path.join(scratch, 'bundle-'));
  const entryPoints = [path.join(project, 'main.mjs')];
  esbuild.buildSync({ entryPoints, outdir, bundle: true, platform: 'node', loader: { '.node': 'copy' } });
  check([process.execPath, 'main.js'], outdir);
}

function checkInstall(kind) {
  const project = path.join(scratch, `from-${kind}`);
  fs.mkdirSync(project);
  fs.writeFileSync(path.join(project, 'package.json'), '{}');
  INSTALLS[kind](project);
  const installed = fs.readdirSync(path.join(project, 'node_modules')).filter((name) => !name.startsWith('.'));
  assert.deepEqual(installed, ['gpurs-node'], 'the package has runtime dependencies');

  fs.writeFileSync(path.join(project, 'example.js'), snippetsOf(path.join(root, 'README.md'))[0].code);
  run([process.execPath, 'example.js'], project);
  const picture = fs.readdirSync(project).find((name) => name.endsWith('.png'));
  assert.ok(picture, "the README's example wrote no PNG");
  const { width, height, data } = PNG.sync.read(fs.readFileSync(path.join(project, picture)));
  assert.ok(new Set(data).size > 2, `${picture} is blank`);

  checkRuntimes(project);
  const { chosen } = JSON.parse(run(['npx', '--offline', 'gpurs-node', 'doctor', '--json'], project));
  const { size } = fs.statSync(path.join(project, 'node_modules/gpurs-node/gpurs-node.node'));
  assert.ok(size < MAX_ADDON_BYTES, `the addon has ${size} bytes, and the limit is ${MAX_ADDON_BYTES}`);
  console.log(`${kind}: wrote ${picture}, ${width} x ${height}, on ${chosen.name}; the addon has ${size} bytes`);
}

const kinds = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(INSTALLS);
for (const kind of kinds) assert.ok(Object.hasOwn(INSTALLS, kind), `"${kind}" is none of ${Object.keys(INSTALLS)}`);
kinds.forEach(checkInstall);
