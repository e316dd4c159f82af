//! The size of a job, and the method that suits it.
//!
//! Costs are counted in pairs: the time that one charge takes in one direct sum. The method follows
//! from the whole job and these constants alone, so no budget or shard can change a result's bits.

use serde::Serialize;

use crate::far_field;

/// Field evaluations along an average line.
const EVALUATIONS_PER_LINE: f64 = 70.0;
/// What an evaluation costs besides its charges.
const EVALUATION_OVERHEAD: f64 = 10.0;
/// Shapes and bodies are evaluated lane by lane.
const EXTENDED_EVALUATION: f64 = 600.0;
/// With a lane to a line, fewer lines than this take a large card as long as this many.
const LINES_THAT_FILL_A_CARD: f64 = 65_536.0;
/// A team's charges come from memory and not from a shared tile, and each sum ends at a barrier.
const TEAM_PAIR: f64 = 3.5;
const TEAM_BARRIER: f64 = 1e4;
/// For each thread.
const SKETCH_PAIRS: f64 = 2e8;
const MIN_SKETCH_LINES: u64 = 32;

/// How the charges' field is summed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    /// Each lane sums every charge for a line of its own.
    Direct,
    /// Several blocks share each line's sum, so that a few lines fill a card.
    Teams,
    /// Each lane reads an expansion and a short list from a tree that is built first.
    FarField,
}

/// What the planner needs to know of a job.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Workload {
    pub charges: u64,
    /// The lines of the whole job.
    pub job_lines: u64,
    /// The lines to plan for: fewer for a shard, or for one of several workers.
    pub lines: u64,
    /// Whether the field falls as 1/r, for which there is no far field.
    pub two_d: bool,
    /// Whether this is a sketch: the job's first few lines, summed directly and in one pass.
    pub sketch: bool,
    /// Whether there are shapes or bodies, and the bytes that a card needs to hold them.
    pub extended: bool,
    pub extended_bytes: u64,
    /// What solving the bodies holds at its peak.
    pub solver_bytes: u64,
    /// What a card needs to hold their solved field.
    pub table_bytes: u64,
}

/// What the far field costs on one kind of device.
pub(crate) struct FarFieldCost {
    evaluation: f64,
    charge_at_one_level: f64,
    start: f64,
}

impl FarFieldCost {
    const CPU: Self = Self { evaluation: 240.0, charge_at_one_level: 9000.0, start: 2e6 };
    const CUDA: Self = Self { evaluation: 110.0, charge_at_one_level: 4600.0, start: 1e9 };

    pub(crate) fn on(cuda: bool) -> &'static Self {
        if cuda { &Self::CUDA } else { &Self::CPU }
    }

    pub(crate) fn pairs(&self, charges: u64, evaluations: f64) -> f64 {
        let levels = 3.0 + (charges.max(1) as f64).log(8.0);
        self.start
            + charges as f64 * levels * self.charge_at_one_level
            + evaluations * self.evaluation
    }
}

impl Workload {
    /// Point charges in three dimensions, traced whole by one worker.
    pub fn new(charges: u64, lines: u64) -> Self {
        Self {
            charges,
            job_lines: lines,
            lines,
            two_d: false,
            sketch: false,
            extended: false,
            extended_bytes: 0,
            solver_bytes: 0,
            table_bytes: 0,
        }
    }

    /// The job that costs as much as asking for the field at this many points.
    pub(crate) fn of_samples(charges: u64, points: usize, two_d: bool) -> Self {
        Self { two_d, ..Self::new(charges, (points as f64 / EVALUATIONS_PER_LINE).ceil() as u64) }
    }

    pub fn method(&self, cuda: bool) -> Method {
        self.cheapest(cuda).0
    }

    /// The cost of the whole job by its best method.
    pub(crate) fn pairs(&self, cuda: bool) -> f64 {
        self.cheapest(cuda).1 + self.evaluations() * self.overhead()
    }

    /// The cost of one more line, once anything that the method builds is there.
    pub(crate) fn pairs_per_line(&self, cuda: bool) -> f64 {
        let sum = match self.method(cuda) {
            Method::Direct => self.charges as f64,
            Method::Teams => self.team_sum(),
            Method::FarField => FarFieldCost::on(cuda).evaluation,
        };
        EVALUATIONS_PER_LINE * (sum + self.overhead())
    }

    /// A sketch that the CPU can show in about two frames, if the far field would take much longer.
    pub(crate) fn sketch(&self, threads: usize) -> Option<Self> {
        let (affordable, sketch) = (SKETCH_PAIRS * threads as f64, Self { sketch: true, ..*self });
        let lines = ((affordable / sketch.pairs_per_line(false)) as u64).max(MIN_SKETCH_LINES);
        let is_slow = FarFieldCost::CPU.pairs(self.charges, 0.0) > 2.0 * affordable;
        (is_slow && self.method(false) == Method::FarField && lines < self.lines)
            .then_some(Self { lines, ..sketch })
    }

    pub(crate) fn tree_size(&self) -> far_field::Size {
        far_field::Size::new(self.charges, self.evaluations())
    }

    fn evaluations(&self) -> f64 {
        self.job_lines as f64 * EVALUATIONS_PER_LINE
    }

    fn team_sum(&self) -> f64 {
        self.charges as f64 * TEAM_PAIR + TEAM_BARRIER
    }

    fn overhead(&self) -> f64 {
        if self.extended { EXTENDED_EVALUATION } else { EVALUATION_OVERHEAD }
    }

    fn cheapest(&self, cuda: bool) -> (Method, f64) {
        let lanes = (self.job_lines as f64).max(if cuda { LINES_THAT_FILL_A_CARD } else { 0.0 });
        let direct = lanes * EVALUATIONS_PER_LINE * self.charges as f64;
        let teams = self.evaluations() * self.team_sum();
        let many_charges = self.charges >= u64::from(kernels::trace::TEAM_SLICE);
        let summed = if cuda && many_charges && teams < direct {
            (Method::Teams, teams)
        } else {
            (Method::Direct, direct)
        };
        let far = FarFieldCost::on(cuda).pairs(self.charges, self.evaluations());
        if !self.two_d && !self.sketch && far < summed.1 { (Method::FarField, far) } else { summed }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_slow_far_field_is_sketched_first() {
        let sketch = Workload::new(16_000, 8000).sketch(2).unwrap();
        assert_eq!((sketch.method(false), sketch.job_lines), (Method::Direct, 8000));
        assert!((100..1000).contains(&sketch.lines));
        assert_eq!(Workload::new(16_000, 8000).sketch(64), None);
        assert_eq!(Workload::new(20, 1 << 20).sketch(2), None);
    }

    #[test]
    fn the_method_follows_the_whole_job() {
        assert_eq!(Workload::new(8, 1 << 20).method(true), Method::Direct);
        assert_eq!(Workload::new(1 << 20, 10).method(true), Method::Teams);
        assert_eq!(Workload::new(1 << 20, 10).method(false), Method::Direct);
        let large = Workload::new(1 << 14, 1 << 18);
        assert_eq!(large.method(true), Method::FarField);
        assert_eq!(Workload { lines: 1, ..large }.method(false), Method::FarField);
        assert_eq!(Workload { two_d: true, ..large }.method(false), Method::Direct);
    }
}
