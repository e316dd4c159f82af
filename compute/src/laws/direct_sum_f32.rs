//! The field of the point charges at sixteen points at once.

use fearless_simd::prelude::*;
use fearless_simd::u32x16;
use kernels::trace::{SOFTENING, Source, TILE};

use crate::simd::{Floats, Vectors, inverse_cube_of_root, ln, splat};

/// What a sum gives besides the field, as a const parameter.
pub const FIELD_ALONE: u8 = 0;
pub const WITH_NEAREST: u8 = 1;
pub const WITH_POTENTIAL: u8 = 2;
/// In `Sum::slot` when no charge is close enough to be listed.
pub const NO_SLOT: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub struct Sum<S: Simd> {
    pub field: Vectors<S>,
    pub potential: Floats<S>,
    /// Squared distances to the nearest charge and to the next, or to where unlisted ones begin.
    pub nearest: Floats<S>,
    pub second: Floats<S>,
    /// The way from the nearest charge, its size, and its place among those summed.
    pub away: Vectors<S>,
    pub q: Floats<S>,
    pub slot: u32x16<S>,
}

impl<S: Simd> Sum<S> {
    #[inline(always)]
    pub fn new(horizon: Floats<S>) -> Self {
        let (simd, nearest) = (horizon.simd, horizon * horizon);
        let (zero, none) = (splat(simd, 0.0), Vectors::zero(simd));
        let slot = u32x16::splat(simd, NO_SLOT);
        Self { field: none, potential: zero, nearest, second: nearest, away: none, q: zero, slot }
    }

    #[inline(always)]
    pub fn add<const MODE: u8, const TWO_D: bool>(
        &mut self,
        away: Vectors<S>,
        q: Floats<S>,
        slot: usize,
    ) {
        let squared = away.dot_plus(away, SOFTENING);
        let weight = if TWO_D { q / squared } else { q * inverse_cube_of_root(squared) };
        self.field = away.mul_add(weight, self.field);
        if MODE == WITH_POTENTIAL {
            self.potential += if TWO_D { q * ln(squared) * -0.5 } else { weight * squared };
            self.nearest = self.nearest.min(squared);
        }
        if MODE == WITH_NEAREST {
            let closer = squared.simd_lt(self.nearest);
            self.second = self.second.min(squared.max(self.nearest));
            self.nearest = self.nearest.min(squared);
            self.away = Vectors::select(closer, away, self.away);
            self.q = closer.select(q, self.q);
            self.slot = closer.select(u32x16::splat(q.simd, slot as u32), self.slot);
        }
    }
}

#[inline(always)]
pub fn direct<S: Simd, const MODE: u8, const TWO_D: bool>(
    sources: &[Source],
    at: Vectors<S>,
) -> Sum<S> {
    let (simd, zero) = (at.x.simd, splat(at.x.simd, 0.0));
    let at = if TWO_D { Vectors { z: zero, ..at } } else { at };
    // Further than any charge can be, yet in proportion, for a scene that has none.
    let mut sum = Sum::new((at.x.abs() + at.y.abs() + at.z.abs() + 2.0) * 4.0);
    // Summing tile by tile keeps a million small terms from being rounded against one large total.
    let (mut field, mut potential) = (Vectors::zero(simd), zero);
    for (tile_index, tile) in sources.chunks(TILE as usize).enumerate() {
        (sum.field, sum.potential) = (Vectors::zero(simd), zero);
        for (index, source) in tile.iter().enumerate() {
            let (away, q) = (at - Vectors::splat(simd, source.at), splat(simd, source.q));
            sum.add::<MODE, TWO_D>(away, q, tile_index * TILE as usize + index);
        }
        (field, potential) = (field + sum.field, potential + sum.potential);
    }
    Sum { field, potential, ..sum }
}
