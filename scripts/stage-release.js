'use strict';
// Lays out a release for `npm publish`: a package for each platform's addon, and the main package with
// those as optional dependencies. Only the staged manifest names them, so a checkout never asks a
// registry for a version that is not out yet.
//   node scripts/stage-release.js ADDONS OUT
// ADDONS has a folder for each platform, such as linux-x64-gnu/gpurs-node.node. OUT must not exist.
const fs = require('node:fs');
const path = require('node:path');
const manifest = require('../package.json');

const ADDON = 'gpurs-node.node';
const LIBCS = { gnu: 'glibc', musl: 'musl' };
const root = path.join(__dirname, '..');

function writePackage(folder, contents, files) {
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(path.join(folder, 'package.json'), `${JSON.stringify(contents, null, 2)}\n`);
  for (const file of [...files, path.join(root, 'LICENSE')])
    fs.cpSync(file, path.join(folder, path.basename(file)), { recursive: true });
}

function platformManifest(platform) {
  const [os, cpu, abi] = platform.split('-');
  if (!/^(linux-\w+-(gnu|musl)|darwin-\w+|win32-\w+-msvc)$/.test(platform))
    throw new Error(`"${platform}" does not name a platform, as linux-x64-gnu and darwin-arm64 do`);
  const { name, version, license, engines, repository } = manifest;
  return {
    name: `@${name}/${platform}`,
    version,
    description: `The addon of ${name} for ${platform}`,
    license,
    repository,
    engines,
    publishConfig: { access: 'public' },
    main: ADDON,
    os: [os],
    cpu: [cpu],
    libc: os === 'linux' ? [LIBCS[abi]] : undefined,
  };
}

function stageRelease(addons, out) {
  if (!addons || !out) throw new Error('usage: node scripts/stage-release.js ADDONS OUT');
  const platforms = fs.readdirSync(addons);
  if (platforms.length === 0) throw new Error(`${addons} holds no addons`);
  fs.mkdirSync(out);
  const optionalDependencies = {};
  for (const platform of platforms) {
    const contents = platformManifest(platform);
    writePackage(path.join(out, contents.name), contents, [path.join(addons, platform, ADDON)]);
    optionalDependencies[contents.name] = contents.version;
  }
  const { scripts, devDependencies, ava, prettier, ...published } = manifest;
  const files = manifest.files.filter((file) => file !== ADDON);
  writePackage(
    path.join(out, manifest.name),
    { ...published, files, optionalDependencies },
    [...files, 'README.md'].map((file) => path.join(root, file)),
  );
}

stageRelease(...process.argv.slice(2));
