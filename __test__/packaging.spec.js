'use strict';
// The layout of a release, and the loader. scripts/check-install.js covers the installs without a release.
const { exec } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { promisify } = require('node:util');
const { nodeFileTrace } = require('@vercel/nft');
const test = require('ava');
const manifest = require('../package.json');
const { ROOT, runNode, temporaryFolder } = require('./support/projects');

const ADDON = 'gpurs-node.node';
const PLATFORMS = Array.from(
  fs.readFileSync(path.join(ROOT, '.github/workflows/ci.yml'), 'utf8').matchAll(/\bplatform: ([\w-]+)/g),
  ([, platform]) => platform,
);
const libc = process.report.getReport().header.glibcVersionRuntime ? '-gnu' : '-musl';
const HERE = `${process.platform}-${process.arch}${{ linux: libc, win32: '-msvc' }[process.platform] ?? ''}`;
const KERNEL = "console.log(new (require('gpurs-node').GPU)().createKernel((n) => 2 * n, { output: [1] })(21)[0])";

const npm = (command, cwd) => promisify(exec)(`npm ${command} --offline --ignore-scripts`, { cwd });
const readJson = (...parts) => JSON.parse(fs.readFileSync(path.join(...parts), 'utf8'));
const runKernel = (cwd) => runNode(['-e', KERNEL], { cwd });

/** A project with every package of a release in `folder`. Only this machine's addon is real. */
async function stage(t, folder) {
  const addons = temporaryFolder(t, Object.fromEntries(PLATFORMS.map((name) => [`${name}/${ADDON}`, 'not for here'])));
  fs.cpSync(path.join(ROOT, ADDON), path.join(addons, HERE, ADDON));
  const project = temporaryFolder(t, { 'package.json': '{}' });
  const { status, stderr } = await runNode(['scripts/stage-release.js', addons, path.join(project, folder)]);
  t.is(status, 0, stderr);
  return project;
}

test('a checkout depends on nothing at run time', (t) => {
  t.deepEqual(
    Object.keys(manifest).filter((key) => /dependencies$/i.test(key)),
    ['devDependencies'],
  );
});

test("npm installs a release with this platform's addon alone, and no script", async (t) => {
  const project = await stage(t, 'release');
  const release = path.join(project, 'release');
  const { scripts, optionalDependencies } = readJson(release, 'gpurs-node/package.json');
  t.is(scripts, undefined);
  t.deepEqual(
    optionalDependencies,
    Object.fromEntries(PLATFORMS.map((name) => [`@gpurs-node/${name}`, manifest.version])),
  );

  // Overrides stand in for the registry.
  const folders = ['gpurs-node', ...Object.keys(optionalDependencies)].map((name) => `./${name}`);
  const packed = JSON.parse((await npm(`pack --json ${folders.join(' ')}`, release)).stdout);
  const tarball = (name) => `file:${path.join(release, packed.find((one) => one.name === name).filename)}`;
  const overrides = Object.fromEntries(Object.keys(optionalDependencies).map((name) => [name, tarball(name)]));
  const dependencies = { 'gpurs-node': tarball('gpurs-node') };
  fs.writeFileSync(path.join(project, 'package.json'), JSON.stringify({ dependencies, overrides }));
  await npm('install', project);
  t.deepEqual(fs.readdirSync(path.join(project, 'node_modules/@gpurs-node')), [HERE]);
  t.like(await runKernel(project), { status: 0, stdout: '42\n' });
});

test('the loader finds its addon among those of every platform, and else says what to do', async (t) => {
  const project = await stage(t, 'node_modules');
  const installed = (...parts) => path.join(project, 'node_modules', ...parts);
  t.like(await runKernel(project), { status: 0, stdout: '42\n' });

  fs.rmSync(installed(`@gpurs-node/${HERE}`, ADDON));
  fs.writeFileSync(installed(`@gpurs-node/${HERE}`, ADDON), 'damaged');
  t.regex((await runKernel(project)).stderr, /could not be loaded on .*built for another system. Run `npm install/);

  fs.rmSync(installed('@gpurs-node'), { recursive: true });
  const missing = new RegExp(`@gpurs-node/${HERE}.* is not installed. Run \`npm install --include=optional\``);
  t.regex((await runKernel(project)).stderr, missing);
  const doctor = await runNode([installed('gpurs-node', manifest.bin['gpurs-node']), 'doctor']);
  t.is(doctor.status, 1);
  t.regex(doctor.stdout, missing);

  fs.copyFileSync(path.join(ROOT, 'package.json'), installed('gpurs-node/package.json'));
  t.regex((await runKernel(project)).stderr, /has no addon for .*Run `npm run build`.*GPURS_DEVICE/s);
});

test("a trace by @vercel/nft keeps each platform's addon, and runs", async (t) => {
  const project = await stage(t, 'node_modules');
  fs.writeFileSync(path.join(project, 'main.js'), KERNEL);
  const { fileList } = await nodeFileTrace([path.join(project, 'main.js')], { base: project });
  for (const platform of PLATFORMS)
    t.true(fileList.has(path.join('node_modules/@gpurs-node', platform, ADDON)), platform);

  const deployed = temporaryFolder(t, {});
  for (const file of fileList) fs.cpSync(path.join(project, file), path.join(deployed, file));
  t.like(await runNode(['main.js'], { cwd: deployed }), { status: 0, stdout: '42\n' });
});

test('every export can be imported by name', async (t) => {
  const imported = await import('gpurs-node');
  t.like({ ...imported }, require('..'));
});
