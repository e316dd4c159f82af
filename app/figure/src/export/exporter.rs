//! What the stages of an export share: tracing with its cache, progress, cancellation and warnings.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use compute::field::Field;
use compute::lines::Batch;
use compute::run::{Cancel, Event, Request, Resources, RunError, Runner, Seeds};
use compute::workload::Workload;
use document::Document;
use document::glide::Solver;
use document::import::embedded::{LOST_FLAGS, MAX_BYTES};
use document::plot::{self, Plot, SweepInputs};
use document::view::Style;

use crate::render::{Gpu, is_dense};

/// Past this a figure goes without its scene, which would dwarf it.
pub(super) const MAX_EMBEDDED_CHARGES: usize = 100_000;
const MAX_EMBEDDED_NODES: usize = 1_000_000;

/// The limit on cached dense lines.
const MAX_CACHED_BYTES: usize = 256 << 20;

/// A run's field, and its lines if they were cached.
#[derive(Clone)]
pub(super) struct Traced {
    pub field: Arc<Field>,
    pub workload: Workload,
    pub seeds: usize,
    batches: Option<Arc<[Batch]>>,
}

impl Traced {
    /// The lines, if they are few enough to be followed one by one.
    pub fn few_lines(&self) -> Option<&[Batch]> {
        self.batches.as_deref().filter(|_| self.are_few())
    }

    fn are_few(&self) -> bool {
        !is_dense(&Style::default(), self.seeds)
    }
}

/// How far an export has come.
pub enum Progress<'a> {
    Tracing(&'a Event),
    /// The fraction of the pixels, or of the frames, that is done.
    Drawing(f64),
}

/// What an exporter has worked out. Handed to the next, it spares that the same work.
#[derive(Default)]
pub struct Cache {
    /// The last lines that were few enough to keep, for frames that differ only in their view.
    lines: Option<(Request, Traced)>,
    /// The last two, since a glide between steps shows both of theirs.
    sweep_plots: Vec<(SweepInputs, Option<Arc<Plot>>)>,
}

/// Traces, draws and writes. Its methods return warnings for the user.
pub struct Exporter<'a> {
    runner: &'a mut Runner,
    pub(super) cancel: &'a Cancel,
    progress: &'a mut dyn FnMut(Progress),
    pub cache: Cache,
    /// Whether dense lines will be wanted again, and so are worth keeping too.
    pub(super) will_reuse: bool,
    /// Opened by the first figure with enough lines to need it. The inner `None` means that there
    /// is no driver.
    pub(super) gpu: Option<Option<Gpu>>,
    pub(super) warnings: Vec<String>,
}

impl<'a> Exporter<'a> {
    pub fn new(
        runner: &'a mut Runner,
        cancel: &'a Cancel,
        progress: &'a mut dyn FnMut(Progress),
    ) -> Self {
        let (cache, will_reuse, gpu, warnings) = Default::default();
        Self { runner, cancel, progress, cache, will_reuse, gpu, warnings }
    }

    pub(super) fn solver<'b>(&'b mut self, resources: &'b Resources) -> Solver<'b> {
        Solver { runner: self.runner, resources, cancel: self.cancel }
    }

    /// The plot of the document's sweep, if it has a reading. One that can't be made is a warning.
    pub(super) fn sweep_plot(
        &mut self,
        document: &Document,
        request: &Request,
    ) -> Result<Option<Arc<Plot>>> {
        let Some(inputs) = document.sweep.reading.and_then(|_| SweepInputs::of(document)) else {
            return Ok(None);
        };
        if let Some((_, plot)) = self.cache.sweep_plots.iter().find(|(known, _)| *known == inputs) {
            return Ok(plot.clone());
        }
        let (plot, warning) =
            match plot::of_sweep(document, &mut self.solver(&request.resources), drop) {
                Ok((plot, warning)) => (Some(Arc::new(plot)), warning),
                Err(error) => (None, Some(format!("the sweep is not plotted: {error:#}"))),
            };
        self.check_cancel()?;
        self.warnings.extend(warning);
        self.cache.sweep_plots.truncate(1);
        self.cache.sweep_plots.insert(0, (inputs, plot.clone()));
        Ok(plot)
    }

    /// Calls `visit` with no batch as the lines begin, and then with each batch.
    pub(super) fn each_batch(
        &mut self,
        request: &Request,
        mut visit: impl FnMut(&Traced, Option<&Batch>),
    ) -> Result<Traced> {
        if let Some((_, traced)) = self.cache.lines.as_ref().filter(|(cached, _)| cached == request)
        {
            visit(traced, None);
            for batch in traced.batches.as_deref().unwrap_or_default() {
                self.check_cancel()?;
                visit(traced, Some(batch));
            }
            return Ok(traced.clone());
        }
        self.cache.lines = None;
        let (mut traced, mut cached, mut bytes) = (None, None, 0);
        self.runner.run(request, self.cancel, |event| {
            (self.progress)(Progress::Tracing(&event));
            match (event, &traced) {
                (Event::Started(started), _) => {
                    let (field, seeds) = (Arc::clone(&started.field), started.seeds.len());
                    let begun = Traced { field, workload: started.workload, seeds, batches: None };
                    cached = (self.will_reuse || begun.are_few()).then(Vec::new);
                    visit(traced.insert(begun), None);
                }
                (Event::Batch(batch), Some(traced)) => {
                    visit(traced, Some(&batch));
                    bytes += size_of_val(batch.knots());
                    cached.take_if(|_| bytes > MAX_CACHED_BYTES && !traced.are_few());
                    cached.iter_mut().for_each(|cached| cached.push(batch.detached()));
                }
                _ => {}
            }
        })?;
        let traced = traced.context("tracing never started")?;
        let traced = Traced { batches: cached.map(Into::into), ..traced };
        self.cache.lines = traced.batches.is_some().then(|| (request.clone(), traced.clone()));
        Ok(traced)
    }

    pub(super) fn scene_to_embed(
        &mut self,
        document: &Document,
        request: &Request,
    ) -> Option<String> {
        let seeds = document.trace.seeds.as_ref().map_or(0, |points| points.0.len());
        let nodes = document.scene.potential.as_ref().map_or(0, |grid| grid.values().len());
        let is_small = document.scene.charges.len().max(seeds) <= MAX_EMBEDDED_CHARGES
            && nodes <= MAX_EMBEDDED_NODES;
        let lost = settings_outside_scene(document, request);
        let comment = lost.as_ref().map_or_else(String::new, |it| format!("{LOST_FLAGS}{it}\n"));
        let text =
            is_small.then(|| comment + &document.to_toml()).filter(|text| text.len() <= MAX_BYTES);
        if text.is_none() {
            self.warnings.push(format!(
                "the figure will not reopen in Fluxline: it holds its scene only up to \
                 {MAX_EMBEDDED_CHARGES} charges, as many seeds, {MAX_EMBEDDED_NODES} nodes of a grid \
                 and {} MiB, so keep the input",
                MAX_BYTES >> 20
            ));
        } else if let Some(lost) = lost {
            self.warnings.push(format!(
                "the figure will reopen in Fluxline with other lines, since its scene cannot hold \
                 {lost}; keep the command to draw it again"
            ));
        }
        text
    }

    pub(super) fn check_cancel(&self) -> Result<()> {
        ensure!(!self.cancel.is_cancelled(), RunError::Cancelled);
        Ok(())
    }

    pub(super) fn report(&mut self, fraction: f64) -> Result<()> {
        self.check_cancel()?;
        (self.progress)(Progress::Drawing(fraction));
        Ok(())
    }
}

/// The job that traces one frame or page, on the resources of the `whole`. `seeds` take the place of
/// the document's own.
pub(super) fn request_for(document: &Document, seeds: Option<Seeds>, whole: &Request) -> Request {
    let mut request = document.request();
    request.seeds = seeds.unwrap_or(request.seeds);
    request.resources = whole.resources.clone();
    request
}

/// What changes the lines of a request and is not in its document.
fn settings_outside_scene(document: &Document, request: &Request) -> Option<&'static str> {
    let own = document.request();
    let is_given = request.seeds.are_given();
    let differs = (own.bounds, own.capture_radius) != (request.bounds, request.capture_radius)
        || (is_given && own.seeds != request.seeds);
    request.shard.map(|_| "--shard").or(differs.then_some("a request's own seeds or bounds"))
}
