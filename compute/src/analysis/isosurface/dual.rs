//! Marching cubes on the dual grid of an octree.

use std::collections::HashMap;

use glam::DVec3;

use super::cases::CASES;
use super::octree::Octree;

/// An edge of the dual grid that a level crosses, from its higher end to its lower.
pub struct Edge {
    pub high: DVec3,
    pub low: DVec3,
    /// The fraction of the way at which a linear potential would cross.
    pub guess: f64,
}

/// The crossed edges, and triangles whose vertices lie on those.
pub fn contour(tree: &Octree, level: f64) -> (Vec<Edge>, Vec<[u32; 3]>) {
    let (indices, edges, triangles) = Default::default();
    let mut walk = Walk { tree, level, indices, edges, triangles };
    walk.visit([0; 8], 0);
    (walk.edges, walk.triangles)
}

struct Walk<'a> {
    tree: &'a Octree,
    level: f64,
    indices: HashMap<u64, u32>,
    edges: Vec<Edge>,
    triangles: Vec<[u32; 3]>,
}

impl Walk<'_> {
    /// Finds every corner of a leaf inside one cell, or on the face, edge or corner where some meet.
    /// They lie on both sides along the axes in `split`, and are repeated along the others.
    fn visit(&mut self, around: [u32; 8], split: usize) {
        let cells = around.map(|k| &self.tree.cells[k as usize]);
        if cells.iter().all(|it| it.range[0] > self.level)
            || cells.iter().all(|it| it.range[1] <= self.level)
        {
            return;
        }
        if cells.iter().all(|it| it.first_child == 0) {
            if split == 7 {
                self.march(around);
            }
            return;
        }
        // Along an axis that is not split, the next place is the low half, the high half, or between.
        for between in (0..8).filter(|between| between & split == 0) {
            for high in (0..8).filter(|high| high & (split | between) == 0) {
                let child = |k: usize| match cells[k].first_child {
                    0 => around[k],
                    first => first + (!k & split | k & between | high) as u32,
                };
                self.visit(std::array::from_fn(child), split | between);
            }
        }
    }

    fn march(&mut self, leaves: [u32; 8]) {
        let (cells, level) = (&self.tree.cells, self.level);
        let bit = |k: usize| usize::from(cells[leaves[k] as usize].range[0] > level) << k;
        for crossings in &CASES[(0..8).map(bit).sum::<usize>()] {
            let [a, b, c] = crossings.map(|ends| {
                let [from, to] = ends.map(|corner| leaves[usize::from(corner)]);
                *self.indices.entry(u64::from(from) << 32 | u64::from(to)).or_insert_with(|| {
                    let [high, low] = [from, to].map(|k| &cells[k as usize]);
                    let guess = (high.range[0] - level) / (high.range[0] - low.range[0]);
                    self.edges.push(Edge { high: high.centre, low: low.centre, guess });
                    self.edges.len() as u32 - 1
                })
            });
            // A large leaf is several corners of one cube.
            self.triangles.extend((a != b && b != c && c != a).then_some([a, b, c]));
        }
    }
}
