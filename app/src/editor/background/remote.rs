//! The queue for a page's one Web Worker, and the messages that pass to and from it.
//!
//! A Web Worker hears nothing while it computes, so the only way to interrupt a job is to stop the
//! worker and start another.

use std::any::type_name;
use std::cell::{Cell, RefCell};
use std::marker::PhantomData;
use std::rc::{Rc, Weak};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use compute::platform::Instant;
use compute::run::RunError;

use super::context::TaskContext;
use super::portable::{Portable, Session, Urgency};

/// A job may run for so long before it is interrupted, since a new worker starts with cold caches.
const GRACE: Duration = Duration::from_millis(150);

type Reply = Cell<Option<Result<Vec<u8>>>>;

thread_local! {
    static QUEUE: RefCell<Queue> = RefCell::default();
}

/// A job that has been sent. Dropping it cancels the job.
pub(super) struct Call<P>(Rc<Reply>, PhantomData<P>);

impl<P: Portable> Call<P> {
    pub fn new(job: &P, context: Arc<TaskContext>) -> Self {
        let reply = Rc::<Reply>::default();
        match postcard::to_stdvec(&(type_name::<P>(), job)) {
            Ok(message) => {
                let (urgency, reply) = (P::URGENCY, Rc::downgrade(&reply));
                with_queue(|queue| queue.waiting.push(Entry { message, urgency, context, reply }));
            }
            Err(error) => reply.set(Some(Err(error.into()))),
        }
        Self(reply, PhantomData)
    }

    /// The job's output, once.
    pub fn take(&self) -> Option<Result<P::Output>> {
        let decoded = |bytes: Vec<u8>| {
            postcard::from_bytes::<Result<P::Output, String>>(&bytes)?.map_err(anyhow::Error::msg)
        };
        self.0.take().map(|reply| reply.and_then(decoded))
    }
}

/// In the Web Worker, runs the job in `message` if it is a `P`, and gives the reply.
pub fn serve<P: Portable>(
    message: &[u8],
    session: &mut Session,
    task: &TaskContext,
) -> Option<postcard::Result<Vec<u8>>> {
    let (name, job) = postcard::take_from_bytes::<&str>(message).ok()?;
    (name == type_name::<P>()).then(|| {
        let job = postcard::from_bytes::<P>(job).context("the scene has an error that stops this");
        let output = job.and_then(|job| job.run(session, task));
        postcard::to_stdvec(&output.map_err(|error| format!("{error:#}")))
    })
}

/// What the page must do with its Web Worker.
#[derive(Debug, PartialEq)]
pub enum Command {
    Send(Vec<u8>),
    Stop,
}

struct Entry {
    message: Vec<u8>,
    urgency: Urgency,
    context: Arc<TaskContext>,
    reply: Weak<Reply>,
}

impl Entry {
    fn is_wanted(&self) -> bool {
        self.reply.strong_count() > 0 && !self.context.cancel.is_cancelled()
    }

    fn answer(self, reply: Result<Vec<u8>>) {
        if let Some(caller) = self.reply.upgrade() {
            caller.set(Some(reply));
        }
    }
}

/// The jobs that wait for the Web Worker, and the one that it has.
#[derive(Default)]
pub struct Queue {
    waiting: Vec<Entry>,
    running: Option<(Entry, Instant)>,
}

pub fn with_queue<T>(act: impl FnOnce(&mut Queue) -> T) -> T {
    QUEUE.with_borrow_mut(act)
}

impl Queue {
    /// Call it until it gives nothing.
    pub fn next_command(&mut self, now: Instant) -> Option<Command> {
        for unwanted in self.waiting.extract_if(.., |entry| !entry.is_wanted()) {
            unwanted.answer(Err(RunError::Cancelled.into()));
        }
        if self.running.is_some() {
            self.time_to_command(now).filter(Duration::is_zero)?;
            self.waiting.splice(..0, self.running.take().map(|(entry, _)| entry));
            return Some(Command::Stop);
        }
        let most = self.waiting.iter().map(|entry| entry.urgency).max()?;
        let entry = self.waiting.remove(self.waiting.iter().position(|it| it.urgency == most)?);
        let message = entry.message.clone();
        self.running = Some((entry, now));
        Some(Command::Send(message))
    }

    /// How soon there will be a command, unless that waits for a reply or a new job.
    pub fn time_to_command(&self, now: Instant) -> Option<Duration> {
        let Some((running, since)) = &self.running else {
            return (!self.waiting.is_empty()).then_some(Duration::ZERO);
        };
        let is_in_the_way = self.waiting.iter().any(|entry| entry.urgency > running.urgency);
        (is_in_the_way || !running.is_wanted()).then(|| GRACE.saturating_sub(now - *since))
    }

    pub fn report(&self, fraction: f64) {
        self.running.iter().for_each(|(entry, _)| entry.context.report(fraction));
    }

    /// Ends the running job, with its reply or with the reason that the worker failed.
    pub fn finish(&mut self, reply: Result<Vec<u8>, String>) {
        let advice = "It may be too large for a browser: try the desktop program";
        let failed = |cause| anyhow!("a background job failed ({cause}). {advice}");
        if let Some((entry, _)) = self.running.take() {
            entry.answer(reply.map_err(failed));
        }
    }
}

#[cfg(test)]
mod tests {
    use compute::run::Cancel;
    use serde::{Deserialize, Serialize};

    use super::*;

    #[derive(Serialize, Deserialize)]
    struct Halve<const IS_URGENT: bool>(u32);

    impl<const IS_URGENT: bool> Portable for Halve<IS_URGENT> {
        type Output = u32;
        const URGENCY: Urgency = if IS_URGENT { Urgency::High } else { Urgency::Low };

        fn run(self, _: &mut Session, _: &TaskContext) -> Result<u32> {
            anyhow::ensure!(self.0.is_multiple_of(2), "{} is odd", self.0);
            Ok(self.0 / 2)
        }
    }

    fn context() -> Arc<TaskContext> {
        Arc::new(TaskContext::new(Cancel::new(), drop))
    }

    fn next(now: Instant) -> Option<Command> {
        with_queue(|queue| queue.next_command(now))
    }

    fn run_next(now: Instant) {
        let Some(Command::Send(message)) = next(now) else { panic!("no job was sent") };
        let session = &mut Session::default();
        let reply = serve::<Halve<true>>(&message, session, &context())
            .or_else(|| serve::<Halve<false>>(&message, session, &context()));
        with_queue(|queue| queue.finish(Ok(reply.unwrap().unwrap())));
    }

    #[test]
    fn an_urgent_job_interrupts_a_long_one_which_then_runs_again() {
        let (began, long) = (Instant::now(), Call::new(&Halve::<false>(8), context()));
        assert!(matches!(next(began), Some(Command::Send(_))));
        let urgent = Call::new(&Halve::<true>(3), context());
        assert_eq!((next(began), next(began + GRACE)), (None, Some(Command::Stop)));
        run_next(began + GRACE);
        assert_eq!(urgent.take().unwrap().unwrap_err().to_string(), "3 is odd");
        assert!(long.take().is_none());
        run_next(began + GRACE);
        assert_eq!(long.take().unwrap().unwrap(), 4);
    }

    #[test]
    fn a_job_that_is_cancelled_or_dropped_does_not_run_again() {
        let (began, shared) = (Instant::now(), context());
        let cancelled = Call::new(&Halve::<true>(2), Arc::clone(&shared));
        drop(Call::new(&Halve::<true>(4), context()));
        assert!(matches!(next(began), Some(Command::Send(_))));
        shared.cancel.cancel();
        assert_eq!((next(began + GRACE), next(began + GRACE)), (Some(Command::Stop), None));
        assert!(cancelled.take().unwrap().is_err());
    }
}
