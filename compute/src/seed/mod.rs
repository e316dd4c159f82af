//! Where lines start.
//!
//! Every line stands for the same flux. All of them start on the sign that has more flux: then the
//! far field carries that sign's lines outwards, each line of the picture has one end on a seed, and
//! none is traced twice. A scene with more negative charge is so traced against the field, and its
//! lines from infinity come for free. Only a nearly neutral scene has a few lines that the bounds
//! cut off from every seed; `incoming` finds those.

mod aim;
mod background;
mod bodies;
mod counts;
mod fan;
mod incoming;
mod layout;
mod order;
mod settings;
mod sources;
mod spacing;
mod surface;
mod wrap;

use std::sync::Arc;

use glam::DVec3;

use crate::field::Field;
use crate::lines::End;
use crate::scene::Model;
use layout::Layout;

pub use settings::{MAX_LINES, Seeding, SeedingError, SliceSpacing};
pub use surface::{Patch, Surface};

/// The start of one traced line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Seed {
    pub at: DVec3,
    /// What the line touches at this end.
    pub origin: End,
    pub heading: Heading,
}

/// Which way a line is traced. It is always stored running along the field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Heading {
    Along,
    Against,
    /// Against the field, and dropped unless it comes from infinity: its source draws it otherwise.
    AgainstIfFromInfinity,
    /// Along the field, and dropped unless it goes to infinity: its sink draws it otherwise.
    AlongIfToInfinity,
}

/// A job's seeds, shared as they came: copying a million takes longer than making them.
#[derive(Clone)]
pub(crate) enum SeedList {
    Given(Arc<[DVec3]>, Heading),
    Made(Arc<Vec<Seed>>),
}

impl SeedList {
    pub fn len(&self) -> usize {
        match self {
            Self::Given(points, _) => points.len(),
            Self::Made(seeds) => seeds.len(),
        }
    }

    #[inline]
    pub fn get(&self, index: usize) -> Seed {
        match self {
            Self::Given(points, heading) => Seed::given(points[index], *heading),
            Self::Made(seeds) => seeds[index],
        }
    }
}

impl Seed {
    fn given(at: DVec3, heading: Heading) -> Self {
        Self { at, origin: End::Seed, heading }
    }
}

impl Heading {
    pub fn is_against(self) -> bool {
        matches!(self, Self::Against | Self::AgainstIfFromInfinity)
    }
}

/// Where the lines of a field start: two seeds for each pinned line, and then the rest in an order
/// of which every prefix is a fair sample.
pub fn seeds(field: &Field, seeding: &Seeding) -> Vec<Seed> {
    let mut seeds = pinned(field, &seeding.pinned);
    let spacing = match (field.scene().model, seeding.slice_spacing) {
        (Model::Slice, None) => spacing::truthful(field.scene(), seeding),
        (Model::Slice, Some(spacing)) => spacing,
        _ => SliceSpacing::EqualAngles,
    };
    let layout = Layout::new(field, seeding, spacing);
    layout.extend(&mut seeds);
    seeds.extend(incoming::seeds(&layout));
    seeds
}

/// Seeds that split one source's flux into `count` equal parts in space, whatever the model draws.
pub(crate) fn on_source(field: &Field, source: usize, count: usize) -> Vec<Seed> {
    let mut seeds = Vec::new();
    Layout::of_source(field, source, count).extend(&mut seeds);
    seeds
}

fn pinned(field: &Field, points: &[DVec3]) -> Vec<Seed> {
    let has_line = |at: &DVec3| field.strength(*at).is_some_and(|strength| strength != DVec3::ZERO);
    let both_ways = |at| [Heading::Against, Heading::Along].map(|heading| Seed::given(at, heading));
    points.iter().map(|&at| field.scene().place(at)).filter(has_line).flat_map(both_ways).collect()
}
