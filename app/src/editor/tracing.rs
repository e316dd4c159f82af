//! Keeps the lines in step with the document.
//!
//! The lines on screen stay until the first batch of a newer request has arrived, and are then
//! replaced in one frame, so there is never a blank between them.

use std::sync::Arc;
use std::time::{Duration, Instant};

use compute::engine::Engine;
use compute::field::Field;
use compute::lines::Batch;
use compute::run::{Event, Request, RunError, Started};
use compute::workload::Workload;
use crossbeam_channel::{Receiver, bounded};

use super::background::{Wake, Worker};
use super::{Notice, Tone};
use crate::document::Document;
use crate::render::Renderer;
use crate::view::{Colour, LineColour, LineColours, Theme};

/// So many lines are kept for what is drawn on them. Any prefix is a fair sample.
const KEPT_LINES: usize = 4096;
/// The most that one frame spends on taking batches.
const FRAME_SHARE: Duration = Duration::from_millis(10);

/// Whatever draws the lines.
pub trait LineSink {
    /// Sees every event of every run.
    fn observe(&mut self, event: &Event);
    /// Drops the lines that it has, to make way for those of this job.
    fn begin(&mut self, workload: Workload);
    /// Takes lines, with a colour for each knot unless they are plain.
    fn push(&mut self, batch: &Batch, colours: Option<&[Colour]>);
    /// Whether it has room for another batch in this frame.
    fn wants_more(&self) -> bool;
}

impl LineSink for Renderer {
    fn observe(&mut self, _: &Event) {}

    fn begin(&mut self, workload: Workload) {
        Renderer::begin(self, workload);
    }

    fn push(&mut self, batch: &Batch, colours: Option<&[Colour]>) {
        Renderer::push(self, batch, colours);
    }

    fn wants_more(&self) -> bool {
        Renderer::wants_more(self)
    }
}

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

/// What one frame's polling brought.
#[derive(Default)]
pub(super) struct Arrived {
    pub lines: bool,
    pub more_waiting: bool,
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
            self.answered_at = None;
            self.busy_since.get_or_insert_with(Instant::now);
            if let Progress::Done { lines, .. } = self.progress {
                self.progress = Progress::Tracing { done: 0, total: lines };
            }
        }
    }

    /// Takes the events that have come, waiting until `patience` for the latest request's preview.
    pub(super) fn receive(
        &mut self,
        document: &Document,
        sink: &mut dyn LineSink,
        patience: Instant,
        notices: &mut Vec<Notice>,
    ) -> Arrived {
        let (mut arrived, stop) = (Arrived::default(), Instant::now() + FRAME_SHARE);
        while sink.wants_more() && Instant::now() < stop {
            if self.colourist.is_busy() {
                match self.colourist.take(patience) {
                    Some(Ok((batch, colours))) => {
                        arrived.lines |= self.deliver(&batch, colours.as_deref(), sink)
                    }
                    Some(Err(error)) => {
                        notices.push(Notice { tone: Tone::Error, text: error.to_string() })
                    }
                    None => return arrived,
                }
                continue;
            }
            match self.engine.poll() {
                Some((generation, Ok(event))) => {
                    sink.observe(&event);
                    arrived.lines |= self.take(generation, event, document, sink, notices);
                }
                Some((generation, Err(error))) => {
                    arrived.lines |= self.fail(generation, &error, sink);
                }
                None if !self.is_current() && self.bell.recv_deadline(patience).is_ok() => {}
                None => return arrived,
            }
        }
        Arrived { more_waiting: true, ..arrived }
    }

    /// Returns whether the kept lines changed.
    fn take(
        &mut self,
        generation: u64,
        event: Event,
        document: &Document,
        sink: &mut dyn LineSink,
        notices: &mut Vec<Notice>,
    ) -> bool {
        match event {
            Event::Started(started) => {
                self.progress = Progress::Tracing { done: 0, total: started.seeds.len() };
                self.run = Some(Run { generation, started, showing: false, seeds_done: 0 });
            }
            Event::Waiting { ahead } => self.progress = Progress::Waiting { ahead },
            Event::Notice(text) => notices.push(Notice { tone: Tone::Warning, text }),
            Event::Segment(_) | Event::Replanned { .. } => {}
            Event::Batch(batch) => match &self.run {
                Some(run) if document.layers.line_colour != LineColour::Plain => {
                    self.colourist.submit((
                        batch,
                        Arc::clone(&run.started.field),
                        document.clone(),
                    ));
                }
                _ => return self.deliver(&batch, None, sink),
            },
            Event::Finished(stats) => {
                let swapped = self.swap_in(sink);
                self.run = None;
                self.progress =
                    Progress::Done { lines: stats.lines as usize, seconds: stats.seconds };
                self.last_done = Some(self.progress.clone());
                self.busy_since = (generation != self.submitted).then(Instant::now);
                return swapped;
            }
        }
        false
    }

    /// Lets the current run's lines replace those on screen. Returns whether that happened now.
    fn swap_in(&mut self, sink: &mut dyn LineSink) -> bool {
        let Some(run) = self.run.as_mut().filter(|run| !run.showing) else { return false };
        run.showing = true;
        self.answered_at = (run.generation == self.submitted).then(Instant::now);
        if self.replay == Some(run.generation) {
            return false;
        }
        sink.begin(run.started.workload);
        self.shown = Some(Arc::clone(&run.started));
        self.kept.clear();
        true
    }

    /// Returns whether the kept lines changed.
    fn deliver(
        &mut self,
        batch: &Batch,
        colours: Option<&[Colour]>,
        sink: &mut dyn LineSink,
    ) -> bool {
        let swapped = self.swap_in(sink);
        if self.wanted.as_ref().is_some_and(|(_, drawing)| drawing.visible) {
            sink.push(batch, colours);
        }
        let Some(run) = &mut self.run else { return swapped };
        let keep = run.seeds_done < KEPT_LINES && self.replay != Some(run.generation);
        if keep {
            self.kept.push(batch.detached_prefix(KEPT_LINES - run.seeds_done));
        }
        run.seeds_done += batch.range().len();
        self.progress = Progress::Tracing { done: run.seeds_done, total: run.started.seeds.len() };
        keep || swapped
    }

    /// Lines of an earlier scene would be a lie beside this one, so a failure clears them.
    fn fail(&mut self, generation: u64, error: &RunError, sink: &mut dyn LineSink) -> bool {
        let had_lines =
            self.run.take().is_some_and(|run| run.showing && run.generation == generation);
        if generation != self.submitted {
            return false;
        }
        self.progress = Progress::Failed(error.to_string());
        (self.answered_at, self.busy_since) = (Some(Instant::now()), None);
        if !had_lines {
            sink.begin(Workload::new(0, 0));
            self.shown = None;
            self.kept.clear();
        }
        !had_lines
    }
}
