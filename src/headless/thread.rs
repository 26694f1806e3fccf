//! The thread that owns a device's context, and makes a new one when that is lost.

use super::buffers::Buffer;
use super::capabilities::Capabilities;
use super::context::Context;
use crate::engine::{Attempt, Failure, Profile, Stop, lock};
use crate::error::Code;
use glow::HasContext;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::cell::RefCell;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc::channel;
use std::time::Duration;

type Connect = Box<dyn Fn() -> Result<Context, String> + Send + Sync>;

/// Freed buffers may keep one part in this many of a GPU's memory. One that does not tell is taken to have this much.
const POOL_SHARE: usize = 4;
const LEAST_MEMORY: usize = 2 << 30;

thread_local! {
    static CONTEXT: RefCell<Option<Context>> = const { RefCell::new(None) };
}

pub struct GlThread {
    pool: ThreadPool,
    connect: Connect,
    /// With the generation of each.
    garbage: Mutex<Vec<(u64, Garbage)>>,
    /// The calls of `run` that are under way.
    callers: AtomicUsize,
    is_closed: AtomicBool,
    pub generation: AtomicU64,
    pub pooled_bytes: AtomicUsize,
    pub capabilities: Capabilities,
}

pub enum Garbage {
    Buffer(Buffer),
    Program(glow::Program),
}

fn open(connect: &Connect, generation: u64) -> Result<(Context, Capabilities), String> {
    let mut context = connect()?;
    let capabilities = Capabilities::of(&context.gl);
    // SAFETY: the context is current.
    let views = (0..capabilities.samplers).map(|_| unsafe { context.gl.create_texture() });
    (context.views, context.generation) = (views.collect::<Result<_, _>>()?, generation);
    if !capabilities.is_software {
        context.spares.most_bytes = capabilities.memory_bytes.unwrap_or(LEAST_MEMORY) / POOL_SHARE;
    }
    context.check("starting").map_err(|error| error.message)?;
    Ok((context, capabilities))
}

impl GlThread {
    pub fn start(connect: Connect) -> Result<Self, String> {
        // Drivers' compilers recurse over the shader.
        const STACK: usize = 64 << 20;
        let pool = ThreadPoolBuilder::new().num_threads(1).stack_size(STACK).thread_name(|_| "gpurs-gl".into()).build();
        let pool = pool.map_err(|error| error.to_string())?;
        let capabilities = pool.install(|| {
            let (context, capabilities) = open(&connect, 0)?;
            CONTEXT.set(Some(context));
            Ok::<_, String>(capabilities)
        })?;
        let (garbage, callers, is_closed, generation, pooled_bytes) = Default::default();
        Ok(GlThread { pool, connect, garbage, callers, is_closed, generation, pooled_bytes, capabilities })
    }

    /// Does `work` on the thread, where its calls of `run` cost no trips. Other callers wait meanwhile.
    pub fn nearby<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        let profile = Profile::current();
        self.pool.install(|| profile.during(work))
    }

    /// Waits for the slice that is running, and releases the context for good. A driver that hangs is left behind.
    pub fn close(&self) {
        const PATIENCE: Duration = Duration::from_secs(5);
        self.is_closed.store(true, SeqCst);
        let (done, is_done) = channel();
        self.pool.spawn(move || {
            if let Some(mut context) = CONTEXT.take() {
                _ = context.drain(&Stop::default());
            }
            _ = done.send(());
        });
        _ = is_done.recv_timeout(PATIENCE);
    }

    pub fn run<R: Send>(&self, work: impl FnOnce(&mut Context) -> Attempt<R> + Send) -> Attempt<R> {
        self.callers.fetch_add(1, SeqCst);
        let profile = Profile::current();
        let outcome = self.pool.install(|| {
            CONTEXT.with_borrow_mut(|held| {
                let context = match held {
                    _ if self.is_closed.load(SeqCst) => Err(Code::Device.error("the process is exiting"))?,
                    Some(context) => context,
                    None => held.insert(self.reopen()?),
                };
                self.collect(context);
                let outcome = profile.during(|| work(context));
                self.collect(context);
                if held.take_if(|context| context.is_lost.get()).is_some() {
                    self.generation.fetch_add(1, SeqCst);
                }
                self.pooled_bytes.store(held.as_ref().map_or(0, |context| context.spares.bytes()), SeqCst);
                outcome
            })
        });
        self.callers.fetch_sub(1, SeqCst);
        outcome
    }

    fn reopen(&self) -> Attempt<Context> {
        let refused =
            |reason| Failure::Unavailable(format!("the GL context was lost, and no new one could be made ({reason})"));
        open(&self.connect, self.generation.load(SeqCst)).map(|(context, _)| context).map_err(refused)
    }

    fn collect(&self, context: &mut Context) {
        let garbage = std::mem::take(&mut *lock(&self.garbage));
        for (generation, object) in garbage {
            match object {
                _ if generation != context.generation => {}
                Garbage::Buffer(buffer) => context.release(buffer),
                // SAFETY: the context is current, and the program's owner is gone.
                Garbage::Program(program) => unsafe { context.gl.delete_program(program) },
            }
        }
    }

    /// Objects go with other work. A trip of their own is made only when it need not wait for any.
    pub fn discard(&self, generation: u64, object: Garbage) {
        const WORTH_A_TRIP: usize = 16 << 20;
        if generation != self.generation.load(SeqCst) {
            return;
        }
        let is_much = {
            let mut garbage = lock(&self.garbage);
            garbage.push((generation, object));
            let size =
                |(_, object): &(u64, Garbage)| if let Garbage::Buffer(buffer) = object { buffer.capacity } else { 0 };
            garbage.len() >= 32 || garbage.iter().map(size).sum::<usize>() >= WORTH_A_TRIP
        };
        if is_much && self.callers.load(SeqCst) == 0 {
            _ = self.run(|_| Ok(()));
        }
    }
}
