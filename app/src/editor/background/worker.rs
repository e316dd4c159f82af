//! A stream of jobs, of which only the newest matters.

use std::cell::LazyCell;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::Result;
use compute::platform::{IS_BROWSER, Instant};
use compute::run::Cancel;
use crossbeam_channel::{Receiver, Sender, bounded};

use super::context::{TaskContext, Wake, catching_panics, own_pool};
use super::event_loop::Registered;
use super::portable::{Portable, Session};
use super::remote::Call;

/// Between frames, a job that takes longer than this would make a drag stutter.
const SLOW_JOB: Duration = Duration::from_millis(40);
/// Such a job waits until no newer one has come for this long.
const PAUSE_FOR_SLOW_JOB: Duration = Duration::from_millis(120);

/// Always works on the newest job, and skips any that it had no time for.
pub struct Worker<Job, Output> {
    jobs: Slot<(u64, Job)>,
    outputs: Receiver<(u64, Result<Output>)>,
    executor: Executor,
    submitted: u64,
    answered: u64,
}

enum Executor {
    Thread(JoinHandle<()>),
    EventLoop(Registered),
}

/// The executor's ends of a worker's two slots.
struct Mailbox<Job, Output> {
    jobs: Receiver<(u64, Job)>,
    outputs: Slot<(u64, Result<Output>)>,
    wake: Wake,
}

impl<Job, Output> Mailbox<Job, Output> {
    fn answer(&self, number: u64, output: Result<Output>) {
        self.outputs.put((number, output));
        (self.wake)();
    }
}

impl<Job: Send + 'static, Output: Send + 'static> Worker<Job, Output> {
    /// In a browser `work` holds up the page, so anything slow must be [portable](Self::portable).
    pub fn new(wake: Wake, work: impl FnMut(Job) -> Result<Output> + Send + 'static) -> Self {
        let start = if IS_BROWSER { between_frames } else { on_thread };
        Self::start(wake, |mailbox| start(mailbox, work))
    }

    fn start(wake: Wake, executor: impl FnOnce(Mailbox<Job, Output>) -> Executor) -> Self {
        let (jobs, answers) = (Slot::new(), Slot::new());
        let outputs = answers.receiver.clone();
        let executor = executor(Mailbox { jobs: jobs.receiver.clone(), outputs: answers, wake });
        Self { jobs, outputs, executor, submitted: 0, answered: 0 }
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
        let (number, output) = match &self.executor {
            Executor::Thread(_) => {
                let timeout = deadline.saturating_duration_since(Instant::now());
                self.outputs.recv_timeout(timeout).ok()?
            }
            Executor::EventLoop(step) => {
                step.step_before(deadline);
                self.outputs.try_recv().ok()?
            }
        };
        self.answered = number;
        Some(output)
    }

    /// Waits until its thread has done the last job.
    pub fn finish(self) {
        drop(self.jobs);
        if let Executor::Thread(thread) = self.executor {
            // The thread catches its jobs' panics, and nobody is left to tell of any other.
            thread.join().ok();
        }
    }
}

impl<Job: Send + 'static, Output: Send + 'static> Worker<Job, Option<Output>> {
    /// Runs the job that `prepare` makes of each. One that is cancelled has no output.
    pub fn portable<P: Portable<Output = Output>>(
        wake: Wake,
        prepare: fn(Job) -> (P, Cancel),
    ) -> Self {
        if IS_BROWSER {
            return Self::start(wake, |mailbox| in_web_worker(mailbox, prepare));
        }
        let mut session = Session::default();
        Self::new(wake, move |job| {
            let (job, cancel) = prepare(job);
            let task = TaskContext::new(cancel, drop);
            unless_cancelled(job.run(&mut session, &task), &task)
        })
    }
}

fn unless_cancelled<T>(output: Result<T>, task: &TaskContext) -> Result<Option<T>> {
    if task.cancel.is_cancelled() { Ok(None) } else { output.map(Some) }
}

fn on_thread<Job: Send + 'static, Output: Send + 'static>(
    mailbox: Mailbox<Job, Output>,
    mut work: impl FnMut(Job) -> Result<Output> + Send + 'static,
) -> Executor {
    Executor::Thread(thread::spawn(move || {
        let pool = LazyCell::new(own_pool);
        for (number, job) in &mailbox.jobs {
            mailbox.answer(number, catching_panics(|| pool.install(|| work(job))));
        }
    }))
}

/// Each job is expected to take as long as the last, and follows a rest of that length.
fn between_frames<Job: 'static, Output: 'static>(
    mailbox: Mailbox<Job, Output>,
    mut work: impl FnMut(Job) -> Result<Output> + 'static,
) -> Executor {
    let (mut waiting, mut last, mut due) = (None, SLOW_JOB, Instant::now());
    Executor::EventLoop(Registered::new(move |spare| {
        let now = Instant::now();
        if let Ok(newest) = mailbox.jobs.try_recv() {
            waiting = Some(newest);
            due = if last > SLOW_JOB { now + PAUSE_FOR_SLOW_JOB } else { due };
        }
        if now < due || last > spare {
            return waiting.as_ref().map(|_| due.saturating_duration_since(now));
        }
        let (number, job) = waiting.take()?;
        mailbox.answer(number, work(job));
        last = now.elapsed();
        due = now + 2 * last;
        None
    }))
}

fn in_web_worker<Job: 'static, P: Portable>(
    mailbox: Mailbox<Job, Option<P::Output>>,
    prepare: fn(Job) -> (P, Cancel),
) -> Executor {
    let mut sent: Option<(u64, Call<P>, Arc<TaskContext>)> = None;
    Executor::EventLoop(Registered::new(move |_| {
        if let Some((number, call, task)) = &sent {
            mailbox.answer(*number, unless_cancelled(call.take()?, task));
        }
        sent = mailbox.jobs.try_recv().ok().map(|(number, job)| {
            let (job, cancel) = prepare(job);
            let task = Arc::new(TaskContext::new(cancel, drop));
            (number, Call::new(&job, Arc::clone(&task)), task)
        });
        None
    }))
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

#[cfg(test)]
mod tests {
    use super::super::event_loop;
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

    #[test]
    fn with_no_thread_the_newest_job_waits_for_the_event_loop() {
        let mut worker = Worker::start(Arc::new(|| ()), |mailbox| between_frames(mailbox, Ok));
        (1..=3).for_each(|number| worker.submit(number));
        assert!(worker.take(Instant::now()).is_none());
        while event_loop::run(Duration::MAX).is_some() {}
        assert_eq!(worker.take(Instant::now()).unwrap().unwrap(), 3);
        assert!(!worker.is_busy());
    }
}
