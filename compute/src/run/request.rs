//! What a caller asks for.

use std::ops::Range;
use std::str::FromStr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use glam::DVec3;

use super::RunError;
use crate::cancel::Cancel;
use crate::device::DeviceId;
use crate::memory::plan::{Budget, DEFAULT_STAGING_DEPTH, Transfer, Tuning};
use crate::scene::Scene;
use crate::seed::{Heading, Seeding};

#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    pub scene: Arc<Scene>,
    pub seeds: Seeds,
    /// A line ends this close to a charge. Left out, it follows from the scene's size.
    pub capture_radius: Option<f64>,
    /// A line ends this far from the origin. Left out, it ends far outside the scene.
    pub bounds: Option<f64>,
    pub shard: Option<Shard>,
    pub resources: Resources,
}

impl Request {
    /// Automatic lines with default settings.
    pub fn new(scene: impl Into<Arc<Scene>>) -> Self {
        Self {
            scene: scene.into(),
            seeds: Seeds::Automatic(Seeding::default()),
            capture_radius: None,
            bounds: None,
            shard: None,
            resources: Resources::default(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Seeds {
    Automatic(Seeding),
    /// A line from each point.
    Given {
        points: Arc<[DVec3]>,
        heading: Heading,
    },
}

impl Seeds {
    /// A line from each point, along the field.
    pub fn given(points: impl IntoIterator<Item = DVec3>) -> Self {
        Self::Given { points: points.into_iter().collect(), heading: Heading::Along }
    }
}

/// One of several equal shares of a job. The shares add up to exactly the whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: u32,
    count: u32,
}

impl Shard {
    /// Share `number` of `count`, from 1.
    pub fn new(number: u32, count: u32) -> Option<Self> {
        (1..=count).contains(&number).then(|| Self { index: number - 1, count })
    }

    /// This shard's part of `total` items.
    pub fn of(self, total: usize) -> Range<usize> {
        let edge =
            |index: u32| (total as u128 * u128::from(index) / u128::from(self.count)) as usize;
        edge(self.index)..edge(self.index + 1)
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = |(number, count): (&str, &str)| {
            Self::new(number.trim().parse().ok()?, count.trim().parse().ok()?)
        };
        text.split_once('/').and_then(parse).ok_or("a shard is K/N with K from 1 to N, such as 2/8")
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Backend {
    /// CUDA where there is a driver and the job is large enough to repay it, else the CPU.
    #[default]
    Auto,
    Cuda,
    Cpu,
}

/// Where a job runs, and with how much.
#[derive(Clone, Debug, PartialEq)]
pub struct Resources {
    pub backend: Backend,
    /// The workers that share the job, in place of the backend's one. An entry may repeat.
    pub devices: Vec<DeviceId>,
    /// For each device.
    pub budget: Budget,
    pub multiplicity: Option<u32>,
    pub staging_depth: u32,
    pub transfer: Option<Transfer>,
    /// How long to queue for memory.
    pub wait: Duration,
    /// A lower number goes first.
    pub priority: i32,
}

impl Default for Resources {
    fn default() -> Self {
        Self {
            backend: Backend::Auto,
            devices: Vec::new(),
            budget: Budget::Free,
            multiplicity: None,
            staging_depth: DEFAULT_STAGING_DEPTH,
            transfer: None,
            wait: Duration::from_secs(60),
            priority: 0,
        }
    }
}

impl Resources {
    /// The part that the planner reads.
    pub fn tuning(&self) -> Tuning {
        let Self { budget, multiplicity, staging_depth, transfer, .. } = *self;
        Tuning { budget, multiplicity, staging_depth, transfer }
    }
}

impl Cancel {
    /// Lets a preview stand for a moment before slow work starts, so that a drag never waits for that.
    pub(super) fn rest(&self) -> Result<(), RunError> {
        let until = Instant::now() + Duration::from_millis(60);
        while Instant::now() < until && !self.is_cancelled() {
            std::thread::sleep(Duration::from_millis(1));
        }
        if self.is_cancelled() { Err(RunError::Cancelled) } else { Ok(()) }
    }
}
