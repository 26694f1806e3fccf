'use strict';
const { createHash } = require('node:crypto');
const { once } = require('node:events');
const test = require('ava');
const { GPU } = require('..');
const workloads = require('../bench/example-workloads');
const { blurredPattern, createServer } = require('../examples/server');
const search = require('../examples/vector-search');
const { floats } = require('../bench/data');
const { isEs, onTextureEngines } = require('./support/engines');
const { difference, evaluate, flat } = require('./support/oracle');

for (const [name, make] of Object.entries(workloads)) {
  onTextureEngines(`${name} agrees with plain JavaScript`, async (t, gpu, engine) => {
    const { plain, on, tolerance, strays, needsDoubles } = make(false);
    if (engine === 'gl' && isEs && needsDoubles) return t.throws(on(gpu), { message: /float64/ });
    t.is(difference(flat(await on(gpu)()), flat(plain()), { tolerance, strays }), undefined);
  });
}

test('in float64, the path tracer gives the very picture of plain JavaScript', (t) => {
  const { plain, on } = workloads['path-tracer'](false);
  t.is(difference(flat(on(new GPU({ mode: 'cpu' }))()), flat(plain()), { tolerance: 1e-7 }), undefined);
});

test('the plain SHA-256 is that of node:crypto', (t) => {
  const { plain, bytes, starts } = workloads.sha256(false);
  const digestOf = (start, index) =>
    createHash('sha256')
      .update(bytes.subarray(start, starts[index + 1]))
      .digest();
  t.deepEqual(plain(), Buffer.concat(Array.from(starts.subarray(0, -1), digestOf)));
});

onTextureEngines('the server answers, and refuses a bad request', async (t, gpu) => {
  const server = createServer(gpu).listen(0, '127.0.0.1');
  t.teardown(() => server.close().closeAllConnections());
  await once(server, 'listening');
  const ask = (query) => fetch(`http://127.0.0.1:${server.address().port}/blur?${query}`);
  const answers = await Promise.all(
    [1, 2, 3].map(async (size) => new Float32Array(await (await ask(`seed=9&size=${size}`)).arrayBuffer())),
  );
  t.deepEqual(
    answers.map((cells) => [...cells]),
    [1, 2, 3].map((size) => evaluate(blurredPattern, { output: [size, size] }, [9])),
  );
  t.is((await ask('size=1e9')).status, 400);
});

onTextureEngines('the vector search finds the best rows, and refuses a bad query', async (t, gpu) => {
  const [rows, width] = [300, 12];
  const [vectors, query] = [floats(rows * width, 1, -1, 1), [...floats(width, 2, -1, 1)]];
  const server = search.createServer(gpu, search.createIndex(gpu, vectors, width)).listen(0, '127.0.0.1');
  t.teardown(() => server.close().closeAllConnections());
  await once(server, 'listening');
  const ask = (body) => fetch(`http://127.0.0.1:${server.address().port}/search?count=5`, { method: 'POST', body });
  const scoreOf = (row) => query.reduce((sum, number, index) => sum + number * vectors[row * width + index], 0);
  const expected = Array.from({ length: rows }, (_, row) => row).sort((a, b) => scoreOf(b) - scoreOf(a));
  const found = await (await ask(JSON.stringify(query))).json();
  t.deepEqual(
    found.map(({ row }) => row),
    expected.slice(0, 5),
  );
  for (const body of ['[1, 2]', 'not JSON']) t.is((await ask(body)).status, 400);
});
