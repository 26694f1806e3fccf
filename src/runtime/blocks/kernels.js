// The kernels that `kernels.rs` makes the building blocks of on GL, and their helpers. They count on a read out of
// range giving 0. `| 0` shows the compiler that an index needs no float64, which OpenGL ES lacks.
//
// `kind` says what the words of an array are: 0 signed integers, 1 unsigned ones, 2 floats, and 3 halves of doubles.

// The least index up to `end` for which `holds`, which is then true for all later ones too.
function firstWhere(start, end, holds) {
  let [low, high] = [start | 0, end | 0];
  for (let step = 0; step < 32 && low < high; step++) {
    const middle = (low + ((high - low) >> 1)) | 0;
    if (holds(middle)) high = middle;
    else low = (middle + 1) | 0;
  }
  return low;
}

function wordsOf(bits, kind, index) {
  const at = kind === 3 ? index << 1 : index;
  const top = bits[kind === 3 ? at | 1 : at];
  const low = kind === 3 ? bits[at] : 0;
  const size = kind < 2 ? top : top & 0x7fffffff;
  const infinity = kind === 2 ? 0x7f800000 : 0x7ff00000;
  const isNumber = kind < 2 || size < infinity || (size === infinity && low === 0);
  return { top, low, isNumber, isZero: (size | low) === 0 };
}

// Two signed words that order as the element does, and then its index. NaN has the largest key either way.
function keys(bits, kind, isDescending) {
  const { x } = this.thread;
  const { top, low, isNumber, isZero } = wordsOf(bits, kind, x);
  if (!isNumber) return [0x7fffffff, 0x7fffffff, x];
  // For top-k, -0 and 0 are a tie.
  const first = isDescending && isZero ? 0 : top;
  const sign = kind < 2 ? 0 : first >> 31;
  const flips = isDescending ? -1 : 0;
  return [first ^ (kind === 1 ? 1 << 31 : sign >>> 1) ^ flips, low ^ sign ^ (1 << 31) ^ flips, x];
}

// Merges each two sorted runs of `run` elements. A cell searches for how many of the first run come before it.
function merge(ranked, run) {
  const word = (index, part) => ranked[(Math.imul(index, 3) + part) | 0];
  const isBefore = (a, b) => word(a, 0) < word(b, 0) || (word(a, 0) === word(b, 0) && word(a, 1) < word(b, 1));
  const first = this.thread.x & -(run << 1);
  const rank = (this.thread.x - first) | 0;
  const firstLength = Math.min(run | 0, (this.output.x - first) | 0);
  const second = (first + firstLength) | 0;
  const secondLength = Math.min(run | 0, (this.output.x - second) | 0);
  const taken = firstWhere(Math.max((rank - secondLength) | 0, 0), Math.min(rank, firstLength), (count) =>
    isBefore((second + rank - count - 1) | 0, (first + count) | 0),
  );
  const [a, b] = [(first + taken) | 0, (second + rank - taken) | 0];
  const next = taken < firstLength && (((rank - taken) | 0) >= secondLength || !isBefore(b, a)) ? a : b;
  return [word(next, 0), word(next, 1), word(next, 2)];
}

function indices(ranked) {
  return ranked[(Math.imul(this.thread.x, 3) + 2) | 0];
}

function countNumbers(ranked, length) {
  return firstWhere(0, length, (index) => ranked[Math.imul(index, 3)] === 0x7fffffff);
}

// With a `shift` of 1, each element is two words.
function gather(bits, shift, list, stride) {
  const { x } = this.thread;
  return bits[(list[(Math.imul((x >> shift) + 1, stride) - 1) | 0] << shift) | (x & shift)];
}

function flags(bits, kind) {
  const { isNumber, isZero } = wordsOf(bits, kind, this.thread.x);
  return isNumber && !isZero ? 1 : 0;
}

function last(counts) {
  return counts[counts.length - 1];
}

// The index of each element that a filter keeps, from the running count of those.
function positions(counts) {
  return firstWhere(0, counts.length, (index) => counts[index] > this.thread.x);
}

// Adds the first `count` of the 16 elements from `first` on.
function integerSum(start, values, first, count, clamps) {
  let sum = start | 0;
  for (let i = 0; i < 16; i++) if (i < count) sum = (sum + values[first | i]) | 0;
  return clamps ? Math.min(sum, 255) : sum;
}

function integerTotals(values, clamps) {
  return integerSum(0, values, this.thread.x << 4, 16, clamps);
}

function integerSums(values, clamps, earlier, isExclusive) {
  const { x } = this.thread;
  return integerSum(earlier[(x >> 4) - 1], values, x & -16, (x & 15) + 1 - isExclusive, clamps);
}

// A sum of floats has the three parts that compiler/shader/reduction.rs explains.
function partsOf(values, parts, index) {
  const at = Math.imul(index, parts);
  if (parts === 1) return [values[at], 0, values[at] * 2 ** -32];
  return [values[at], values[(at + 1) | 0], values[(at + 2) | 0]];
}

function floatSum([sum, lost, scaled], values, parts, first, count) {
  for (let i = 0; i < count; i++) {
    const [value, alsoLost, alsoScaled] = partsOf(values, parts, first | i);
    const next = sum + value;
    const taken = next - sum;
    lost += sum - (next - taken) + (value - taken) + alsoLost;
    scaled += alsoScaled;
    sum = next;
  }
  return [sum, lost, scaled];
}

function floatTotals(values, parts) {
  return floatSum([0, 0, 0], values, parts, this.thread.x << 4, 16);
}

function floatParts(values, parts, earlier, isExclusive) {
  const { x } = this.thread;
  return floatSum(partsOf(earlier, 3, (x >> 4) - 1), values, parts, x & -16, (x & 15) + (isExclusive ? 0 : 1));
}

function floatSums(values, parts, earlier, isExclusive) {
  const [sum, lost, scaled] = floatParts(values, parts, earlier, isExclusive);
  return isFinite(sum + lost) ? sum + lost : scaled * 2 ** 32;
}
