//! A field's seeds in order, any of which can be made without the others.

use glam::DVec3;
use rayon::prelude::*;

use super::bisection::BisectionSampler;
use super::fan::Fan;
use super::order::{self, StratifiedOrder};
use super::sources::Sources;
use super::surface::SurfaceSampler;
use crate::field::Field;
use crate::lines::{Heading, Seed};
use crate::scene::neighbours::GRAIN;

/// The lookup table has one entry for this many seeds. A binary search among millions of emitters
/// would miss the cache at each step.
const LOOKUP_STRIDE: usize = 16;

pub(super) enum Emitter {
    Fan(Fan),
    Surface(Box<SurfaceSampler>),
    Body(Box<BisectionSampler>),
    /// Seeds that are ready but for their spread.
    Listed(Vec<Seed>),
}

/// Emitters with their counts of lines.
pub(super) type Emitters = Vec<(Emitter, usize)>;

/// The seeds of some emitters, in stratified order.
#[derive(Default)]
pub(super) struct Emission {
    emitters: Emitters,
    /// Each emitter's first item, and the emitter of every so many items.
    starts: Vec<u32>,
    lookup: Vec<u32>,
    order: StratifiedOrder,
    heading: Heading,
    passing: Option<f64>,
    /// Depths in a space charge are spread along its outline. Elsewhere that order would follow the
    /// golden angle of the spirals.
    spreads_by_item: bool,
}

impl Emission {
    pub fn new(sources: &Sources, emitters: Emitters) -> Self {
        let counts = emitters.par_iter().with_min_len(GRAIN).map(|(_, count)| *count as u32);
        let mut starts: Vec<u32> = counts.chain([0]).collect();
        let (mut total, mut lookup) = (0, Vec::new());
        for (number, start) in starts.iter_mut().enumerate() {
            total += std::mem::replace(start, total);
            lookup.resize((total as usize).div_ceil(LOOKUP_STRIDE), number as u32);
        }
        Self {
            emitters,
            starts,
            lookup,
            order: StratifiedOrder::new(total as usize),
            heading: sources.heading(),
            passing: sources.passing(),
            spreads_by_item: !sources.by_exits.is_empty(),
        }
    }

    pub fn len(&self) -> usize {
        self.starts.last().map_or(0, |&end| end as usize)
    }

    #[inline]
    pub fn get(&self, field: &Field, slot: usize) -> Seed {
        let (item, heading) = (self.order.item(slot), self.heading);
        let mut number = self.lookup[item / LOOKUP_STRIDE] as usize;
        while self.starts[number + 1] as usize <= item {
            number += 1;
        }
        let ((emitter, count), k) = (&self.emitters[number], item - self.starts[number] as usize);
        let spread = match self.passing {
            Some(passing) => order::spread_through(item as f64 + 0.5, passing),
            None => order::spread(if self.spreads_by_item { item } else { slot }),
        };
        match emitter {
            Emitter::Fan(fan) => fan.seed(k, *count, heading, spread),
            Emitter::Surface(sampler) => {
                Seed { at: sampler.point(k), origin: sampler.surface.origin, heading, spread }
            }
            Emitter::Body(sampler) => {
                let at = field.response().map_or(DVec3::ZERO, |it| sampler.point(it, k));
                Seed { at, origin: sampler.surface.origin, heading, spread }
            }
            Emitter::Listed(seeds) => Seed { spread, ..seeds[k] },
        }
    }
}

/// The seeds of any emitters, between others that are made already.
#[derive(Default)]
pub(crate) struct Sequence {
    pub(super) first: Vec<Seed>,
    pub(super) emission: Emission,
    pub(super) last: Vec<Seed>,
}

impl Sequence {
    pub fn len(&self) -> usize {
        self.first.len() + self.emission.len() + self.last.len()
    }

    /// `field` is the one that was seeded.
    #[inline]
    pub fn get(&self, field: &Field, index: usize) -> Seed {
        let Some(slot) = index.checked_sub(self.first.len()) else { return self.first[index] };
        match slot.checked_sub(self.emission.len()) {
            None => self.emission.get(field, slot),
            Some(later) => self.last[later],
        }
    }

    pub fn all(&self, field: &Field) -> Vec<Seed> {
        let indexes = (0..self.len()).into_par_iter().with_min_len(GRAIN);
        indexes.map(|index| self.get(field, index)).collect()
    }
}
