//! Takes the engine's events, a frame's worth at a time.

use std::sync::Arc;
use std::time::{Duration, Instant};

use compute::lines::Batch;
use compute::run::{Event, RunError};
use compute::workload::Workload;

use super::{LineSink, Progress, Run, Tracing};
use crate::document::Document;
use crate::editor::{Notice, Tone};
use crate::view::{Colour, LineColour};

/// So many lines are kept for what is drawn on them. Any prefix is a fair sample.
const KEPT_LINES: usize = 4096;
/// The most that one frame spends on taking batches.
const FRAME_SHARE: Duration = Duration::from_millis(10);
/// A moving hand sees previews alone, since a varying share of the rest would flicker. The rest
/// follows when it has let go, or been still for this long.
const STILLNESS: Duration = Duration::from_millis(120);

/// One frame of the window, as tracing sees it.
pub(in crate::editor) struct Frame<'a> {
    pub document: &'a Document,
    pub sink: &'a mut dyn LineSink,
    pub notices: &'a mut Vec<Notice>,
    /// Until when it waits for the latest request's preview.
    pub patience: Instant,
    /// Whether a gesture or a transition is under way.
    pub in_motion: bool,
    /// Set if the kept lines change.
    pub lines_changed: bool,
}

impl Tracing {
    /// Takes the events that have come. Returns whether it had to leave any for the next frame.
    pub(in crate::editor) fn receive(&mut self, frame: &mut Frame) -> bool {
        if std::mem::take(&mut self.sink_is_stale) {
            self.clear(frame);
        }
        let stop = Instant::now() + FRAME_SHARE;
        while frame.sink.wants_more() && Instant::now() < stop {
            if self.held.is_some() && frame.in_motion && self.submitted_at.elapsed() < STILLNESS {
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
        if let Some(batch) = self.held.take() {
            self.colour(batch, frame);
        } else if self.colourist.is_busy() {
            match self.colourist.take(frame.patience) {
                Some(Ok((batch, colours))) => self.deliver(&batch, colours.as_deref(), frame),
                Some(Err(error)) => {
                    frame.notices.push(Notice { tone: Tone::Error, text: error.to_string() })
                }
                None => return false,
            }
        } else {
            match self.engine.poll() {
                Some((generation, _)) if generation < self.first_wanted => {}
                Some((generation, Ok(event))) => self.take(generation, event, frame),
                Some((generation, Err(error))) => self.fail(generation, &error, frame),
                None => {
                    return !self.is_current() && self.bell.recv_deadline(frame.patience).is_ok();
                }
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
            Event::Notice(text) => frame.notices.push(Notice { tone: Tone::Warning, text }),
            Event::Segment(_) | Event::Replanned { .. } => {}
            Event::Batch(batch) if !after_preview => self.colour(batch, frame),
            // Of a request that is out of date, only the preview is worth drawing.
            Event::Batch(batch) => self.held = (generation == self.submitted).then_some(batch),
            Event::Finished(stats) => {
                self.swap_in(frame);
                self.run = None;
                self.progress =
                    Progress::Done { lines: stats.lines as usize, seconds: stats.seconds };
                self.last_done = Some(self.progress.clone());
                self.busy_since = (generation != self.submitted).then(Instant::now);
            }
        }
    }

    fn colour(&mut self, batch: Batch, frame: &mut Frame) {
        match &self.run {
            Some(run) if frame.document.layers.line_colour != LineColour::Plain => {
                self.colourist.submit((
                    batch,
                    Arc::clone(&run.started.field),
                    frame.document.clone(),
                ));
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
        if self.wanted.as_ref().is_some_and(|(_, drawing)| drawing.visible) {
            frame.sink.push(batch, colours);
        }
        if run.seeds_done < KEPT_LINES && self.replay != Some(run.generation) {
            self.kept.push(batch.detached_prefix(KEPT_LINES - run.seeds_done));
            frame.lines_changed = true;
        }
        run.seeds_done += batch.range().len();
        self.progress = Progress::Tracing { done: run.seeds_done, total: run.started.seeds.len() };
    }

    /// Lines of an earlier scene would be a lie beside this one, so a failure clears them.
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
