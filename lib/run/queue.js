'use strict';
// Calls that return a Promise, in order. A call stands in the line of its kernel, and in that of each
// buffer that `Atomics` is changing, and starts when it is first in all of them. Its work is a generator
// that yields the jobs that it waits for, so a synchronous call can drive it without the event loop.
const { endJobs } = require('../addon');
const { badArgument, failure, inThisRealm } = require('../errors');

/**
 * @typedef {{ stop(): void, finish(): any }} Job `finish` blocks until the job has ended, and gives its outcome.
 * @typedef {(onEnd: () => void) => Job} Start
 */

/**
 * @template T
 * @typedef {Generator<Start, T, any>} Work
 */

/**
 * @template T
 * @typedef {object} Task
 * @property {Work<T>} work
 * @property {Line[]} [lines] Those that it must stand in, besides its queue.
 * @property {() => void} [release] Runs when the call has settled.
 * @property {AbortSignal | null} [signal]
 */

/** How long calls in flight may take to finish, once their kernel is destroyed. */
const GRACE_MS = 1000;

let jobCount = 0;

/**
 * `process.exit` runs no cleanup in the addon, and a GL driver crashes if it is at work then.
 * @param {1 | -1} change
 */
function countJob(change) {
  jobCount += change;
  if (jobCount === 0) process.removeListener('exit', endJobs);
  else if (jobCount === 1 && change === 1) process.on('exit', endJobs);
}

/** @param {AbortSignal} signal */
function aborted({ reason }) {
  const error = failure('GPURS_TIMEOUT', 'the call was aborted by its `signal`');
  return Object.assign(error, { name: 'AbortError', cause: reason });
}

/** @type {WeakMap<AbortSignal, Set<Pending>>} One listener serves all of a signal's calls, or Node would warn of a leak. */
const listeners = new WeakMap();

/** @param {AbortSignal} signal */
function callsOf(signal) {
  const calls = listeners.get(signal) ?? new Set();
  if (!listeners.has(signal)) signal.addEventListener('abort', () => stopAll([...calls], () => aborted(signal)));
  listeners.set(signal, calls);
  return calls;
}

/**
 * @param {Pending[]} calls
 * @param {() => Error} reason
 */
function stopAll(calls, reason) {
  for (const call of calls) call.stop(reason());
  for (const call of calls) wake(call);
}

/** @type {Pending[]} */
const woken = [];
let isWaking = false;

/**
 * Starts a call if its turn has come. One that ends at once wakes the next, and thousands may, so
 * this works through a list and does not recurse.
 * @param {Pending | undefined} call
 */
function wake(call) {
  if (call) woken.push(call);
  if (isWaking) return;
  isWaking = true;
  for (let next = woken.pop(); next; next = woken.pop()) if (!next.hasStarted && !next.blocker) next.advance();
  isWaking = false;
}

/**
 * The addon puts the arrays that a job fills in the callback's `arrays`.
 * @param {{ call: Pending | null }} waiting
 */
const callbackFor = (waiting) => () => waiting.call?.advance();

class Pending {
  /** @type {Job | null} */
  #job = null;
  /** @type {Error | null} */
  #stopReason = null;
  #work;
  #lines;
  hasStarted = false;
  /** Delivering a result may run the user's code, which may call the kernel. */
  isAdvancing = false;
  isSettled = false;
  /** @type {(() => void)[]} */
  onSettled = [];
  /** @type {(value: any) => void} */
  resolve = () => {};
  /** @type {(error: unknown) => void} */
  reject = () => {};
  /** @type {Promise<any>} */
  promise = new Promise((resolve, reject) => Object.assign(this, { resolve, reject }));

  /**
   * @param {Work<unknown>} work
   * @param {Line[]} lines Its queue comes first.
   */
  constructor(work, lines) {
    this.#work = work;
    this.#lines = lines;
    for (const line of lines) line.join(this);
  }

  /** A call that it must wait for. One that has been stopped only has to settle in order. */
  get blocker() {
    const lines = this.#stopReason ? this.#lines.slice(0, 1) : this.#lines;
    return lines.find((line) => line.first !== this)?.first;
  }

  /** @param {Error} reason */
  stop(reason) {
    this.#stopReason ??= reason;
    this.#job?.stop();
  }

  /** Finishes its job, which may block, and goes on until it has another or has settled. */
  advance() {
    this.hasStarted = this.isAdvancing = true;
    try {
      let step = this.#resume();
      while (!step.done) {
        try {
          return this.#start(step.value);
        } catch (error) {
          step = this.#work.throw(error);
        }
      }
      this.resolve(step.value);
    } catch (error) {
      this.reject(error);
    } finally {
      this.isAdvancing = false;
    }
    this.isSettled = true;
    for (const callback of this.onSettled.splice(0)) callback();
    for (const line of this.#lines) line.length--;
    for (const line of this.#lines) wake(line.first);
  }

  /** Gives the outcome of the job to the work, which then ends or wants another job. */
  #resume() {
    const job = this.#job;
    if (!job) return this.#stopReason ? this.#work.throw(this.#stopReason) : this.#work.next();
    this.#job = null;
    let outcome;
    try {
      outcome = inThisRealm(() => job.finish());
    } catch (error) {
      countJob(-1);
      return this.#work.throw(this.#stopReason ?? error);
    }
    countJob(-1);
    return this.#work.next(outcome);
  }

  /** @param {Start} start */
  #start(start) {
    if (this.#stopReason) throw this.#stopReason;
    // The caller's code resumes inside this callback, and may go on for long. Meanwhile the callback must
    // not keep the result alive, or V8 would move it to where only a full collection frees it.
    const waiting = { call: /** @type {Pending | null} */ (this) };
    const onEnd = Object.assign(callbackFor(waiting), { arrays: null });
    const job = inThisRealm(() => start(onEnd));
    this.#job = {
      stop: () => job.stop(),
      finish() {
        try {
          return job.finish();
        } finally {
          waiting.call = onEnd.arrays = null;
        }
      },
    };
    countJob(1);
  }
}

/** Calls that take turns. */
class Line {
  /** @type {Pending[]} The oldest come first. Those before `#head` have settled. */
  #calls = [];
  #head = 0;
  /** The calls that have not settled. */
  length = 0;

  /** @param {Pending} call */
  join(call) {
    this.#calls.push(call);
    this.length++;
  }

  /** @returns {Pending | undefined} */
  get first() {
    while (this.#calls[this.#head]?.isSettled) this.#head++;
    if (2 * this.#head >= this.#calls.length) {
      this.#calls.splice(0, this.#head);
      this.#head = 0;
    }
    return this.#calls[this.#head];
  }

  get unsettled() {
    return this.#calls.filter((call) => !call.isSettled);
  }

  /** Blocks until every call in it has settled, and so every call that those wait for. */
  flush() {
    const waiting = this.unsettled.reverse();
    for (let call = waiting.at(-1); call; call = waiting.at(-1)) {
      // Its own delivery has led here, so it cannot be waited for.
      if (call.isAdvancing) return;
      const blocker = call.isSettled || call.hasStarted ? undefined : call.blocker;
      if (call.isSettled) waiting.pop();
      else if (blocker) waiting.push(blocker);
      else call.advance();
    }
  }
}

/** The line of a kernel or a pipeline. */
class Queue extends Line {
  /** @param {() => Task<unknown>} prepare Runs now. If it throws, the call rejects in its turn. */
  add(prepare) {
    /** @type {Task<unknown>} */
    let task;
    try {
      task = prepare();
    } catch (error) {
      task = { work: failing(error) };
    }
    const { work, lines = [], release, signal } = task;
    const call = new Pending(work, [this, ...new Set(lines)]);
    if (release) call.onSettled.push(release);
    if (signal?.aborted) call.stop(aborted(signal));
    else if (signal) {
      const calls = callsOf(signal).add(call);
      call.onSettled.push(() => calls.delete(call));
    }
    wake(call);
    return call.promise;
  }

  /**
   * Resolves when the present calls have settled. Those that take too long are stopped.
   * @param {string} what
   */
  async drain(what) {
    const calls = this.unsettled;
    if (calls.length === 0) return;
    const reason = () => badArgument(`${what} has been destroyed, with this call in flight`);
    const timer = setTimeout(() => stopAll(calls, reason), GRACE_MS);
    await new Promise((resolve) => calls[calls.length - 1].onSettled.push(() => resolve(clearTimeout(timer))));
  }
}

/**
 * Work that waits for no job.
 * @template T
 * @param {() => T} compute
 * @returns {Work<T>}
 */
function* now(compute) {
  yield* [];
  return compute();
}

/** @param {unknown} error */
function failing(error) {
  return now(() => {
    throw error;
  });
}

/**
 * The same task, with `deliver` applied to what it gives.
 * @template T, U
 * @param {Task<T>} task
 * @param {(outcome: T) => U} deliver
 * @returns {Task<U>}
 */
function delivering(task, deliver) {
  return { ...task, work: followedBy(task.work, deliver) };
}

/**
 * @template T, U
 * @param {Work<T>} work
 * @param {(outcome: T) => U} deliver
 * @returns {Work<U>}
 */
function* followedBy(work, deliver) {
  return deliver(yield* work);
}

module.exports = { Line, Queue, delivering, now };
