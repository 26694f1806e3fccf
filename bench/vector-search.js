'use strict';
// The vector search example under load, beside the same queries in a synchronous loop. The clients
// are another process, so that the delay and the memory are the server's. It fails if a target is missed.
//   node bench/vector-search.js [SECONDS]
const { fork } = require('node:child_process');
const { once } = require('node:events');
const http = require('node:http');
const { monitorEventLoopDelay } = require('node:perf_hooks');
const { text } = require('node:stream/consumers');
const { GPU } = require('..');
const { createIndex, createServer, listOf } = require('../examples/vector-search');
const { floats } = require('./data');

const [ROWS, WIDTH, CLIENTS] = [100_000, 384, 8];
const TARGETS = { rate: 0.8, delayMs: 10, growthMb: 50 };

async function runClients({ port, seconds, questions }) {
  const [tally, start] = [{ answers: 0, wrong: 0 }, performance.now()];
  const client = async (_, index) => {
    for (let turn = index; performance.now() < start + 1000 * seconds; turn++) {
      const { body, expected } = questions[turn % questions.length];
      const request = http.request({ host: '127.0.0.1', port, path: '/search', method: 'POST' }).end(body);
      const [response] = await once(request, 'response');
      tally.answers++;
      if ((await text(response)) !== expected) tally.wrong++;
    }
  };
  await Promise.all(Array.from({ length: CLIENTS }, client));
  process.send({ ...tally, rate: (1000 * tally.answers) / (performance.now() - start) }, () => process.exit());
}

async function main(seconds) {
  const gpu = new GPU({ device: 'cpu' });
  // It stays referenced, so that freeing it hides no growth.
  const vectors = floats(ROWS * WIDTH, 1);
  const index = createIndex(gpu, vectors, WIDTH);
  const queries = Array.from({ length: 16 }, (_, seed) => floats(WIDTH, seed + 2));
  const search = (query) => listOf(index.search.run(query, 10));
  const questions = queries.map((query) => ({
    body: JSON.stringify([...query]),
    expected: JSON.stringify(search(query)),
  }));

  const server = createServer(gpu, index).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const clients = fork(__filename, ['--clients']);
  const before = process.memoryUsage.rss();
  let peak = before;
  const sampler = setInterval(() => (peak = Math.max(peak, process.memoryUsage.rss())), 50);
  // Each sample includes this period, so the figure is a millisecond too high.
  const delays = monitorEventLoopDelay({ resolution: 1 });
  delays.enable();
  clients.send({ port: server.address().port, seconds, questions });
  const [{ answers, wrong, rate }] = await once(clients, 'message');
  delays.disable();
  clearInterval(sampler);
  server.close();

  let count = 0;
  const start = performance.now();
  while (performance.now() < start + 1000 * seconds) search(queries[count++ % queries.length]);
  const syncRate = (1000 * count) / (performance.now() - start);

  const [delay, growth] = [delays.percentile(99) / 1e6, (peak - before) / 1e6];
  console.log(`${vectors.length / WIDTH} x ${WIDTH}, ${CLIENTS} clients: ${answers} answers, ${wrong} wrong`);
  console.log(
    `queries a second: ${rate.toFixed(0)}, or ${(rate / syncRate).toFixed(2)} of a sync loop's (at least ${TARGETS.rate})`,
  );
  console.log(`99th-percentile delay: ${delay.toFixed(1)} ms (under ${TARGETS.delayMs})`);
  console.log(`peak growth of memory: ${growth.toFixed(0)} MB (under ${TARGETS.growthMb})`);
  const holds = wrong === 0 && rate / syncRate >= TARGETS.rate && delay < TARGETS.delayMs && growth < TARGETS.growthMb;
  process.exitCode = holds ? 0 : 1;
}

if (process.argv[2] === '--clients') process.once('message', runClients);
else main(Number(process.argv[2] ?? 10));
