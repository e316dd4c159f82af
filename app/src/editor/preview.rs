//! Figures drawn in memory, in the background: an export's preview, and thumbnails.

use std::time::Duration;

use anyhow::Result;
use compute::platform::Instant;
use compute::run::{Cancel, Resources};
use document::Document;
use figure::canvas::Bitmap;
use figure::export::{Exporter, Options, Progress};
use serde::{Deserialize, Serialize};

use super::background::{Portable, Session, TaskContext, Urgency, Wake, Worker};

/// A drawing that is out of date may run for so long, since a drag would otherwise get none.
const PATIENCE: Duration = Duration::from_millis(400);
/// Thumbnails are handed over this often, so that those in sight can be asked for next.
const BATCH_TIME: Duration = Duration::from_millis(120);

/// A figure's pixels.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Drawing {
    pub document: Document,
    pub options: Options,
    #[serde(skip)]
    pub resources: Resources,
}

impl Portable for Drawing {
    type Output = Bitmap;
    const URGENCY: Urgency = Urgency::Medium;

    fn run(self, Session { runner, cache }: &mut Session, task: &TaskContext) -> Result<Bitmap> {
        let (mut request, ignore) = (self.document.request(), &mut |_: Progress| ());
        request.resources = self.resources;
        let mut exporter = Exporter::new(runner, &task.cancel, ignore);
        exporter.cache = std::mem::take(cache);
        let drawn = exporter.pixels(&self.document, &request, &self.options);
        *cache = exporter.cache;
        drawn
    }
}

/// As many of these as fit in [`BATCH_TIME`], and at least one. One that fails has no picture.
#[derive(Serialize, Deserialize)]
pub struct Thumbnails(pub Vec<Drawing>);

impl Portable for Thumbnails {
    type Output = Vec<Option<Bitmap>>;
    const URGENCY: Urgency = Urgency::Medium;

    fn run(self, _: &mut Session, task: &TaskContext) -> Result<Self::Output> {
        let (began, numbered) = (Instant::now(), self.0.into_iter().enumerate());
        let in_time = numbered.take_while(|(done, _)| *done == 0 || began.elapsed() < BATCH_TIME);
        Ok(in_time.map(|(_, drawing)| drawing.run(&mut Session::default(), task).ok()).collect())
    }
}

/// The preview of an export: the same figure, at the screen's resolution.
pub struct Preview {
    worker: Worker<(Drawing, Cancel), Option<Bitmap>>,
    asked: Option<Drawing>,
    /// Shared by the jobs since the last that was stopped.
    cancel: Cancel,
    last_progress: Instant,
}

impl Preview {
    pub fn new(wake: Wake) -> Self {
        let worker = Worker::portable(wake, |job| job);
        Self { worker, asked: None, cancel: Cancel::new(), last_progress: Instant::now() }
    }

    pub fn is_busy(&self) -> bool {
        self.worker.is_busy()
    }

    /// Asks for `figure` unless it was the last, and returns any picture that has come since.
    pub fn update(&mut self, figure: Option<Drawing>) -> Option<Result<Bitmap>> {
        if let Some(figure) = figure.filter(|figure| self.asked.as_ref() != Some(figure)) {
            if !self.is_busy() || self.last_progress.elapsed() > PATIENCE {
                std::mem::take(&mut self.cancel).cancel();
                self.last_progress = Instant::now();
            }
            self.worker.submit((self.asked.insert(figure).clone(), self.cancel.clone()));
        }
        let drawn = self.worker.take(Instant::now())?;
        self.last_progress = Instant::now();
        drawn.transpose()
    }
}

impl Drop for Preview {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}
