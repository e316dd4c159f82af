//! What a background job runs with: its threads, its progress and its way to be cancelled.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::thread;

use anyhow::{Result, anyhow};
use compute::platform::{IS_BROWSER, Instant};
use compute::run::Cancel;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Tells the window that there is something new to show. Any thread may call it.
pub type Wake = Arc<dyn Fn() + Send + Sync>;

/// How a job learns that it should stop, and tells how far it is.
pub struct TaskContext {
    pub cancel: Cancel,
    thousandths: AtomicU32,
    on_progress: Box<dyn Fn(f64) + Send + Sync>,
}

impl TaskContext {
    pub fn new(cancel: Cancel, on_progress: impl Fn(f64) + Send + Sync + 'static) -> Self {
        Self { cancel, thousandths: AtomicU32::new(0), on_progress: Box::new(on_progress) }
    }

    /// Reports the fraction of the work that is done.
    pub fn report(&self, fraction: f64) {
        let thousandths = (fraction * 1000.0) as u32;
        if self.thousandths.swap(thousandths, Ordering::Relaxed) != thousandths {
            (self.on_progress)(fraction);
        }
    }

    pub(super) fn progress(&self) -> Option<f32> {
        let thousandths = self.thousandths.load(Ordering::Relaxed);
        (thousandths > 0).then(|| thousandths as f32 / 1000.0)
    }
}

/// Threads for work that must not wait: in rayon's common pool it would queue behind a long trace.
pub(super) fn own_pool() -> ThreadPool {
    ThreadPoolBuilder::new().build().expect("the system can start threads")
}

/// Gives the calling thread's parallel loops a pool of their own from now on, for the same reason.
pub fn leave_common_pool() -> Result<()> {
    // The pool must last as long as its first thread, which is the one that draws every frame.
    std::mem::forget(ThreadPoolBuilder::new().use_current_thread().build()?);
    Ok(())
}

/// Spaces out a worker's jobs. In a browser the worker does that itself, and nothing may sleep.
pub fn pause_until(time: Instant) {
    if !IS_BROWSER {
        thread::sleep(time.saturating_duration_since(Instant::now()));
    }
}

/// A fault in background work is a message, and never costs the user's document.
pub(super) fn catching_panics<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(anyhow!("a background job failed; the scene itself is unharmed")))
}
