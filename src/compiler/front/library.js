// The parts of JavaScript's standard library that kernels have, written as kernels are. A call of one is
// inlined like any other, so `row.reduce(f, 0)` becomes the loop that a user would have written.
//
// `array_map` is the method `map` of every array. A `list_` method is only for plain arrays, and a `typed_` one only
// for typed arrays. `class_from` is `Array.from` and `Float32Array.from`.
/* global $call, $hole, $isHole, $kernel, $make, $put, $resize, $window */
//
//   $call(f, self, ...args)          `f.call(self, ...args)`
//   $hole                            what to put where nothing is to be
//   $isHole(array, index)            whether nothing was ever put there
//   $kernel                          the kernel's `this`
//   $make(Class, length, isFixed)    a new array, of which the caller must set every element. With `isFixed`, a
//                                    length that comes from an argument is built into the program, however large
//   $put(array, index, value)        `array[index] = value`, for an index that is known to be in range
//   $resize(list, length)            sets the length alone
//   $window(Class, array, start, n)  an array whose elements are `n` of those of `array`

function position(index, length, missing) {
  if (index === undefined) return missing;
  const whole = Math.trunc(index) || 0;
  return whole < 0 ? Math.max(whole + length, 0) : Math.min(whole, length);
}

// The last line changes nothing, but shows the compiler that `slice(i, i + 3)` has at most three elements.
function span(start, end, length) {
  const count = Math.max(position(end, length, length) - position(start, length, 0), 0);
  if (typeof start !== 'number' || typeof end !== 'number') return count;
  return start >= 0 && end >= 0 ? Math.min(count, Math.max(Math.trunc(end) - Math.trunc(start), 0)) : count;
}

function copyElement(target, to, source, from) {
  $put(target, to, $isHole(source, from) ? $hole : source[from]);
}

function array_at(index) {
  const whole = Math.trunc(index) || 0;
  const at = whole < 0 ? whole + this.length : whole;
  return at >= 0 && at < this.length ? this[at] : undefined;
}

function array_every(test, self) {
  const length = this.length;
  for (let i = 0; i < length; i++) if (!$isHole(this, i) && !$call(test, self, this[i], i, this)) return false;
  return true;
}

function array_fill(value, start, end) {
  const last = position(end, this.length, this.length);
  for (let i = position(start, this.length, 0); i < last; i++) $put(this, i, value);
  return this;
}

function array_filter(test, self) {
  const kept = $make(this.constructor, 0);
  const length = this.length;
  for (let i = 0; i < length; i++) {
    const value = this[i];
    if (!$isHole(this, i) && $call(test, self, value, i, this)) append(kept, value);
  }
  return kept;
}

function array_find(test, self) {
  const length = this.length;
  for (let i = 0; i < length; i++) {
    const value = this[i];
    if ($call(test, self, value, i, this)) return value;
  }
}

function array_findIndex(test, self) {
  const length = this.length;
  for (let i = 0; i < length; i++) if ($call(test, self, this[i], i, this)) return i;
  return -1;
}

function array_findLast(test, self) {
  for (let i = this.length - 1; i >= 0; i--) {
    const value = this[i];
    if ($call(test, self, value, i, this)) return value;
  }
}

function array_findLastIndex(test, self) {
  for (let i = this.length - 1; i >= 0; i--) if ($call(test, self, this[i], i, this)) return i;
  return -1;
}

function array_forEach(visit, self) {
  const length = this.length;
  for (let i = 0; i < length; i++) if (i < this.length && !$isHole(this, i)) $call(visit, self, this[i], i, this);
}

function array_includes(wanted, start) {
  const length = this.length;
  for (let i = position(start, length, 0); i < length; i++) {
    const value = this[i];
    if (value === wanted || (value !== value && wanted !== wanted)) return true;
  }
  return false;
}

function array_indexOf(wanted, start) {
  const length = this.length;
  for (let i = position(start, length, 0); i < length; i++) if (!$isHole(this, i) && this[i] === wanted) return i;
  return -1;
}

function array_lastIndexOf(wanted, start) {
  const whole = arguments.length < 2 ? this.length : Math.trunc(start) || 0;
  const last = whole < 0 ? whole + this.length : Math.min(whole, this.length - 1);
  for (let i = last; i >= 0; i--) if (!$isHole(this, i) && this[i] === wanted) return i;
  return -1;
}

function array_map(convert, self) {
  const length = this.length;
  const result = $make(this.constructor, length);
  for (let i = 0; i < length; i++) $put(result, i, $isHole(this, i) ? $hole : $call(convert, self, this[i], i, this));
  return result;
}

function array_reduce(combine, initial) {
  const length = this.length;
  let [total, first] = [initial, 0];
  if (arguments.length < 2) {
    while (first < length && $isHole(this, first)) first++;
    if (first >= length) throw 'Reduce of empty array with no initial value';
    total = this[first++];
  }
  for (let i = first; i < length; i++) if (!$isHole(this, i)) total = combine(total, this[i], i, this);
  return total;
}

function array_reduceRight(combine, initial) {
  let [total, last] = [initial, this.length - 1];
  if (arguments.length < 2) {
    while (last >= 0 && $isHole(this, last)) last--;
    if (last < 0) throw 'Reduce of empty array with no initial value';
    total = this[last--];
  }
  for (let i = last; i >= 0; i--) if (!$isHole(this, i)) total = combine(total, this[i], i, this);
  return total;
}

function array_reverse() {
  const length = this.length;
  for (let i = 0; i < length >> 1; i++) {
    const first = $isHole(this, i) ? $hole : this[i];
    copyElement(this, i, this, length - 1 - i);
    $put(this, length - 1 - i, first);
  }
  return this;
}

function array_slice(start, end) {
  const first = position(start, this.length, 0);
  const length = span(start, end, this.length);
  const result = $make(this.constructor, length);
  for (let i = 0; i < length; i++) copyElement(result, i, this, first + i);
  return result;
}

function array_some(test, self) {
  const length = this.length;
  for (let i = 0; i < length; i++) if (!$isHole(this, i) && $call(test, self, this[i], i, this)) return true;
  return false;
}

function array_toReversed() {
  return $call(class_from, this.constructor, this).reverse();
}

function array_toSorted(compare) {
  return $call(class_from, this.constructor, this).sort(compare);
}

function array_with(index, value) {
  const whole = Math.trunc(index) || 0;
  if (whole < -this.length || whole >= this.length) throw 'Invalid index';
  const copy = $call(class_from, this.constructor, this);
  $put(copy, whole < 0 ? whole + this.length : whole, value);
  return copy;
}

// JavaScript's sort is stable, so with a consistent order every stable sort gives its result.
function sorted(array, comesAfter) {
  const length = array.length;
  for (let i = 1; i < length; i++) {
    const value = array[i];
    let at = i;
    for (; at > 0 && comesAfter(array[at - 1], value); at--) $put(array, at, array[at - 1]);
    $put(array, at, value);
  }
  return array;
}

function list_sort(compare) {
  if (compare === undefined) throw 'Without a function, `sort` orders numbers as text. Pass it `(a, b) => a - b`';
  return sorted(this, (a, b) => b !== undefined && (a === undefined || compare(a, b) > 0));
}

// NaN comes last, and -0 before 0.
function typed_sort(compare) {
  if (compare !== undefined) return sorted(this, (a, b) => compare(a, b) > 0);
  return sorted(this, (a, b) => a > b || (a !== a && b === b) || (a === 0 && b === 0 && 1 / a > 1 / b));
}

function typed_set(source, offset = 0) {
  if (offset < 0 || offset + source.length > this.length) throw 'offset is out of bounds';
  // The two may overlap.
  const copy = $call(class_from, Array, source);
  for (let i = 0; i < copy.length; i++) $put(this, offset + i, copy[i]);
}

// A row of a plain array or of an `Input` has it too, so that a kernel takes any container.
function array_subarray(start, end) {
  return $window(this.constructor, this, position(start, this.length, 0), span(start, end, this.length));
}

function window_subarray(start, end) {
  const first = this.$start + position(start, this.length, 0);
  return $window(this.constructor, this.$array, first, span(start, end, this.length));
}

// Only a plain array is taken apart.
function list_concat(...parts) {
  const lengthOf = (part) => (Array.isArray(part) ? part.length : 1);
  const total = (index) => (index < parts.length ? lengthOf(parts[index]) + total(index + 1) : 0);
  const result = $make(Array, this.length + total(0));
  const copy = (part, start) => {
    if (!Array.isArray(part)) $put(result, start, part);
    else for (let i = 0; i < part.length; i++) copyElement(result, start + i, part, i);
  };
  // Unlike a loop, recursion sees each part with its own type.
  const copyFrom = (index, start) => {
    if (index >= parts.length) return;
    copy(parts[index], start);
    copyFrom(index + 1, start + lengthOf(parts[index]));
  };
  copy(this, 0);
  copyFrom(0, this.length);
  return result;
}

function append(list, value) {
  const length = list.length;
  $resize(list, length + 1);
  $put(list, length, value);
  return length + 1;
}

function appendAll(list, values) {
  const length = values.length;
  for (let i = 0; i < length; i++) append(list, values[i]);
}

function list_push(first, ...others) {
  if (arguments.length > 0) append(this, first);
  if (others.length > 0) appendAll(this, others);
  return this.length;
}

function list_pop() {
  if (this.length === 0) return undefined;
  const last = this[this.length - 1];
  $resize(this, this.length - 1);
  return last;
}

function list_shift() {
  const length = this.length;
  if (length === 0) return undefined;
  const first = this[0];
  for (let i = 1; i < length; i++) copyElement(this, i - 1, this, i);
  $resize(this, length - 1);
  return first;
}

function list_unshift(...values) {
  const length = this.length;
  $resize(this, length + values.length);
  for (let i = length - 1; i >= 0; i--) copyElement(this, i + values.length, this, i);
  for (let i = 0; i < values.length; i++) $put(this, i, values[i]);
  return this.length;
}

function class_from(source, convert, self) {
  const length = Math.max(Math.trunc(source.length) || 0, 0);
  const result = $make(this, length);
  for (let i = 0; i < length; i++)
    $put(result, i, convert === undefined ? source[i] : $call(convert, self, source[i], i));
  return result;
}

function class_of(...values) {
  return this === Array ? values : $call(class_from, this, values);
}

// `new Float32Array(source)`.
function copyOf(source) {
  return $call(class_from, this, source);
}

// `new Array(length).fill(value)`.
function filled(length, value) {
  const result = $make(Array, length, true);
  for (let i = 0; i < length; i++) $put(result, i, value);
  return result;
}

// `const [, ...rest] = array`.
function restOf(array, start) {
  const length = Math.max(array.length - start, 0);
  const result = $make(Array, length, length <= 256);
  for (let i = 0; i < length; i++) $put(result, i, array[start + i]);
  return result;
}

// These three call `Math.max`, `Math.min`, `Math.hypot` or `push` with one argument at a time.
function beforeArguments(f, self) {
  return $call(f, self);
}

function withArgument(f, self, result, value) {
  return f === list_push ? append(self, value) : f(result, value);
}

function withArguments(f, self, result, values) {
  const length = values.length;
  for (let i = 0; i < length; i++) result = withArgument(f, self, result, values[i]);
  return result;
}

function function_call(self, ...args) {
  return $call(this, self, ...args);
}

function function_apply(self, args) {
  return args == null ? $call(this, self) : $call(this, self, ...args);
}

function function_bind(self, ...first) {
  return (...args) => $call(this, self, ...first, ...args);
}

// `Error` and its kin, with or without `new`.
function error(message) {
  if (this === $kernel) return { message };
  this.message = message;
}

function messageOf(thrown) {
  return typeof thrown === 'object' && thrown !== null ? thrown.message : thrown;
}
