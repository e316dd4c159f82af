//! The preview of an export: the same figure, drawn in the background at the screen's resolution.

use std::time::{Duration, Instant};

use anyhow::Result;
use compute::run::{Cancel, Request, Runner};
use document::Document;
use figure::canvas::Bitmap;
use figure::export::{Cache, Exporter, Options, Progress};

use super::background::{Wake, Worker};

/// A drawing that is out of date may run for so long, since a drag would otherwise get none.
const PATIENCE: Duration = Duration::from_millis(400);

type Figure = (Document, Request, Options);

pub struct Preview {
    worker: Worker<(Figure, Cancel), Option<Bitmap>>,
    asked: Option<Figure>,
    /// Shared by the jobs since the last that was stopped.
    cancel: Cancel,
    last_progress: Instant,
}

impl Preview {
    pub fn new(wake: Wake) -> Self {
        let (mut runner, mut cache) = (Runner::new(), Cache::default());
        let draw = move |((document, request, options), cancel): (Figure, Cancel)| {
            let ignore = &mut |_: Progress| ();
            let mut exporter = Exporter::new(&mut runner, &cancel, ignore);
            exporter.cache = std::mem::take(&mut cache);
            let drawn = exporter.pixels(&document, &request, &options);
            cache = exporter.cache;
            if cancel.is_cancelled() { Ok(None) } else { drawn.map(Some) }
        };
        let worker = Worker::new(wake, draw);
        Self { worker, asked: None, cancel: Cancel::new(), last_progress: Instant::now() }
    }

    pub fn is_busy(&self) -> bool {
        self.worker.is_busy()
    }

    /// Asks for `figure` unless it was the last, and returns any picture that has come since.
    pub fn update(&mut self, figure: Option<Figure>) -> Option<Result<Bitmap>> {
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
