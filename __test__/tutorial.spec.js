'use strict';
// The files of docs/tutorial.md, compiled and run as a reader would.
const fs = require('node:fs');
const path = require('node:path');
const test = require('ava');
const { ROOT, runNode, temporaryProject } = require('./support/projects');

const PAGE = fs.readFileSync(path.join(ROOT, 'docs/tutorial.md'), 'utf8');
/** Each block's first line is a comment with the name of its file. */
const FILES = Object.fromEntries(
  Array.from(PAGE.matchAll(/^```ts\r?\n\/\/ (\S+)(.*?)^```/gms), ([, name, code]) => [name, code]),
);
const CLIENT = `
  import { once } from 'node:events';
  import { hotEdge, SIZE, slowStep } from './plate.mts';
  import { server } from './server.mts';
  if (!server.listening) await once(server, 'listening');
  const answer = await (await fetch(\`http://127.0.0.1:\${server.address().port}/100\`)).text();
  server.close();
  let plate = hotEdge(100);
  for (let count = 0; count < 100; count++) plate = slowStep(plate);
  console.log(JSON.stringify([answer.trim(), plate[4 * SIZE].toFixed(1)]));`;

const projectFor = (t) => temporaryProject(t, { ...FILES, 'client.mts': CLIENT }, ['tsx', '@types/node']);

test("the tutorial's files pass tsc", async (t) => {
  const options = ['--strict', '--noEmit', '--module', 'node16', '--allowImportingTsExtensions'];
  const command = [require.resolve('typescript/bin/tsc'), ...options, ...Object.keys(FILES)];
  t.like(await runNode(command, { cwd: projectFor(t) }), { status: 0, stdout: '' });
});

test("the tutorial's kernel and server agree with its slow function, and with its text", async (t) => {
  const cwd = projectFor(t);
  const check = await runNode(['--import', 'tsx', 'check.mts'], { cwd });
  t.regex(check.stdout, /first.*compiling.*second/s, check.stderr);

  const client = await runNode(['--import', 'tsx', 'client.mts'], { cwd, env: { PORT: '0' } });
  t.is(client.status, 0, client.stderr);
  const [answer, expected] = JSON.parse(client.stdout);
  t.is(answer, `The fifth row is at ${expected}`);
  t.true(PAGE.includes(answer), answer);
});
