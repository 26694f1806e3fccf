'use strict';
// Just enough of gpu.js's API to run a kernel as it is, in ordinary loops on one thread.
const { plainArgument } = require('../suites/jobs');

const input = (value, size) => ({ value, size });

class GPU {
  createKernel(kernel, { output, constants }) {
    const [width, height = 1, depth = 1] = output;
    const self = { thread: { x: 0, y: 0, z: 0 }, constants };
    return (...args) => {
      const plain = args.map(plainArgument);
      const channels = kernel.apply(self, plain).length;
      const values = new Float32Array(width * height * depth * (channels ?? 1));
      let next = 0;
      for (let z = 0; z < depth; z++) {
        for (let y = 0; y < height; y++) {
          for (let x = 0; x < width; x++) {
            self.thread.x = x;
            self.thread.y = y;
            self.thread.z = z;
            // V8 can inline a call with a fixed number of arguments.
            const cell = kernel.call(self, plain[0], plain[1], plain[2], plain[3]);
            if (channels === undefined) values[next++] = cell;
            else for (let index = 0; index < channels; index++) values[next++] = cell[index];
          }
        }
      }
      return { toArray: () => plainArgument(input(values, channels ? [channels, ...output] : output)) };
    };
  }
}

module.exports = { GPU, input };
