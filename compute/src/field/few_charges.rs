//! The f64 sum over a few point charges, with SIMD across the points.
//!
//! Each lane does the operations of [`Field::sample_sources`] in the same order, so a point has the
//! same bits alone as among many.

use fearless_simd::dispatch;
use glam::DVec3;

use super::arrays::SampleArrays;
use super::scene_field::Field;
use crate::laws::{direct_sum_f64, point_law};
use crate::sample::Sample;
use crate::scene::Model;
use crate::simd::simd_level;

/// The points whose sums are held at once.
pub(super) const TILE: usize = 64;

/// Among more charges the lanes go across the charges instead.
pub(super) fn suits(field: &Field) -> bool {
    !field.is_extended() && field.scene().charges.len() < direct_sum_f64::MIN_CHARGES
}

pub(super) fn fill(field: &Field, arrays: SampleArrays) {
    match (field.scene().model, arrays.potentials.is_empty()) {
        (Model::TwoD, true) => dispatch!(simd_level(), _ => tiles::<true, false>(field, arrays)),
        (Model::TwoD, false) => dispatch!(simd_level(), _ => tiles::<true, true>(field, arrays)),
        _ => dispatch!(simd_level(), _ => tiles::<false, true>(field, arrays)),
    }
}

/// The compiler vectorises each loop over `0..TILE`. Without `POTENTIAL` it takes no logarithms.
#[inline(always)]
fn tiles<const TWO_D: bool, const POTENTIAL: bool>(field: &Field, arrays: SampleArrays) {
    let model = if TWO_D { Model::TwoD } else { Model::ThreeD };
    let (mut fields, mut potentials) =
        (arrays.fields.chunks_mut(TILE), arrays.potentials.chunks_mut(TILE));
    let mut points = Columns([[0.0; TILE]; 3]);
    for tile in arrays.points.chunks(TILE) {
        for (k, &point) in tile.iter().enumerate() {
            points.set(k, point);
        }
        let (mut sums, mut volts) = (Columns([[0.0; TILE]; 3]), [0.0; TILE]);
        for charge in field.scene().charges.iter().filter(|charge| charge.q != 0.0) {
            for (k, volts) in volts.iter_mut().enumerate() {
                let offset = points.get(k) - charge.at;
                let offset = if TWO_D { offset.with_z(0.0) } else { offset };
                let term = point_law(model, offset) * charge.q;
                sums.set(k, sums.get(k) + term.field);
                if POTENTIAL {
                    *volts += term.potential;
                }
            }
        }
        for (k, volts) in volts.iter_mut().enumerate() {
            let sum = field.in_si(Sample { field: sums.get(k), potential: *volts });
            let total = sum + field.sample_background(points.get(k));
            let total = total.finite().unwrap_or(Sample::UNDEFINED);
            sums.set(k, total.field);
            *volts = total.potential;
        }
        for (k, out) in (0..TILE).zip(fields.next().unwrap_or_default()) {
            *out = sums.get(k);
        }
        if let Some(out) = potentials.next() {
            out.copy_from_slice(&volts[..out.len()]);
        }
    }
}

/// A tile's vectors, with an array for each axis.
#[repr(align(64))]
struct Columns([[f64; TILE]; 3]);

impl Columns {
    #[inline(always)]
    fn get(&self, k: usize) -> DVec3 {
        DVec3::new(self.0[0][k], self.0[1][k], self.0[2][k])
    }

    #[inline(always)]
    fn set(&mut self, k: usize, vector: DVec3) {
        (self.0[0][k], self.0[1][k], self.0[2][k]) = vector.into();
    }
}
