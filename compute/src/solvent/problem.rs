//! The whole solve: the choice of a grid, the memory that it needs, and its two problems.

use std::sync::Arc;

use glam::DVec3;

use super::atoms::{ANGSTROM, Core, VOLTS};
use super::cavity::Cavity;
use super::domain::Domain;
use super::grid_field::{GridField, Interior};
use super::linear::Result;
use super::regular;
use crate::poisson::{Hierarchy, SolverContext};
use crate::sample::Sample;
use crate::scene::Scene;

/// The atoms' field and potential in a vacuum, at points in scene coordinates.
pub(crate) type Coulomb<'a> = &'a (dyn Fn(&[DVec3]) -> Vec<Option<Sample>> + Sync);

/// A valid scene that is solvated and has atoms, with its grid. Nothing large is allocated yet.
pub(crate) struct Problem {
    scene: Arc<Scene>,
    core: Core,
    domain: Domain,
    is_preview: bool,
}

impl Problem {
    pub fn new(scene: &Arc<Scene>, is_preview: bool) -> Result<Self> {
        let core = Core::new(scene, is_preview)?;
        let domain = Domain::new(&core, ANGSTROM / scene.solvent.debye_length());
        Ok(Self { scene: Arc::clone(scene), core, domain, is_preview })
    }

    /// About how many points the Coulomb field is needed at: two for each edge through the surface.
    pub fn coulomb_points(&self) -> usize {
        (12.0 * self.scene.charges.len() as f32 / self.core.step.powi(2)) as usize
    }

    /// The most memory that multigrid takes, on whichever device solves.
    pub fn multigrid_bytes(&self) -> u64 {
        let [nodes, widths] = self.domain.cells();
        Hierarchy::bytes(nodes, widths)
    }

    /// The most that the rest takes, on the host.
    pub fn host_bytes(&self) -> u64 {
        // The cavity's three arrays, then the system's and its solution, then lists along the surface.
        let of_nodes = 12 * self.core.size.len() + 18 * self.domain.size.len();
        (of_nodes + 48 * self.coulomb_points()) as u64
    }

    /// The cavity of an earlier solution, if only the solvent has changed since.
    pub fn cavity_of(&self, earlier: &GridField) -> Option<Arc<Cavity>> {
        let (old, new) = (&earlier.scene, &self.scene);
        let cavity = earlier.cavity()?;
        let is_same = cavity.surface.core == self.core && old.units == new.units;
        (is_same && old.charges == new.charges && old.radii == new.radii)
            .then(|| Arc::clone(cavity))
    }

    /// The first problem, which the solvent has no part in.
    pub fn cavity(&self, coulomb: Coulomb, on: SolverContext) -> Result<Arc<Cavity>> {
        let local = |points: &[DVec3]| {
            let points: Vec<_> = points.iter().map(|at| self.core.scene_from_local(*at)).collect();
            let in_units = |sample: Option<Sample>| {
                let Sample { field, potential } = sample.unwrap_or_default() * VOLTS.recip();
                Sample { field: field * ANGSTROM, potential }
            };
            coulomb(&points).into_iter().map(in_units).collect()
        };
        Ok(Arc::new(Cavity::new(self.core, &self.core.atoms(&self.scene), &local, on)?))
    }

    pub fn solve(self, cavity: Arc<Cavity>, on: SolverContext) -> Result<GridField> {
        let Self { scene, domain, is_preview, .. } = self;
        let (regular, regular_work) = regular::potential(&cavity, &domain, &scene.solvent, on)?;
        let (surface, kappa) = (Some(Arc::clone(&cavity.surface)), domain.kappa / scene.angstrom());
        let interior = Interior::Solved { cavity, regular_work, is_preview };
        Ok(GridField {
            scene,
            extent: regular.extent(),
            potential: regular,
            surface,
            kappa,
            interior,
        })
    }
}
