//! Constants and structs that the CUDA and CPU tracers share.
//!
//! Lengths are local: the charges lie within about one unit of the origin. A line's *clearance* is
//! its distance to the nearest charge or surface.

use crate::layout::shared;

shared! {
    constants {
        /// Where a line ends. A code of zero or more is the index of a charge or shape.
        END_INFINITY: i32 = -1;
        END_NULL: i32 = -2;
        END_SEED: i32 = -3;
        END_GAVE_UP: i32 = -5;
        /// The line has not ended yet, or its pass's step log filled up.
        END_UNFINISHED: i32 = -6;
        /// On a molecule's surface, and among the ions round it.
        END_SURFACE: i32 = -7;
        END_SOLVENT: i32 = -8;
        /// Body `k` is `END_FIRST_BODY - k`.
        END_FIRST_BODY: i32 = -16;
        /// The scale of a packed tangent's two 16-bit octahedral coordinates.
        TANGENT_SCALE: f32 = 32767.0;

        /// Set in a seed's flags to trace against the field.
        FLAG_AGAINST: u32 = 1;
        /// Set in a seed's flags to drop the line unless it reaches the bounds.
        FLAG_MUST_ESCAPE: u32 = 2;
        /// From this bit up, the flags hold the transmittance at which the line ends in space
        /// charge, as a binary fraction.
        TRANSMITTANCE_SHIFT: u32 = 22;

        /// Steps, rejected ones included, after which a line gives up.
        MAX_STEPS: u32 = (1 << ORDINAL_BITS) - 2;
        /// A logged knot's owner packs its line's index above this many bits of its own index.
        ORDINAL_BITS: u32 = 11;
        /// The owner of an empty slot in the step log.
        NO_OWNER: u32 = u32::MAX;
        /// Added to every squared distance, so that 1/r³ stays finite.
        SOFTENING: f32 = 1e-22;
        /// Where padding charges lie. They have no charge.
        FAR_AWAY: f32 = 1e9;
        /// No charge lies further from the local origin than this.
        SCENE_RADIUS: f32 = 1.25;

        /// A step shorter than this fraction of the clearance is allowed the error of one that
        /// long, which lets a line cross a discontinuity in the field.
        MIN_ERROR_LENGTH: f32 = 0.05;
        /// The relative noise of an f32 sum, and of an f32 position, as the error estimate sees them.
        SUM_NOISE: f32 = 2e-7;
        POSITION_NOISE: f32 = 2e-8;
        /// Step-size control: the safety factor, and the limits on one step's ratio to the last.
        STEP_SAFETY: f32 = 0.8;
        MIN_GROWTH: f32 = 0.2;
        MAX_GROWTH: f32 = 5.0;
        /// A step covers at most this fraction of the distance to a charge or surface ahead.
        MAX_APPROACH: f32 = 0.9;
        /// Above this cosine with the radius from a charge, a line counts as moving radially.
        RADIAL_COSINE: f32 = 0.8;
        /// A charge *dominates* where the rest of the field is under this fraction of the total. Steps
        /// there take its integrating factor.
        MAX_STRAY_FIELD: f32 = 0.6;
        /// A step away from it covers at most this fraction of the distance at which a uniform stray field
        /// would match its own.
        DOMINATED_STEP: f32 = 0.3;
        /// A cubic that replaced two may merge with a third, if its error was under this fraction
        /// of the tolerance.
        REMERGE_FRACTION: f32 = 0.3;
        /// A line is extrapolated to its sink only where the sink's field is within this fraction
        /// of the total. `Accuracy` holds the other conditions.
        SINK_FIELD_TOLERANCE: f32 = 0.25;
        /// A line this close to a surface that it heads into ends on it.
        SURFACE_TOLERANCE: f32 = 2e-4;
        /// A line that heads for a surface at a smaller cosine than this is taken to graze it.
        GRAZING_COSINE: f32 = 0.25;
        /// The same for the surface of a charged volume, which lines cross.
        INTERFACE_GRAZING_COSINE: f32 = 0.05;
        /// Step-size control can't detect a distant body, so a step covers at most this fraction of
        /// the distance to it, or this length if that is more.
        MAX_FAR_APPROACH: f32 = 0.5;
        /// In absorbing space charge, a step covers at most this optical depth.
        MAX_DEPTH_STEP: f32 = 0.2;
        /// It also covers at most this fraction of the region's size.
        SPACE_CHARGE_STEP: f32 = 0.1;
        /// A line ends when it has this little optical depth left.
        MIN_OPTICAL_DEPTH: f32 = 1e-3;
        /// A line need not turn at a null of even order, so only the field's magnitude shows that a
        /// step has passed one. A step is refused if the field within it dips below this fraction
        /// of that at its weaker end,
        MAX_DIP: f32 = 0.5;
        /// or below this fraction of that at its start.
        MAX_FALL: f32 = 0.01;
        /// A step whose integrating factor passes this shows mostly the fall of its charge's own field.
        /// It may fall by so much more, and is no sign of a null.
        MAX_NULL_SPREAD: f32 = 4.0;
        /// A line is near a null if its field would fall to zero within this fraction of the clearance.
        NEAR_NULL: f32 = 0.15;
        /// Its next step then covers at most this fraction of that length,
        NULL_APPROACH: f32 = 0.7;
        /// or this fraction of the last step, if that is more.
        NULL_MIN_GROWTH: f32 = 0.33;
        /// It ends there if, one clearance away, it was aimed at the null to within this angle.
        /// Rounding a seed turns a line by almost as much, so its side would be down to chance.
        NULL_AIM: f32 = 2.25e-4;
        /// The aim is judged once the line points away from the null by an angle with this sine.
        NULL_TURN_SINE: f32 = 0.15;
        /// From this sine on, one step can turn the whole corner, so the line is judged as if it had that one.
        NULL_MIN_TURN_SINE: f32 = 0.07;
        /// Past this sine, the line's course no longer tells what kind of null it is.
        NULL_FIT_SINE: f32 = 0.5;
        /// Past this one, a line that came along a first-order null's spine turns as fast as one in its fan.
        FAN_FIT_SINE: f32 = 0.25;
        /// The highest order of null that is recognised, and the highest power of the distance by
        /// which a line is taken to diverge from the fan plane of a first-order one.
        MAX_NULL_ORDER: f32 = 32.0;
        MAX_FAN_POWER: f32 = 3.0;
        /// Higher terms make a null's order look larger, by about this much.
        NULL_ORDER_BIAS: f32 = 0.2;
        /// Two steps agree on the order if they differ by at most this fraction of it.
        NULL_ORDER_TOLERANCE: f32 = 0.25;
        /// A line that never turns ends where the field is this fraction of that a clearance away.
        NULL_ARRIVAL: f32 = 1e-3;
        /// A line is also at a null when its steps shrink below this fraction of the clearance, or
        /// below `SLOW_STEP` of it in a field under `WEAK_FIELD` times the nearest charge's own.
        STALLED_STEP: f32 = 2e-5;
        SLOW_STEP: f32 = 4e-3;
        WEAK_FIELD: f32 = 2e-4;
        /// A step under this fraction of the distance from the origin is lost to f32 rounding.
        MIN_STEP: f32 = f32::EPSILON;
        /// Below this fraction of the nearest charge's own field, a direction is rounding noise.
        NOISE_FLOOR: f32 = 1e-6;

        /// Threads in a block of the tracing kernels.
        BLOCK: u32 = 128;
        /// Resident blocks per multiprocessor, for the tracing kernels' launch bounds.
        BLOCKS_PER_SM: u32 = 4;
        /// Charges in one shared-memory tile.
        TILE: u32 = 256;
        /// Rows of the step log that a warp claims with one atomic.
        LOG_CHUNK_ROWS: u32 = 4;
        /// Lines whose knots one block of the packing kernel counts.
        PACK_BLOCK: u32 = 256;
        /// A team's sum is cut into at most this many slices, one to a warp.
        MAX_SLICES: u32 = 512;
        /// The minimum number of charges in a slice.
        MIN_SLICE_SIZE: u32 = 1024;
    }

    tables {
        /// The Butcher tableau of the Dormand-Prince 5(4) pair, six rows of six. The last row gives
        /// the step itself.
        STAGE_WEIGHTS: [f32; 36] = [
            1. / 5., 0., 0., 0., 0., 0.,
            3. / 40., 9. / 40., 0., 0., 0., 0.,
            44. / 45., -56. / 15., 32. / 9., 0., 0., 0.,
            19372. / 6561., -25360. / 2187., 64448. / 6561., -212. / 729., 0., 0.,
            9017. / 3168., -355. / 33., 46732. / 5247., 49. / 176., -5103. / 18656., 0.,
            35. / 384., 0., 500. / 1113., 125. / 192., -2187. / 6784., 11. / 84.,
        ];
        /// The tableau's nodes: how far into the step each stage lies.
        STAGE_TIMES: [f32; 6] = [0., 1. / 5., 3. / 10., 4. / 5., 8. / 9., 1.];
        /// The embedded error estimate: the fifth-order weights minus the fourth-order ones.
        ERROR_WEIGHTS: [f32; 7] = [
            71. / 57600., 0., -71. / 16695., 71. / 1920., -17253. / 339_200., 22. / 525., -1. / 40.,
        ];
        /// The chord's midpoint minus the line's midpoint, by Shampine's dense output.
        MIDPOINT_WEIGHTS: [f32; 7] = [
            -0.054_561_403, 0., -0.167_214_04, 0.355_345_43, -0.220_120_77, 0.110_455_08, -0.023_904_309,
        ];
    }

    /// A point charge, scaled so that |q| is at most 1.
    struct Source align(16) {
        at: [f32; 3],
        q: f32,
    }

    /// A seed in local coordinates.
    struct LocalSeed align(16) {
        at: [f32; 3],
        flags: u32,
    }

    /// A point of a line, with its tangent as `compute::lines::Knot` packs it.
    struct PackedKnot align(16) {
        at: [f32; 3],
        tangent: u32,
    }

    /// What is known of a traced line besides its knots.
    struct LineSummary align(8) {
        /// The inclusive prefix sum of the knot counts of this batch's lines.
        cumulative_knots: u32,
        /// Where tracing stopped.
        end: i32,
    }

    /// How closely lines follow the field.
    struct Accuracy {
        /// The error allowed in a step's end point, per unit step length.
        step_tolerance: f32,
        /// The same for the midpoint of the cubic that is drawn for the step.
        curve_tolerance: f32,
        /// The same for a cubic that replaces two. Zero keeps every knot.
        merge_tolerance: f32,
        /// A step away from a charge is at most this many times its distance from it, since the
        /// embedded estimate is too low on such steps.
        max_outward_step: f32,
        /// The same where that charge dominates, and the estimate holds.
        max_dominated_step: f32,
        /// A line is extrapolated to its sink only if it points at it with at least this cosine.
        sink_cosine: f32,
        /// Everything else must also be this many times further away than the sink.
        sink_isolation: f32,
    }

    /// The parameters that all of a job's lines share.
    struct TraceParams {
        accuracy: Accuracy,
        background: [f32; 3],
        bounds_centre: [f32; 3],
        bounds_radius: f32,
        capture_radius: f32,
        /// Whether the field falls as 1/r and ignores z.
        two_d: u32,
        /// Whether every charge has z = 0, so that a line in that plane must stay in it.
        flat: u32,
        /// Whether these are lines of E, which may end on a dielectric's faces.
        ends_on_dielectrics: u32,
    }

    /// The part of a line's state that its first field evaluation gives.
    struct InitialState align(16) {
        /// The field times the line's sign.
        field: [f32; 3],
        step: f32,
        clearance: f32,
        noise: f32,
        radial: [f32; 3],
        inv_radius: f32,
        /// `END_UNFINISHED`, unless the line ended where it began.
        end: i32,
        padding: u32,
    }

    /// One slice's part of a team's sum.
    struct PartialSum align(16) {
        field: [f32; 3],
        nearest_index: u32,
        nearest_sq: f32,
        second_sq: f32,
        padding: [f32; 2],
    }
}
