'use strict';
const fs = require('node:fs');
const path = require('node:path');
const test = require('ava');
const { PNG } = require('pngjs');
const { glTest } = require('./support/engines');
const { ROOT, runNode, temporaryFolder, temporaryProject } = require('./support/projects');
const { checkedProgram, snippetsOf } = require('./support/snippets');

const IMAGE_LIBRARIES = ['sharp', 'pngjs', '@napi-rs/canvas'];
const PAGES = ['README.md', ...fs.readdirSync(path.join(ROOT, 'docs')).map((name) => `docs/${name}`)].filter((name) =>
  name.endsWith('.md'),
);

const runSnippet = (t, code) =>
  runNode(['snippet.js'], { cwd: temporaryProject(t, { 'snippet.js': checkedProgram(code) }, IMAGE_LIBRARIES) });

for (const page of PAGES) {
  for (const { code, line } of snippetsOf(path.join(ROOT, page))) {
    (/'(gl|headlessgl)'/.test(code) ? glTest : test)(`the snippet at ${page}:${line} does what it says`, async (t) => {
      const { status, stderr } = await runSnippet(t, code);
      t.is(status, 0, stderr);
    });
  }
}

test('a snippet fails if it throws, stalls, or does not print what it promises', async (t) => {
  const right = 'console.log(await 1, [2, 3]); // 1 [ 2, ... ]';
  t.is((await runSnippet(t, right)).status, 0);
  for (const [code, message] of [
    ['console.log(12); // 1', /printed: 12\npromised: 1/],
    ['if (false) console.log(1); // 1', /never printed: 1/],
    ['await Promise.reject(new Error("late"));', /late/],
    ['await new Promise(() => {});', /never reached its end/],
  ]) {
    const { status, stderr } = await runSnippet(t, code);
    t.not(status, 0, code);
    t.regex(stderr, message);
  }
});

test('every link in the manual leads to a file, and the README lists every page', (t) => {
  const linksOf = (page) =>
    Array.from(fs.readFileSync(path.join(ROOT, page), 'utf8').matchAll(/\]\(([\w./-]+)(?:#[\w-]+)?\)/g), ([, link]) =>
      path.posix.join(path.posix.dirname(page), link),
    );
  t.deepEqual(
    PAGES.flatMap(linksOf).filter((file) => !fs.existsSync(path.join(ROOT, file))),
    [],
  );
  t.deepEqual(
    PAGES.slice(1).filter((page) => !linksOf('README.md').includes(page)),
    [],
  );
});

test("the README's picture is what its example renders", async (t) => {
  const cwd = temporaryFolder(t);
  const { status, stderr } = await runNode([path.join(ROOT, 'examples/picture.js')], { cwd });
  t.is(status, 0, stderr);
  const [shown, rendered] = [path.join(ROOT, 'docs'), cwd].map((folder) =>
    PNG.sync.read(fs.readFileSync(path.join(folder, 'picture.png'))),
  );
  t.deepEqual([rendered.width, rendered.height], [shown.width, shown.height]);
  // At an edge, another device's rounding may send a ray elsewhere.
  const differing = shown.data.filter((byte, index) => Math.abs(byte - rendered.data[index]) > 2).length;
  t.true(differing < shown.data.length / 100, `${differing} bytes differ`);
});
