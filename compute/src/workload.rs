//! The size of a job, and the cost model that chooses its summation method.
//!
//! Costs are counted in pairs: the time that one charge takes in one direct sum. The method follows
//! from the whole job and each backend's fixed costs alone, so no budget or shard can change a
//! result's bits.

use serde::Serialize;

/// Field evaluations along an average line.
const EVALUATIONS_PER_LINE: f64 = 70.0;
/// The steps of such a line, at six evaluations each.
pub(crate) const STEPS_PER_LINE: f64 = EVALUATIONS_PER_LINE / 6.0;
/// What an evaluation costs besides its charges.
const EVALUATION_OVERHEAD: f64 = 10.0;
/// The same among shapes and bodies, which cost from a few tens to some thousands.
const EXTENDED_OVERHEAD: f64 = 600.0;
/// A deeper tree costs no more for each charge, since its upper levels take proxies.
const MAX_TREE_LEVELS: f64 = 7.5;
/// What each thread can spend on a sketch.
const SKETCH_PAIRS: f64 = 2e8;
const MIN_SKETCH_LINES: u64 = 32;

/// How the charges' field is summed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    /// Each lane sums every charge for a line of its own.
    Direct,
    /// Several blocks share each line's sum, so that a few lines fill a GPU.
    Teams,
    /// Each lane reads an expansion and a near list from an octree that is built first.
    FarField,
}

/// What the planner needs to know of a job.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Workload {
    /// The point charges, after coincident ones are merged.
    pub charges: u64,
    /// The lines of the whole job.
    pub job_lines: u64,
    /// The lines to plan for: fewer for a shard, or for one of several workers.
    pub lines: u64,
    /// Whether the field falls as 1/r.
    pub two_d: bool,
    /// Whether the lines are for a plane figure, and so have more knots.
    #[serde(skip)]
    pub(crate) is_planar: bool,
    /// Whether this is a sketch: the job's first few lines, summed directly and in one pass.
    pub sketch: bool,
    /// Whether there are shapes or bodies.
    pub extended: bool,
    /// Whether there are bodies.
    #[serde(skip)]
    pub(crate) has_bodies: bool,
    /// The size of the shapes, for a device that needs its own copy.
    pub shape_bytes: u64,
    /// The size of the solved bodies, likewise.
    pub body_bytes: u64,
    /// What solving the bodies holds at its peak.
    pub solver_bytes: u64,
    /// Whether the field is wanted at points, and not to follow lines.
    #[serde(skip)]
    pub(crate) is_sampling: bool,
}

/// What each method costs on one backend, as measured.
pub(crate) struct Costs {
    /// With a lane to each line, fewer lines than this take as long as this many.
    pub lines_to_fill_device: f64,
    /// Among more charges than this, a lane to each line is ruled out.
    pub max_direct_charges: u64,
    /// The cost of one sum over so many charges by a team, where the backend can do that.
    pub team_sum: fn(u64) -> Option<f64>,
    /// Among bodies, up to this many lines each get a team.
    pub max_team_lines_among_bodies: Option<u64>,
    /// The far field's fixed cost.
    pub tree_setup: f64,
    /// Its cost for each charge at each level.
    pub tree_insertion: f64,
    /// The cost of reading it at one point.
    pub tree_lookup: f64,
}

impl Costs {
    fn tree_build(&self, charges: u64) -> f64 {
        let levels = (3.0 + (charges.max(1) as f64).log(8.0)).min(MAX_TREE_LEVELS);
        self.tree_setup + charges as f64 * levels * self.tree_insertion
    }
}

/// What one method costs for a job.
struct Estimate {
    method: Method,
    total: f64,
    per_evaluation: f64,
}

impl Workload {
    /// Point charges in three dimensions, traced whole by one worker.
    pub fn new(charges: u64, lines: u64) -> Self {
        Self { charges, job_lines: lines, lines, ..Self::default() }
    }

    /// The job that costs as much as sampling the field at this many points.
    pub(crate) fn of_samples(charges: u64, points: usize, two_d: bool) -> Self {
        let lines = (points as f64 / EVALUATIONS_PER_LINE).ceil() as u64;
        Self { two_d, is_sampling: true, ..Self::new(charges, lines) }
    }

    pub(crate) fn method(&self, costs: &Costs) -> Method {
        self.cheapest(costs).method
    }

    /// The cost of the whole job by its best method.
    pub(crate) fn pairs(&self, costs: &Costs) -> f64 {
        self.cheapest(costs).total + self.evaluations() * self.overhead()
    }

    /// The cost of one more line, once any tree is built.
    pub(crate) fn pairs_per_line(&self, costs: &Costs) -> f64 {
        EVALUATIONS_PER_LINE * (self.cheapest(costs).per_evaluation + self.overhead())
    }

    /// A sketch that takes about two frames, if building the far field would take much longer.
    pub(crate) fn sketch(&self, costs: &Costs, threads: usize) -> Option<Self> {
        let (affordable, sketch) = (SKETCH_PAIRS * threads as f64, Self { sketch: true, ..*self });
        let lines = ((affordable / sketch.pairs_per_line(costs)) as u64).max(MIN_SKETCH_LINES);
        let is_slow = costs.tree_build(self.charges) > 2.0 * affordable;
        (is_slow && self.method(costs) == Method::FarField && lines < self.lines)
            .then_some(Self { lines, ..sketch })
    }

    pub(crate) fn evaluations(&self) -> f64 {
        self.job_lines as f64 * EVALUATIONS_PER_LINE
    }

    fn overhead(&self) -> f64 {
        if self.extended { EXTENDED_OVERHEAD } else { EVALUATION_OVERHEAD }
    }

    fn cheapest(&self, costs: &Costs) -> Estimate {
        let estimate = |method, fixed: f64, evaluations: f64, per_evaluation: f64| Estimate {
            method,
            total: fixed + evaluations * per_evaluation,
            per_evaluation,
        };
        let lanes = (self.job_lines as f64).max(costs.lines_to_fill_device);
        let lanes = if self.charges > costs.max_direct_charges { f64::INFINITY } else { lanes };
        let direct =
            estimate(Method::Direct, 0.0, lanes * EVALUATIONS_PER_LINE, self.charges as f64);
        let (evaluations, build) = (self.evaluations(), costs.tree_build(self.charges));
        let teams = (costs.team_sum)(self.charges);
        let teams = teams.map(|sum| estimate(Method::Teams, 0.0, evaluations, sum));
        let far_field = (!self.sketch)
            .then(|| estimate(Method::FarField, build, evaluations, costs.tree_lookup));
        let others = teams.into_iter().chain(far_field);
        let best =
            others.fold(direct, |best, other| if other.total < best.total { other } else { best });
        // A warp sums the bodies' panels for each of its lanes in turn, which a few lines would wait for.
        let is_few = self.has_bodies && Some(self.job_lines) <= costs.max_team_lines_among_bodies;
        if is_few && best.method == Method::Direct {
            return Estimate { method: Method::Teams, ..best };
        }
        best
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::{cpu, cuda};

    const CPU: &Costs = &cpu::MODEL.costs;
    const CUDA: &Costs = &cuda::MODEL.costs;

    #[test]
    fn only_a_slow_far_field_is_sketched_first() {
        let sketch = Workload::new(100_000, 8000).sketch(CPU, 2).unwrap();
        assert_eq!((sketch.method(CPU), sketch.job_lines), (Method::Direct, 8000));
        assert!((40..400).contains(&sketch.lines));
        assert_eq!(Workload::new(100_000, 8000).sketch(CPU, 64), None);
        assert_eq!(Workload::new(20, 1 << 20).sketch(CPU, 2), None);
    }

    #[test]
    fn the_method_follows_the_whole_job() {
        assert_eq!(Workload::new(8, 1 << 20).method(CUDA), Method::Direct);
        assert_eq!(Workload::new(1 << 20, 10).method(CUDA), Method::Teams);
        assert_eq!(Workload::new(1 << 20, 10).method(CPU), Method::Direct);
        let among_bodies = |lines| Workload { has_bodies: true, ..Workload::new(0, lines) };
        assert_eq!(
            [30, 1 << 20].map(|it| among_bodies(it).method(CUDA)),
            [Method::Teams, Method::Direct]
        );
        assert_eq!(among_bodies(30).method(CPU), Method::Direct);
        let vast = Workload { two_d: true, ..Workload::new(1 << 23, 1 << 20) };
        assert_eq!((vast.method(CUDA), vast.method(CPU)), (Method::FarField, Method::FarField));
        let large = Workload::new(1 << 14, 1 << 18);
        assert_eq!(large.method(CUDA), Method::FarField);
        assert_eq!(Workload { lines: 1, ..large }.method(CPU), Method::FarField);
    }
}
