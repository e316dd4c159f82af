//! Keeps the lines in step with the document.
//!
//! The lines on screen stay until the first batch of a newer request has arrived, and are then
//! replaced in one frame, so there is never a blank between them.

mod arrivals;
mod sink;

use std::sync::Arc;
use std::time::{Duration, Instant};

use compute::engine::Engine;
use compute::field::Field;
use compute::lines::Batch;
use compute::run::{Request, Started};
use compute::scene::Scene;
use crossbeam_channel::{Receiver, bounded};

pub(super) use arrivals::Frame;
pub use sink::LineSink;

use super::background::{Wake, Worker};
use crate::document::Document;
use crate::view::{Colour, LineColour, LineColours, Theme};

#[derive(Clone, Debug, PartialEq)]
pub enum Progress {
    Tracing {
        done: usize,
        total: usize,
    },
    /// In the queue for a device's memory, behind so many others.
    Waiting {
        ahead: usize,
    },
    Done {
        lines: usize,
        seconds: f64,
    },
    Failed(String),
}

type Coloured = (Batch, Option<Vec<Colour>>);

/// The settings that are baked into what the sink is given.
#[derive(PartialEq)]
struct Drawing {
    /// Hidden lines are still traced, for the tools that count them.
    visible: bool,
    colour: LineColour,
    theme: Option<Theme>,
}

/// The run whose events are arriving.
struct Run {
    generation: u64,
    started: Arc<Started>,
    /// Whether its lines have replaced the ones before.
    showing: bool,
    seeds_done: usize,
}

pub struct Tracing {
    engine: Engine,
    /// Rings when the engine has an event.
    bell: Receiver<()>,
    /// Colours a batch, which may mean sampling the field at every knot. No other event is taken
    /// until it is back, so their order holds.
    colourist: Worker<(Batch, Arc<Field>, Document), Coloured>,
    /// The latest request, and how its lines are handed on.
    wanted: Option<(Request, Drawing)>,
    submitted: u64,
    submitted_at: Instant,
    /// Generations before this one are of a document that has been closed.
    first_wanted: u64,
    /// Whether the sink still has lines of such a document.
    sink_is_stale: bool,
    /// A batch that waits for the hand to rest.
    held: Option<Batch>,
    /// The generation that only repeats the lines on screen.
    replay: Option<u64>,
    run: Option<Run>,
    shown: Option<Arc<Started>>,
    kept: Vec<Batch>,
    progress: Progress,
    /// When the latest request had its first lines, or failed.
    answered_at: Option<Instant>,
    /// Since when there has been tracing to do and none finished.
    busy_since: Option<Instant>,
    /// The progress of the last run that finished.
    last_done: Option<Progress>,
}

impl Tracing {
    pub(super) fn new(wake: Wake) -> Self {
        let (ring, bell) = bounded(1);
        let colourist = Worker::new(Arc::clone(&wake), |(batch, field, document)| {
            let colours = LineColours::new(&document, &field).of_knots(&batch);
            Ok((batch, colours))
        });
        let engine = Engine::new(move || {
            ring.try_send(()).ok();
            wake();
        });
        Self {
            engine,
            bell,
            colourist,
            wanted: None,
            submitted: 0,
            submitted_at: Instant::now(),
            first_wanted: 0,
            sink_is_stale: false,
            held: None,
            replay: None,
            run: None,
            shown: None,
            kept: Vec::new(),
            progress: Progress::Tracing { done: 0, total: 0 },
            answered_at: None,
            busy_since: None,
            last_done: None,
        }
    }

    /// The run whose lines are on screen.
    pub fn shown(&self) -> Option<&Started> {
        self.shown.as_deref()
    }

    /// The field of the lines on screen.
    pub fn field(&self) -> Option<&Arc<Field>> {
        self.shown().map(|started| &started.field)
    }

    /// The scene of the lines on screen, or while there are none, of those that are wanted.
    pub fn scene(&self) -> Option<&Arc<Scene>> {
        let wanted = || self.wanted.as_ref().map(|(request, _)| &request.scene);
        self.field().map(|field| field.scene()).or_else(wanted)
    }

    /// The first few thousand of the lines on screen.
    pub fn lines(&self) -> &[Batch] {
        &self.kept
    }

    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    /// As [`Self::progress`], passing over runs shorter than `quiet`, which would only flicker.
    pub fn steady_progress(&self, quiet: Duration) -> &Progress {
        let brief = matches!(self.progress, Progress::Tracing { .. })
            && self.busy_since.is_some_and(|since| since.elapsed() < quiet);
        self.last_done.as_ref().filter(|_| brief).unwrap_or(&self.progress)
    }

    /// Whether the lines on screen are of the latest edit, even if more of them are to come.
    pub fn is_current(&self) -> bool {
        self.answered_at.is_some()
    }

    pub fn answered_at(&self) -> Option<Instant> {
        self.answered_at
    }

    pub fn is_busy(&self) -> bool {
        self.busy_since.is_some()
    }

    /// Submits `request` unless the lines on their way are already the right ones. Returns whether it did.
    pub(super) fn follow(&mut self, request: Request, document: &Document) -> bool {
        let colour = document.layers.line_colour;
        let theme = (colour != LineColour::Plain).then_some(document.style.theme);
        let wanted = Some((request, Drawing { visible: document.layers.lines, colour, theme }));
        let differs = wanted != self.wanted;
        if differs {
            self.wanted = wanted;
            self.submit();
        }
        differs
    }

    /// Forgets every line, since they belong to another document.
    pub(super) fn start_afresh(&mut self) {
        (self.wanted, self.run, self.shown, self.held, self.last_done) =
            (None, None, None, None, None);
        (self.first_wanted, self.sink_is_stale) = (self.submitted + 1, true);
        self.progress = Progress::Tracing { done: 0, total: 0 };
        self.kept.clear();
    }

    pub(super) fn replay(&mut self) {
        // Lines that are still to replace those on screen make a replay pointless.
        if self.is_current() {
            self.submit();
            self.replay = Some(self.submitted);
        }
    }

    pub(super) fn submit(&mut self) {
        if let Some((request, ..)) = &self.wanted {
            self.submitted = self.engine.submit(request.clone());
            (self.submitted_at, self.answered_at, self.held) = (Instant::now(), None, None);
            self.busy_since.get_or_insert_with(Instant::now);
            if let Progress::Done { lines, .. } = self.progress {
                self.progress = Progress::Tracing { done: 0, total: lines };
            }
        }
    }
}
