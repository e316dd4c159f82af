//! The field of all patches at a point, by a walk of the tree. `kernels/cuda/bodies.cuh` is the
//! CUDA version.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use glam::Vec3A;
use kernels::bodies::*;

use super::expansion::multipoles;
use super::kernel::{Law, LocalSample, Sums, sum_of};
use super::near::add_near;
use super::search::{from_boxes, from_centres};
use super::tree::PatchTree;
use crate::simd::{Floats, Mask, Vectors, lanes_of, simd_level, splat};

impl PatchTree {
    /// What the patches and their images give, and the size of the terms that made its field.
    /// `others` is the rest of the field there, which sets how accurate this must be.
    pub fn sample(&self, at: Vec3A, others: Vec3A, with_potential: bool) -> (LocalSample, f32) {
        let (sample, terms) = self.with_images(at, with_potential, false);
        if terms <= MAX_CANCELLATION * (sample.field + others).length() {
            return (sample, terms);
        }
        self.with_images(at, with_potential, true)
    }

    pub(super) fn with_images(
        &self,
        at: Vec3A,
        with_potential: bool,
        is_strict: bool,
    ) -> (LocalSample, f32) {
        let law = Law { is_two_d: self.is_two_d, with_potential };
        let sum = |at| dispatch!(simd_level(), simd => self.sum(simd, law, at, is_strict));
        let (own, terms) = sum(at);
        if self.mirror.end == 0 {
            return (own, terms);
        }
        let normal = Vec3A::from(self.mirror.normal);
        let (image, more) = sum(at - normal * (2.0 * (at.dot(normal) - self.mirror.height)));
        let field = own.field - image.field.reflect(normal);
        (LocalSample { field, potential: own.potential - image.potential }, terms + more)
    }

    /// The lanes that the whole tree's multipole serves, with their images, and what it gives there.
    #[inline(always)]
    pub(super) fn distant<S: Simd>(&self, at: Vectors<S>, live: u64) -> Option<(u64, Sums<S>)> {
        let (simd, root, has_images) = (at.x.simd, &self.nodes[0], self.mirror.end != 0);
        let (centre, normal) = (
            Vectors::splat(simd, root.centre.map(|it| it[0])),
            Vectors::splat(simd, self.mirror.normal),
        );
        let at = if self.is_two_d { Vectors { z: splat(simd, 0.0), ..at } } else { at };
        let (away, mirrored) = (
            at - centre,
            normal.mul_add((at.dot(normal) - self.mirror.height) * -2.0, at) - centre,
        );
        let lanes =
            away.length().min(mirrored.length()).simd_gt(root.reach[1][0][0]).to_bitmask() & live;
        if lanes == 0 || root.clusters == 0 {
            return None;
        }
        let (terms, radius) = (&self.moments[root.moments as usize], splat(simd, root.radius[0]));
        let mut sums = multipoles(self.is_two_d, terms, radius, away);
        if has_images {
            let Sums { field, potential } = multipoles(self.is_two_d, terms, radius, mirrored);
            sums.field = normal.mul_add(field.dot(normal) * 2.0, sums.field - field);
            sums.potential -= potential;
        }
        Some((lanes, sums))
    }

    #[inline(always)]
    fn sum<S: Simd>(&self, simd: S, law: Law, at: Vec3A, is_strict: bool) -> (LocalSample, f32) {
        let (mut sums, zero) = (Sums::zero(simd), splat(simd, 0.0));
        let (mut terms, mut of_near) = (zero, sums);
        // The nodes whose clusters are still to be opened, each with those clusters' lanes.
        let (mut above, mut depth, mut next) = ([(0, 0); MAX_TREE_DEPTH], 0, Some(0));
        while let Some(index) = next {
            let node = &self.nodes[index];
            let (away, reach) = (from_centres(simd, node, at), &node.reach[usize::from(is_strict)]);
            let radius = Floats::load_array_ref(simd, &node.radius);
            let (clusters, mut patches) = (u64::from(node.clusters), u64::from(node.patches));
            let from_centre = away.length();
            let far = from_centre.simd_gt(Floats::load_array_ref(simd, &reach[0])).to_bitmask()
                & clusters;
            if far != 0 {
                let found =
                    multipoles(law.is_two_d, &self.moments[node.moments as usize], radius, away);
                let is_far = Mask::from_bitmask(simd, far);
                sums.field = sums.field + Vectors::select(is_far, found.field, Vectors::zero(simd));
                sums.potential += is_far.select(found.potential, zero);
                // A multipole's terms have already cancelled, to within its error.
                let fading = radius / from_centre;
                let gross = Floats::load_array_ref(simd, &node.gross) * (fading * fading * 10.0);
                let falloff = if law.is_two_d { from_centre } else { from_centre * from_centre };
                terms += is_far.select(gross / falloff, zero);
            }
            above[depth] = (index, clusters & !far);
            depth += usize::from(clusters != far);
            next = depth.checked_sub(1).map(|top| {
                let (index, left) = above[top];
                above[top].1 = left & (left - 1);
                depth -= usize::from(above[top].1 == 0);
                self.nodes[index].child[left.trailing_zeros() as usize] as usize
            });
            if patches == 0 {
                continue;
            }
            let distance = from_boxes(node, away).length();
            let spread = radius.mul_add(0.5, distance);
            let falloff = if law.is_two_d { spread } else { spread * spread };
            let size = Floats::load_array_ref(simd, &node.gross) / falloff;
            terms += Mask::from_bitmask(simd, patches).select(size, zero);
            for (rule, reach) in reach.iter().enumerate() {
                let served =
                    distance.simd_gt(Floats::load_array_ref(simd, reach)).to_bitmask() & patches;
                patches &= !served;
                for lane in lanes_of(served) {
                    let patch = &self.patches[node.child[lane] as usize];
                    let own = at - Vec3A::from(patch.centre);
                    sums.add_blocks(law, patch.kind == VOLUME, self.rule(patch, rule), own);
                }
            }
            for lane in lanes_of(patches) {
                let shape = self.shape(node.child[lane] as usize);
                let own = at - Vec3A::from(shape.patch.centre);
                add_near(&mut of_near, law, (shape, self.density(shape.patch)), own, is_strict);
            }
        }
        let all = Sums {
            field: sums.field + of_near.field,
            potential: sums.potential + of_near.potential,
        };
        (all.total(), sum_of(terms))
    }
}
