//! What the planner knows of the CPU.

use super::chunk::LineRecord;
use crate::lines::Knot;
use crate::memory::buffer::{Buffer, Sizing};
use crate::memory::model::{BackendModel, PassCapacity, Transfer};
use crate::point_sum::{self, PointSum};
use crate::simd::LANES;
use crate::workload::Workload;

pub(crate) const MODEL: BackendModel = BackendModel {
    costs: point_sum::COSTS,
    pairs_per_second: 5e9,
    block_size: LANES as u64,
    multiplicity: 64,
    max_grids: 8,
    max_step_seconds: f64::INFINITY,
    max_preview_lines: 1 << 12,
    transfer: |_, _| Transfer::Pageable,
    resident_buffers: PointSum::buffers,
    pass_buffers,
};

fn pass_buffers(capacity: &PassCapacity, _: &Workload) -> Vec<Sizing> {
    let records = Buffer::Ends.array::<LineRecord>(capacity.lines);
    let log = Buffer::Log.array::<Knot>(capacity.knots());
    [records, log, capacity.staging()].map(Sizing::on_host).into()
}
