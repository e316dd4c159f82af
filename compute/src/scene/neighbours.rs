//! Approximate nearest neighbours of point charges, by sorting them along a Z-order (Morton) curve.
//!
//! Charges that coincide are merged into one site.

use std::ops::Range;
use std::sync::Arc;

use glam::{BVec3, DVec3, UVec3};
use rayon::prelude::*;

use super::frame::Extent;
use super::model::Model;
use super::{Charge, Scene};
use crate::morton::{morton_code, morton_order};

/// Up to this many charges, each is compared with every other.
pub(crate) const MAX_ALL_PAIRS: usize = 256;
/// Cells of the finest grid along each axis. Charges in one cell coincide: f32 can't part them.
const CELLS: f64 = (1 << 21) as f64;
/// Among more charges, the sites searched in each direction along the curve.
const WINDOW: usize = 3;
/// Fewer items than this aren't worth another thread.
pub(crate) const GRAIN: usize = 1 << 13;

/// All the charges at one place, as one.
#[derive(Clone, Copy)]
pub(crate) struct Site {
    pub at: DVec3,
    pub q: f64,
    /// The scene's index of the largest of them.
    pub index: u32,
}

pub(crate) struct NeighbourDistances {
    /// The radius within which a site's own field is stronger than each neighbour's.
    pub dominant: f64,
    /// The distance to the nearest neighbour.
    pub nearest: f64,
}

pub(crate) struct NeighbourIndex {
    model: Model,
    /// In Z order, without those that cancel.
    pub sites: Vec<Site>,
    /// The scene's charges, with all of each site's charge on the largest of them.
    pub charges: Arc<Vec<Charge>>,
    /// Each site's Morton code, and its scene index again.
    order: Vec<(u64, u32)>,
    grid: Grid,
}

#[derive(Clone, Copy)]
struct Grid {
    corner: DVec3,
    cells_per_length: f64,
}

impl Grid {
    fn cell_of(self, at: DVec3) -> UVec3 {
        ((at - self.corner) * self.cells_per_length).min(DVec3::splat(CELLS - 1.0)).as_uvec3()
    }
}

impl NeighbourIndex {
    pub fn new(scene: &Scene, extent: Extent) -> Self {
        // Half a cell off, so that round coordinates lie in the middle of cells.
        let cell = 2.0 * extent.radius() / CELLS;
        let grid = Grid { corner: extent.min - cell / 2.0, cells_per_length: cell.recip() };
        let code = |index: usize| morton_code(grid.cell_of(scene.place(scene.charges[index].at)));
        let order = morton_order(scene.charges.len(), code);
        let site = |&(_, index): &(u64, u32)| {
            let Charge { at, q } = scene.charges[index as usize];
            Site { at: scene.place(at), q, index }
        };
        let sites = order.par_iter().with_min_len(GRAIN).map(site).collect();
        let charges = Arc::clone(&scene.charges);
        let mut neighbours = Self { model: scene.model, sites, charges, order, grid };
        let coincide =
            neighbours.order.par_windows(2).with_min_len(GRAIN).any(|two| two[0].0 == two[1].0);
        if coincide || neighbours.sites.par_iter().with_min_len(GRAIN).any(|site| site.q == 0.0) {
            neighbours.merge();
        }
        neighbours
    }

    /// Merges coincident sites in place, since allocating would take longer than the work.
    fn merge(&mut self) {
        let (mut start, mut kept) = (0, 0);
        while let Some(&(key, _)) = self.order.get(start) {
            let count = self.order[start..].iter().take_while(|entry| entry.0 == key).count();
            let group = &mut self.sites[start..start + count];
            let site = merged(group);
            if count > 1 {
                let charges = Arc::make_mut(&mut self.charges);
                group.iter().for_each(|member| charges[member.index as usize].q = 0.0);
                site.inspect(|site| charges[site.index as usize].q = site.q);
            }
            if let Some(site) = site {
                (self.sites[kept], self.order[kept]) = (site, (key, site.index));
                kept += 1;
            }
            start += count;
        }
        self.sites.truncate(kept);
        self.order.truncate(kept);
    }

    /// Above [`MAX_ALL_PAIRS`] sites both distances are estimates, but a neighbour that is missed
    /// is always more than a twentieth of `nearest` away.
    pub fn distances(&self, slot: usize) -> NeighbourDistances {
        let (site, count) = (&self.sites[slot], self.sites.len());
        let window = if count <= MAX_ALL_PAIRS { count } else { WINDOW };
        let (mut dominant_squared, mut nearest_squared) = (f64::INFINITY, f64::INFINITY);
        let mut visit = |other: &Site| {
            if other.index != site.index {
                let (squared, ratio) =
                    (site.at.distance_squared(other.at), (site.q / other.q).abs().min(1.0));
                let weight = if self.model == Model::TwoD { ratio * ratio } else { ratio };
                dominant_squared = dominant_squared.min(squared * weight);
                nearest_squared = nearest_squared.min(squared);
            }
            nearest_squared
        };
        let seen = slot.saturating_sub(window)..count.min(slot + window + 1);
        let estimate = self.sites[seen.clone()].iter().fold(f64::INFINITY, |_, other| visit(other));
        if count > MAX_ALL_PAIRS {
            self.across_seams(site.at, estimate.sqrt() / 20.0, seen, |other| _ = visit(other));
        }
        NeighbourDistances { dominant: dominant_squared.sqrt(), nearest: nearest_squared.sqrt() }
    }

    /// Visits the sites that may be within `radius` of a point, though far along the curve from those
    /// that have been `seen`.
    fn across_seams(
        &self,
        at: DVec3,
        radius: f64,
        seen: Range<usize>,
        mut visit: impl FnMut(&Site),
    ) {
        let cells = (8.0 * radius * self.grid.cells_per_length) as u32;
        let level = (u32::BITS - cells.leading_zeros()).min(21);
        let [low, own, high] = [-radius, 0.0, radius].map(|by| self.grid.cell_of(at + by) >> level);
        let seen = self.order[seen.start].0..self.order[seen.end - 1].0;
        // The cells are wider than the ball, so it reaches into at most two along each axis.
        let crossed = low.cmpne(high).bitmask();
        let corners =
            std::iter::successors(Some(crossed), |axes| Some(axes.wrapping_sub(1) & crossed));
        for axes in corners.take((1 << crossed.count_ones()) - 1) {
            let is_other = BVec3::from([1, 2, 4].map(|axis| axes & axis != 0));
            let first = morton_code(UVec3::select(is_other, low + high - own, own) << level);
            let end = first + (1 << (3 * level));
            if first < seen.start || end > seen.end {
                let start = self.order.partition_point(|entry| entry.0 < first);
                let inside = self.order[start..].iter().take_while(|entry| entry.0 < end);
                inside.zip(&self.sites[start..]).for_each(|(_, site)| visit(site));
            }
        }
    }
}

/// Charges at one place as one, unless they cancel.
fn merged(group: &mut [Site]) -> Option<Site> {
    group.sort_unstable_by(|a, b| b.q.abs().total_cmp(&a.q.abs()).then(a.index.cmp(&b.index)));
    let q: f64 = group.iter().map(|site| site.q).sum();
    let gross: f64 = group.iter().map(|site| site.q.abs()).sum();
    (q.abs() > 1e-12 * gross).then(|| Site { q, ..group[0] })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_neighbour_is_missed_within_a_twentieth_of_the_estimate() {
        let mut random = fastrand::Rng::with_seed(5);
        let mut point = || DVec3::new(random.f64(), random.f64(), random.f64());
        let pair = |k: i32| {
            let at = point();
            [at, at + (point() - 0.5) * 0.3 * 0.5f64.powi(k % 12)].map(|at| Charge { at, q: 1.0 })
        };
        let scene = Scene::new(Model::ThreeD, (0..1000).flat_map(pair).collect());
        let index = NeighbourIndex::new(&scene, scene.extent());
        for (slot, site) in index.sites.iter().enumerate() {
            let others = index.sites.iter().filter(|other| other.index != site.index);
            let nearest = others.map(|other| other.at.distance(site.at)).fold(f64::MAX, f64::min);
            assert!((1.0 - 1e-12..20.0).contains(&(index.distances(slot).nearest / nearest)));
        }
    }
}
