'use strict';

/** A point, a direction or a colour. Every method gives a new one. */
class Vec3 {
  constructor(x, y, z) {
    this.x = x;
    this.y = y;
    this.z = z;
  }

  plus({ x, y, z }) {
    return new Vec3(this.x + x, this.y + y, this.z + z);
  }

  minus({ x, y, z }) {
    return new Vec3(this.x - x, this.y - y, this.z - z);
  }

  times({ x, y, z }) {
    return new Vec3(this.x * x, this.y * y, this.z * z);
  }

  scaled(factor) {
    return new Vec3(this.x * factor, this.y * factor, this.z * factor);
  }

  dot({ x, y, z }) {
    return this.x * x + this.y * y + this.z * z;
  }

  get unit() {
    return this.scaled(1 / Math.sqrt(this.dot(this)));
  }
}

module.exports = { Vec3 };
