//! What the tracer's two twins share. Lengths are local: the charges lie within about one unit.

use crate::bodies::Bodies;
use crate::far_field::FarField;
use crate::layout::{Ptr, shared};

shared! {
    constants {
        END_INFINITY: i32 = -1;
        END_NULL: i32 = -2;
        END_SEED: i32 = -3;
        END_GAVE_UP: i32 = -5;
        /// The line has not ended yet, or its pass ran out of room.
        END_UNFINISHED: i32 = -6;
        /// Body `k` is `END_FIRST_BODY - k`.
        END_FIRST_BODY: i32 = -16;
        TANGENT_SCALE: f32 = 32767.0;

        /// Set in a start's flags to trace against the field.
        FLAG_AGAINST: u32 = 1;
        /// Set in a start's flags to drop the line unless it reaches the bounds.
        FLAG_MUST_ESCAPE: u32 = 2;
        /// From this bit up, the flags hold the share of a line's flux that is left where it ends
        /// in a cloud, as a binary fraction.
        FLUX_LEFT_SHIFT: u32 = 22;

        /// Steps, rejected ones included, after which a line gives up.
        MAX_STEPS: u32 = (1 << ORDINAL_BITS) - 2;
        /// A logged knot's owner is its line's number above this many bits of its place in the line.
        ORDINAL_BITS: u32 = 11;
        /// The owner of a hole in the log.
        NO_OWNER: u32 = u32::MAX;
        /// Added to every squared distance, so that 1/r³ stays finite.
        SOFTENING: f32 = 1e-22;
        /// Where padding charges lie. They have no charge.
        FAR_AWAY: f32 = 1e9;
        /// No charge lies further from the local origin than this.
        SCENE_RADIUS: f32 = 1.25;

        /// Shorter steps than this share of the clearance get its allowance, which lets a line cross a
        /// jump in the field.
        SHORTEST_ALLOWANCE: f32 = 0.05;
        /// The relative noise of an f32 sum, and of an f32 position, as the error estimate sees them.
        SUM_NOISE: f32 = 2e-7;
        POSITION_NOISE: f32 = 2e-8;
        STEP_SAFETY: f32 = 0.8;
        MIN_GROWTH: f32 = 0.2;
        MAX_GROWTH: f32 = 5.0;
        /// A step covers at most this share of the way to a charge or surface that it might hit.
        APPROACH: f32 = 0.9;
        /// The cosine between a line and the way to or from a charge that counts as head-on.
        HEAD_ON: f32 = 0.8;
        /// A cubic that took the place of two may take in a third, if it used less than this share
        /// of its tolerance.
        MERGE_AGAIN: f32 = 0.3;
        /// A line runs to its sink in one span once it points at it closely enough, the sink's own
        /// field is within `LANDING_SHARE` of the whole, and nothing else is near.
        LANDING_SHARE: f32 = 0.25;
        /// A line this close to a surface that it heads into ends on it.
        SURFACE_SKIN: f32 = 2e-4;
        /// So does one that is stuck this close to metal. Within a cell of a sheet's edge, the grid's field may
        /// meet itself short of the metal.
        EDGE_REACH: f32 = 5e-3;
        /// A line that heads for a surface at a smaller cosine than this is taken to graze it.
        GRAZING: f32 = 0.25;
        /// The same for a dielectric's surface, along which lines often run.
        GRAZING_AN_INTERFACE: f32 = 0.05;
        /// From afar a body's field is too faint to warn of it, so a step covers only this share of
        /// the way, unless that is less than this much.
        FAR_APPROACH: f32 = 0.5;
        /// In a cloud that absorbs it, a step takes about this share of a line's flux at most, and
        /// covers at most this share of the cloud's size. The line ends when it is this close to due.
        DRAIN_IN_A_STEP: f32 = 0.2;
        CLOUD_IN_A_STEP: f32 = 0.1;
        DRAINED: f32 = 1e-3;
        /// The field among bodies is divided by the sources' weight in it, but by no less than this.
        FAINTEST_WEIGHT: f32 = 1e-6;
        /// A line is at a null when its steps shrink below this share of the clearance, or below
        /// `SLOW_STEP` in a field under `WEAK_FIELD` times the nearest charge's own.
        STALLED_STEP: f32 = 2e-5;
        SLOW_STEP: f32 = 4e-3;
        WEAK_FIELD: f32 = 2e-4;
        /// A step under this share of the distance from the origin moves nothing in f32.
        SHORTEST_STEP: f32 = f32::EPSILON;
        /// Below this share of the nearest charge's own field, a direction is rounding noise.
        LOST_FIELD: f32 = 1e-6;

        /// Threads in a block of the tracing kernels.
        BLOCK: u32 = 128;
        /// Blocks that the tracing kernels leave room for on one multiprocessor.
        BLOCKS_RESIDENT: u32 = 4;
        /// Charges in one shared-memory tile.
        TILE: u32 = 256;
        /// Rows that a warp takes from the step log at a time.
        LOG_RUN: u32 = 4;
        /// Lines whose knots one block of the packing kernel counts.
        PACK_BLOCK: u32 = 256;
        /// A team's sum is cut into slices, one to a warp: at most so many, of at least so many charges.
        TEAM_SLICES: u32 = 512;
        TEAM_SLICE: u32 = 1024;
    }

    tables {
        /// Dormand and Prince's 5(4) pair: six rows of six weights, the last being the step itself.
        STAGE_WEIGHTS: [f32; 36] = [
            1. / 5., 0., 0., 0., 0., 0.,
            3. / 40., 9. / 40., 0., 0., 0., 0.,
            44. / 45., -56. / 15., 32. / 9., 0., 0., 0.,
            19372. / 6561., -25360. / 2187., 64448. / 6561., -212. / 729., 0., 0.,
            9017. / 3168., -355. / 33., 46732. / 5247., 49. / 176., -5103. / 18656., 0.,
            35. / 384., 0., 500. / 1113., 125. / 192., -2187. / 6784., 11. / 84.,
        ];
        /// How far into the step each stage lies.
        STAGE_TIMES: [f32; 6] = [0., 1. / 5., 3. / 10., 4. / 5., 8. / 9., 1.];
        /// The fifth-order step less the fourth-order one.
        ERROR_WEIGHTS: [f32; 7] = [
            71. / 57600., 0., -71. / 16695., 71. / 1920., -17253. / 339_200., 22. / 525., -1. / 40.,
        ];
        /// The middle of the step's chord less the middle of the line, by Shampine's interpolant.
        SAG_WEIGHTS: [f32; 7] = [
            -0.054_561_403, 0., -0.167_214_04, 0.355_345_43, -0.220_120_77, 0.110_455_08, -0.023_904_309,
        ];
    }

    /// A point charge. The largest has a size of at most 1.
    struct Source align(16) {
        at: [f32; 3],
        q: f32,
    }

    /// A seed in local coordinates.
    struct Start align(16) {
        at: [f32; 3],
        flags: u32,
    }

    /// A point of a line, with its tangent as `compute::lines::Knot` packs it.
    struct PackedKnot align(16) {
        at: [f32; 3],
        tangent: u32,
    }

    /// What is known of a traced line besides its knots.
    struct Tail align(8) {
        /// The knots in this batch up to the end of this line.
        knots_so_far: u32,
        /// Where tracing stopped.
        end: i32,
    }

    /// How closely lines follow the field.
    struct Accuracy {
        /// The error allowed in a step's end point, for each unit of its length.
        step_tolerance: f32,
        /// The same for the middle of the cubic that is drawn for the step.
        curve_tolerance: f32,
        /// The same for a cubic that takes the place of two. Zero keeps every knot.
        merge_tolerance: f32,
        /// A step away from a charge is at most this many times its distance from it. The error
        /// estimate is too hopeful on such steps.
        retreat: f32,
        /// How closely a line must point at its sink to run to it in one span, and how many times
        /// further off than the sink everything else must be.
        landing_cosine: f32,
        landing_room: f32,
    }

    /// What a job asks of every line.
    struct Rules {
        accuracy: Accuracy,
        background: [f32; 3],
        bounds_centre: [f32; 3],
        bounds_radius: f32,
        capture_radius: f32,
        /// Whether the field falls as 1/r and ignores z.
        two_d: u32,
        /// Whether every charge has z = 0, so that a line in that plane must stay in it.
        flat: u32,
    }

    /// A line as it stands before its first step.
    struct Launch align(16) {
        direction: [f32; 3],
        step: f32,
        clearance: f32,
        noise: f32,
        from_source: f32,
        /// `END_UNFINISHED`, unless the line ended where it began.
        end: i32,
    }

    /// What the kernels of one pass count. It starts as zeros.
    struct Progress {
        lines_taken: u32,
        log_used: u32,
        /// The lines from the first one that was unfinished or found no room, to the pass's end.
        lines_left: u32,
        /// The knots of the lines before those.
        knots: u32,
    }

    /// One slice's share of a team's sum.
    struct Share align(16) {
        field: [f32; 3],
        nearest_index: u32,
        nearest: f32,
        second: f32,
        padding: [f32; 2],
    }

    /// The arguments of every kernel in a pass.
    struct Pass {
        /// Padded to whole tiles.
        sources: Ptr<Source>,
        /// The scene's index of each source.
        source_ids: Ptr<u32>,
        far_field: FarField,
        /// The scene's shapes and bodies.
        extended: Ptr<u8>,
        /// Null in a scene without them.
        bodies: Ptr<Bodies>,
        starts: Ptr<Start>,
        /// The order in which lanes take lines, or null for their own.
        order: Ptr<u32>,
        launches: Ptr<Launch>,
        /// For each line its first and last knot.
        ends: Ptr<PackedKnot>,
        /// Each line's own count of knots at first, and the running count once packed.
        tails: Ptr<Tail>,
        /// The step log's planes. A row is one step of one warp, and has a column for each lane.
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
        /// Each team's barrier. It starts as zeros.
        arrivals: Ptr<u32>,
        shares: Ptr<Share>,
        source_count: u32,
        lines: u32,
        log_capacity: u32,
        packed_capacity: u32,
        /// Blocks that share each line's sum.
        team_size: u32,
        rules: Rules,
        padding: u32,
    }
}
