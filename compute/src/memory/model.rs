//! What the planner asks of a backend: its launch shape, its costs and its buffers.

use std::borrow::Borrow;

use kernels::trace::{LineSummary, MAX_STEPS, PackedKnot};
use serde::Serialize;

use super::buffer::{Buffer, Sizing};
use crate::device::Device;
use crate::workload::{Costs, Workload};

pub(crate) struct BackendModel {
    pub costs: Costs,
    /// For one multiprocessor or thread.
    pub pairs_per_second: f64,
    pub block_size: u64,
    /// The default, for lines that are quick.
    pub multiplicity: u64,
    /// Larger segments stream no faster.
    pub max_grids: u64,
    /// The longest that a grid may take over one step of its lines, which can't be interrupted.
    pub max_step_seconds: f64,
    pub max_preview_lines: u64,
    /// The transfer mode to use, given the one that was asked for.
    pub transfer: fn(&Device, Option<Transfer>) -> Transfer,
    /// The buffers that stay for the whole job.
    pub resident_buffers: fn(&Workload) -> Vec<Sizing>,
    /// The buffers that passes work in.
    pub pass_buffers: fn(&PassCapacity, &Workload) -> Vec<Sizing>,
}

/// Leads from a device to its backend's model. `backend` implements it for `Device`, so that the
/// planner names no backend.
pub(crate) trait PlanTarget: Borrow<Device> {
    fn model(&self) -> &'static BackendModel;
}

/// How lines reach host memory from a GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Transfer {
    /// The copy engine writes page-locked memory while the next pass runs.
    Pinned,
    /// The driver copies through a buffer of its own into ordinary memory.
    Pageable,
    /// The packing kernel writes mapped host memory itself.
    ZeroCopy,
}

/// How much one pass can hold, and how many passes have buffers at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PassCapacity {
    /// Lines in one pass, rounded up to whole blocks.
    pub lines: u64,
    /// The average that a pass allows for.
    pub knots_per_line: u64,
    /// Staging buffers in the ring.
    pub staging_depth: u64,
    /// Passes whose seeds a GPU holds at once.
    pub seed_depth: u64,
    /// Teams that sum at once.
    pub teams: u64,
    /// How a pass's lines reach the host.
    pub transfer: Transfer,
}

impl PassCapacity {
    /// Any one line fits, so a pass that is halved often enough gets through.
    pub(crate) fn knots(&self) -> u64 {
        self.lines.saturating_mul(self.knots_per_line).max(u64::from(MAX_STEPS) + 2)
    }

    /// Summaries and then knots, side by side so that one copy takes both.
    pub(crate) fn batch(&self, buffer: Buffer, knots: u64) -> Sizing {
        let summaries = self.lines.saturating_mul(size_of::<LineSummary>() as u64);
        buffer.array::<u8>(
            knots.saturating_mul(size_of::<PackedKnot>() as u64).saturating_add(summaries),
        )
    }

    pub(crate) fn staging(&self) -> Sizing {
        self.batch(Buffer::Staging, self.knots()).times(self.staging_depth)
    }
}
