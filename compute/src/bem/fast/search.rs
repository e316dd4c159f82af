//! Walks the tree for the nearest patch, and for the first that a ray meets.
//! `kernels/cuda/patch.cuh` is the CUDA version.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, u32x16};
use glam::Vec3A;
use kernels::bodies::*;

use super::tree::PatchTree;
use crate::simd::{Floats, LANES, Vectors, simd_level, splat};

/// A point this near a patch is on it, as far as f32 can tell.
pub(super) const ON_SURFACE: f32 = 1e-6;
const LANE_BITS: u32 = LANES as u32 - 1;

/// The nearest point of a patch.
#[derive(Clone, Copy)]
pub(crate) struct Nearest {
    pub patch: usize,
    pub offset: Vec3A,
    pub distance: f32,
    /// It is zero if the patch's box stood in for it.
    pub normal: Vec3A,
}

/// Where a ray meets a patch.
#[derive(Clone, Copy)]
pub(crate) struct Hit {
    pub patch: usize,
    pub run: f32,
    /// It points to the patch's front.
    pub normal: Vec3A,
}

impl Nearest {
    /// 0 in front of the patch, and 1 behind it.
    pub fn side(&self) -> usize {
        usize::from(self.offset.dot(self.normal) > 0.0)
    }
}

/// A vector along the axes of each child's box.
#[inline(always)]
fn in_boxes<S: Simd>(node: &PatchNode, vector: Vectors<S>) -> Vectors<S> {
    let (simd, [x, y, z]) = (vector.x.simd, &node.axes);
    Vectors {
        x: Vectors::load(simd, x.each_ref()).dot(vector),
        y: Vectors::load(simd, y.each_ref()).dot(vector),
        z: Vectors::load(simd, z.each_ref()).dot(vector),
    }
}

/// From each child's centre to a point.
#[inline(always)]
pub(super) fn from_centres<S: Simd>(simd: S, node: &PatchNode, at: Vec3A) -> Vectors<S> {
    Vectors::splat(simd, at.into()) - Vectors::load(simd, node.centre.each_ref())
}

/// From each child's box to that point, along the box's axes.
#[inline(always)]
pub(super) fn from_boxes<S: Simd>(node: &PatchNode, away: Vectors<S>) -> Vectors<S> {
    let (own, half) = (in_boxes(node, away), Vectors::load(away.x.simd, node.half.each_ref()));
    let (x, y) = (own.x.min(half.x).max(-half.x), own.y.min(half.y).max(-half.y));
    own - Vectors { x, y, z: own.z.min(half.z).max(-half.z) }
}

/// How far a ray runs to each child's box, or infinity.
#[inline(always)]
fn entries<S: Simd>(simd: S, node: &PatchNode, origin: Vec3A, direction: Vec3A) -> Floats<S> {
    let from = in_boxes(node, from_centres(simd, node, origin));
    let along = in_boxes(node, Vectors::splat(simd, direction.into()));
    let (from, along) = ([from.x, from.y, from.z], [along.x, along.y, along.z]);
    let (mut entry, mut exit) = (splat(simd, 0.0), splat(simd, f32::INFINITY));
    for axis in 0..3 {
        let slowness = along[axis].abs().max(1e-20).copysign(along[axis]).recip();
        let half = (Floats::load_array_ref(simd, &node.half[axis]) + 1e-7) * slowness.abs();
        let middle = -from[axis] * slowness;
        (entry, exit) = (entry.max(middle - half), exit.min(middle + half));
    }
    entry.simd_le(exit).select(entry, splat(simd, f32::INFINITY))
}

impl PatchTree {
    /// Visits the patches of these kinds whose bound is under `limit`, the least in each node first.
    /// Each visit gets a node, a lane and its bound, and returns the new limit.
    #[inline(always)]
    fn search<S: Simd>(
        &self,
        (root, kinds, mut limit): (u32, u32, f32),
        bounds: impl Fn(&PatchNode) -> Floats<S>,
        mut visit: impl FnMut(&PatchNode, usize, f32) -> f32,
    ) {
        // A key is a bound with its lane in the last bits, so one minimum gives both, with no branch.
        let bound_of = |key: u32| f32::from_bits(key & !LANE_BITS);
        let (mut above, mut depth, mut index, mut first) = ([(0, 0); MAX_TREE_DEPTH], 0, root, 0);
        'nodes: loop {
            let node = &self.nodes[index as usize];
            let bounds = bounds(node).abs();
            let (simd, none) = (bounds.simd, u32x16::splat(bounds.simd, u32::MAX));
            let keys = bounds.to_bits() & !LANE_BITS | u32x16::from_fn(simd, |lane| lane as u32);
            let is_wanted = (u32x16::load_array_ref(simd, &node.kinds) & kinds).simd_ne(0);
            let keys = is_wanted.select(keys, none);
            let mut next = keys.simd_ge(first).select(keys, none).reduce_min();
            while bound_of(next) < limit {
                let (lane, bound) = ((next & LANE_BITS) as usize, bound_of(next));
                next = keys.simd_gt(next).select(keys, none).reduce_min();
                if node.patches >> lane & 1 == 0 {
                    above[depth] = (index, next);
                    (depth, index, first) = (depth + 1, node.child[lane], 0);
                    continue 'nodes;
                }
                limit = visit(node, lane, bound);
            }
            let is_open = |level: &(u32, u32)| bound_of(level.1) < limit;
            let Some(up) = above[..depth].iter().rposition(is_open) else { return };
            (depth, (index, first)) = (up, above[up]);
        }
    }

    /// The same, by the distance of each box from a point.
    #[inline(always)]
    fn search_round(
        &self,
        at: Vec3A,
        what: (u32, u32, f32),
        visit: impl FnMut(&PatchNode, usize, f32) -> f32,
    ) {
        dispatch!(simd_level(), simd => self.search(
            what,
            #[inline(always)]
            |node| from_boxes(node, from_centres(simd, node, at)).length(),
            visit,
        ));
    }

    /// The nearest patch of these kinds under a node. If `is_rough`, the distance may be out by a
    /// half, except close to a surface.
    pub fn nearest(&self, root: u32, kinds: u32, at: Vec3A, is_rough: bool) -> Option<Nearest> {
        let mut best = None::<Nearest>;
        self.search_round(at, (root, kinds, f32::INFINITY), |node, lane, to_box| {
            let patch = node.child[lane] as usize;
            let (shape, own) = (self.shape(patch), at - Vec3A::from(self.patches[patch].centre));
            let (offset, normal) = if is_rough && to_box > node.radius[lane] / 4.0 {
                let along = |axis: usize| {
                    let unit = Vec3A::from(node.axes[axis].each_ref().map(|it| it[lane]));
                    unit * own.dot(unit).min(node.half[axis][lane]).max(-node.half[axis][lane])
                };
                (along(0) + along(1) + along(2) - own, Vec3A::ZERO)
            } else {
                let foot = shape.foot_or_near(own, is_rough);
                (foot.offset, foot.jet.normal())
            };
            // Of the faces that meet at an edge, the one that is seen most squarely tells the side.
            let score = |it: &Nearest| it.distance - 1e-2 * it.offset.dot(it.normal).abs();
            let found = Nearest { patch, offset, distance: offset.length(), normal };
            let kept = best.filter(|best| score(best) <= score(&found)).unwrap_or(found);
            best.insert(kept).distance * if is_rough { 0.7 } else { 1.01 }
        });
        best
    }

    /// The first patch of these kinds that a ray meets within `range`.
    pub fn cast(&self, kinds: u32, origin: Vec3A, direction: Vec3A, range: f32) -> Option<Hit> {
        let (mut best, mut limit) = (None, range);
        let visit = |node: &PatchNode, lane: usize, entry| {
            let (patch, shape) = (node.child[lane] as usize, self.shape(node.child[lane] as usize));
            let hit = shape.hit(origin - Vec3A::from(shape.patch.centre), direction, entry);
            if let Some((run, normal)) = hit.filter(|hit| hit.0 <= limit) {
                (best, limit) = (Some(Hit { patch, run, normal }), run);
            }
            limit
        };
        dispatch!(simd_level(), simd => self.search(
            (0, kinds, range),
            #[inline(always)]
            |node| entries(simd, node, origin, direction),
            visit,
        ));
        best
    }

    /// The patches whose boxes come within `radius` of a point, unless there are more than `most`.
    pub(super) fn within(&self, at: Vec3A, radius: f32, most: usize) -> Option<Vec<usize>> {
        let mut found = Vec::new();
        self.search_round(at, (0, ANY_KIND, radius), |node, lane, _| {
            found.push(node.child[lane] as usize);
            if found.len() > most { 0.0 } else { radius }
        });
        (found.len() <= most).then_some(found)
    }

    /// The point at which a map reads the field: one on a surface is moved just off it. In metal, or
    /// where metal shields it wholly, this gives the conductor instead.
    pub(super) fn locate(&self, at: Vec3A) -> Result<Vec3A, u32> {
        let root = &self.nodes[0];
        let is_within = |axis: usize| {
            (at[axis] - root.centre[axis][0]).abs() <= root.half[axis][0] + ON_SURFACE
        };
        let nearest = (0..3).all(is_within).then(|| self.nearest(0, METAL | INTERFACE, at, false));
        let Some(nearest) = nearest.flatten() else { return Ok(at) };
        let (voids, mut side) = (self.voids[nearest.patch], nearest.side());
        if nearest.distance >= ON_SURFACE {
            return voids[side].map_or(Ok(at), Err);
        }
        side ^= usize::from(voids[side].is_some());
        let off = nearest.normal * if side == 0 { ON_SURFACE } else { -ON_SURFACE };
        voids[side].map_or(Ok(at + nearest.offset + off), Err)
    }

    /// The space charges that hold a point.
    pub fn volumes_at(&self, at: Vec3A) -> impl Iterator<Item = &ChargedVolume> {
        self.volumes.iter().filter(move |volume| {
            at.distance(volume.centre.into()) <= volume.radius
                && self.nearest(volume.node, VOLUME, at, false).is_some_and(|it| it.side() == 1)
        })
    }
}
