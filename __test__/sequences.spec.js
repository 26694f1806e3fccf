'use strict';
// Seeded sequences of calls, setters, deletes and edits, against a model that does each of them at once.
const { onEveryMode } = require('./support/engines');
const { randomSource } = require('./support/oracle');

const [WORDS, LENGTH] = [12, 4];

/** The model of a kernel is its function, called for each cell. */
const FUNCTIONS = {
  count(bins, step) {
    Atomics.add(bins, this.thread.x, step + this.constants.bias);
    return step;
  },
  flip(bins, step) {
    return Atomics.xor(bins, this.thread.x, step);
  },
  read(values, step) {
    return values[this.thread.x] * 2 + step + this.constants.bias;
  },
};

async function runSequence(t, gpu, seed) {
  const random = randomSource(seed);
  const below = (count) => Math.floor(random() * count);
  const pick = (list) => list[below(list.length)];

  // Views of one buffer that overlap. In shared memory, some go through another object for the same memory.
  const buffer = seed % 2 ? new SharedArrayBuffer(4 * WORDS) : new ArrayBuffer(4 * WORDS);
  const [words, modelWords] = [new Int32Array(buffer), new Int32Array(WORDS)];
  const views = [0, 0, 2, 4, 8].map((start, index) => ({
    real: new Int32Array(seed % 2 && index % 2 ? structuredClone(buffer) : buffer, 4 * start, LENGTH),
    model: modelWords.subarray(start, start + LENGTH),
  }));
  const own = { real: [1, 2, 3, 4], model: [1, 2, 3, 4] };
  const textures = [];

  const kernels = Object.entries(FUNCTIONS).flatMap(([name, source]) =>
    [1, 2].map(() => {
      const kernel = gpu.createKernel(source, { output: [LENGTH], constants: { bias: 0 }, format: 'Int32Array' });
      const model = (bias, ...args) =>
        Array.from({ length: LENGTH }, (_, x) => source.apply({ thread: { x }, constants: { bias } }, args));
      return { name, kernel, model, bias: 0 };
    }),
  );
  const [changers, readers] = [kernels.slice(0, 4), kernels.slice(4)];
  const pipelines = [1, 2].map(() => {
    const [first, second, reader, captured] = [pick(changers), pick(changers), pick(readers), pick(views)];
    // A pipeline keeps the settings that its kernels have when it is traced.
    let biases;
    const steps = (call, view, seen, other) => {
      call(first, 0, view, 1);
      call(second, 1, seen, 2);
      return [seen, other].map((values) => call(reader, 2, values, 3));
    };
    const real = gpu.createPipeline((view, other) =>
      steps(({ kernel }, _, ...args) => kernel(...args), view, captured.real, other),
    );
    const model = (view, other) => {
      biases ??= [first.bias, second.bias, reader.bias];
      return steps((each, index, ...args) => each.model(biases[index], ...args), view, captured.model, other).flat();
    };
    return { real, model };
  });

  const [log, pending] = [[], []];
  const expect = (result, expected) => {
    const history = `seed ${seed}: ${log.join(', ')}`;
    const check = (got) =>
      t.deepEqual(
        [got].flat().flatMap((part) => [...part]),
        expected,
        history,
      );
    if (result instanceof Promise) pending.push(result.then(check));
    else check(result);
  };
  const readable = () => pick([...views, own, ...textures]);
  const call = (how) => {
    const each = pick(kernels);
    const [{ real, model }, step] = [each.name === 'read' ? readable() : pick(views), below(9)];
    const args = how === 'into' ? [new Int32Array(LENGTH), real, step] : [real, step];
    expect(each.kernel[how](...args), each.model(each.bias, model, step));
  };
  const runPipeline = (isLater) => {
    const [{ real, model }, view, other] = [pick(pipelines), pick(views), readable()];
    expect((isLater ? real : real.run)(view.real, other.real), model(view.model, other.model));
  };
  const ACTIONS = {
    sync: () => call('run'),
    into: () => call('into'),
    async: () => call('exec'),
    'async again': () => [call('exec'), call('exec')],
    pipeline: () => runPipeline(true),
    'pipeline.run': () => runPipeline(false),
    setter() {
      const each = pick(kernels);
      each.kernel.setConstants({ bias: (each.bias = below(3)) });
    },
    upload() {
      const { real, model } = readable();
      textures.push({ real: gpu.upload(real), model: [...model] });
    },
    delete: () => textures.splice(below(textures.length), 1)[0]?.real.delete(),
    edit() {
      const at = below(LENGTH);
      own.real[at] = own.model[at] = below(100);
    },
    // An edit to what a call in flight is changing would be replaced by its outcome, so this waits first.
    async 'await and edit'() {
      await Promise.all(pending);
      t.deepEqual([...words], [...modelWords], `seed ${seed}: ${log.join(', ')}`);
      const at = below(WORDS);
      words[at] = modelWords[at] = below(100);
    },
    'await one': () => pick(pending),
  };
  for (let step = 0; step < 60; step++) {
    log.push(pick(Object.keys(ACTIONS)));
    const waiting = ACTIONS[log.at(-1)]();
    if (waiting instanceof Promise) await waiting;
  }
  await ACTIONS['await and edit']();
  for (const each of [
    ...textures.map(({ real }) => real),
    ...pipelines.map(({ real }) => real),
    ...kernels.map(({ kernel }) => kernel),
  ])
    each[Symbol.dispose]();
  t.like(gpu.memoryUsage(), { programs: 0, textures: 0, pendingCalls: 0 });
}

onEveryMode('random sequences give what doing each step at once gives', async (t, gpu, engine) => {
  for (let seed = 0; seed < (engine === 'gl' ? 4 : 24); seed++) await runSequence(t, gpu, seed);
});
