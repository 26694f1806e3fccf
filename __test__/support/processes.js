'use strict';
// Programs that run beside a test.
const { spawn, spawnSync } = require('node:child_process');
const { once } = require('node:events');
const net = require('node:net');
const test = require('ava');
const { ROOT, environment, temporaryFolder } = require('./projects');

const hasRedis = spawnSync('redis-server', ['--version']).status === 0;

/** Starts a program, which is killed when the test ends. */
function start(t, program, args) {
  const child = spawn(program, args, { cwd: ROOT, env: environment() });
  const ended = once(child, 'close').then(([status, signal]) => status ?? signal);
  let output = '';
  for (const stream of [child.stdout, child.stderr])
    stream.on('data', (text) => child.emit('output', (output += text)));
  const stop = (signal) => (child.kill(signal), ended);
  t.teardown(() => stop('SIGKILL'));
  return {
    ended,
    stop,
    output: () => output,
    /** Resolves once the output matches. */
    prints: (pattern) =>
      new Promise((resolve, reject) => {
        const check = () => pattern.test(output) && resolve();
        child.on('output', check);
        check();
        ended.then(() => reject(new Error(`${program} ended without printing ${pattern}:\n${output}`)), reject);
      }),
  };
}

async function freePort() {
  const server = net.createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** A test with a Redis of its own. Without redis-server it is skipped, except in CI, where it fails. */
function redisTest(title, body, declare = test) {
  if (!hasRedis && !process.env.CI) return test.skip(`${title} (no redis-server)`, body);
  declare(title, async (t) => {
    const port = await freePort();
    const settings = ['--bind', '127.0.0.1', '--port', port, '--save', '', '--dir', temporaryFolder(t)];
    const server = start(t, 'redis-server', settings);
    await server.prints(/Ready to accept connections/);
    await body(t, { url: `redis://127.0.0.1:${port}`, stop: server.stop });
  });
}

module.exports = { redisTest, start };
