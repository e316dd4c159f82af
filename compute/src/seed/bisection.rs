//! Places seeds on a body in space, whose patches are in no order.
//!
//! The patches are bisected across their widest direction, at a whole number of lines, until each
//! part has one line or one patch. So every line has a compact region of equal flux to itself.

use glam::{DVec2, DVec3};

use super::fan::GOLDEN_TURN;
use super::surface::Surface;
use crate::bem::Response;

/// Weights on the variance along each axis, so that noise can't decide between equals.
const PREFERENCE: DVec3 = DVec3::new(1.0, 0.93, 0.87);

pub(super) struct BisectionSampler {
    pub surface: Surface,
    /// In the order of their seeds.
    leaves: Vec<Leaf>,
}

/// A patch that has seeds.
struct Leaf {
    patch: usize,
    seeds: std::ops::Range<usize>,
    /// Where on it a lone seed lies, from −½ to ½ along each edge.
    place: DVec2,
}

#[derive(Clone, Copy)]
struct Item {
    patch: usize,
    centre: DVec3,
    /// Its share of the lines.
    quota: f64,
}

impl BisectionSampler {
    pub fn new(surface: Surface, sign: f64, count: usize) -> Self {
        let density = sign * count as f64 / surface.emitted(sign);
        let each = surface.patches().enumerate();
        let items =
            each.map(|(patch, it)| Item { patch, centre: it.centre, quota: it.charge * density });
        let mut items: Vec<Item> = items.filter(|it| it.quota > 0.0).collect();
        let mut sampler = Self { surface, leaves: Vec::new() };
        sampler.bisect(&mut items, [0.0, count as f64]);
        sampler
    }

    /// The items hold the lines between these running totals.
    fn bisect(&mut self, items: &mut [Item], [from, to]: [f64; 2]) {
        let seeds = from.round() as usize..to.round() as usize;
        if seeds.is_empty() {
            return;
        }
        let first = items[0].centre;
        let moment: DVec3 = items.iter().map(|it| (it.centre - first) * it.quota).sum();
        let mean = first + moment / items.iter().map(|it| it.quota).sum::<f64>();
        if seeds.len() == 1 || items.len() == 1 {
            let nearer = |a: Item, b: &Item| {
                if b.centre.distance_squared(mean) < a.centre.distance_squared(mean) {
                    *b
                } else {
                    a
                }
            };
            let index = items.iter().fold(items[0], nearer).patch;
            let patch = self.surface.rows[0][index];
            let part = |edge: DVec3| {
                ((mean - patch.centre).dot(edge) / edge.length_squared()).clamp(-0.45, 0.45)
            };
            let place = DVec2::new(part(patch.along), part(patch.across));
            return self.leaves.push(Leaf { patch: index, seeds, place });
        }
        let variance: DVec3 =
            items.iter().map(|it| (it.centre - mean) * (it.centre - mean) * it.quota).sum();
        let direction = widest_direction(variance);
        items.sort_unstable_by(|a, b| a.centre.dot(direction).total_cmp(&b.centre.dot(direction)));
        let (wanted, mut split, mut reached) =
            (seeds.start.midpoint(seeds.end) as f64, 1, from + items[0].quota);
        while split + 1 < items.len() && reached + items[split].quota / 2.0 < wanted {
            (reached, split) = (reached + items[split].quota, split + 1);
        }
        let (before, after) = items.split_at_mut(split);
        self.bisect(before, [from, reached.min(to)]);
        self.bisect(after, [reached.min(to), to]);
    }

    /// Several seeds on one patch form a Fibonacci lattice.
    #[inline]
    pub fn point(&self, response: &Response, k: usize) -> DVec3 {
        let Leaf { patch, seeds, place } =
            &self.leaves[self.leaves.partition_point(|it| it.seeds.end <= k)];
        let even = ((k - seeds.start) as f64 + 0.5) / seeds.len() as f64;
        let place = match seeds.len() {
            1 => *place,
            _ => DVec2::new(even, (0.5 + k as f64 * GOLDEN_TURN).fract()) - 0.5,
        };
        let Some(cell) = self.surface.cells.get(*patch) else {
            let patch = &self.surface.rows[0][*patch];
            return patch.centre + patch.along * place.x + patch.across * place.y;
        };
        let node = response.layer.elements[cell.element]
            .panel
            .node_within(cell.uv + place * (2.0 * cell.half));
        response.domain.in_scene(node.at + node.normal * cell.height)
    }
}

/// The axis along which to cut a region with this variance.
pub(super) fn widest_direction(variance: DVec3) -> DVec3 {
    // A slight tilt orders the patches of a row that lies across the axis.
    DVec3::AXES[(variance * PREFERENCE).max_position()] + DVec3::new(1e-3, 2e-3, 3e-3)
}
