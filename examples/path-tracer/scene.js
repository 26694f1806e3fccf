'use strict';
const { Vec3 } = require('./vec3');

/** A ray that starts on a surface must not hit it again at once. */
const NEAREST = 1e-2;

class Sphere {
  /** `material.shine` is 0 for a matte surface, and 1 for a mirror. */
  constructor(center, radius, material) {
    this.center = center;
    this.radius = radius;
    this.material = material;
  }

  /** How far the ray goes until it hits this. */
  distanceAlong({ origin, direction }) {
    const offset = this.center.minus(origin);
    const middle = offset.dot(direction);
    const distance = middle - Math.sqrt(middle * middle - offset.dot(offset) + this.radius * this.radius);
    return distance > NEAREST ? distance : Infinity;
  }

  normalAt(point) {
    return point.minus(this.center).scaled(1 / this.radius);
  }
}

const scene = {
  eye: new Vec3(0, 1.2, -6),
  horizon: new Vec3(1, 0.9, 0.8),
  zenith: new Vec3(0.4, 0.6, 1),
  spheres: [
    new Sphere(new Vec3(0, -50, 0), 50, { color: new Vec3(0.6, 0.6, 0.55), shine: 0 }),
    new Sphere(new Vec3(0, 1, 0.5), 1, { color: new Vec3(0.85, 0.85, 0.9), shine: 1 }),
    new Sphere(new Vec3(-1.9, 0.67, 0), 0.7, { color: new Vec3(0.85, 0.2, 0.15), shine: 0 }),
    new Sphere(new Vec3(1.8, 0.57, -0.4), 0.6, { color: new Vec3(0.9, 0.7, 0.2), shine: 0.8 }),
    new Sphere(new Vec3(-0.6, 0.27, -1.6), 0.3, { color: new Vec3(0.2, 0.6, 0.3), shine: 0 }),
    new Sphere(new Vec3(0.7, 0.22, -1.9), 0.25, { color: new Vec3(0.2, 0.3, 0.8), shine: 0.4 }),
  ],
};

module.exports = { NEAREST, scene };
