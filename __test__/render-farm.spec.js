'use strict';
const fs = require('node:fs');
const path = require('node:path');
const test = require('ava');
const { Queue } = require('bullmq');
const { PNG } = require('pngjs');
const { GPU } = require('..');
const { glTest } = require('./support/engines');
const { redisTest, start } = require('./support/processes');
const { ROOT, runNode, temporaryFolder, temporaryProject } = require('./support/projects');

const [RENDER, WORKER] = ['render', 'worker'].map((name) => `examples/render-farm/${name}.js`);
const STALLING = ['--require', path.join(__dirname, 'fixtures/stall-before-rename.js')];

/** Red is the frame's number, and green is noise. */
function sceneFile(t, body = 'this.color(frame / 255, Math.random(), 0);') {
  const settings = { output: [16, 9], graphical: true, randomSeed: 7 };
  const kernel = new GPU({ device: 'cpu' }).createKernel(`function (frame) { ${body} }`, settings);
  return path.join(temporaryFolder(t, { 'scene.json': JSON.stringify(kernel) }), 'scene.json');
}

const contentsOf = (folder) =>
  Object.fromEntries(fs.readdirSync(folder).map((name) => [name, fs.readFileSync(path.join(folder, name))]));
const framesIn = (folder) => fs.readdirSync(folder).filter((name) => name.endsWith('.png'));

async function renderLocally(t, args, { out = temporaryFolder(t), device = 'cpu' } = {}) {
  const { status, stderr } = await runNode([RENDER, ...args, '--device', device, '--out', out]);
  t.is(status, 0, stderr);
  return out;
}

const startCoordinator = (t, { url }, args) => start(t, process.execPath, [RENDER, '--redis', url, ...args]);
const startWorker = (t, { url }, { device = 'cpu', nodeOptions = [], args = [] } = {}) =>
  start(t, process.execPath, [
    ...nodeOptions,
    WORKER,
    '--redis',
    url,
    '--device',
    device,
    '--lock-seconds',
    '3',
    ...args,
  ]);

redisTest('with one of two workers killed mid-job, every frame equals a local render', async (t, redis) => {
  const [out, args] = [temporaryFolder(t), ['--scene', sceneFile(t), '--frames', '3-26', '--frames-per-job', '8']];
  const coordinator = startCoordinator(t, redis, [...args, '--out', out]);
  const victim = startWorker(t, redis, { nodeOptions: STALLING });
  await victim.prints(/stalled/);
  t.regex(fs.readdirSync(out).sort().join(), /^frame-00003.png,frame-00004.png,frame-00005.png.[\w-]+.tmp,scene.json$/);
  await coordinator.prints(/2\/24 frames, 1 worker/);
  const survivor = startWorker(t, redis);
  await survivor.prints(/^frame/m);
  await victim.stop('SIGKILL');

  t.is(await coordinator.ended, 0, coordinator.output());
  t.is(framesIn(out).length, 24);
  t.deepEqual(contentsOf(out), contentsOf(await renderLocally(t, args)));
  t.is(PNG.sync.read(fs.readFileSync(path.join(out, 'frame-00005.png'))).data[0], 5);
  t.is(await survivor.stop('SIGTERM'), 0);
  t.is(survivor.output().match(/^frame/gm).length, 22, "the victim's two frames were kept");
});

redisTest('a coordinator that starts again queues only what is missing, and nothing twice', async (t, redis) => {
  const scene = ['--scene', sceneFile(t)];
  const out = await renderLocally(t, [...scene, '--frames', '0-14']);
  const args = [...scene, '--frames', '0-29', '--out', out];
  const first = startCoordinator(t, redis, args);
  await first.prints(/15\/30 frames, 0 workers/);
  await first.stop('SIGKILL');
  const second = startCoordinator(t, redis, args);
  await second.prints(/15\/30 frames, 0 workers/);
  const queue = new Queue('gpurs-render-farm', { connection: { url: redis.url } });
  const waiting = await queue.getWaiting().finally(() => queue.close());
  t.deepEqual(
    waiting.map(({ name }) => name),
    ['frames 10-19', 'frames 20-29'],
  );

  const worker = startWorker(t, redis);
  t.is(await second.ended, 0, second.output());
  await worker.stop('SIGTERM');
  t.deepEqual(
    worker.output().match(/(?<=^frame )\d+/gm),
    Array.from({ length: 15 }, (_, index) => String(15 + index)),
  );
});

redisTest(
  'a worker on GL renders the example scene',
  async (t, redis) => {
    const [out, args] = [temporaryFolder(t), ['--frames', '50-51']];
    const worker = startWorker(t, redis, { device: 'gl' });
    t.is(await startCoordinator(t, redis, [...args, '--out', out]).ended, 0);
    t.deepEqual(contentsOf(out), contentsOf(await renderLocally(t, args, { device: 'gl' })));
    t.true(worker.output().includes(new GPU({ device: 'gl' }).device.name));
    t.notRegex(worker.output(), /other engine/);
  },
  glTest,
);

redisTest("a job that fails stops the coordinator with the worker's message", async (t, redis) => {
  startWorker(t, redis);
  const coordinator = startCoordinator(t, redis, [
    '--scene',
    sceneFile(t, 'this.color(red, 0, 0);'),
    '--out',
    temporaryFolder(t),
  ]);
  t.is(await coordinator.ended, 1);
  t.regex(coordinator.output(), /frames 0-9 failed: on .*CPU.*`red` is not defined/s);
});

/** A worker whose kernels' `exec` does this instead. */
function startBrokenWorker(t, redis, body, args) {
  const preload = path.join(temporaryFolder(t), 'break.js');
  fs.writeFileSync(preload, `require(${JSON.stringify(ROOT)}).Kernel.prototype.exec = () => ${body};`);
  return startWorker(t, redis, { nodeOptions: ['--require', preload], args });
}

redisTest('a broken worker leaves its failed job to a sound one', async (t, redis) => {
  const broken = startBrokenWorker(t, redis, "Promise.reject(new Error('no device'))");
  const sound = startWorker(t, redis);
  await Promise.all([broken, sound].map((worker) => worker.prints(/Waiting/)));
  const [out, args] = [temporaryFolder(t), ['--scene', sceneFile(t), '--frames', '0-7', '--frames-per-job', '1']];
  const coordinator = startCoordinator(t, redis, [...args, '--out', out]);
  t.is(await coordinator.ended, 0, coordinator.output());
  t.regex(broken.output(), /no device/);
  t.is(framesIn(out).length, 8);
});

redisTest('a worker whose device hangs gives up its job, and ends', async (t, redis) => {
  const hung = startBrokenWorker(t, redis, 'new Promise(() => {})', ['--frame-seconds', '1']);
  const out = temporaryFolder(t);
  const coordinator = startCoordinator(t, redis, ['--scene', sceneFile(t), '--frames', '0-1', '--out', out]);
  t.not(await hung.ended, 0);
  t.regex(hung.output(), /a frame took more than 1 s/);
  startWorker(t, redis);
  t.is(await coordinator.ended, 0, coordinator.output());
  t.is(framesIn(out).length, 2);
});

redisTest('a worker that does not share the folder says so', async (t, redis) => {
  const out = temporaryFolder(t);
  const coordinator = startCoordinator(t, redis, ['--frames', '0', '--out', out]);
  await coordinator.prints(/0 workers/);
  fs.rmSync(path.join(out, 'scene.json'));
  startWorker(t, redis);
  t.is(await coordinator.ended, 1);
  t.regex(coordinator.output(), /every machine must have that folder/);
});

redisTest('a coordinator that loses Redis, or never had it, says so', async (t, redis) => {
  const args = ['--out', temporaryFolder(t)];
  const early = startCoordinator(t, redis, args);
  await early.prints(/0 workers/);
  await redis.stop('SIGKILL');
  for (const coordinator of [early, startCoordinator(t, redis, args)]) {
    t.is(await coordinator.ended, 1);
    t.regex(coordinator.output(), /error: there is no connection to Redis/);
  }
});

test('with no Redis URL it renders here, with no BullMQ, and resumes', async (t) => {
  const cwd = temporaryProject(t);
  fs.cpSync(path.join(ROOT, 'examples/render-farm'), cwd, { recursive: true });
  const render = () => runNode(['render.js', '--frames', '0-2'], { cwd });
  t.regex((await render()).stdout, /^0\/3 frames\n1\/3 frames\n2\/3 frames\n3\/3 frames\n/);
  const whole = contentsOf(path.join(cwd, 'frames'));
  t.like(PNG.sync.read(whole['frame-00002.png']), { width: 640, height: 360 });
  fs.rmSync(path.join(cwd, 'frames/frame-00001.png'));
  t.regex((await render()).stdout, /^2\/3 frames\n3\/3 frames\n/);
  t.deepEqual(contentsOf(path.join(cwd, 'frames')), whole);
});

test('bad options get a message, and leave the frames alone', async (t) => {
  const out = await renderLocally(t, ['--frames', '0']);
  const before = contentsOf(out);
  for (const [args, message] of [
    [['--scene', sceneFile(t)], /frames of another scene/],
    [['--scene', 'package.json'], /holds no kernel/],
    [['--scene', 'no-such-scene.json'], /no-such-scene.json/],
    [['--frames', '9-3'], /--frames takes a range/],
    [['--frames-per-job', '0'], /--frames-per-job takes/],
    [['--redis', 'nonsense'], /must be a URL/],
  ]) {
    const { status, stderr } = await runNode([RENDER, '--out', out, ...args]);
    t.is(status, 1);
    t.regex(stderr, message);
  }
  t.deepEqual(contentsOf(out), before);
});
