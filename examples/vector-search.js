'use strict';
// A vector search over HTTP. The table is uploaded once, so a query copies only itself, and the
// event loop stays free while the table is scanned.
//   node examples/vector-search.js [PORT]
//   curl -d "$(node -p 'JSON.stringify(Array(384).fill(1))')" 'http://127.0.0.1:3000/search?count=3'
const http = require('node:http');
const { json } = require('node:stream/consumers');
const { GPU } = require('gpurs-node');

const MAX_COUNT = 100;
const MAX_BODY_BYTES = 1 << 20;
const MAX_PENDING = 64;

function dotProduct(table, query) {
  let sum = 0;
  for (let i = 0; i < query.length; i++) sum += table[this.thread.x][i] * query[i];
  return sum;
}

/**
 * `vectors` holds the rows one after another, each of `width` numbers. It may be dropped afterwards.
 * An Int8Array, searched with an Int8Array, takes a quarter of the memory of floats.
 */
function createIndex(gpu, vectors, width) {
  const rows = vectors.length / width;
  const [table, score] = [gpu.upload(vectors, [width, rows]), gpu.createKernel(dotProduct, { output: [rows] })];
  return { width, search: gpu.createPipeline((query, count) => gpu.topK(score(table, query), count)) };
}

const listOf = ({ indices, values }) => Array.from(indices, (row, rank) => ({ row, score: values[rank] }));

function createServer(gpu, { width, search }) {
  return http.createServer(async (request, response) => {
    const refuse = (status, message) => response.writeHead(status).end(`${message}\n`);
    const [path, parameters] = request.url.split('?');
    const count = Number(new URLSearchParams(parameters).get('count') ?? 10);
    if (path !== '/search' || request.method !== 'POST') return refuse(404, 'POST a vector to /search?count=10');
    if (!Number.isInteger(count) || count < 1 || count > MAX_COUNT)
      return refuse(400, `count is from 1 to ${MAX_COUNT}`);
    if (!(Number(request.headers['content-length']) <= MAX_BODY_BYTES))
      return refuse(413, 'State a length of up to 1 MiB');

    const query = await json(request).catch(() => null);
    if (!Array.isArray(query) || query.length !== width || !query.every(Number.isFinite))
      return refuse(400, `The body is a JSON array of ${width} numbers`);
    if (gpu.memoryUsage().pendingCalls >= MAX_PENDING) return refuse(503, 'Too many queries are waiting');
    try {
      const found = listOf(await search(Float32Array.from(query), count));
      response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(found));
    } catch (error) {
      refuse(500, error.message);
    }
  });
}

if (require.main === module) {
  const [gpu, rows, width] = [new GPU(), 100_000, 384];
  const index = createIndex(
    gpu,
    new Float32Array(rows * width).map(() => Math.random() - 0.5),
    width,
  );
  const server = createServer(gpu, index).listen(Number(process.argv[2] ?? 3000), '127.0.0.1', () =>
    console.log(`http://127.0.0.1:${server.address().port}/search on ${gpu.device.name}`),
  );
}

module.exports = { createIndex, createServer, listOf };
