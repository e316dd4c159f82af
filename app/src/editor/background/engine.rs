//! The engine that traces the lines on screen: on a thread, or in a browser, in steps.

use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use anyhow::Result;
use compute::engine::{Engine, Report};
use compute::memory::plan::Budget;
use compute::platform::{IS_BROWSER, Instant};
use compute::run::{Cancel, Delegate, Request, Resources, SolveRequest, Solved};
use crossbeam_channel::{Receiver, Sender, bounded, unbounded};
use serde::{Deserialize, Serialize};

use super::context::{TaskContext, Wake};
use super::event_loop::Registered;
use super::portable::{Portable, SentField, Session, Urgency};
use super::remote::Call;

pub struct LineEngine {
    engine: Engine,
    /// Signalled when the engine has an event.
    has_event: Receiver<()>,
    step: Option<Registered>,
}

impl LineEngine {
    pub fn new(wake: Wake) -> Self {
        let (signal, has_event) = bounded(1);
        let announce = move || {
            signal.try_send(()).ok();
            wake();
        };
        let (engine, step) = match IS_BROWSER {
            true => stepped(announce),
            false => (Engine::new(announce), None),
        };
        Self { engine, has_event, step }
    }

    /// Replaces any request that has not started, and returns this one's generation.
    pub fn submit(&self, request: Request) -> u64 {
        self.engine.submit(request)
    }

    pub fn poll(&self) -> Option<Report> {
        self.engine.poll()
    }

    /// Waits until `deadline` for a report. Returns whether there may be one.
    pub fn wait(&self, deadline: Instant) -> bool {
        match &self.step {
            Some(step) => step.step_before(deadline).is_some_and(|delay| delay.is_zero()),
            None => {
                let timeout = deadline.saturating_duration_since(Instant::now());
                self.has_event.recv_timeout(timeout).is_ok()
            }
        }
    }
}

/// An engine that is stepped between frames, and has its slow solves done in the Web Worker.
fn stepped(announce: impl Fn() + 'static) -> (Engine, Option<Registered>) {
    let ((requests, to_send), (replies, solved)) = (unbounded(), unbounded());
    let (engine, mut stepper) = Engine::stepped(Box::new(Channels { requests, solved }));
    let mut call: Option<Call<Solve>> = None;
    let step = move |_| -> Option<Duration> {
        if let Some(reply) = call.as_ref().and_then(Call::take) {
            replies.send(reply).ok();
        }
        let delay = stepper.step();
        if let Some((solve, cancel)) = to_send.try_iter().last() {
            call = Some(Call::new(&solve, Arc::new(TaskContext::new(cancel, drop))));
        }
        if stepper.has_reports() {
            announce();
        }
        delay
    };
    (engine, Some(Registered::new(step)))
}

/// A delegate must be `Send`, which a call is not.
struct Channels {
    requests: Sender<(Solve, Cancel)>,
    solved: Receiver<Result<Solved>>,
}

impl Delegate for Channels {
    fn start(&mut self, request: SolveRequest, cancel: &Cancel) {
        self.solved.try_iter().for_each(drop);
        let SolveRequest { scene, wants_preview, resources } = request;
        let solve =
            Solve { field: SentField::Scene(scene), wants_preview, budget: resources.budget };
        self.requests.send((solve, cancel.clone())).ok();
    }

    fn poll(&mut self) -> Poll<Result<Solved, String>> {
        let described = |reply: Result<_>| reply.map_err(|error| format!("{error:#}"));
        self.solved.try_recv().map(described).map_or(Poll::Pending, Poll::Ready)
    }
}

/// The bodies or the solvent of the scene on screen.
#[derive(Serialize, Deserialize)]
pub struct Solve {
    field: SentField,
    wants_preview: bool,
    budget: Budget,
}

impl Portable for Solve {
    type Output = Solved;
    const URGENCY: Urgency = Urgency::High;

    fn run(self, session: &mut Session, task: &TaskContext) -> Result<Solved> {
        let (scene, mut resources) = (Arc::clone(self.field.scene()), Resources::default());
        resources.budget = self.budget;
        let request = SolveRequest { scene, wants_preview: self.wants_preview, resources };
        Ok(session.runner.solve(&request, &task.cancel)?)
    }
}

#[cfg(test)]
mod tests {
    use compute::field::{Accuracy, Field};
    use compute::run::{Event, Runner, Stage};
    use document::formats::InputFormat;
    use document::import;
    use glam::DVec3;

    use super::super::event_loop;
    use super::super::remote::{self, Command};
    use super::*;

    /// Traces as a page does. Returns what was solved last, and how many solves were sent away.
    fn trace_in_steps(request: Request) -> (Arc<Field>, usize) {
        let ((engine, _step), mut solves) = (stepped(|| ()), 0);
        let task = TaskContext::new(Cancel::new(), drop);
        engine.submit(request);
        loop {
            event_loop::run(Duration::MAX);
            let command = remote::with_queue(|queue| queue.next_command(Instant::now()));
            if let Some(Command::Send(message)) = command {
                let reply = remote::serve::<Solve>(&message, &mut Session::default(), &task);
                remote::with_queue(|queue| queue.finish(Ok(reply.unwrap().unwrap())));
                solves += 1;
            }
            while let Some(report) = engine.poll() {
                match report.event.unwrap() {
                    Event::Started(it) if it.stage == Stage::Final => {
                        return (Arc::clone(&it.field), solves);
                    }
                    _ => {}
                }
            }
        }
    }

    #[test]
    fn a_solve_that_is_sent_away_gives_the_field_of_one_that_is_not() {
        let ion = b"ATOM      1  I   ION     1       0.000   0.000   0.000  1.00  3.00\n";
        let molecule = import::read(ion, InputFormat::Pqr).unwrap().document;
        for document in [import::open("lightning-rod").unwrap().document, molecule] {
            let request = document.request();
            let whole = Runner::new().field(&request.scene, &request.resources, &Cancel::new());
            let (in_steps, solves) = trace_in_steps(request);
            let sample =
                |field: &Field| field.sampler(Accuracy::Exact).at(DVec3::new(3.3, 0.7, 0.2));
            assert!(solves > 0 && sample(&in_steps).is_some());
            assert_eq!(sample(&in_steps), sample(&whole.unwrap()));
        }
    }
}
