//! Keeps the lines in step with the document.
//!
//! The lines on screen stay until the first batch of a newer request has arrived, and are then
//! replaced in one frame, so there is never a blank between them.

use std::sync::Arc;
use std::time::Duration;

use compute::engine::Report;
use compute::field::Field;
use compute::lines::Batch;
use compute::platform::Instant;
use compute::run::{Event, MAX_REBUILT_CHARGES, Request, Resources, RunError, Started};
use compute::scene::Scene;
use compute::workload::Workload;
use document::Document;
use document::view::{Colours, LineColour, Theme};
use figure::canvas::Colour;
use figure::layers::LineColours;

use super::sink::LineSink;
use crate::editor::background::{LineEngine, Wake, Worker};
use crate::editor::draft::Draft;
use crate::editor::notices::Notices;

/// So many lines are kept for what is drawn on them. Any prefix is a fair sample.
const KEPT_LINES: usize = 4096;
/// The most that one frame spends on taking batches.
const FRAME_BUDGET: Duration = Duration::from_millis(10);
/// A drag shows previews alone, since a varying share of the rest would flicker. The rest follows
/// when the drag ends, or has paused for this long.
const DRAG_PAUSE: Duration = Duration::from_millis(120);

/// One frame of the window, as tracing sees it.
pub(in crate::editor) struct Frame<'a> {
    pub document: &'a Document,
    pub sink: &'a mut dyn LineSink,
    pub notices: &'a mut Notices,
    /// Until when it waits for the latest request's preview.
    pub deadline: Instant,
    /// Whether a gesture or a transition is under way.
    pub in_motion: bool,
    /// Set if the kept lines change.
    pub lines_changed: bool,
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

type Coloured = (Batch, Option<Vec<Colour>>);

/// The settings that are baked into what the sink is given.
#[derive(PartialEq)]
struct LineSettings {
    /// Hidden lines are still traced, for the tools that count them.
    visible: bool,
    colour: LineColour,
    palette: Option<(Theme, Colours)>,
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
    /// The devices and memory to trace with. A change takes effect at the next update.
    pub resources: Resources,
    engine: LineEngine,
    /// Colours a batch, which may mean sampling the field at every knot. No other event is taken
    /// until it is back, so their order holds.
    colour_worker: Worker<(Batch, Arc<Field>, Document), Coloured>,
    /// The latest request, and how its lines are handed on.
    wanted: Option<(Request, LineSettings)>,
    submitted: u64,
    submitted_at: Instant,
    /// Generations before this one are of a document that has been closed.
    first_wanted: u64,
    /// Whether the sink still has lines of such a document.
    sink_is_stale: bool,
    /// A batch that waits for the drag to pause or end.
    deferred: Option<Batch>,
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
    pub(in crate::editor) fn new(resources: Resources, wake: Wake) -> Self {
        let colour_worker = Worker::new(Arc::clone(&wake), |(batch, field, document)| {
            let colours = LineColours::new(&document, &field).of_knots(&batch);
            Ok((batch, colours))
        });
        Self {
            resources,
            engine: LineEngine::new(wake),
            colour_worker,
            wanted: None,
            submitted: 0,
            submitted_at: Instant::now(),
            first_wanted: 0,
            sink_is_stale: false,
            deferred: None,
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

    /// How many lines the run on screen has in all.
    pub fn line_count(&self) -> usize {
        self.shown().map_or(0, |run| run.seeds.len())
    }

    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    /// As [`Self::progress`], passing over runs shorter than `threshold`, which would only flicker.
    pub fn steady_progress(&self, threshold: Duration) -> &Progress {
        let brief = matches!(self.progress, Progress::Tracing { .. })
            && self.busy_since.is_some_and(|since| since.elapsed() < threshold);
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

    /// The job that traces `document`.
    pub fn request(&self, document: &Document) -> Request {
        let mut request = document.request();
        request.resources = self.resources.clone();
        request
    }

    /// Whether the request must change, though the document has not.
    pub(in crate::editor) fn is_outdated(&self, draft: &Draft) -> bool {
        self.wanted.as_ref().is_some_and(|(request, _)| {
            request.resources != self.resources || (request.is_provisional && !draft.is_in_motion())
        })
    }

    /// Submits a request unless the lines on their way are the right ones. Returns whether it did.
    pub(in crate::editor) fn follow(&mut self, draft: &Draft) -> bool {
        let document = draft.document();
        let mut request = self.request(document);
        request.seeds = draft.seeds().cloned().unwrap_or(request.seeds);
        request.is_provisional = draft.is_in_motion();
        // The end of a drag needs a run of its own only if the last move's lines may differ from that.
        if let Some((wanted, _)) = &mut self.wanted
            && (!wanted.is_provisional || wanted.scene.charges.len() <= MAX_REBUILT_CHARGES)
        {
            wanted.is_provisional = request.is_provisional;
        }
        let colour = document.layers.line_colour;
        let palette = (colour != LineColour::Plain)
            .then_some((document.style.theme, document.layers.colours));
        let wanted =
            Some((request, LineSettings { visible: draft.shows_lines(), colour, palette }));
        let differs = wanted != self.wanted;
        if differs {
            self.wanted = wanted;
            self.submit();
        }
        differs
    }

    /// Forgets every line, since they belong to another document.
    pub(in crate::editor) fn reset(&mut self) {
        (self.wanted, self.run, self.shown, self.deferred, self.last_done) = Default::default();
        (self.first_wanted, self.sink_is_stale) = (self.submitted + 1, true);
        self.progress = Progress::Tracing { done: 0, total: 0 };
        self.kept.clear();
    }

    pub(in crate::editor) fn replay(&mut self) {
        // Lines that are still to replace those on screen make a replay pointless.
        if self.is_current() {
            self.submit();
            self.replay = Some(self.submitted);
        }
    }

    /// Submits the latest request, which also retries one that failed.
    pub fn submit(&mut self) {
        if let Some((request, ..)) = &self.wanted {
            self.submitted = self.engine.submit(request.clone());
            (self.submitted_at, self.answered_at, self.deferred) = (Instant::now(), None, None);
            self.busy_since.get_or_insert_with(Instant::now);
            if let Progress::Done { lines, .. } = self.progress {
                self.progress = Progress::Tracing { done: 0, total: lines };
            }
        }
    }
}

/// Taking the engine's events, a frame's worth at a time.
impl Tracing {
    /// Takes the events that have come. Returns whether it had to leave any for the next frame.
    pub(in crate::editor) fn receive(&mut self, frame: &mut Frame) -> bool {
        if std::mem::take(&mut self.sink_is_stale) {
            self.clear(frame);
        }
        let stop = Instant::now() + FRAME_BUDGET;
        while frame.sink.wants_more() && Instant::now() < stop {
            if self.deferred.is_some()
                && frame.in_motion
                && self.submitted_at.elapsed() < DRAG_PAUSE
            {
                break;
            }
            if !self.take_next(frame) {
                return false;
            }
        }
        true
    }

    /// Returns whether there was anything to take.
    fn take_next(&mut self, frame: &mut Frame) -> bool {
        if let Some(batch) = self.deferred.take() {
            self.colour(batch, frame);
        } else if self.colour_worker.is_busy() {
            match self.colour_worker.take(frame.deadline) {
                Some(Ok((batch, colours))) => self.deliver(&batch, colours.as_deref(), frame),
                Some(Err(error)) => frame.notices.error(error),
                None => return false,
            }
        } else {
            match self.engine.poll() {
                Some(Report { generation, .. }) if generation < self.first_wanted => {}
                Some(Report { generation, event: Ok(event) }) => {
                    self.take(generation, event, frame)
                }
                Some(Report { generation, event: Err(error) }) => {
                    self.fail(generation, &error, frame)
                }
                None => return !self.is_current() && self.engine.wait(frame.deadline),
            }
        }
        true
    }

    fn take(&mut self, generation: u64, event: Event, frame: &mut Frame) {
        frame.sink.observe(&event);
        let after_preview = self.run.as_ref().is_some_and(|run| run.showing);
        match event {
            Event::Started(started) => {
                self.progress = Progress::Tracing { done: 0, total: started.seeds.len() };
                self.run = Some(Run { generation, started, showing: false, seeds_done: 0 });
            }
            Event::Waiting { ahead } => self.progress = Progress::Waiting { ahead },
            Event::Notice(text) => frame.notices.warn([text]),
            Event::Batch(batch) if !after_preview => self.colour(batch, frame),
            // Of a request that is out of date, only the preview is worth settings.
            Event::Batch(batch) => self.deferred = (generation == self.submitted).then_some(batch),
            Event::Finished(stats) => {
                self.swap_in(frame);
                self.run = None;
                self.progress =
                    Progress::Done { lines: stats.lines as usize, seconds: stats.seconds };
                self.last_done = Some(self.progress.clone());
                self.busy_since = (generation != self.submitted).then(Instant::now);
            }
            _ => {}
        }
    }

    fn colour(&mut self, batch: Batch, frame: &mut Frame) {
        match &self.run {
            Some(run) if frame.document.layers.line_colour != LineColour::Plain => {
                let field = Arc::clone(&run.started.field);
                self.colour_worker.submit((batch, field, frame.document.clone()));
            }
            Some(run) if batch.is_weighted() => {
                let colours = LineColours::new(frame.document, &run.started.field).of_knots(&batch);
                self.deliver(&batch, colours.as_deref(), frame);
            }
            _ => self.deliver(&batch, None, frame),
        }
    }

    /// Lets the current run's lines replace those on screen, unless they have already.
    fn swap_in(&mut self, frame: &mut Frame) {
        let Some(run) = self.run.as_mut().filter(|run| !run.showing) else { return };
        run.showing = true;
        self.answered_at = (run.generation == self.submitted).then(Instant::now);
        if self.replay != Some(run.generation) {
            frame.sink.begin(run.started.workload);
            self.shown = Some(Arc::clone(&run.started));
            self.kept.clear();
            frame.lines_changed = true;
        }
    }

    fn deliver(&mut self, batch: &Batch, colours: Option<&[Colour]>, frame: &mut Frame) {
        self.swap_in(frame);
        let Some(run) = &mut self.run else { return };
        if self.wanted.as_ref().is_some_and(|(_, settings)| settings.visible) {
            frame.sink.push(batch, colours);
        }
        if run.seeds_done < KEPT_LINES && self.replay != Some(run.generation) {
            self.kept.push(batch.detached_prefix(KEPT_LINES - run.seeds_done));
            frame.lines_changed = true;
        }
        run.seeds_done += batch.range().len();
        self.progress = Progress::Tracing { done: run.seeds_done, total: run.started.seeds.len() };
    }

    /// Lines of an earlier scene would mislead beside this one, so a failure clears them.
    fn fail(&mut self, generation: u64, error: &RunError, frame: &mut Frame) {
        let had_lines =
            self.run.take().is_some_and(|run| run.showing && run.generation == generation);
        if generation == self.submitted {
            self.progress = Progress::Failed(error.to_string());
            (self.answered_at, self.busy_since) = (Some(Instant::now()), None);
            if !had_lines {
                self.clear(frame);
            }
        }
    }

    fn clear(&mut self, frame: &mut Frame) {
        frame.sink.begin(Workload::new(0, 0));
        self.shown = None;
        self.kept.clear();
        frame.lines_changed = true;
    }
}
