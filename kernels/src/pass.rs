//! The arguments of the kernels that trace and pack one pass.

use crate::bodies::Bodies;
use crate::far_field::FarField;
use crate::layout::{Ptr, shared};
use crate::shapes::LocalShape;
use crate::trace::{
    InitialState, LineSummary, LocalSeed, PackedKnot, PartialSum, Progress, Source, TraceParams,
};

shared! {
    constants {}

    /// The arguments of every kernel in a pass.
    struct Pass {
        /// Padded to whole tiles.
        sources: Ptr<Source>,
        /// The scene's index of each source.
        source_ids: Ptr<u32>,
        far_field: FarField,
        /// The scene's shapes, or null.
        extended: Ptr<LocalShape>,
        /// The solved bodies, or null.
        bodies: Ptr<Bodies>,
        seeds: Ptr<LocalSeed>,
        /// The order in which lanes take lines, or null for index order.
        order: Ptr<u32>,
        initial_states: Ptr<InitialState>,
        /// For each line its first and last knot.
        ends: Ptr<PackedKnot>,
        /// `scan_knot_counts` turns each line's own knot count into the prefix sum, in place.
        summaries: Ptr<LineSummary>,
        /// The step log, as a structure of arrays. A row is one step of one warp, and has a column
        /// for each lane.
        log_xy: Ptr<[f32; 2]>,
        log_z: Ptr<f32>,
        log_tangent: Ptr<u32>,
        log_owner: Ptr<u32>,
        packed: Ptr<PackedKnot>,
        progress: Ptr<Progress>,
        /// Where the host reads the progress once the pass is traced.
        report: Ptr<Progress>,
        /// The knots of each `PACK_BLOCK` lines. It starts as zeros.
        block_knots: Ptr<u32>,
        /// Each team's barrier counter. It starts as zeros.
        barriers: Ptr<u32>,
        partial_sums: Ptr<PartialSum>,
        source_count: u32,
        lines: u32,
        log_capacity: u32,
        packed_capacity: u32,
        /// Blocks that share each line's sum.
        team_size: u32,
        params: TraceParams,
        padding: u32,
    }
}
