//! What a run reports.

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::Serialize;

use crate::device::Device;
use crate::field::Field;
use crate::lines::Batch;
use crate::memory::broker::Refusal;
use crate::memory::plan::{Plan, TooLittleMemory};
use crate::scene::{Frame, SceneError};
use crate::seed::SeedingError;
use crate::workload::Workload;

#[derive(Debug)]
pub enum Event {
    Started(Arc<Started>),
    /// A worker is queueing for memory behind this many others.
    Waiting {
        ahead: usize,
    },
    /// A worker's plan has changed, or it has joined to take over from one that failed.
    Replanned {
        worker: usize,
        plan: Box<WorkerPlan>,
    },
    /// One worker's batches come in seed order, and several workers' in any order.
    Batch(Batch),
    /// Follows each batch.
    Segment(SegmentTiming),
    /// Something that the user should be told.
    Notice(String),
    Finished(Stats),
}

#[derive(Clone, Debug)]
pub struct Started {
    pub field: Arc<Field>,
    pub frame: Frame,
    /// The seeds that will be traced. Some may be dropped, as their heading says.
    pub seeds: Range<usize>,
    pub workload: Workload,
    pub workers: Vec<WorkerPlan>,
    /// What timings count from.
    pub began: Instant,
}

pub type WorkerPlan = (Device, Plan);

/// One pass over a segment. A segment takes several if it opens with the preview, or if its lines
/// outgrow their room.
#[derive(Clone, Debug, PartialEq)]
pub struct SegmentTiming {
    pub worker: usize,
    /// Among that worker's segments.
    pub segment: u64,
    pub seeds: Range<usize>,
    pub bytes: u64,
    /// On a card these come from its own events. On the CPU the copy is the packing.
    pub kernel: Range<Duration>,
    pub copy: Range<Duration>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Stats {
    /// `cuda`, `cpu`, or `cuda+cpu`.
    pub backend: &'static str,
    pub lines: u64,
    pub points: u64,
    pub segments: u64,
    pub passes: u64,
    pub planned_bytes: u64,
    /// What the workers allocated.
    pub peak_bytes: u64,
    pub seconds: f64,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum RunError {
    #[error(transparent)]
    Scene(#[from] SceneError),
    #[error(transparent)]
    Seeding(#[from] SeedingError),
    #[error(transparent)]
    Memory(#[from] TooLittleMemory),
    #[error(transparent)]
    Refused(Refusal),
    #[error("{count} {what} are more than the limit of {limit}")]
    TooMany { what: &'static str, count: usize, limit: usize },
    #[error("{0} must be a number above zero")]
    NotPositive(&'static str),
    #[error("the bounds are too wide for a scene of this size: the most is {limit:e}")]
    BoundsTooWide { limit: f64 },
    #[error("CUDA can't be used: {0}. The CPU backend needs no driver")]
    NoCuda(String),
    #[error(
        "device {0} has too little memory free to start on; close what is using it, or use the CPU"
    )]
    CardFull(u32),
    #[error("tracing failed: {0}")]
    Failed(String),
    #[error("cancelled")]
    Cancelled,
}
