'use strict';
const { ImageData, createCanvas, loadImage } = require('@napi-rs/canvas');
const test = require('ava');
const { PNG } = require('pngjs');
const sharp = require('sharp');
const { GPU } = require('..');
const { onEngines } = require('./support/engines');

const [WIDTH, HEIGHT] = [11, 7];
const bytes = (channels) => Buffer.from(Array.from({ length: WIDTH * HEIGHT * channels }, (_, at) => (at * 37) % 256));
const source = (channels) => sharp(bytes(channels), { raw: { width: WIDTH, height: HEIGHT, channels } });
const withInfo = (pipeline) => pipeline.toBuffer({ resolveWithObject: true });
/** sharp's own idea of those bytes as RGBA. */
const rgbaOf = (channels) => source(channels).toColourspace('srgb').ensureAlpha().raw().toBuffer();

function paintedCanvas() {
  const context = createCanvas(WIDTH, HEIGHT).getContext('2d');
  context.fillStyle = '#ff8000';
  context.fillRect(0, 0, 4, 2);
  context.fillStyle = 'rgba(0, 255, 0, 0.2)';
  context.fillRect(5, 3, 3, 3);
  return context.canvas;
}

const pixelsOfCanvas = (canvas) => PNG.sync.read(canvas.toBuffer('image/png')).data;

/** Each gives an image, and the RGBA bytes that a kernel should see in it. */
const FORMS = {
  'sharp, grey': async () => [await withInfo(source(1).toColourspace('b-w').raw()), await rgbaOf(1)],
  // sharp reads two raw channels, but drops the alpha when it writes grey.
  'sharp, grey with alpha': async () => [
    { data: bytes(2), info: { width: WIDTH, height: HEIGHT, channels: 2 } },
    await rgbaOf(2),
  ],
  'sharp, RGB': async () => [await withInfo(source(3).raw()), await rgbaOf(3)],
  'sharp, RGBA': async () => [await withInfo(source(4).raw()), bytes(4)],
  'sharp, with its info spread': async () => {
    const { data, info } = await withInfo(source(3).raw());
    return [{ ...info, data }, await rgbaOf(3)];
  },
  // Its info then says `premultiplied`, though the bytes are not.
  'sharp, resized': async () => {
    const create = { width: 30, height: 30, channels: 4, background: { r: 200, g: 100, b: 50, alpha: 0.5 } };
    const resized = () => sharp({ create }).resize(WIDTH, HEIGHT);
    return [await withInfo(resized().raw()), PNG.sync.read(await resized().png().toBuffer()).data];
  },
  'pngjs, from an RGB file': async () => [PNG.sync.read(await source(3).png().toBuffer()), await rgbaOf(3)],
  'pngjs, as a stream': async () => {
    const file = await source(4).png().toBuffer();
    return [await new Promise((resolve) => new PNG().parse(file, (_, png) => resolve(png))), bytes(4)];
  },
  ImageData: () => [new ImageData(new Uint8ClampedArray(bytes(4)), WIDTH, HEIGHT), bytes(4)],
  'a canvas': () => [paintedCanvas(), pixelsOfCanvas(paintedCanvas())],
  "another kernel's canvas": () => {
    const kernel = copier(new GPU({ device: 'cpu' }));
    kernel({ width: WIDTH, height: HEIGHT, data: bytes(4) });
    return [kernel.canvas, bytes(4)];
  },
};

const graphical = (gpu, kernel, settings) =>
  gpu.createKernel(kernel, { output: [WIDTH, HEIGHT], graphical: true, ...settings });

function copier(gpu, settings) {
  return graphical(
    gpu,
    function (image) {
      this.color(image[this.thread.y][this.thread.x]);
    },
    settings,
  );
}

function render(kernel, ...args) {
  kernel(...args);
  return Buffer.from(kernel.getPixels());
}

function onEveryEngine(title, body) {
  onEngines(title, body);
  test(`${title} [dev]`, (t) => body(t, new GPU({ mode: 'dev' })));
}

for (const [form, make] of Object.entries(FORMS)) {
  onEveryEngine(`${form}: as an argument, as a constant, in an array and through JSON`, async (t, gpu) => {
    const [image, expected] = await make();
    const list = [{ width: WIDTH, height: HEIGHT, data: Buffer.alloc(expected.length) }, image];
    t.deepEqual(render(copier(gpu), image), expected);
    const pick = graphical(gpu, function (images, index) {
      this.color(images[index][this.thread.y][this.thread.x]);
    });
    t.deepEqual(render(pick, list, 1), expected);
    t.deepEqual(render(pick, list.toReversed(), 0), expected);

    for (const constant of ['image', 'list[1]']) {
      const code = `function () { this.color(this.constants.${constant}[this.thread.y][this.thread.x]); }`;
      const kernel = graphical(gpu, code, { constants: { image, list } });
      t.deepEqual(render(kernel), expected);
      t.deepEqual(render(gpu.createKernel(JSON.parse(JSON.stringify(kernel)))), expected);
    }
  });
}

onEveryEngine('a canvas is read anew at each call, bottom row first', (t, gpu) => {
  const canvas = paintedCanvas();
  const redAtTheLeft = gpu.createKernel(
    function (image) {
      return image[this.thread.x][0][0];
    },
    { output: [HEIGHT] },
  );
  t.deepEqual([...redAtTheLeft(canvas)], [0, 0, 0, 0, 0, 1, 1]);
  canvas.getContext('2d').clearRect(0, 0, WIDTH, 1);
  t.deepEqual([...redAtTheLeft(canvas)], [0, 0, 0, 0, 0, 1, 0]);
});

onEveryEngine('toBuffer gives a PNG that other libraries read', async (t, gpu) => {
  const kernel = copier(gpu);
  kernel({ width: WIDTH, height: HEIGHT, data: bytes(4) });
  const file = kernel.canvas.toBuffer('image/png');
  t.true(Buffer.isBuffer(file));
  t.like(PNG.sync.read(file), { width: WIDTH, height: HEIGHT, data: bytes(4) });
  t.deepEqual(await sharp(file).raw().toBuffer(), bytes(4));
  t.deepEqual(kernel.canvas.toBuffer(), file);
});

onEngines('a kernel paints the canvas that it was given', async (t, gpu) => {
  const [canvas, data] = [createCanvas(1, 1), await rgbaOf(3)];
  copier(gpu, { canvas })({ width: WIDTH, height: HEIGHT, data });
  t.deepEqual(pixelsOfCanvas(canvas), data);
});

test('toBuffer says why it has no PNG', (t) => {
  const gpu = new GPU({ device: 'cpu' });
  for (const [work, message] of [
    [() => copier(gpu).canvas.toBuffer('image/png'), /call its kernel first/],
    [() => gpu.createKernel(() => 1).canvas.toBuffer('image/png'), /graphical: true/],
    [() => copier(gpu).canvas.toBuffer('image/jpeg'), /only 'image\/png', not the string "image\/jpeg"/],
  ])
    t.throws(work, { code: 'GPURS_ARGUMENT', message });
});

test('an image that cannot be read gets a message, and the kernel still works', async (t) => {
  const kernel = copier(new GPU({ device: 'cpu' }));
  const image = { width: WIDTH, height: HEIGHT, data: bytes(4) };
  for (const [bad, message] of [
    [{ ...image, data: bytes(3) }, /`image` has 231 bytes, but 11 x 7 pixels of RGBA take 308.*`channels: 3`/],
    [{ ...image, data: bytes(4).subarray(1) }, /has 307 bytes.*take 308$/],
    [{ ...image, channels: 0 }, /channel count.*is 0/],
    [{ ...image, width: '11' }, /size.*is the string "11" x 7/],
    [{ ...image, data: new Int32Array(308) }, /Int32Array.*not bytes/],
    [await withInfo(source(3).png()), /is a png file.*raw\(\)/],
    [await withInfo(source(1).toColourspace('b-w').raw({ depth: 'double' })), /depth 'double'/],
    [await withInfo(source(3).toColourspace('cmyk').raw()), /4 channels that are not RGBA.*srgb/],
    [await withInfo(source(4).toColourspace('cmyk').raw()), /5 channels that are not RGBA.*srgb/],
    [await loadImage(await source(3).png().toBuffer()), /draw it on a canvas/],
    [[image, createCanvas(2, 3)], /`image`\[1\] is 2 x 3, but the first is 11 x 7/],
    [[image, null], /`image`\[1\] is null/],
  ])
    t.throws(() => kernel(bad), { code: 'GPURS_ARGUMENT', message });
  t.deepEqual(render(kernel, image), bytes(4));
});
