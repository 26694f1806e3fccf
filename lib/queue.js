'use strict';
// Calls that return a Promise, one after another. Each is a generator that yields the jobs that it
// waits for, so that a synchronous call can drive it to its end without the event loop.
const { endJobs } = require('./addon');
const { badArgument, failure, inThisRealm } = require('./errors');

/**
 * @typedef {{ stop(): void, finish(): any }} Job `finish` blocks until the job has ended, and gives its outcome.
 * @typedef {(onEnd: () => void) => Job} Start
 */

/**
 * @template T
 * @typedef {Generator<Start, T, any>} Work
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
  if (!listeners.has(signal))
    signal.addEventListener('abort', () => calls.forEach((call) => call.stop(aborted(signal))));
  listeners.set(signal, calls);
  return calls;
}

class Pending {
  /** @type {Job | null} */
  job = null;
  /** @type {Error | null} */
  stopReason = null;
  isSettled = false;
  /** @type {Pending | null} */
  next = null;
  /** @type {(() => void)[]} */
  onSettled = [];
  /** @type {(value: any) => void} */
  resolve = () => {};
  /** @type {(error: unknown) => void} */
  reject = () => {};
  /** @type {Promise<any>} */
  promise = new Promise((resolve, reject) => Object.assign(this, { resolve, reject }));

  /**
   * @param {Queue} queue
   * @param {Work<unknown>} work
   */
  constructor(queue, work) {
    this.queue = queue;
    this.work = work;
  }

  /** @param {Error} reason */
  stop(reason) {
    this.stopReason ??= reason;
    this.job?.stop();
  }

  /** @type {Start} A job that ends when this call has settled. */
  settling = (onEnd) => {
    const later = () => queueMicrotask(onEnd);
    let isStopped = false;
    this.onSettled.push(later);
    return { stop: () => ((isStopped = true), later()), finish: () => isStopped || this.queue.flush(this) };
  };

  /** Gives the outcome of the job to the work, which then ends or wants another job. */
  resume() {
    let outcome;
    try {
      const { job } = this;
      this.job = null;
      try {
        outcome = job && inThisRealm(() => job.finish());
      } finally {
        if (job) countJob(-1);
      }
    } catch (error) {
      return this.work.throw(this.stopReason ?? error);
    }
    return this.work.next(outcome);
  }
}

class Queue {
  /** @type {Pending | null} */
  #first = null;
  /** @type {Pending | null} */
  #last = null;
  #isAdvancing = false;
  length = 0;

  /**
   * @param {() => { work: Work<unknown>, release?: () => void, signal?: AbortSignal | null,
   *   shared?: import('./shared-arrays').SharedArray[] }} prepare Runs now. If it throws, the call
   *   rejects in its turn. `release` runs when the call has settled.
   */
  add(prepare) {
    let call;
    try {
      const { work, release, signal, shared = [] } = prepare();
      const own = (call = new Pending(this, work));
      if (release) call.onSettled.push(release);
      for (const array of shared) array.lendTo(call);
      if (signal?.aborted) call.stop(aborted(signal));
      else if (signal) {
        const calls = callsOf(signal).add(call);
        call.onSettled.push(() => calls.delete(own));
      }
    } catch (error) {
      call = new Pending(
        this,
        now(() => {}),
      );
      call.stop(/** @type {Error} */ (error));
    }
    this.length++;
    if (this.#last) this.#last.next = call;
    this.#last = call;
    this.#first ??= call;
    if (this.#first === call) this.#advance();
    return call.promise;
  }

  /** Finishes the first call's job, and goes on until some call has a job to wait for. */
  #advance() {
    // Delivering a result may run the user's code, which may call the kernel.
    if (this.#isAdvancing) return;
    this.#isAdvancing = true;
    while (this.#first && !this.#step(this.#first));
    this.#isAdvancing = false;
  }

  /**
   * @param {Pending} call
   * @returns {boolean} Whether it now waits for a job.
   */
  #step(call) {
    try {
      let step = call.stopReason && !call.job ? call.work.throw(call.stopReason) : call.resume();
      while (!step.done) {
        try {
          if (call.stopReason) throw call.stopReason;
          const start = step.value;
          /** @type {Job} */
          const job = inThisRealm(() => start(() => call.job === job && this.#advance()));
          call.job = job;
          countJob(1);
          return true;
        } catch (error) {
          step = call.work.throw(error);
        }
      }
      call.resolve(step.value);
    } catch (error) {
      call.reject(error);
    }
    this.length--;
    this.#first = call.next;
    if (!call.next) this.#last = null;
    Object.assign(call, { isSettled: true, next: null });
    for (const callback of call.onSettled.splice(0)) callback();
    return false;
  }

  /** Blocks until `last` has settled, and every call before it. */
  flush(last = this.#last) {
    while (last && !last.isSettled && !this.#isAdvancing) this.#advance();
  }

  /**
   * Resolves when the present calls have settled. Those that take too long are stopped.
   * @param {string} what
   */
  async drain(what) {
    /** @type {Pending[]} */
    const calls = [];
    for (let call = this.#first; call; call = call.next) calls.push(call);
    if (calls.length === 0) return;
    const stop = () =>
      calls.forEach((call) => call.stop(badArgument(`${what} has been destroyed, with this call in flight`)));
    const timer = setTimeout(stop, GRACE_MS);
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

module.exports = { Pending, Queue, now };
