//! A molecule's solvent-excluded surface, at any point.

use std::sync::OnceLock;

use glam::DVec3;
use rayon::prelude::*;

use super::accessible::CellList;
use super::atoms::{Atom, Core};
use super::mesh::SurfaceMesh;
use super::{crossings, level_set};
use crate::cancel::Cancel;
use crate::poisson::HugeVec;
use crate::scene::Lattice;
use crate::spline::Spline;

/// The solvent-excluded surface, as the zero level of a depth. Points and lengths are the scene's.
#[derive(serde::Serialize, serde::Deserialize)]
pub struct MolecularSurface {
    pub(super) core: Core,
    /// At the nodes, in ångströms.
    pub(super) depths: HugeVec<f32>,
    /// Between them.
    pub(crate) spline: Spline,
    atoms: CellList,
    #[serde(skip)]
    mesh: OnceLock<SurfaceMesh>,
}

impl MolecularSurface {
    /// It is incomplete if it was cancelled.
    pub(super) fn new(core: Core, atoms: &[Atom], cancel: &Cancel) -> Self {
        let cells = CellList::new(atoms);
        let depths = level_set::depths(atoms, &cells, &core, cancel);
        let (copy, unit) = (HugeVec::copy_of(&depths), core.scale.recip());
        let spline = Spline::through(core.origin, core.axes(), unit, copy);
        Self { core, depths, spline, atoms: cells, mesh: OnceLock::new() }
    }

    /// The nodes at which the depth is exact.
    pub fn lattice(&self) -> Lattice {
        self.core.lattice()
    }

    /// Its triangles, which are made when they are first asked for.
    pub fn mesh(&self) -> &SurfaceMesh {
        // A thread that waited inside `get_or_init` could take up another call of this, and deadlock.
        self.mesh.get().unwrap_or_else(|| {
            let mesh = SurfaceMesh::new(&self.core, &self.depths, &self.spline);
            self.mesh.get_or_init(|| mesh)
        })
    }

    /// The distance between the nodes.
    pub fn step(&self) -> f64 {
        self.spline.axes[0].step
    }

    /// How far a point is under the surface, and the gradient of that. It is negative in the solvent,
    /// and levels off a step or more to either side.
    pub fn depth(&self, at: DVec3) -> (f64, DVec3) {
        self.spline.at(at)
    }

    /// Whether a point is in the molecule.
    pub fn contains(&self, at: DVec3) -> bool {
        self.depth(at).0 > 0.0
    }

    /// The index of the atom whose sphere is nearest to a point on or under the surface.
    pub fn nearest_atom(&self, at: DVec3) -> Option<usize> {
        let (at, mut nearest) = (self.core.local_from_scene(at).as_vec3(), (f32::INFINITY, None));
        self.atoms.for_candidates(at, 0.0, |(atom, _)| {
            let gap = atom.at.distance(at) - atom.radius;
            if gap < nearest.0 {
                nearest = (gap, Some(atom.index as usize));
            }
        });
        nearest.1
    }

    /// Where the lattice's edges cross the surface.
    pub(crate) fn points(&self) -> Vec<DVec3> {
        let (core, step) = (&self.core, self.step());
        let of_layer = |layer| {
            let found = crossings::find(&self.depths, core, layer).into_iter();
            found.map(move |it| core.origin + it.point(it.fraction, core) * step)
        };
        (0..core.size.0[2]).into_par_iter().flat_map_iter(of_layer).collect()
    }
}
