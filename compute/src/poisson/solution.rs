//! A solved potential, kept for sampling and as the initial guess of the next solve: from a coarse
//! grid to a fine one, or from one frame of a drag to the next.

use super::domain::{Domain, Material};
use super::grid::{Grid, locate};
use super::huge_vec::HugeVec;
use super::system::System;

#[derive(Debug)]
pub(crate) struct GridSolution {
    pub grid: Grid,
    pub material: HugeVec<Material>,
    pub potential: HugeVec<f32>,
}

impl GridSolution {
    /// Interpolates onto another grid, from nodes of the same region only. `old` is the domain that
    /// this was solved in. It gives nothing if the two domains' potentials mean different things.
    pub fn interpolate(&self, old: &Domain, system: &System) -> Option<HugeVec<f64>> {
        let new = &*system.domain;
        let is_alike = old.pose.scene_from_local == new.pose.scene_from_local
            && (old.is_two_d, old.boundary, old.regions())
                == (new.is_two_d, new.boundary, new.regions())
            && (0..new.regions()).all(|region| old.weight(region) == new.weight(region));
        if !is_alike {
            return None;
        }
        let (shift, scale) = (old.pose.local(new.pose.centre), new.pose.scale / old.pose.scale);
        let [xs, ys, zs] = [0, 1, 2].map(|axis| {
            let nodes = &self.grid.axes[axis].nodes;
            let sides = |node: &f64| {
                let (i, weight) = locate(nodes, shift[axis] + node * scale);
                [(i, 1.0 - weight as f32), ((i + 1).min(nodes.len() - 1), weight as f32)]
            };
            system.grid.axes[axis].nodes.iter().map(sides).collect::<Vec<_>>()
        });
        let mut potential = HugeVec::zeros(system.grid.len());
        let (kinds, known) = (&*self.material, &*self.potential);
        system.grid.size().for_rows(&mut potential, |first, out| {
            let [_, y, z] = system.grid.coords(first);
            let (y, z) = (ys[y], zs[z]);
            let rows = [0, 1, 2, 3]
                .map(|k| (self.grid.node([0, y[k % 2].0, z[k / 2].0]), y[k % 2].1 * z[k / 2].1));
            for ((out, x), material) in out.iter_mut().zip(&xs).zip(&system.material[first..]) {
                let (mut sum, mut total) = (0.0, f32::MIN_POSITIVE);
                for (start, weight) in rows {
                    for (i, part) in x {
                        let weight =
                            if kinds[start + i] == *material { weight * part } else { 0.0 };
                        (sum, total) = (sum + weight * known[start + i], total + weight);
                    }
                }
                *out = f64::from(sum / total);
            }
        });
        Some(potential)
    }
}
