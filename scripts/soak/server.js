'use strict';
// The example server under load. The clients are another process, so that the delay measured is the server's.
const { fork } = require('node:child_process');
const { once } = require('node:events');
const http = require('node:http');
const { monitorEventLoopDelay } = require('node:perf_hooks');
const { buffer } = require('node:stream/consumers');
const { GPU } = require('../..');
const { blurredPattern, createServer } = require('../../examples/server');

const CLIENTS = 32;
const MAX_DELAY_MS = 10;

async function runClients({ port, seconds }) {
  const questions = Array.from({ length: 48 }, (_, index) => {
    const [seed, size] = [7919 * index + 3, [64, 100, 192, 300][index % 4]];
    const cell = (_, at) => blurredPattern.call({ thread: { x: at % size, y: Math.floor(at / size) } }, seed);
    return {
      path: `/blur?seed=${seed}&size=${size}`,
      expected: Buffer.from(Float32Array.from({ length: size * size }, cell).buffer),
    };
  });
  const [tally, end] = [{ answers: 0, wrong: 0 }, performance.now() + 1000 * seconds];
  const client = async (_, index) => {
    for (let turn = index; performance.now() < end; turn += 7) {
      const { path, expected } = questions[turn % questions.length];
      const [response] = await once(http.get({ host: '127.0.0.1', port, path }), 'response');
      tally.answers++;
      if (!expected.equals(await buffer(response))) tally.wrong++;
    }
  };
  process.send('started');
  await Promise.all(Array.from({ length: CLIENTS }, client));
  process.send(tally, () => process.exit());
}

async function server(settings, seconds) {
  const listener = createServer(new GPU(settings)).listen(0, '127.0.0.1');
  await once(listener, 'listening');
  const clients = fork(__filename, [JSON.stringify({ port: listener.address().port, seconds })]);
  clients.on('exit', () => listener.close());
  await once(clients, 'message');
  // Each sample includes this period, so the figure is a millisecond too high.
  const delays = monitorEventLoopDelay({ resolution: 1 });
  delays.enable();
  const [{ answers, wrong }] = await once(clients, 'message');
  const delay = delays.percentile(99) / 1e6;
  return {
    holds: answers > 0 && wrong === 0 && delay < MAX_DELAY_MS,
    report: `${answers} answers to ${CLIENTS} clients in ${seconds} s, ${wrong} wrong; 99th-percentile delay ${delay.toFixed(1)} ms`,
  };
}

if (require.main === module) runClients(JSON.parse(process.argv[2]));

module.exports = { server };
