'use strict';
// A path tracer in plain JavaScript. Nothing here knows that it may run in a kernel.
const { scene } = require('./scene');
const { Vec3 } = require('./vec3');

const BOUNCES = 4;

/** Each pixel has its own, so the picture does not depend on the order of pixels. */
class Random {
  constructor(seed) {
    this.state = Math.imul(seed + 1, 0x9e3779b9);
  }

  /** From 0 up to 1. */
  next() {
    this.state = (Math.imul(this.state, 747796405) + 1013904223) | 0;
    return (Math.imul(this.state ^ (this.state >>> 16), 0x7feb352d) >>> 8) / 2 ** 24;
  }

  direction() {
    const [height, angle] = [2 * this.next() - 1, 2 * Math.PI * this.next()];
    const radius = Math.sqrt(1 - height * height);
    return new Vec3(radius * Math.cos(angle), height, radius * Math.sin(angle));
  }
}

function nearestHit(ray) {
  let hit = { distance: Infinity, sphere: null };
  for (const sphere of scene.spheres) {
    const distance = sphere.distanceAlong(ray);
    if (distance < hit.distance) hit = { distance, sphere };
  }
  return hit;
}

const mix = (from, to, share) => from.plus(to.minus(from).scaled(share));

/** The light that comes back along `ray`. */
function trace(ray, random, bounces) {
  if (bounces === 0) return new Vec3(0, 0, 0);
  const { distance, sphere } = nearestHit(ray);
  if (!sphere) return mix(scene.horizon, scene.zenith, Math.max(ray.direction.y, 0));

  const origin = ray.origin.plus(ray.direction.scaled(distance));
  const normal = sphere.normalAt(origin);
  const mirrored = ray.direction.minus(normal.scaled(2 * ray.direction.dot(normal)));
  const direction = mix(normal.plus(random.direction()), mirrored, sphere.material.shine).unit;
  return trace({ origin, direction }, random, bounces - 1).times(sphere.material.color);
}

/** Red, green and blue, from 0 to 1. Row 0 is at the bottom. */
function pixel(x, y, width, height, samples) {
  const random = new Random(y * width + x);
  let sum = new Vec3(0, 0, 0);
  for (let sample = 0; sample < samples; sample++) {
    const direction = new Vec3(x + random.next() - width / 2, y + random.next() - 0.6 * height, width).unit;
    sum = sum.plus(trace({ origin: scene.eye, direction }, random, BOUNCES));
  }
  return [sum.x, sum.y, sum.z].map((light) => Math.sqrt(light / samples));
}

module.exports = { BOUNCES, pixel };
