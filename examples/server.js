'use strict';
// An HTTP server that computes off the event loop. GET /blur?seed=7&size=128 answers with the float32
// cells of a blurred pattern.
//   node examples/server.js [PORT]
const http = require('node:http');
const { GPU } = require('gpurs-node');

const MAX_SIZE = 1024;

function blurredPattern(seed) {
  let sum = 0;
  for (let dy = -3; dy <= 3; dy++)
    for (let dx = -3; dx <= 3; dx++) sum += Math.imul((this.thread.x + dx) ^ (this.thread.y + dy), seed) & 255;
  return sum;
}

function createServer(gpu) {
  const kernel = gpu.createKernel(blurredPattern, { asyncMode: true, timeout: 5000 });
  return http.createServer(async (request, response) => {
    const [path, search] = request.url.split('?');
    const query = new URLSearchParams(search);
    const [seed, size] = [Number(query.get('seed') ?? 1), Number(query.get('size') ?? 128)];
    if (path !== '/blur') return response.writeHead(404).end('Try /blur?seed=7&size=128\n');
    if (!Number.isInteger(seed) || !Number.isInteger(size) || size < 1 || size > MAX_SIZE)
      return response.writeHead(400).end(`seed and size are whole numbers, and size is from 1 to ${MAX_SIZE}\n`);

    // Work for a client that has gone is stopped.
    const gone = new AbortController();
    response.on('close', () => response.writableEnded || gone.abort());
    try {
      // A call takes the settings as they are now, so requests can share the kernel.
      const rows = await kernel.setOutput([size, size]).setSignal(gone.signal)(seed);
      response.writeHead(200, { 'content-type': 'application/octet-stream' }).end(Buffer.from(rows[0].buffer));
    } catch (error) {
      response.writeHead(error.code === 'GPURS_TIMEOUT' ? 503 : 500).end(`${error.message}\n`);
    }
  });
}

if (require.main === module) {
  const gpu = new GPU();
  const server = createServer(gpu).listen(Number(process.argv[2] ?? 3000), '127.0.0.1', () =>
    console.log(`http://127.0.0.1:${server.address().port}/blur on ${gpu.device.name}`),
  );
}

module.exports = { blurredPattern, createServer };
