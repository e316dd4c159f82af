//! The sweep's plot, which takes a solve for each point and so is measured in the background.

use anyhow::Result;
use compute::platform::Instant;
use compute::run::{Cancel, Resources};
use document::Document;
use document::glide::{Glide, Solver};
use document::parameter;
use document::plot::{self, Plot, SweepInputs};
use serde::{Deserialize, Serialize};

use crate::editor::background::{Portable, Session, TaskContext, Urgency, Wake, Worker};
use crate::editor::draft::{Draft, Transition};

/// Steps of a key from one end of a sweep to the other.
const STEPS: f64 = 40.0;

#[derive(Serialize, Deserialize)]
pub struct MeasureSweep(Document, #[serde(skip)] Resources);

impl Portable for MeasureSweep {
    type Output = Measured;
    const URGENCY: Urgency = Urgency::Low;

    fn run(self, Session { runner, .. }: &mut Session, task: &TaskContext) -> Result<Measured> {
        measure(&self.0, &mut Solver { runner, resources: &self.1, cancel: &task.cancel })
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Measured {
    /// The lines for each unit of charge that suit the whole range.
    density: Option<f64>,
    plot: Option<Plot>,
    problem: Option<String>,
}

pub struct LiveSweep {
    worker: Worker<(MeasureSweep, Cancel), Option<Measured>>,
    asked: Option<(SweepInputs, Cancel)>,
    measured: Measured,
    /// Whether that is of an earlier scene.
    is_stale: bool,
}

impl LiveSweep {
    pub(super) fn new(wake: Wake) -> Self {
        let worker = Worker::portable(wake, |job| job);
        Self { worker, asked: None, measured: Measured::default(), is_stale: false }
    }

    /// While it is out of date, its title says so.
    pub fn plot(&self) -> Option<&Plot> {
        self.measured.plot.as_ref()
    }

    /// Why there is no plot, or why it has gaps.
    pub fn problem(&self) -> Option<&str> {
        self.measured.problem.as_deref()
    }

    pub fn is_busy(&self) -> bool {
        self.worker.is_busy()
    }

    /// Asks again if `draft` has been `edited`. Returns whether the plot has changed.
    pub(in crate::editor) fn refresh(
        &mut self,
        draft: &Draft,
        edited: bool,
        resources: &Resources,
        deadline: Instant,
    ) -> bool {
        let (mut changed, was_idle) = (false, !self.worker.is_busy());
        if edited {
            // A glide is measured where it will end.
            let document =
                draft.transition().and_then(Transition::final_step).unwrap_or(draft.document());
            let wanted = SweepInputs::of(document);
            changed = wanted.as_ref() != self.asked.as_ref().map(|(asked, _)| asked);
            if changed {
                self.ask(wanted, document, resources);
            }
        }
        let answer = self.worker.take(if was_idle { deadline } else { Instant::now() });
        let answer = answer.and_then(Result::transpose);
        if let Some(answer) = answer.filter(|_| !self.worker.is_busy() && self.asked.is_some()) {
            let failed =
                |error| Measured { problem: Some(format!("{error:#}")), ..Measured::default() };
            (self.measured, self.is_stale, changed) = (answer.unwrap_or_else(failed), false, true);
        }
        changed
    }

    fn ask(&mut self, wanted: Option<SweepInputs>, document: &Document, resources: &Resources) {
        let stale = std::mem::replace(&mut self.asked, wanted.map(|it| (it, Cancel::new())));
        stale.inspect(|(_, cancel)| cancel.cancel());
        let Some((_, cancel)) = &self.asked else { return self.measured = Measured::default() };
        self.worker.submit((MeasureSweep(document.clone(), resources.clone()), cancel.clone()));
        self.measured.density = None;
        if !std::mem::replace(&mut self.is_stale, true) {
            self.measured.plot.iter_mut().for_each(|plot| plot.title += " (out of date)");
        }
    }

    /// Gives the swept number a value. From then on a line stands for one flux, so that the lines
    /// show how that changes.
    pub fn set(&self, draft: &mut Draft, value: f64) {
        draft.finish_transition();
        let document = draft.document();
        let Ok(mut changed) = parameter::set(document, &document.sweep.vary, value) else { return };
        let seeding = &mut changed.seeding;
        seeding.per_unit_charge = seeding.per_unit_charge.or(self.measured.density);
        draft.edit(|document| *document = changed);
    }

    /// Moves the swept number on by so many small steps.
    pub fn step(&self, draft: &mut Draft, steps: f64) {
        let sweep = &draft.document().sweep;
        let Ok(now) = parameter::get(draft.document(), &sweep.vary) else { return };
        let step = ((now - sweep.from) / (sweep.to - sweep.from) * STEPS).round() + steps;
        let value = sweep.value((step / STEPS).clamp(0.0, 1.0));
        self.set(draft, value);
    }
}

impl Drop for LiveSweep {
    fn drop(&mut self) {
        self.asked.iter().for_each(|(_, cancel)| cancel.cancel());
    }
}

fn measure(document: &Document, solver: &mut Solver) -> Result<Measured> {
    let density = Glide::of_sweep(document, 0.0)?.density(solver)?;
    let (plot, problem) =
        match document.sweep.reading.map(|_| plot::of_sweep(document, solver, drop)) {
            Some(Ok((plot, warning))) => (Some(plot), warning),
            Some(Err(error)) => (None, Some(format!("{error:#}"))),
            None => (None, None),
        };
    Ok(Measured { density, plot, problem })
}
