//! What a body's cuts take from its ray crossings, outlines, facets and volume.

use glam::{DVec2, DVec3};
use i_overlay::core::fill_rule::FillRule;
use i_overlay::core::overlay_rule::OverlayRule;
use i_overlay::float::single::SingleFloatOverlay;

use super::placed_solid::PlacedSolid;
use super::planar;
use super::surface::{Facet, Facets};
use crate::scene::body::SKEW;

/// Every cut is widened by this part of its body's size, so that one flush with a face opens it.
const MARGIN: f64 = 2e-8;
/// Two consecutive Fibonacci numbers, for the lattice of rays that measures what a cut removes.
const LATTICE: (u32, u32) = (6765, 10946);

/// Takes one range out of a list of ranges.
fn subtract(ranges: &mut Vec<(f64, f64)>, (opens, closes): (f64, f64)) {
    let parts =
        ranges.iter().flat_map(|&(from, to)| [(from, opens.min(to)), (closes.max(from), to)]);
    *ranges = parts.filter(|(from, to)| from < to).collect();
}

impl PlacedSolid {
    /// Half the longest side of its box before it is turned or cut.
    pub(super) fn size(&self) -> f64 {
        let half = self.outer.half_size();
        if self.is_flat { half.truncate().max_element() } else { half.max_element() }
    }

    pub(super) fn cut_margin(&self) -> f64 {
        MARGIN * self.size()
    }

    /// The ranges of a line that are inside it once only its first `count` cuts are made.
    pub(super) fn ranges_after(
        &self,
        count: usize,
        origin: DVec3,
        direction: DVec3,
    ) -> Vec<(f64, f64)> {
        let (mut ranges, margin) = (Vec::new(), self.cut_margin() / direction.length());
        self.uncut_crossings(origin, direction, &mut |from, to| ranges.push((from, to)));
        for cut in &self.cuts[..count] {
            let mut remove = |from, to| subtract(&mut ranges, (from - margin, to + margin));
            cut.uncut_crossings(origin, direction, &mut remove);
        }
        ranges
    }

    /// What is left of the loops of its section.
    pub(super) fn cut_loops(&self, loops: Vec<Vec<DVec2>>, per_circle: u32) -> Vec<Vec<DVec2>> {
        // Booleans are exact on a grid over all that they are given, so that is kept to the body.
        let (centre, size) = (self.centre.truncate(), self.size());
        let local = |outline: Vec<DVec2>| -> Vec<[f64; 2]> {
            outline.into_iter().map(|at| ((at - centre) / size).into()).collect()
        };
        let of_cut = |cut: &Self| cut.uncut_loops(per_circle, (centre, 2.0 * size));
        let removed = self.cuts.iter().flat_map(of_cut).map(|outline| {
            let widened = planar::offset(&outline, true, self.cut_margin());
            super::section::within_square(widened, centre, 2.0 * size)
        });
        let removed: Vec<_> = removed.filter(|outline| outline.len() >= 3).map(local).collect();
        if removed.is_empty() || loops.is_empty() {
            return loops;
        }
        let whole: Vec<_> = loops.into_iter().map(local).collect();
        let left = whole.overlay(&removed, OverlayRule::Difference, FillRule::NonZero);
        let placed = |outline: Vec<[f64; 2]>| {
            outline.into_iter().map(|at| centre + DVec2::from(at) * size).collect()
        };
        left.into_iter().flatten().map(placed).collect()
    }

    /// The volume that its cuts remove, to about a part in 10⁴ of that.
    pub(super) fn removed_volume(&self) -> f64 {
        let ((u, v), (stride, count)) = (SKEW.any_orthonormal_pair(), LATTICE);
        let removed_by = |(index, cut): (usize, &Self)| {
            // The rays cover what the shadows of the body and the cut have in common.
            let [(u0, u1), (v0, v1)] = [u, v].map(|along| {
                let reach = |along| self.support(along).min(cut.support(along));
                (-reach(-along), reach(along).max(-reach(-along)))
            });
            let length = |k: u32| {
                let fraction = |k: u32| (f64::from(k % count) + 0.5) / f64::from(count);
                let origin = u * (u0 + (u1 - u0) * fraction(k))
                    + v * (v0 + (v1 - v0) * fraction(k * stride));
                let origin = origin + SKEW * SKEW.dot(self.centre);
                let (before, mut sum) = (self.ranges_after(index, origin, SKEW), 0.0);
                cut.uncut_crossings(origin, SKEW, &mut |opens, closes| {
                    let shared =
                        before.iter().map(|(from, to)| (to.min(closes) - from.max(opens)).max(0.0));
                    sum += shared.sum::<f64>();
                });
                sum
            };
            (u1 - u0) * (v1 - v0) * (0..count).map(length).sum::<f64>() / f64::from(count)
        };
        self.cuts.iter().enumerate().map(removed_by).sum()
    }

    /// What is left of its faces, and then the faces that its cuts open.
    pub(super) fn cut_faces(&self, faces: Vec<Facets>, resolution: usize) -> Vec<Facets> {
        let (margin, size) = (self.cut_margin(), self.size());
        let smallest = self.cuts.iter().map(Self::size).fold(size, f64::min);
        let finest = (smallest * 2.0 / resolution as f64).max(size / 200.0);
        let trimmed = |faces: Vec<Facets>, outside: &dyn Fn(DVec3) -> f64| -> Vec<Facets> {
            let row = |row: Vec<Facet>| {
                let mut kept = Vec::new();
                row.into_iter().for_each(|facet| trim(facet, outside, finest, &mut kept));
                kept
            };
            let face =
                |face: Facets| face.into_iter().map(row).filter(|row| !row.is_empty()).collect();
            faces.into_iter().map(face).filter(|face: &Facets| !face.is_empty()).collect()
        };
        let in_cuts = |at: DVec3, except: Option<usize>| {
            let others = self.cuts.iter().enumerate().filter(|(index, _)| Some(*index) != except);
            others.map(|(_, cut)| margin - cut.uncut_nearest(at).distance).fold(f64::MIN, f64::max)
        };
        let mut all = trimmed(faces, &|at| in_cuts(at, None));
        for (index, cut) in self.cuts.iter().enumerate() {
            let detail = (resolution as f64 * (cut.size() / size).sqrt().clamp(0.4, 2.0)) as usize;
            let mut faces = cut.uncut_faces(detail.max(1), self.centre, 2.0 * size, 2.0 * size);
            faces.iter_mut().flatten().flatten().for_each(|facet| facet.normal *= -1.0);
            let outside =
                |at| (self.uncut_nearest(at).distance + margin).max(in_cuts(at, Some(index)));
            all.extend(trimmed(faces, &outside));
        }
        all
    }
}

/// Keeps the part of a facet where `outside`, a lower bound on a signed distance, is negative.
fn trim(facet: Facet, outside: &dyn Fn(DVec3) -> f64, finest: f64, kept: &mut Vec<Facet>) {
    let (centre, [a, b, c, d]) = (facet.centre(), facet.corners);
    let radius = facet.corners.iter().map(|corner| corner.distance(centre)).fold(0.0, f64::max);
    let depth = outside(centre);
    if depth.abs() > radius {
        return kept.extend((depth < 0.0).then_some(facet));
    }
    if radius > finest {
        let halves = if facet.along().length_squared() > facet.across().length_squared() {
            [[a, a.midpoint(b), d.midpoint(c), d], [a.midpoint(b), b, c, d.midpoint(c)]]
        } else {
            [[a, b, b.midpoint(c), a.midpoint(d)], [a.midpoint(d), b.midpoint(c), c, d]]
        };
        let before = kept.len();
        halves
            .into_iter()
            .for_each(|corners| trim(Facet { corners, ..facet }, outside, finest, kept));
        if kept[before..].iter().map(|half| half.corners).eq(halves) {
            kept.splice(before.., [facet]);
        }
        return;
    }
    let is_kept = facet.corners.map(|corner| outside(corner) < 0.0);
    let mut corners = Vec::new();
    for (this, next) in [(0, 1), (1, 2), (2, 3), (3, 0)] {
        let (mut from, mut to) = (facet.corners[this], facet.corners[next]);
        corners.extend(is_kept[this].then_some(from));
        if is_kept[this] != is_kept[next] {
            for _ in 0..10 {
                let middle = from.midpoint(to);
                *(if (outside(middle) < 0.0) == is_kept[this] { &mut from } else { &mut to }) =
                    middle;
            }
            corners.push(from.midpoint(to));
        }
    }
    let fan = (1..corners.len().saturating_sub(1)).step_by(2);
    let quad = |k: usize| [0, k, k + 1, (k + 2).min(corners.len() - 1)].map(|k| corners[k]);
    kept.extend(fan.map(|k| Facet { corners: quad(k), ..facet }));
}
