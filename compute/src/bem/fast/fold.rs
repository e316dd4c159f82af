//! Mirror planes of the bodies' field, which let the cells on one side serve both.
//! `kernels/cuda/bodies.cuh` has the CUDA version of folding.

use fearless_simd::prelude::*;
use glam::Vec3A;
use kernels::bodies::Folds;
use rayon::prelude::*;

use super::sampling::Fitter;
use super::search::ON_SURFACE;
use crate::simd::{Vectors, splat};

/// The share of a fit's tolerance by which the field may differ from its mirror image.
const MAX_ASYMMETRY: f32 = 0.25;
/// Comparing a patch takes about half the sums of a fit, and most jobs use a small part of their capacity.
const MIN_FITS_PER_PATCH: usize = 8;
/// The parameters of the point at which each patch is compared. No symmetry of a patch keeps it.
const MARK: glam::Vec2 = glam::Vec2::new(0.37, -0.21);

pub(super) const NO_FOLDS: Folds = Folds { planes: [f32::NEG_INFINITY; 3], parities: [1.0; 3] };

/// The point's image on the upper side of every plane.
pub(super) fn folded(folds: &Folds, at: Vec3A) -> Vec3A {
    at.max(Vec3A::from(folds.planes) * 2.0 - at)
}

/// The same for sixteen points, with the sign that takes each component of the field there and back.
#[inline(always)]
pub(super) fn folded_lanes<S: Simd>(folds: &Folds, at: Vectors<S>) -> (Vectors<S>, Vectors<S>) {
    let one = splat(at.x.simd, 1.0);
    let (mut at, mut signs, mut parity) = ([at.x, at.y, at.z], [one; 3], one);
    for axis in 0..3 {
        let is_under = at[axis].simd_lt(folds.planes[axis]);
        at[axis] = is_under.select(-at[axis] + 2.0 * folds.planes[axis], at[axis]);
        signs[axis] = is_under.select(-one, one);
        parity = is_under.select(parity * folds.parities[axis], parity);
    }
    let vectors = |[x, y, z]: [_; 3]| Vectors { x, y, z };
    (vectors(at), vectors(signs) * parity)
}

impl Fitter<'_> {
    /// Those of the planes through `centre` that mirror the patches and their field. None is sought
    /// for a job whose `capacity` for fits is too small to repay that.
    pub(super) fn find_folds(
        &self,
        centre: Vec3A,
        capacity: usize,
        abandon: &(dyn Fn() -> bool + Sync),
    ) -> Folds {
        let mut folds = NO_FOLDS;
        if self.tree.patches.len() * MIN_FITS_PER_PATCH > capacity {
            return folds;
        }
        for axis in 0..if self.tree.is_two_d { 2 } else { 3 } {
            let holds = |&parity: &f32| {
                let each = (0..self.tree.patches.len()).into_par_iter();
                each.all(|patch| !abandon() && self.has_image(patch, axis, centre[axis], parity))
            };
            if let Some(parity) = [1.0, -1.0].into_iter().find(holds) {
                (folds.planes[axis], folds.parities[axis]) = (centre[axis], parity);
            }
        }
        folds
    }

    /// Compares the field just off a patch, and at a distance up to that at which the multipole holds.
    fn has_image(&self, index: usize, axis: usize, plane: f32, parity: f32) -> bool {
        let (tree, normal) = (self.tree, Vec3A::AXES[axis]);
        let image = |at: Vec3A| at + normal * (2.0 * (plane - at[axis]));
        let agrees = |at: Vec3A| {
            let is_under = at.dot(tree.mirror.normal.into()) < tree.mirror.height;
            if is_under || tree.locate(at).is_err() {
                return true;
            }
            let own = [at, image(at)].map(|at| tree.with_images(at, false, true).0.field);
            // A fit is judged against the total field on one side, so the rest of that must mirror too.
            let rest = [at, image(at)].map(self.others);
            let allowed = MAX_ASYMMETRY * self.tolerance * (own[0] + rest[0]).length();
            [own, rest]
                .iter()
                .all(|[here, there]| here.distance(there.reflect(normal) * parity) <= allowed)
        };
        let (patch, jet) = (&tree.patches[index], tree.shape(index).jet(MARK));
        let at = jet.at + Vec3A::from(patch.centre);
        let furthest = tree.nodes[0].reach[1][0][0] * 0.5f32.powi(index as i32 % 4);
        let heights = [patch.width / 4.0, -patch.width / 4.0, furthest];
        tree.nearest(0, patch.kind, image(at), false).is_some_and(|it| it.distance < ON_SURFACE)
            && heights.into_iter().all(|height| agrees(at + jet.normal() * height))
    }
}
