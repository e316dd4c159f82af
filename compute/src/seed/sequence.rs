//! A field's seeds in order, any of which can be made without the others.

use std::sync::Arc;

use glam::DVec3;
use rayon::prelude::*;

use super::bisection::BisectionSampler;
use super::fan::Fan;
use super::order::{self, StratifiedOrder};
use super::sources::Sources;
use super::starts::Starts;
use super::surface::SurfaceSampler;
use crate::field::Field;
use crate::lines::{Heading, Seed, SeedList};
use crate::scene::neighbours::GRAIN;
use crate::simd::prefetch;

/// Up to this many fans stay in the CPU's cache, so that their seeds are quick to make.
const MAX_QUICK_FANS: usize = 1 << 12;
/// Among more, the emitter of the seed so many slots on is prefetched.
const PREFETCH_DISTANCE: usize = 16;

pub(super) enum Emitter {
    Fan(Fan),
    Surface(Box<SurfaceSampler>),
    Body(Box<BisectionSampler>),
    /// Seeds that are ready but for their spread.
    Listed(Vec<Seed>),
}

/// Emitters with their counts of lines, none of which is zero.
pub(super) type Emitters = Vec<(Emitter, usize)>;

/// The seeds of some emitters, in stratified order.
#[derive(Default)]
pub(super) struct Emission {
    emitters: Emitters,
    starts: Starts,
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
        let starts = Starts::new(counts.collect());
        Self {
            emitters,
            order: StratifiedOrder::new(starts.total()),
            starts,
            heading: sources.heading(),
            passing: sources.passing(),
            spreads_by_item: !sources.by_exits.is_empty(),
        }
    }

    pub fn len(&self) -> usize {
        self.starts.total()
    }

    #[inline(always)]
    pub fn get(&self, field: &Field, slot: usize) -> Seed {
        let (item, heading) = (self.order.item(slot), self.heading);
        if self.emitters.len() > MAX_QUICK_FANS && slot + PREFETCH_DISTANCE < self.len() {
            let later = self.starts.emitter(self.order.item(slot + PREFETCH_DISTANCE));
            prefetch(&self.emitters[later]);
            prefetch(&self.starts.items[later]);
        }
        let number = self.starts.emitter(item);
        let k = item - self.starts.items[number] as usize;
        let (emitter, count) = &self.emitters[number];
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
    fn len(&self) -> usize {
        self.first.len() + self.emission.len() + self.last.len()
    }

    /// `field` is the one that was seeded.
    #[inline(always)]
    fn get(&self, field: &Field, index: usize) -> Seed {
        let Some(slot) = index.checked_sub(self.first.len()) else { return self.first[index] };
        match slot.checked_sub(self.emission.len()) {
            None => self.emission.get(field, slot),
            Some(later) => self.last[later],
        }
    }

    /// Seeds that are quick to make are not stored.
    pub fn into_list(self, field: Arc<Field>) -> SeedList {
        let (len, emitters) = (self.len(), &self.emission.emitters);
        let is_quick = emitters.len() <= MAX_QUICK_FANS
            && emitters.iter().all(|it| matches!(it.0, Emitter::Fan(_) | Emitter::Listed(_)));
        if is_quick {
            SeedList::from_fn(
                len,
                #[inline(always)]
                move |index| self.get(&field, index),
            )
        } else {
            SeedList::cached(len, move |index| self.get(&field, index))
        }
    }

    pub fn all(&self, field: &Field) -> Vec<Seed> {
        let indexes = (0..self.len()).into_par_iter().with_min_len(GRAIN);
        indexes.map(|index| self.get(field, index)).collect()
    }
}
