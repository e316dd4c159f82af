//! The whole solve: the choice of a grid, the memory that it needs, and its two problems.

use std::sync::Arc;

use glam::DVec3;

use super::atoms::Core;
use super::cavity::Cavity;
use super::domain::Domain;
use super::linear::{Result, SolvationError};
use super::regular;
use super::solution::{ANGSTROM, Solvation, VOLTS};
use crate::poisson::{Hierarchy, SolverContext};
use crate::sample::Sample;
use crate::scene::Scene;

/// In ångströms. A small molecule gets about [`USUAL_NODES`] in its core, within these steps.
const STEPS: [f64; 2] = [0.2, 0.6];
const USUAL_NODES: f64 = 5e5;
/// A core that would have more nodes gets a longer step, up to [`MAX_STEP`].
const MAX_NODES: f64 = 1.5e8;
const MAX_STEP: f64 = 0.9;
/// A preview's step, over the final one.
const PREVIEW_RATIO: f64 = 2.2;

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
        let excluded = Core::excluded_box(scene);
        let sides = excluded.max - excluded.min;
        // The margins make a long thin box cost more than its volume.
        let step_for =
            |nodes: f64, margins: f64| ((sides + margins).element_product() / nodes).cbrt();
        let step =
            step_for(USUAL_NODES, 0.0).clamp(STEPS[0], STEPS[1]).max(step_for(MAX_NODES, 30.0));
        if step > MAX_STEP {
            return Err(SolvationError::TooLarge(sides.into()));
        }
        let step = if is_preview { step * PREVIEW_RATIO } else { step };
        let core = Core::new(scene, excluded, step as f32);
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
        let of_nodes = 12 * self.core.size.len() + 26 * self.domain.size.len();
        (of_nodes + 48 * self.coulomb_points()) as u64
    }

    /// The cavity of an earlier solution, if only the solvent has changed since.
    pub fn cavity_of(&self, earlier: &Solvation) -> Option<Arc<Cavity>> {
        let (old, new) = (&earlier.scene, &self.scene);
        let is_same = earlier.cavity.core == self.core && old.units == new.units;
        (is_same && old.charges == new.charges && old.radii == new.radii)
            .then(|| Arc::clone(&earlier.cavity))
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

    pub fn solve(self, cavity: Arc<Cavity>, on: SolverContext) -> Result<Solvation> {
        let Self { scene, domain, is_preview, .. } = self;
        let (regular, regular_work) = regular::potential(&cavity, &domain, &scene.solvent, on)?;
        let corners = regular.corners();
        Ok(Solvation { scene, cavity, domain, regular, regular_work, corners, is_preview })
    }
}
