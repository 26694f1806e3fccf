//! The threads. The calling thread works too, so the pool has one fewer than there are cores.

use rayon::{ThreadPool, ThreadPoolBuilder};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

/// Going to sleep and being woken takes about this long, so a shorter wait is spent spinning.
const SPIN: Duration = Duration::from_micros(100);

/// Follows the container's CPU quota, capped by `GPURS_THREADS`.
pub fn thread_count() -> usize {
    static COUNT: LazyLock<usize> = LazyLock::new(|| {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        std::env::var("GPURS_THREADS")
            .ok()
            .and_then(|cap| cap.trim().parse().ok())
            .map_or(cores, |cap: usize| cap.clamp(1, cores))
    });
    *COUNT
}

/// Numbered pieces of work, in one run for each thread. Threads that keep apart do not wait on
/// each other's page faults, and a pipeline's next step finds its data in the same core's cache.
pub struct Pieces(Vec<(AtomicUsize, usize)>);

impl Pieces {
    pub fn new(count: usize, threads: usize) -> Self {
        let shares = threads.min(count);
        Pieces(
            (0..shares).map(|share| (AtomicUsize::new(share * count / shares), (share + 1) * count / shares)).collect(),
        )
    }

    pub fn shares(&self) -> usize {
        self.0.len()
    }

    /// The thread's own pieces, then those that the others have not yet taken.
    pub fn for_thread(&self, thread: usize) -> impl Iterator<Item = usize> {
        let shares = self.0.iter().cycle().skip(thread).take(self.shares());
        shares.flat_map(|(next, end)| {
            std::iter::from_fn(move || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|piece| piece < end))
        })
    }
}

/// Runs `work` on up to `threads` threads at once, and returns when all have finished.
pub fn run_on(threads: usize, work: impl Fn(usize) + Sync) {
    static POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
        ThreadPoolBuilder::new()
            .num_threads(thread_count() - 1)
            .thread_name(|index| format!("gpurs-cpu-{index}"))
            .build()
            .ok()
    });
    let helpers = threads.min(thread_count()).saturating_sub(1);
    let Some(pool) = (helpers > 0).then(|| POOL.as_ref()).flatten() else { return work(0) };
    let running = AtomicUsize::new(helpers);
    pool.in_place_scope(|scope| {
        for thread in 1..=helpers {
            let (work, running) = (&work, &running);
            scope.spawn(move |_| {
                work(thread);
                running.fetch_sub(1, Ordering::Relaxed);
            });
        }
        work(0);
        let start = Instant::now();
        while running.load(Ordering::Relaxed) > 0 && start.elapsed() < SPIN {
            std::hint::spin_loop();
        }
    });
}
