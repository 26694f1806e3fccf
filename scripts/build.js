'use strict';
// Builds the addon with cargo, and puts it where lib/addon.js loads it from.
//   node scripts/build.js [--debug] [--if-missing]
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');

const root = path.join(__dirname, '..');
const addon = path.join(root, 'gpurs-node.node');
// npm runs `prepare` twice for a git URL, and also when it links a built checkout, where Rust may be absent.
if (process.argv.includes('--if-missing') && fs.existsSync(addon)) process.exit(0);

const profile = process.argv.includes('--debug') ? 'dev' : 'release';
const cargo = spawnSync('cargo', ['build', '--profile', profile, '--message-format=json-render-diagnostics'], {
  cwd: root,
  encoding: 'utf8',
  maxBuffer: 1 << 28,
  stdio: ['ignore', 'pipe', 'inherit'],
});
if (cargo.error)
  console.error(`Building gpurs-node needs Rust 1.95 or later (https://rustup.rs): ${cargo.error.message}`);
if (cargo.status !== 0) process.exit(1);

const library = cargo.stdout
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line))
  .filter((message) => message.target?.name === 'gpurs_node')
  .flatMap((message) => message.filenames)
  .find((file) => /\.(so|dylib|dll)$/.test(file));

// Writing into the old file would crash any process that has it loaded.
fs.rmSync(addon, { force: true });
fs.copyFileSync(library, addon);
