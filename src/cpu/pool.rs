//! The threads. The calling thread works too, so the pool has one fewer than there are cores.

use crate::engine::{Profile, cores, lock};
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, PoisonError, RwLock};
use std::time::{Duration, Instant};

/// Going to sleep and being woken takes about this long, so a shorter wait is spent spinning.
const SPIN: Duration = Duration::from_micros(100);

/// Before it sleeps, a helper waits for the next step or call as long as it has worked, from `SPIN` up to this.
/// Meanwhile it yields its core to any thread that wants it.
const LONGEST_WAIT: Duration = Duration::from_millis(1);

/// The cores, capped by `GPURS_THREADS`.
pub fn thread_count() -> usize {
    static COUNT: LazyLock<usize> = LazyLock::new(|| {
        let cores = cores();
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

type Work<'a> = &'a (dyn Fn(usize) + Sync);

/// Work that helpers may join, until its owner takes it back.
struct Offer {
    /// Each helper holds the lock for as long as it works.
    work: RwLock<Option<Work<'static>>>,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

impl Offer {
    fn attempt(&self, work: Work, thread: usize) {
        if let Err(panic) = catch_unwind(AssertUnwindSafe(|| work(thread))) {
            *lock(&self.panic) = Some(panic);
        }
    }
}

/// Runs `work(0)` here, and `work` with other numbers below `threads` on the helpers that are free
/// before that ends. A rayon scope would wait for those that are busy with another call.
pub fn run_on(threads: usize, work: Work) {
    static POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
        let builder = ThreadPoolBuilder::new().num_threads(thread_count() - 1);
        builder.thread_name(|index| format!("gpurs-cpu-{index}")).build().ok()
    });
    /// Offers that no helper has looked at. Behind a long call, they would pile up without end.
    static WAITING: AtomicUsize = AtomicUsize::new(0);
    let helpers = threads.min(thread_count()).saturating_sub(1);
    let has_room = WAITING.load(Ordering::Relaxed) < 64 * thread_count();
    let Some(pool) = (helpers > 0 && has_room).then(|| POOL.as_ref()).flatten() else { return work(0) };
    // SAFETY: the reference is taken back below, under the lock that every use of it holds. No
    // panic can skip that, since `attempt` catches them.
    let erased = unsafe { std::mem::transmute::<Work, Work<'static>>(work) };
    let offer = Arc::new(Offer { work: RwLock::new(Some(erased)), panic: Mutex::default() });
    WAITING.fetch_add(helpers, Ordering::Relaxed);
    for thread in 1..=helpers {
        let (offer, profile) = (offer.clone(), Profile::current());
        pool.spawn(move || {
            WAITING.fetch_sub(1, Ordering::Relaxed);
            let start = Instant::now();
            if let Ok(Some(work)) = offer.work.try_read().as_deref() {
                profile.during(|| offer.attempt(*work, thread));
            }
            let bedtime = Instant::now() + start.elapsed().clamp(SPIN, LONGEST_WAIT);
            while WAITING.load(Ordering::Relaxed) == 0 && Instant::now() < bedtime {
                std::thread::yield_now();
            }
        });
    }
    offer.attempt(work, 0);
    let start = Instant::now();
    let mut spinning = std::iter::repeat_with(std::hint::spin_loop).take_while(|()| start.elapsed() < SPIN);
    let taken = spinning.find_map(|()| offer.work.try_write().ok());
    *taken.unwrap_or_else(|| offer.work.write().unwrap_or_else(PoisonError::into_inner)) = None;
    if let Some(panic) = lock(&offer.panic).take() {
        resume_unwind(panic);
    }
}
