//! What a caller asks for.

use std::ops::Range;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use glam::DVec3;

use crate::device::DeviceId;
use crate::memory::plan::{Budget, DEFAULT_STAGING_DEPTH, Transfer, Tuning};
use crate::platform::{BROWSER_CHARGES, BROWSER_LINES, LIMIT_NOTE, limit};
use crate::scene::Scene;
use crate::seed::{Heading, Seed, Seeding, SeedingError};

/// The most point charges that a traced scene may hold.
pub const MAX_CHARGES: usize = limit(40_000_000, BROWSER_CHARGES);
/// Up to this many charges, a [provisional](Request::is_provisional) run gives the same lines as any other.
pub const MAX_REBUILT_CHARGES: usize = crate::local_charges::MAX_MERGED;
/// The most lines that one request may have.
pub const MAX_LINES: usize = limit(200_000_000, BROWSER_LINES);

/// A scene, its seeds, and the means to trace them with.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Request {
    /// What makes the field.
    pub scene: Arc<Scene>,
    /// Where lines start.
    pub seeds: Seeds,
    /// A line ends this close to a charge. Left out, it follows from the scene's size.
    pub capture_radius: Option<f64>,
    /// A line ends this far from the origin. Left out, it ends far outside the scene.
    pub bounds: Option<f64>,
    /// The part of the seeds to trace. Left out, all are.
    pub shard: Option<Shard>,
    /// The devices and memory to use.
    pub resources: Resources,
    /// Whether it is one move of a drag, which a request that is not provisional will follow. An
    /// [interactive](crate::run::Runner::interactive) runner then pauses after its preview. Among more than
    /// [`MAX_REBUILT_CHARGES`] it keeps the far field and the seeds of those that stay, so that the lines
    /// are as accurate as a fresh run's, but not identical to them.
    pub is_provisional: bool,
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
            is_provisional: false,
        }
    }
}

/// Why a request can't be traced.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum RequestError {
    /// Its seeding does not suit its scene.
    #[error(transparent)]
    Seeding(#[from] SeedingError),
    /// It has this many charges, which is more than [`MAX_CHARGES`].
    #[error("{0} charges are more than the limit of {MAX_CHARGES}{LIMIT_NOTE}")]
    TooManyCharges(usize),
    /// It has this many lines, which is more than [`MAX_LINES`].
    #[error("{0} lines are more than the limit of {MAX_LINES}{LIMIT_NOTE}")]
    TooManyLines(usize),
    /// The length with this name is not a finite number above zero.
    #[error("{0} must be a number above zero")]
    NotPositive(&'static str),
    /// Its bounds are wider than this, which is the most that f32 can trace.
    #[error("the bounds are too wide for a scene of this size: the most is {0:e}")]
    BoundsTooWide(f64),
}

/// Where a request's lines start.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Seeds {
    /// On the sources, so that every line stands for the same flux.
    Automatic(Seeding),
    /// A line from each point.
    Given {
        /// In scene coordinates.
        points: Arc<[DVec3]>,
        /// Which way to trace from them.
        heading: Heading,
    },
    /// Two lines from each point: the first against the field, and the second along it.
    BothWays(Arc<[DVec3]>),
    /// A line from each seed, with its [`weight`](crate::lines::Line::weight).
    Weighted(Arc<[(Seed, f32)]>),
}

impl Seeds {
    /// Whether they are points that the caller chose.
    pub fn are_given(&self) -> bool {
        matches!(self, Self::Given { .. } | Self::BothWays(_))
    }

    /// A line from each point, along the field.
    pub fn given(points: impl IntoIterator<Item = DVec3>) -> Self {
        Self::Given { points: points.into_iter().collect(), heading: Heading::Along }
    }
}

/// One of several equal parts of a job, for another process or machine. The parts add up to exactly the whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: u32,
    count: u32,
}

impl Shard {
    /// Part `number` of `count`, counted from 1.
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

/// The kind of device to trace on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Backend {
    /// CUDA where there is a driver and the job is large enough to repay it, else the CPU.
    #[default]
    Auto,
    /// The first CUDA device.
    Cuda,
    /// Every core of the host.
    Cpu,
}

/// Where a job runs, and with how much memory.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Resources {
    /// What traces, unless `devices` says.
    pub backend: Backend,
    /// The workers that share the job, in place of the backend's one. An entry may repeat.
    pub devices: Vec<DeviceId>,
    /// The memory allowed on each device.
    pub budget: Budget,
    /// Blocks for each multiprocessor in a grid. Left out, the planner chooses.
    pub multiplicity: Option<u32>,
    /// Staging buffers in each worker's ring.
    pub staging_depth: u32,
    /// How lines leave a GPU. Left out, the planner chooses.
    pub transfer: Option<Transfer>,
    /// How long to queue for memory.
    pub wait: Duration,
    /// In that queue, a lower number goes first.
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
    /// The devices that the caller asked for. There are none if the choice is left open.
    pub(crate) fn requested_devices(&self) -> &[DeviceId] {
        match self.backend {
            _ if !self.devices.is_empty() => &self.devices,
            Backend::Auto => &[],
            Backend::Cuda => &[DeviceId::FIRST_GPU],
            Backend::Cpu => &[DeviceId::Cpu],
        }
    }

    /// The part that the planner reads.
    pub fn tuning(&self) -> Tuning {
        let Self { budget, multiplicity, staging_depth, transfer, .. } = *self;
        Tuning { budget, multiplicity, staging_depth, transfer }
    }
}
