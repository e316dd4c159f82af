//! Distributes a cell's near list among its eight children, with P2L and L2L.
//! `kernels/cuda/tree.cu` is the CUDA version.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, u32x16};
use kernels::far_field::*;
use kernels::trace::Source;

use super::expansion::{WeightedPoints, accumulate};
use super::rows::{Row, Rows, TASK_LEN, TASK_ROWS};
use crate::far_field::harmonics::Tables;
use crate::memory::buffer::take_front;
use crate::simd::{Floats, LANES, Mask, Vectors, ln, simd_level, splat};

/// One thread's room for a split.
pub(super) struct Scratch {
    rows: Rows,
    far: [WeightedPoints; TASK_ROWS],
    near: [u32; TASK_LEN + LANES],
    /// The entries inside the shell that wait for the children.
    inner: [u32; 2 * TASK_LEN],
}

impl Scratch {
    pub fn new() -> Box<Self> {
        let (rows, far) = Default::default();
        Box::new(Self { rows, far, near: [0; TASK_LEN + LANES], inner: [0; 2 * TASK_LEN] })
    }
}

/// A splitting cell, and the near list that it distributes among its children.
pub(super) struct CellSplit<'a> {
    /// The charges, or else the proxies of `clusters`.
    pub sources: &'a [Source],
    pub clusters: &'a [Cluster],
    /// Whether the children list their clusters' charges in place of the proxies.
    pub opens_clusters: bool,
    pub entries: &'a [u32],
    pub centre: [f32; 3],
    /// The children's.
    pub side: f32,
    pub near_radius: f32,
    pub two_d: bool,
}

impl CellSplit<'_> {
    /// The cell's centre, or in `2d` the point of the plane that is nearest.
    #[inline(always)]
    fn origin<S: Simd>(&self, simd: S) -> Vectors<S> {
        let [x, y, z] = self.centre;
        Vectors::splat(simd, [x, y, if self.two_d { 0.0 } else { z }])
    }

    #[inline(always)]
    fn gather<S: Simd>(&self, simd: S, rows: &mut Rows, entries: &[u32], side: f32) {
        rows.gather(self.sources, entries, self.origin(simd), side.recip());
    }

    /// Which entries of a gathered row are in a ball. For proxies, their cluster's centre decides.
    #[inline(always)]
    fn within<S: Simd>(&self, row: &Row, ball: Ball<S>) -> Mask<S> {
        let simd = ball.centre.x.simd;
        let (at, radius) = match self.clusters.get((row.indexes[0] / PROXIES) as usize) {
            Some(cluster) => {
                let offset = Vectors::splat(simd, cluster.centre) - self.origin(simd);
                (offset * splat(simd, ball.side.recip()), ball.radius * CLUSTER_MARGIN)
            }
            None => (row.load(simd).0, ball.radius),
        };
        (at - ball.centre).dot(at - ball.centre).simd_lt(radius * radius)
    }

    /// The charges that are listed for a proxy: all of its cluster's, if it is the first.
    #[inline(always)]
    fn opened(&self, proxy: u32) -> Range<u32> {
        let ends = [proxy, proxy + if proxy.is_multiple_of(PROXIES) { PROXIES } else { 0 }];
        let [first, end] = ends.map(|proxy| self.clusters[(proxy / PROXIES) as usize].first);
        first..end
    }

    /// The space that is near a child.
    #[inline(always)]
    fn near_child<S: Simd>(&self, simd: S, octant: usize) -> Ball<S> {
        let along =
            |axis: usize, length: f32| if octant >> axis & 1 == 1 { length } else { -length };
        let height = if self.two_d { 0.0 } else { 0.5 };
        let centre = Vectors::splat(simd, [along(0, 0.5), along(1, 0.5), along(2, height)]);
        Ball { centre, radius: self.near_radius, side: self.side }
    }

    /// In `2d`, a child that is off the plane is never read.
    #[inline(always)]
    fn is_used(&self, octant: usize) -> bool {
        !self.two_d || (octant >> 2 == 1) == (self.centre[2] < 0.0)
    }

    #[inline(always)]
    pub fn count_near<S: Simd>(&self, simd: S, scratch: &mut Scratch, lists: &mut [NearList]) {
        let mut counts = [0; 8];
        for entries in self.entries.chunks(TASK_LEN) {
            self.gather(simd, &mut scratch.rows, entries, self.side);
            for row in scratch.rows.iter() {
                let opened = self.opens_clusters.then(|| self.opened(row.indexes[0]).len() as u32);
                for (octant, count) in counts.iter_mut().enumerate() {
                    let near = self.within(row, self.near_child(simd, octant)).to_bitmask();
                    *count += opened.map_or(near.count_ones(), |all| all * u32::from(near != 0));
                }
            }
        }
        for (octant, (list, count)) in lists.iter_mut().zip(counts).enumerate() {
            *list = NearList { start: 0, count: if self.is_used(octant) { count } else { 0 } };
        }
    }

    /// Expands the shell about the cell. Of the other charges, it lists those near each child and
    /// expands the rest about that child (P2L). Then it adds the cell's expansions, translated (L2L).
    #[inline(always)]
    pub fn p2l_l2l<S: Simd>(
        &self,
        simd: S,
        scratch: &mut Scratch,
        parent: &[f32; TERMS],
        locals: &mut [[f32; TERMS]],
        outputs: &mut [&mut [u32]],
    ) {
        let (mut shell, mut waiting) = ([0.0; SHELL_TERMS], 0);
        let mut sums = ([splat(simd, 0.0); SHELL_TERMS], [splat(simd, 0.0); TERMS]);
        let mut chunks = self.entries.chunks(TASK_LEN);
        locals.fill([0.0; TERMS]);
        loop {
            while waiting < TASK_LEN
                && let Some(entries) = chunks.next()
            {
                let ball = Ball {
                    centre: Vectors::zero(simd),
                    radius: INNER_FRACTION * self.near_radius,
                    side: 2.0 * self.side,
                };
                self.gather(simd, &mut scratch.rows, entries, ball.side);
                let inner = self.p2l(ball, scratch, &mut sums.0, &mut shell);
                scratch.inner[waiting..][..inner].copy_from_slice(&scratch.near[..inner]);
                waiting += inner;
            }
            let taken = waiting.min(TASK_LEN);
            if taken == 0 {
                break;
            }
            self.gather(simd, &mut scratch.rows, &scratch.inner[..taken], self.side);
            scratch.inner.copy_within(taken..waiting, 0);
            waiting -= taken;
            for octant in (0..8).filter(|&octant| self.is_used(octant)) {
                let ball = self.near_child(simd, octant);
                let near = self.p2l(ball, scratch, &mut sums.1, &mut locals[octant]);
                self.list(&scratch.near[..near], &mut outputs[octant]);
            }
        }
        normalise(&mut shell, self.two_d);
        for (sum, own) in shell.iter_mut().zip(parent) {
            *sum += own;
        }
        for local in &mut *locals {
            normalise(local, self.two_d);
        }
        l2l(simd, &shell, locals);
    }

    #[inline(always)]
    fn list(&self, entries: &[u32], output: &mut &mut [u32]) {
        if !self.opens_clusters {
            return take_front(output, entries.len()).copy_from_slice(entries);
        }
        for charges in entries.iter().step_by(PROXIES as usize).map(|&proxy| self.opened(proxy)) {
            let slots = take_front(output, charges.len()).iter_mut();
            slots.zip(charges).for_each(|(slot, charge)| *slot = charge);
        }
    }

    /// Lists the gathered charges that are in a ball, and returns their count. It adds the others to
    /// `totals`, by inverting them in the unit sphere.
    #[inline(always)]
    fn p2l<S: Simd, const COUNT: usize>(
        &self,
        ball @ Ball { centre, side, .. }: Ball<S>,
        scratch: &mut Scratch,
        sums: &mut [Floats<S>; COUNT],
        totals: &mut [f32; COUNT],
    ) -> usize {
        let (simd, zero) = (centre.x.simd, splat(centre.x.simd, 0.0));
        let (mut listed, mut far_rows, mut logarithms) = (0, 0, zero);
        for row in scratch.rows.iter() {
            let (at, q) = row.load(simd);
            let offset = at - centre;
            let near = self.within(row, ball);
            let kept = u32x16::load_array_ref(simd, &row.indexes).compress(near);
            kept.store_slice(&mut scratch.near[listed..][..LANES]);
            listed += near.to_bitmask().count_ones() as usize;
            // Padding is left out, since its powers would go subnormal.
            let (far, squared) = (!near & q.simd_ne(0.0), offset.dot(offset));
            let inversion = far.select(squared.recip(), zero);
            // An expansion is of the potential times the side.
            let weight = if self.two_d { far.select(q * side, zero) } else { q * inversion.sqrt() };
            if self.two_d {
                logarithms -= weight * ln(squared.max(1.0) * (side * side)) * 0.5;
            }
            scratch.far[far_rows].set(offset * inversion, inversion, weight);
            far_rows += usize::from(far.any_true());
        }
        if far_rows > 0 {
            accumulate(simd, &mut scratch.far[..far_rows], sums);
            sums[0] = if self.two_d { logarithms } else { sums[0] };
            reduce_lanes(totals, sums);
        }
        listed
    }
}

/// Its centre and radius are in units of `side`.
#[derive(Clone, Copy)]
struct Ball<S: Simd> {
    centre: Vectors<S>,
    radius: f32,
    side: f32,
}

/// Adds a cell's expansion to those of its children, as [`Tables`] describes.
#[inline(always)]
fn l2l<S: Simd>(simd: S, parent: &[f32; SHELL_TERMS], children: &mut [[f32; TERMS]]) {
    let tables = Tables::get();
    for first in (0..TERMS).step_by(LANES) {
        let mut sums = [splat(simd, 0.0); 8];
        for row in 0..TERMS_OF_PARITY {
            for (parity, sum) in sums.iter_mut().enumerate() {
                let weights =
                    Floats::from_slice(simd, &tables.shifts[parity][row][first..][..LANES]);
                *sum = weights.mul_add(parent[tables.shifted_terms[parity][row] as usize], *sum);
            }
        }
        // A Walsh-Hadamard transform turns the sums by parity into sums by child.
        for bit in [1, 2, 4] {
            for low in (0..8).filter(|low| low & bit == 0) {
                (sums[low], sums[low | bit]) =
                    (sums[low] + sums[low | bit], sums[low] - sums[low | bit]);
            }
        }
        let parities = u32x16::from_slice(simd, &tables.parities[first..][..LANES]);
        for (octant, (child, sum)) in children.iter_mut().zip(sums).enumerate() {
            let odd = parities & octant as u32;
            let signed = Floats::from_bits(sum.to_bits() ^ (odd ^ odd >> 1 ^ odd >> 2) << 31);
            let terms = &mut child[first..][..LANES];
            (Floats::from_slice(simd, terms) + signed).store_slice(terms);
        }
    }
}

/// Adds up each sum's lanes. Pairs of vectors fold into one, which takes an eighth of the shuffles
/// that reducing each on its own would.
#[inline(always)]
fn reduce_lanes<S: Simd>(totals: &mut [f32], sums: &[Floats<S>]) {
    let (totals, sums) = (totals.as_chunks_mut::<LANES>().0, sums.as_chunks::<LANES>().0);
    for (totals, sums) in totals.iter_mut().zip(sums) {
        let sum = fold(fold_eight(sums, 0), fold_eight(sums, 8));
        (Floats::load_array_ref(sum.simd, totals) + sum).store_array(totals);
    }
}

#[inline(always)]
fn fold_eight<S: Simd>(sums: &[Floats<S>; LANES], first: usize) -> Floats<S> {
    let s = &sums[first..][..8];
    fold(fold(fold(s[0], s[1]), fold(s[2], s[3])), fold(fold(s[4], s[5]), fold(s[6], s[7])))
}

#[inline(always)]
fn fold<S: Simd>(low: Floats<S>, high: Floats<S>) -> Floats<S> {
    let (even, odd) = low.deinterleave(high);
    even + odd
}

#[inline(always)]
fn normalise(sums: &mut [f32], two_d: bool) {
    for (sum, factor) in sums.iter_mut().zip(&Tables::get().normalisation[usize::from(two_d)]) {
        *sum *= factor;
    }
}

/// The multipole expansion of all charges about the local origin. Its first term is their sum.
pub(super) fn p2m(sources: &[Source], all_charges: &[u32], two_d: bool) -> [f32; TERMS] {
    let (mut totals, mut scratch) = ([0.0; TERMS], Scratch::new());
    dispatch!(simd_level(), simd => {
        let mut sums = [splat(simd, 0.0); TERMS];
        for entries in all_charges.chunks(TASK_LEN) {
            scratch.rows.gather(sources, entries, Vectors::zero(simd), 1.0);
            for (row, points) in scratch.rows.iter().zip(&mut scratch.far) {
                let (at, q) = row.load(simd);
                let at = Vectors::select(q.simd_eq(0.0), Vectors::zero(simd), at);
                points.set(at, at.dot(at), q);
            }
            accumulate(simd, &mut scratch.far[..scratch.rows.iter().len()], &mut sums);
            reduce_lanes(&mut totals, &sums);
        }
    });
    normalise(&mut totals, two_d);
    totals
}
