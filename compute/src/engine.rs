//! Runs requests for a caller that must never block: on a thread of its own, or else in short steps.
//!
//! The mailbox holds one request, and a newer one overwrites it. A run is interrupted only once its
//! first batch is out: cancelling on every edit would starve the display during a drag.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender};

use crate::platform::Instant;
use crate::run::{Cancel, Delegate, Event, PREVIEW_PAUSE, Request, Run, RunError, Runner, Stage};

/// An engine that has had nothing to do for this long gives its memory back.
const IDLE_TIMEOUT: Duration = Duration::from_secs(3);
/// A stepper stops once so many reports are unread, since each may hold a batch.
const MAX_UNREAD: usize = 64;
/// How long a stepper that is held up asks to be left alone.
const RETRY: Duration = Duration::from_millis(10);

/// An event of a run, or the error that ended it.
#[derive(Debug)]
pub struct Report {
    /// The number that [`Engine::submit`] gave the run's request.
    pub generation: u64,
    /// What happened.
    pub event: Result<Event, RunError>,
}

/// An [interactive](Runner::interactive) runner on a background thread. The newest request wins.
pub struct Engine {
    mailbox: Arc<Mailbox>,
    reports: Receiver<Report>,
    thread: Option<JoinHandle<()>>,
}

#[derive(Default)]
struct Mailbox {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    generation: u64,
    request: Option<Request>,
    running: Cancel,
    interruptible: bool,
    closed: bool,
}

impl Engine {
    /// `wake` is called, on the engine's thread, whenever there is something to poll.
    pub fn new(wake: impl Fn() + Send + Sync + 'static) -> Self {
        let mailbox = Arc::new(Mailbox::default());
        let (sender, reports) = crossbeam_channel::bounded(64);
        let theirs = Arc::clone(&mailbox);
        let thread = thread::spawn(move || serve(&theirs, &sender, &wake));
        Self { mailbox, reports, thread: Some(thread) }
    }

    /// An engine with no thread, which works only when its [`Stepper`] is called.
    pub fn stepped(delegate: Box<dyn Delegate>) -> (Self, Stepper) {
        let (mailbox, (sender, reports)) = (Arc::default(), crossbeam_channel::unbounded());
        let stepper = Stepper {
            mailbox: Arc::clone(&mailbox),
            reports: sender,
            runner: Runner::interactive().with_delegate(delegate),
            current: None,
            paused_until: None,
        };
        (Self { mailbox, reports, thread: None }, stepper)
    }

    /// Replaces any request that has not started, and returns this one's generation.
    pub fn submit(&self, request: Request) -> u64 {
        let mut state = self.mailbox.lock();
        state.generation += 1;
        state.request = Some(request);
        if state.interruptible {
            state.running.cancel();
        }
        self.mailbox.changed.notify_one();
        state.generation
    }

    /// The next report, if there is one. A generation that is superseded ends with no last report.
    pub fn poll(&self) -> Option<Report> {
        self.reports.try_recv().ok()
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        let mut state = self.mailbox.lock();
        state.closed = true;
        state.running.cancel();
        drop(state);
        self.mailbox.changed.notify_one();
        self.reports = crossbeam_channel::never();
        self.thread.take().map(JoinHandle::join);
    }
}

impl State {
    fn take(&mut self) -> Option<(u64, Request, Cancel)> {
        let request = self.request.take().filter(|_| !self.closed)?;
        (self.running, self.interruptible) = (Cancel::new(), false);
        Some((self.generation, request, self.running.clone()))
    }
}

impl Mailbox {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits for a request, calling `on_idle` once if none comes soon. `None` means shut down.
    fn take(&self, on_idle: impl FnOnce()) -> Option<(u64, Request, Cancel)> {
        let empty = |state: &mut State| state.request.is_none() && !state.closed;
        if self.changed.wait_timeout_while(self.lock(), IDLE_TIMEOUT, empty).ok()?.1.timed_out() {
            on_idle();
        }
        self.changed.wait_while(self.lock(), empty).ok()?.take()
    }

    /// Lets a newer request interrupt the run if this event has given it something to show.
    fn observe(&self, event: &Event) {
        let is_empty_preview = matches!(event, Event::Started(started) if started.stage != Stage::Final && started.seeds.is_empty());
        if is_empty_preview || matches!(event, Event::Batch(_) | Event::Waiting { .. }) {
            self.allow_interruption();
        }
    }

    fn allow_interruption(&self) {
        let mut state = self.lock();
        state.interruptible = true;
        if state.request.is_some() {
            state.running.cancel();
        }
    }
}

fn serve(mailbox: &Mailbox, reports: &Sender<Report>, wake: &dyn Fn()) {
    let mut runner = Runner::interactive();
    while let Some((generation, request, cancel)) = mailbox.take(|| runner.release()) {
        let report = |event| {
            if reports.send(Report { generation, event }).is_ok() {
                wake();
            }
        };
        let on_event = |event| {
            mailbox.observe(&event);
            report(Ok(event));
        };
        match catch_unwind(AssertUnwindSafe(|| runner.run(&request, &cancel, on_event))) {
            Ok(Ok(_) | Err(RunError::Cancelled)) => {}
            Ok(Err(error)) => report(Err(error)),
            Err(_) => {
                runner = Runner::interactive();
                report(Err(RunError::Failed("the tracer crashed on this scene".into())));
            }
        }
    }
}

/// Does the work of an [`Engine`] that has no thread.
pub struct Stepper {
    mailbox: Arc<Mailbox>,
    reports: Sender<Report>,
    runner: Runner,
    current: Option<(u64, Run, Cancel)>,
    paused_until: Option<Instant>,
}

impl Stepper {
    /// Does one [piece](Runner::step) of the newest request. Returns how soon to call again, or
    /// `None` if there is nothing to do until the next request.
    pub fn step(&mut self) -> Option<Duration> {
        self.current.take_if(|(.., cancel)| cancel.is_cancelled());
        if self.current.is_none() {
            let (generation, request, cancel) = self.mailbox.lock().take()?;
            self.current = Some((generation, Run::new(&request, &cancel), cancel));
            self.paused_until = None;
        }
        let is_paused = self.paused_until.is_some_and(|until| Instant::now() < until);
        if is_paused || self.reports.len() >= MAX_UNREAD {
            return Some(RETRY);
        }
        let (generation, run, _) = self.current.as_mut()?;
        let report = |event| drop(self.reports.send(Report { generation: *generation, event }));
        let outcome = self.runner.step(run, |event| {
            self.mailbox.observe(&event);
            report(Ok(event));
        });
        match outcome {
            Ok(None) if self.runner.is_delegating() => {
                self.mailbox.allow_interruption();
                return Some(RETRY);
            }
            Ok(None) => {
                self.paused_until = run.should_pause().then(|| Instant::now() + PREVIEW_PAUSE);
                return Some(Duration::ZERO);
            }
            Ok(Some(_)) | Err(RunError::Cancelled) => {}
            Err(error) => report(Err(error)),
        }
        self.current = None;
        Some(Duration::ZERO)
    }

    /// Whether there are reports to [poll](Engine::poll).
    pub fn has_reports(&self) -> bool {
        !self.reports.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use glam::DVec3;

    use super::*;
    use crate::run::{Backend, Seeds};
    use crate::scene::{Charge, Model, Scene};
    use crate::seed::Seeding;

    fn request(x: f64, lines: usize) -> Request {
        let charges = [(x, 1.0), (-1.0, -1.0)].map(|(x, q)| Charge { at: DVec3::X * x, q });
        let mut request = Request::new(Scene::new(Model::ThreeD, charges.into()));
        request.seeds = Seeds::Automatic(Seeding::with_total(lines));
        request.resources.backend = Backend::Cpu;
        request
    }

    #[test]
    fn every_run_gives_its_preview_and_the_newest_finishes() {
        let engine = Engine::new(|| {});
        let (mut started, mut previewed, mut newest) =
            (Vec::new(), Vec::new(), engine.submit(request(1.0, 100_000)));
        loop {
            let Report { generation, event } = engine.reports.recv().unwrap();
            match (generation, event.unwrap()) {
                (generation, Event::Started(_)) => {
                    started.push(generation);
                    if started.len() < 5 {
                        newest = engine.submit(request(newest as f64, 100_000));
                    }
                }
                (generation, Event::Batch(_)) => previewed.push(generation),
                (generation, Event::Finished(_)) if generation == newest => break,
                _ => {}
            }
        }
        previewed.dedup();
        assert_eq!((started, previewed), (vec![1, 2, 3, 4, 5], vec![1, 2, 3, 4, 5]));
    }

    #[test]
    fn an_engine_that_nobody_polls_still_shuts_down() {
        let engine = Engine::new(|| {});
        engine.submit(request(1.0, 500_000));
        let held = engine.reports.iter().find(|report| matches!(report.event, Ok(Event::Batch(_))));
        drop(engine);
        assert!(
            matches!(held, Some(Report { generation: 1, event: Ok(Event::Batch(batch)) }) if batch.lines().count() > 0)
        );
    }
}
