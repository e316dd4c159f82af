//! What happened in a run, gathered from its events.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use compute::platform::Instant;
use compute::run::{Event, LaneUse, SegmentTiming, Started, Stats, WorkerPlan};

/// A stretch of time since the run began.
pub type Interval = Range<Duration>;

/// The three things that happen to a pass's lines, each on hardware of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    Kernel,
    Copy,
    Upload,
}

impl Activity {
    pub const ALL: [Self; 3] = [Self::Kernel, Self::Copy, Self::Upload];

    pub fn name(self) -> &'static str {
        match self {
            Self::Kernel => "Kernel",
            Self::Copy => "Copy",
            Self::Upload => "Upload",
        }
    }
}

/// One batch of lines on its way.
#[derive(Clone, Debug, PartialEq)]
pub struct Pass {
    pub timing: SegmentTiming,
    /// When it was handed to the renderer, if it was.
    pub upload: Option<Interval>,
}

impl Pass {
    pub fn interval(&self, activity: Activity) -> Option<Interval> {
        match activity {
            Activity::Kernel => Some(self.timing.kernel.clone()),
            Activity::Copy => Some(self.timing.copy.clone()),
            Activity::Upload => self.upload.clone(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Recording {
    pub started: Arc<Started>,
    /// As they now stand, after any replanning.
    pub workers: Vec<WorkerPlan>,
    pub passes: Vec<Pass>,
    /// How many are ahead in the broker's queue, while it waits.
    pub waiting: Option<usize>,
    pub finished: Option<Stats>,
    /// Uploads whose passes have not been reported yet, by first seed. A batch precedes its timing.
    uploads: Vec<(usize, Interval)>,
}

impl Recording {
    /// Adds an event to the latest run's recording, or starts the next.
    pub fn follow(latest: &mut Option<Self>, event: &Event) {
        match (event, latest.as_mut()) {
            (Event::Started(started), _) => *latest = Some(Self::new(started)),
            (_, Some(recording)) => recording.observe(event),
            (_, None) => {}
        }
    }

    fn new(started: &Arc<Started>) -> Self {
        Self {
            started: Arc::clone(started),
            workers: started.workers.clone(),
            passes: Vec::new(),
            waiting: None,
            finished: None,
            uploads: Vec::new(),
        }
    }

    fn observe(&mut self, event: &Event) {
        match event {
            Event::Waiting { ahead, .. } => self.waiting = Some(*ahead),
            Event::Replanned { worker, plan } => match self.workers.get_mut(*worker) {
                Some(old) => old.clone_from(plan),
                None => self.workers.push((**plan).clone()),
            },
            Event::Segment(timing) => {
                let index = self.uploads.iter().position(|(seed, _)| *seed == timing.seeds.start);
                let upload = index.map(|index| self.uploads.swap_remove(index).1);
                self.passes.push(Pass { timing: timing.clone(), upload });
                self.waiting = None;
            }
            Event::Finished(stats) => self.finished = Some(stats.clone()),
            _ => {}
        }
    }

    /// Notes that the batch of these seeds has been with the renderer from `since` until now.
    pub fn uploaded(&mut self, seeds: Range<usize>, since: Instant) {
        let began = self.started.began;
        self.uploads.push((seeds.start, since.saturating_duration_since(began)..began.elapsed()));
    }

    pub fn passes_of(&self, worker: usize) -> impl Iterator<Item = &Pass> {
        self.passes.iter().filter(move |pass| pass.timing.worker == worker)
    }

    /// The fraction that is done of each of a worker's segments. A quick worker takes more than it planned.
    pub fn progress(&self, worker: usize) -> Vec<f32> {
        let plan = &self.workers[worker].plan;
        let mut lines = vec![0; plan.segments as usize];
        for Pass { timing, .. } in self.passes_of(worker) {
            let segment = timing.segment as usize;
            lines.resize(lines.len().max(segment + 1), 0);
            lines[segment] += timing.seeds.len();
        }
        let fraction = |(segment, done): (u64, usize)| {
            let planned = plan.segment(segment % plan.segments.max(1));
            (done as f32 / (planned.end - planned.start).max(1) as f32).min(1.0)
        };
        (0..).zip(lines).map(fraction).collect()
    }

    /// When the last thing so far ended.
    pub fn length(&self) -> Duration {
        let ends = |pass: &Pass| Activity::ALL.map(|activity| Some(pass.interval(activity)?.end));
        self.passes.iter().flat_map(ends).flatten().max().unwrap_or_default()
    }

    /// Lines and bytes a second, from the first kernel's start to the last copy's end.
    pub fn throughput(&self) -> Option<(f64, f64)> {
        let timings = || self.passes.iter().map(|pass| &pass.timing);
        let Range { start, end } = self.first_passes(usize::MAX);
        let seconds = end.saturating_sub(start).as_secs_f64();
        let lines = timings().map(|timing| timing.seeds.len()).sum::<usize>() as f64;
        let bytes = timings().map(|timing| timing.bytes).sum::<u64>() as f64;
        (seconds > 0.0).then(|| (lines / seconds, bytes / seconds))
    }

    /// How busy a worker's lanes have been.
    pub fn lane_use(&self, worker: usize) -> LaneUse {
        self.passes_of(worker).map(|pass| pass.timing.lane_use).sum()
    }

    /// From the start of the first kernel to the end of the last copy, over the first `count` passes.
    pub fn first_passes(&self, count: usize) -> Interval {
        let timings = || self.passes.iter().take(count).map(|pass| &pass.timing);
        let start = timings().map(|timing| timing.kernel.start).min();
        let end = timings().map(|timing| timing.copy.end.max(timing.kernel.end)).max();
        start.unwrap_or_default()..end.unwrap_or_default()
    }

    /// How long anything of this kind was under way.
    pub fn busy(&self, activity: Activity) -> Duration {
        self.covered(&[activity])
    }

    /// The fraction of an activity's time in which a kernel was running too, so that it cost nothing.
    pub fn hidden(&self, activity: Activity) -> Option<f64> {
        let busy = self.busy(activity);
        let added = self.covered(&[activity, Activity::Kernel]) - self.busy(Activity::Kernel);
        (!busy.is_zero()).then(|| 1.0 - added.div_duration_f64(busy))
    }

    fn covered(&self, activities: &[Activity]) -> Duration {
        let of = |&activity| self.passes.iter().filter_map(move |pass| pass.interval(activity));
        let mut intervals: Vec<Interval> = activities.iter().flat_map(of).collect();
        intervals.sort_by_key(|interval| interval.start);
        let (mut total, mut reached) = (Duration::ZERO, Duration::ZERO);
        for Range { start, end } in intervals {
            total += end.saturating_sub(start.max(reached));
            reached = reached.max(end);
        }
        total
    }
}

#[cfg(test)]
pub(super) mod tests {
    use compute::run::{Backend, Cancel, Request, Runner, Seeds};
    use compute::scene::{Charge, Model, Scene};
    use compute::seed::Seeding;
    use glam::DVec3;

    use super::*;

    /// A real run of several segments.
    pub fn recorded() -> Recording {
        let charges = [1.0, -1.0].map(|q| Charge { at: DVec3::X * q, q });
        let mut request = Request::new(Scene::new(Model::ThreeD, charges.into()));
        request.seeds = Seeds::Automatic(Seeding::with_total(20_000));
        (request.resources.backend, request.resources.multiplicity) = (Backend::Cpu, Some(1));
        let mut recording = None;
        let on_event = |event| {
            Recording::follow(&mut recording, &event);
            if let (Event::Batch(batch), Some(recording)) = (event, &mut recording) {
                recording.uploaded(batch.range(), Instant::now());
            }
        };
        Runner::new().run(&request, &Cancel::new(), on_event).unwrap();
        recording.unwrap()
    }

    #[test]
    fn a_finished_run_has_every_segment_done_and_uploaded() {
        let mut recording = recorded();
        let segments = recording.workers[0].plan.segments as usize;
        assert_eq!(recording.progress(0), vec![1.0; segments]);
        assert!(recording.passes.iter().all(|pass| pass.upload.is_some()));
        let share = recording.lane_use(0).share().unwrap();
        assert!(0.5 < share && share <= 1.0, "{share}");
        recording.passes.pop();
        assert!(recording.progress(0)[segments - 1] < 1.0);
    }

    #[test]
    fn overlap_is_measured_against_all_kernels() {
        let mut recording = recorded();
        let span = |from, to| Duration::from_millis(from)..Duration::from_millis(to);
        let like = recording.passes[0].timing.clone();
        let pass = |kernel, copy| Pass {
            timing: SegmentTiming { kernel, copy, ..like.clone() },
            upload: None,
        };
        recording.passes = vec![pass(span(0, 10), span(10, 13)), pass(span(8, 20), span(20, 21))];
        assert_eq!(recording.busy(Activity::Kernel), Duration::from_millis(20));
        assert_eq!(recording.hidden(Activity::Copy), Some(0.75));
        assert_eq!(recording.hidden(Activity::Upload), None);
        assert_eq!(recording.length(), Duration::from_millis(21));
        assert_eq!(recording.first_passes(1), span(0, 13));
    }
}
