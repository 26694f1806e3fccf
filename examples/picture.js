'use strict';
// Traces mirror balls on a chequered floor, and writes picture.png.
const fs = require('node:fs');
const { GPU } = require('gpurs-node');

function trace(balls) {
  const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
  const along = (from, way, t) => [from[0] + t * way[0], from[1] + t * way[1], from[2] + t * way[2]];
  const unit = (v) => along([0, 0, 0], v, 1 / Math.sqrt(dot(v, v)));
  const tinted = (a, b) => [a[0] * b[0], a[1] * b[1], a[2] * b[2]];
  const centreOf = (ball) => [balls[ball][0], balls[ball][1], balls[ball][2]];

  /** The distance to the nearest ball and its index, which is -1 for none. */
  function cast(from, way) {
    let nearest = [1e6, -1];
    for (let ball = 0; ball < balls.length; ball++) {
      const offset = along(centreOf(ball), from, -1);
      const middle = dot(offset, way);
      const t = middle - Math.sqrt(middle ** 2 - dot(offset, offset) + balls[ball][1] ** 2);
      if (t > 1e-3 && t < nearest[0]) nearest = [t, ball];
    }
    return nearest;
  }

  function backdrop(from, way) {
    const haze = [1, 0.86, 0.72];
    if (way[1] >= 0) return along(haze, [-0.8, -0.5, 0.1], Math.min(1, 2.5 * way[1]));
    const t = -from[1] / way[1];
    const spot = along(from, way, t);
    const tile = (Math.floor(spot[0]) + Math.floor(spot[2])) & 1 ? 0.9 : 0.25;
    const light = cast(spot, unit([-2, 3, -1]))[1] < 0 ? tile : 0.45 * tile;
    return along(haze, along([light, light, light], haze, -1), Math.min(1, 1.6 * Math.exp(-0.09 * t)));
  }

  const [samples, { x, y }] = [4, this.thread];
  let sum = [0, 0, 0];
  for (let sample = 0; sample < samples ** 2; sample++) {
    const [u, v] = [x + (sample % samples) / samples, y + Math.floor(sample / samples) / samples];
    let way = unit([u - 0.5 * this.output.x, v - 0.68 * this.output.y, this.output.x]);
    let from = [0, 1.5, -9];
    let tint = [1, 1, 1];
    for (let bounce = 0; bounce < 5; bounce++) {
      const [t, ball] = cast(from, way);
      if (ball < 0) break;
      from = along(from, way, t);
      const normal = unit(along(from, centreOf(ball), -1));
      way = along(way, normal, -2 * dot(way, normal));
      tint = tinted(tint, [balls[ball][3], balls[ball][4], balls[ball][5]]);
    }
    sum = along(sum, tinted(tint, backdrop(from, way)), 1 / samples ** 2);
  }
  this.color(Math.sqrt(sum[0]), Math.sqrt(sum[1]), Math.sqrt(sum[2]));
}

const kernel = new GPU().createKernel(trace, { output: [720, 270], graphical: true });
// x, radius, z, then red, green and blue.
kernel([
  [0, 1.15, 0.5, 0.8, 0.8, 0.85],
  [-2.2, 0.8, -0.6, 0.9, 0.2, 0.12],
  [2.1, 0.7, -1, 0.1, 0.55, 0.7],
]);
fs.writeFileSync('picture.png', kernel.canvas.toBuffer('image/png'));
