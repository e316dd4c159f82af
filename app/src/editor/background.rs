//! Work that must not hold up a frame.

use std::cell::LazyCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Instant;

use anyhow::{Result, anyhow};
use compute::run::Cancel;
use crossbeam_channel::{Receiver, Sender, bounded};
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Tells the window that there is something new to show. Any thread may call it.
pub type Wake = Arc<dyn Fn() + Send + Sync>;

/// A thread that always works on the newest job, and skips any that it had no time for.
pub struct Worker<Job, Output> {
    jobs: Slot<(u64, Job)>,
    outputs: Receiver<(u64, Result<Output>)>,
    thread: JoinHandle<()>,
    submitted: u64,
    answered: u64,
}

impl<Job: Send + 'static, Output: Send + 'static> Worker<Job, Output> {
    pub fn new(wake: Wake, mut work: impl FnMut(Job) -> Result<Output> + Send + 'static) -> Self {
        let (jobs, answers) = (Slot::new(), Slot::new());
        let (inbox, outputs) = (jobs.receiver.clone(), answers.receiver.clone());
        let thread = thread::spawn(move || {
            let pool = LazyCell::new(own_pool);
            for (number, job) in inbox {
                let output = catching_panics(|| pool.install(|| work(job)));
                answers.put((number, output));
                wake();
            }
        });
        Self { jobs, outputs, thread, submitted: 0, answered: 0 }
    }

    pub fn submit(&mut self, job: Job) {
        self.submitted += 1;
        self.jobs.put((self.submitted, job));
    }

    pub fn is_busy(&self) -> bool {
        self.answered < self.submitted
    }

    /// The newest output not yet taken. If a job is under way, waits for one until `deadline`.
    pub fn take(&mut self, deadline: Instant) -> Option<Result<Output>> {
        if !self.is_busy() {
            return None;
        }
        let (number, output) = self.outputs.recv_deadline(deadline).ok()?;
        self.answered = number;
        Some(output)
    }

    /// Waits until the last job is done.
    pub fn finish(self) {
        drop(self.jobs);
        // The thread catches its jobs' panics, and nobody is left to tell of any other.
        self.thread.join().ok();
    }
}

/// Threads for work that must not wait: in rayon's common pool it would queue behind a long trace.
fn own_pool() -> ThreadPool {
    ThreadPoolBuilder::new().build().expect("the system can start threads")
}

/// Gives the calling thread's parallel loops a pool of their own from now on, for the same reason.
pub fn leave_common_pool() -> Result<()> {
    // The pool must last as long as its first thread, which is the one that draws every frame.
    std::mem::forget(ThreadPoolBuilder::new().use_current_thread().build()?);
    Ok(())
}

/// Holds one value, the newest.
struct Slot<T> {
    sender: Sender<T>,
    receiver: Receiver<T>,
}

impl<T> Slot<T> {
    fn new() -> Self {
        let (sender, receiver) = bounded(1);
        Self { sender, receiver }
    }

    /// There is one writer, so the send always succeeds.
    fn put(&self, value: T) {
        self.receiver.try_recv().ok();
        self.sender.try_send(value).ok();
    }
}

/// One long job, such as an export. Dropping it cancels it.
pub struct Task<Output> {
    output: Receiver<Result<Output>>,
    context: Arc<TaskContext>,
}

/// How a task learns that it should stop, and tells how far it is.
pub struct TaskContext {
    pub cancel: Cancel,
    thousandths: AtomicU32,
    wake: Wake,
}

impl TaskContext {
    /// Reports the fraction of the work that is done.
    pub fn report(&self, fraction: f64) {
        let thousandths = (fraction * 1000.0) as u32;
        if self.thousandths.swap(thousandths, Ordering::Relaxed) != thousandths {
            (self.wake)();
        }
    }
}

impl<Output: Send + 'static> Task<Output> {
    pub fn spawn(
        wake: Wake,
        work: impl FnOnce(&TaskContext) -> Result<Output> + Send + 'static,
    ) -> Self {
        let context =
            TaskContext { cancel: Cancel::default(), thousandths: AtomicU32::new(0), wake };
        let (context, (sender, output)) = (Arc::new(context), bounded(1));
        let shared = Arc::clone(&context);
        thread::spawn(move || {
            sender.send(catching_panics(|| work(&shared))).ok();
            (shared.wake)();
        });
        Self { output, context }
    }

    /// The fraction that is done, once the task has reported any.
    pub fn progress(&self) -> Option<f32> {
        let thousandths = self.context.thousandths.load(Ordering::Relaxed);
        (thousandths > 0).then(|| thousandths as f32 / 1000.0)
    }

    pub fn take(&self) -> Option<Result<Output>> {
        self.output.try_recv().ok()
    }
}

impl<Output> Drop for Task<Output> {
    fn drop(&mut self) {
        self.context.cancel.cancel();
    }
}

/// A fault in background work is a message, and never costs the user's document.
fn catching_panics<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(anyhow!("a background job failed; the scene itself is unharmed")))
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_worker_outlives_a_panic_and_ends_on_the_newest_job() {
        let mut worker = Worker::new(Arc::new(|| ()), |number: u32| {
            assert_ne!(number, 0, "a fault that the test injects");
            Ok(number)
        });
        let deadline = Instant::now() + Duration::from_secs(60);
        worker.submit(0);
        assert!(worker.take(deadline).unwrap().is_err());
        (1..=100).for_each(|number| worker.submit(number));
        let last = std::iter::from_fn(|| worker.take(deadline)).last();
        assert_eq!(last.unwrap().unwrap(), 100);
    }
}
