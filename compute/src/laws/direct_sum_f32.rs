//! The direct (all-pairs) sum over point charges in f32, at sixteen points at once.
//! `kernels/cuda/sum.cuh` is the CUDA version.

use fearless_simd::prelude::*;
use fearless_simd::u32x16;
use kernels::trace::{SOFTENING, Source, TILE};

use crate::simd::{Floats, Vectors, ln, rsqrt_cubed, splat};

/// What a sum gives besides the field, as a const parameter.
pub const FIELD_ONLY: u8 = 0;
pub const WITH_NEAREST: u8 = 1;
pub const WITH_POTENTIAL: u8 = 2;
/// In `FieldSum::slot` when no charge is close enough to be listed.
pub const NO_SLOT: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub struct FieldSum<S: Simd> {
    pub field: Vectors<S>,
    pub potential: Floats<S>,
    /// Squared distances to the nearest and second nearest charges, at most the cutoff's.
    pub nearest_sq: Floats<S>,
    pub second_sq: Floats<S>,
    /// The offset from the nearest charge, its charge, and its index among those summed.
    pub offset: Vectors<S>,
    pub q: Floats<S>,
    pub slot: u32x16<S>,
}

impl<S: Simd> FieldSum<S> {
    #[inline(always)]
    pub fn new(cutoff: Floats<S>) -> Self {
        let (simd, nearest_sq) = (cutoff.simd, cutoff * cutoff);
        let ([potential, q], [field, offset]) = ([splat(simd, 0.0); 2], [Vectors::zero(simd); 2]);
        let slot = u32x16::splat(simd, NO_SLOT);
        Self { field, potential, nearest_sq, second_sq: nearest_sq, offset, q, slot }
    }

    /// Adds charges that all lanes share, whose slots count up from `first`. With `BY_SIGN` the negative
    /// ones take the divider, which works beside the multipliers. Either way mirror images are rounded
    /// alike, so that a line in a mirror plane stays there.
    #[inline(always)]
    pub fn add_sources<const MODE: u8, const TWO_D: bool, const BY_SIGN: bool>(
        &mut self,
        sources: &[Source],
        first: usize,
        at: Vectors<S>,
    ) {
        for (index, source) in sources.iter().enumerate() {
            let (offset, q) =
                (at - Vectors::splat(at.x.simd, source.at), splat(at.x.simd, source.q));
            match BY_SIGN && source.q < 0.0 {
                true => self.add::<MODE, TWO_D>(offset, q, first + index, true),
                false => self.add::<MODE, TWO_D>(offset, q, first + index, false),
            }
        }
    }

    /// `divides` takes r⁻³ from the divider, and not from a polynomial.
    #[inline(always)]
    pub fn add<const MODE: u8, const TWO_D: bool>(
        &mut self,
        offset: Vectors<S>,
        q: Floats<S>,
        slot: usize,
        divides: bool,
    ) {
        let squared = offset.dot_plus(offset, SOFTENING);
        let weight = match (TWO_D, divides) {
            (true, _) => q / squared,
            (false, true) => q / (squared * squared.sqrt()),
            (false, false) => q * rsqrt_cubed(squared),
        };
        self.field = offset.mul_add(weight, self.field);
        if MODE == WITH_POTENTIAL {
            self.potential += if TWO_D { q * ln(squared) * -0.5 } else { weight * squared };
            self.nearest_sq = self.nearest_sq.min(squared);
        }
        if MODE == WITH_NEAREST {
            let closer = squared.simd_lt(self.nearest_sq);
            self.second_sq = self.second_sq.min(squared.max(self.nearest_sq));
            self.nearest_sq = self.nearest_sq.min(squared);
            self.offset = Vectors::select(closer, offset, self.offset);
            self.q = closer.select(q, self.q);
            self.slot = closer.select(u32x16::splat(q.simd, slot as u32), self.slot);
        }
    }
}

#[inline(always)]
pub fn direct<S: Simd, const MODE: u8, const TWO_D: bool>(
    sources: &[Source],
    at: Vectors<S>,
) -> FieldSum<S> {
    let (simd, zero) = (at.x.simd, splat(at.x.simd, 0.0));
    let at = if TWO_D { Vectors { z: zero, ..at } } else { at };
    // The cutoff lies beyond every charge, and scales with `at` for a scene that has none.
    let mut sum = FieldSum::new((at.x.abs() + at.y.abs() + at.z.abs() + 2.0) * 4.0);
    // The branch predictor learns only a short sequence of signs.
    if sources.len() <= TILE as usize {
        sum.add_sources::<MODE, TWO_D, true>(sources, 0, at);
        return sum;
    }
    // Summing tile by tile keeps a million small terms from being rounded against one large total.
    let (mut field, mut potential) = (Vectors::zero(simd), zero);
    for (tile_index, tile) in sources.chunks(TILE as usize).enumerate() {
        (sum.field, sum.potential) = (Vectors::zero(simd), zero);
        sum.add_sources::<MODE, TWO_D, false>(tile, tile_index * TILE as usize, at);
        (field, potential) = (field + sum.field, potential + sum.potential);
    }
    FieldSum { field, potential, ..sum }
}
