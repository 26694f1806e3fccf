'use strict';
// The workload for examples/path-tracer, with the same tracer flattened by hand to numbers and loops.
const { NEAREST, scene } = require('../examples/path-tracer/scene');
const { BOUNCES, pixel } = require('../examples/path-tracer/tracer');

function asWritten(samples) {
  return pixel(this.thread.x, this.thread.y, this.output.x, this.output.y, samples);
}

// prettier-ignore
function flattened(samples, spheres, world) {
  const width = this.output.x;
  let state = Math.imul(this.thread.y * width + this.thread.x + 1, 0x9e3779b9);
  function next() {
    state = (Math.imul(state, 747796405) + 1013904223) | 0;
    return (Math.imul(state ^ (state >>> 16), 0x7feb352d) >>> 8) / 2 ** 24;
  }
  let red = 0, green = 0, blue = 0;
  for (let sample = 0; sample < samples; sample++) {
    let dx = this.thread.x + next() - width / 2, dy = this.thread.y + next() - 0.6 * this.output.y, dz = width;
    let ox = world[0], oy = world[1], oz = world[2], r = 1, g = 1, b = 1;
    for (let bounce = 0; bounce < this.constants.BOUNCES; bounce++) {
      const scale = 1 / Math.sqrt(dx * dx + dy * dy + dz * dz);
      dx *= scale; dy *= scale; dz *= scale;
      let distance = Infinity, hit = -1;
      for (let i = 0; i < spheres.length; i++) {
        const x = spheres[i][0] - ox, y = spheres[i][1] - oy, z = spheres[i][2] - oz;
        const middle = x * dx + y * dy + z * dz;
        const t = middle - Math.sqrt(middle * middle - (x * x + y * y + z * z) + spheres[i][3] * spheres[i][3]);
        if (t > this.constants.NEAREST && t < distance) { distance = t; hit = i; }
      }
      if (hit < 0) {
        const up = Math.max(dy, 0);
        red += r * (world[3] + (world[6] - world[3]) * up);
        green += g * (world[4] + (world[7] - world[4]) * up);
        blue += b * (world[5] + (world[8] - world[5]) * up);
        break;
      }
      ox += dx * distance; oy += dy * distance; oz += dz * distance;
      const inverse = 1 / spheres[hit][3], shine = spheres[hit][7];
      const nx = (ox - spheres[hit][0]) * inverse, ny = (oy - spheres[hit][1]) * inverse, nz = (oz - spheres[hit][2]) * inverse;
      const twice = 2 * (dx * nx + dy * ny + dz * nz);
      const height = 2 * next() - 1, angle = 2 * Math.PI * next(), radius = Math.sqrt(1 - height * height);
      const mx = nx + radius * Math.cos(angle), my = ny + height, mz = nz + radius * Math.sin(angle);
      dx = mx + (dx - nx * twice - mx) * shine; dy = my + (dy - ny * twice - my) * shine; dz = mz + (dz - nz * twice - mz) * shine;
      r *= spheres[hit][4]; g *= spheres[hit][5]; b *= spheres[hit][6];
    }
  }
  return [Math.sqrt(red / samples), Math.sqrt(green / samples), Math.sqrt(blue / samples)];
}

module.exports = function pathTracer(isLarge) {
  const [width, height, samples] = isLarge ? [320, 180, 16] : [48, 27, 3];
  const settings = { output: [width, height], flat: true };
  const spheres = scene.spheres.map(({ center, radius, material }) =>
    Float32Array.of(...Object.values(center), radius, ...Object.values(material.color), material.shine),
  );
  const world = Float32Array.from([scene.eye, scene.horizon, scene.zenith].flatMap(Object.values));
  return {
    plain() {
      const picture = new Float32Array(3 * width * height);
      for (let y = 0; y < height; y++)
        for (let x = 0; x < width; x++) picture.set(pixel(x, y, width, height, samples), 3 * (y * width + x));
      return picture;
    },
    on: (gpu) => gpu.createKernel(asWritten, settings).bind(null, samples),
    flattenedOn: (gpu) =>
      gpu.createKernel(flattened, { ...settings, constants: { BOUNCES, NEAREST } }).bind(null, samples, spheres, world),
    tolerance: 1e-3,
    // In float32, a ray that grazes a sphere may hit what it misses in float64, and then goes elsewhere.
    strays: 0.002,
  };
};
