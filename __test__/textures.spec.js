'use strict';
const test = require('ava');
const { PNG } = require('pngjs');
const { GPU, Texture } = require('..');
const { glTest, onEngines, onEveryMode, onTextureEngines } = require('./support/engines');
const { flat } = require('./support/oracle');

const increment = (gpu, settings) =>
  gpu.createKernel(
    function (v) {
      return v[this.thread.x] + 1;
    },
    { output: [3], pipeline: true, ...settings },
  );

onTextureEngines('a pipeline kernel may take its own last output', (t, gpu) => {
  for (const immutable of [false, true]) {
    const pascal = gpu.createKernel(
      function (row) {
        return row[this.thread.x - 1] + row[this.thread.x];
      },
      { output: [6], pipeline: true, immutable },
    );
    let row = [1];
    for (let step = 0; step < 5; step++) row = pascal(row);
    t.true(row instanceof Texture);
    t.deepEqual(row.toArray(), Float32Array.of(1, 5, 10, 10, 5, 1));
  }
});

onTextureEngines('a texture is refilled unless it is immutable or cloned', (t, gpu) => {
  const [reusing, immutable] = [increment(gpu), increment(gpu, { immutable: true })];
  const [first, kept] = [reusing([1]), immutable([1])];
  const clone = first.clone();
  t.is(reusing([5]), first);
  immutable([5]);
  t.deepEqual(
    [first, clone, kept].map((texture) => texture.toArray()[0]),
    [6, 2, 2],
  );
});

onTextureEngines('clear and delete leave clones alone', (t, gpu) => {
  const kernel = increment(gpu);
  const texture = kernel([1, 2, 3]);
  const [cleared, survivor] = [texture.clone(), texture.clone()];
  cleared.clear();
  texture.delete();
  t.deepEqual(
    [cleared, survivor, kernel([])].map((each) => flat(each.toArray())),
    [
      [0, 0, 0],
      [2, 3, 4],
      [1, 1, 1],
    ],
  );
});

onTextureEngines('a failed call leaves the last texture as it was', (t, gpu) => {
  const kernel = increment(gpu);
  const texture = kernel([1]);
  t.throws(() => kernel('text'));
  t.deepEqual(flat(texture.toArray()), [2, 1, 1]);
});

onTextureEngines('cells of a vector texture are arrays of their own', (t, gpu) => {
  const texture = gpu.createKernel(
    function () {
      return [this.thread.x, this.thread.y, 7];
    },
    { output: [2, 2], pipeline: true },
  )();
  const edit = gpu.createKernel(
    function (cells) {
      const cell = cells[1][this.thread.x];
      cell[0] += cell.b;
      return cell;
    },
    { output: [2] },
  );
  t.deepEqual(flat(edit(texture)), [7, 1, 7, 8, 1, 7]);
  t.like(texture, { type: 'ArrayTexture(3)', output: [2, 2], dimensions: [2, 2, 1] });
});

glTest('a texture works on any device', (t) => {
  const [onGl, onCpu] = [{ mode: 'headlessgl' }, { device: 'cpu' }].map((settings) => increment(new GPU(settings)));
  t.deepEqual(flat(increment(new GPU({ mode: 'cpu' }))(onGl(onCpu(onGl([1, 2, 3]))))), [5, 6, 7]);
});

test('pipelines give plain arrays in the modes where gpu.js does', (t) => {
  for (const mode of ['cpu', 'webasm']) t.deepEqual(increment(new GPU({ mode }))([1, 2, 3]), Float32Array.of(2, 3, 4));
});

const IMAGE = {
  width: 16,
  height: 16,
  data: Uint8ClampedArray.from({ length: 1024 }, (_, index) => (index * 7 + (index >> 8)) % 256),
};
const copier = (gpu, settings) =>
  gpu.createKernel(
    function (image) {
      this.color(image[this.thread.y][this.thread.x]);
    },
    { output: [16, 16], graphical: true, ...settings },
  );

onEngines('a copying kernel round-trips an image', (t, gpu) => {
  const kernel = copier(gpu);
  t.is(kernel(IMAGE), undefined);
  t.deepEqual(kernel.getPixels(), IMAGE.data);
  t.not(kernel.getPixels(), kernel.getPixels());
});

onEngines('row 0 is the bottom, colours clamp, and an uncoloured pixel is transparent', (t, gpu, engine) => {
  const kernel = gpu.createKernel(
    function () {
      if (this.thread.y === 0) this.color(2, -1, 0.5);
    },
    { output: [1, 2], graphical: true },
  );
  const other = copier(gpu);
  kernel();
  other(IMAGE);
  const bottom = [255, 0, engine === 'cpu-f64' ? 127 : 128, 255];
  t.deepEqual([...kernel.getPixels()], [0, 0, 0, 0, ...bottom]);
  t.deepEqual([...kernel.getPixels(true)], [...bottom, 0, 0, 0, 0]);
  t.deepEqual([kernel.canvas.width, kernel.canvas.height, other.canvas.width], [1, 2, 16]);
});

onTextureEngines('a graphical texture feeds the next kernel as an image', (t, gpu) => {
  const second = copier(gpu);
  second(copier(gpu, { pipeline: true })(IMAGE));
  t.deepEqual(second.getPixels(), IMAGE.data);
});

onEngines('a list of images is indexed by z', (t, gpu) => {
  const pixel = (red) => ({ width: 1, height: 1, data: Buffer.from([red, 0, 0, 255]) });
  t.deepEqual(
    flat(
      gpu.createKernel(
        function (images) {
          return images[this.thread.x][0][0].r;
        },
        { output: [2] },
      )([pixel(255), pixel(0)]),
    ),
    [1, 0],
  );
});

onEveryMode('a shared canvas shows the last picture drawn, and pixels have named channels', (t, gpu) => {
  const first = copier(gpu);
  const swap = function (image) {
    this.color(image[0][0].b, image[0][0].g, image[0][0].r);
  };
  const second = gpu.createKernel(swap, { output: [1, 1], graphical: true, canvas: first.canvas });
  first(IMAGE);
  second({ width: 1, height: 1, data: [255, 0, 0, 255] });
  t.deepEqual([...PNG.sync.read(first.canvas.toBuffer('image/png')).data], [0, 0, 255, 255]);
  t.is(first.getPixels().length, IMAGE.data.length);
});
