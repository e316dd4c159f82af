//! What a run reports.

use std::ops::Range;
use std::sync::Arc;

use serde::Serialize;

use crate::backend::SegmentTiming;
use crate::device::Device;
use crate::field::Field;
use crate::lines::Batch;
use crate::memory::plan::Plan;
use crate::platform::Instant;
use crate::scene::Frame;
use crate::workload::Workload;

/// Something that happened in a run.
#[derive(Debug)]
#[non_exhaustive]
pub enum Event {
    /// A stage begins. Its lines replace those of any stage before it.
    Started(Arc<Started>),
    /// A worker is queueing for memory.
    Waiting {
        /// How many others are before it.
        ahead: usize,
    },
    /// A worker's plan has changed, or it has joined to take over from one that failed.
    Replanned {
        /// Its index among the stage's workers.
        worker: usize,
        /// Its device and its new plan.
        plan: Box<WorkerPlan>,
    },
    /// Traced lines. One worker's batches come in seed order, and several workers' in any order.
    Batch(Batch),
    /// Follows each batch.
    Segment(SegmentTiming),
    /// Something that the user should be told.
    Notice(String),
    /// The final stage has delivered its last line.
    Finished(Stats),
}

/// The stages of a run, in order. All but the last are previews, which only an
/// [interactive](super::Runner::interactive) runner makes, and only where they come much sooner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// The first few lines on the CPU: by direct sum where the far field is slow to build, and by the
    /// kept far field in a [provisional](crate::run::Request::is_provisional) run.
    Sketch,
    /// Every line, with the bodies solved on coarse panels, or a molecule on a coarse grid.
    CoarsePanels,
    /// Every line at full accuracy.
    Final,
}

/// What a stage is about to trace.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Started {
    /// Which stage it is.
    pub stage: Stage,
    /// The field that the lines follow.
    pub field: Arc<Field>,
    /// The coordinates of their knots.
    pub frame: Frame,
    /// The seeds that will be traced. Some may be dropped, as their heading says.
    pub seeds: Range<usize>,
    /// The size of the job, even in a sketch, so that a picture's look can hold still.
    pub workload: Workload,
    /// The devices that will share the work.
    pub workers: Vec<WorkerPlan>,
    /// What timings count from.
    pub began: Instant,
}

/// One worker's device and its memory plan.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct WorkerPlan {
    /// As it stood when it was planned for.
    pub device: Device,
    /// What the worker allocates.
    pub plan: Plan,
}

/// The totals of a finished run.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Stats {
    /// `cuda`, `cpu`, or `cuda+cpu`.
    pub backend: &'static str,
    /// The lines delivered.
    pub lines: u64,
    /// Their knots.
    pub points: u64,
    /// The segments that the workers took.
    pub segments: u64,
    /// The batches delivered.
    pub passes: u64,
    /// What the workers' plans add up to.
    pub planned_bytes: u64,
    /// What the workers allocated.
    pub peak_bytes: u64,
    /// The time since the run began.
    pub seconds: f64,
}
