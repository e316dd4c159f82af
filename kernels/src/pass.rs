//! The arguments of the kernels that trace and pack one pass.

use crate::bodies::Bodies;
use crate::far_field::FarField;
use crate::grid_field::GridField;
use crate::layout::{Ptr, shared};
use crate::shapes::LocalShape;
use crate::trace::{
    InitialState, LineSummary, LocalSeed, PackedKnot, PartialSum, Source, TraceParams,
};

shared! {
    constants {
        /// The space in which a thread saves its line when a launch's time is up.
        CHECKPOINT_WORDS: usize = 52;
    }

    /// What the kernels of one pass count. It starts as zeros.
    struct Progress {
        lines_taken: u32,
        log_used: u32,
        /// The lines from the first one that was unfinished or did not fit, to the pass's end.
        lines_left: u32,
        /// The knots of the lines before those.
        knots: u32,
        /// The steps that warps took, and the lanes that had a line, summed over those steps.
        warp_steps: u32,
        lane_steps: u32,
        /// One more than the last `Pass::launch` that ran out of time.
        next_launch: u32,
        padding: u32,
    }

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
        /// The field that lines follow if it is on a grid, or null.
        grid_field: Ptr<GridField>,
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
        /// A word for each warp or team, which tells when it ran out of time. It starts as zeros.
        suspended: Ptr<u32>,
        /// `CHECKPOINT_WORDS` for each thread, or for each team.
        checkpoints: Ptr<u32>,
        source_count: u32,
        lines: u32,
        log_capacity: u32,
        packed_capacity: u32,
        /// Blocks that share each line's sum.
        team_size: u32,
        params: TraceParams,
        /// Counts the launches of the tracing kernel, from 0. Each resumes where the last stopped.
        launch: u32,
        /// The clock cycles after which a launch stops.
        max_cycles: u32,
        padding: u32,
    }
}
