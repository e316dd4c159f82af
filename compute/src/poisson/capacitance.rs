//! The Maxwell capacitance matrix.

use super::estimate::Estimate;
use super::multigrid::Outcome;
use super::problem::{Problem, Quality};
use super::setting::Surroundings;
use super::shielding::still_shielded_regions;
use super::workshop::Workshop;
use super::{SolveError, checks};
use crate::scene::{Bodies, Conductor, BoundaryCondition, Scene};

/// The scene's conductors and dielectrics, with nothing to make a field: all that capacitance
/// depends on.
pub fn earthed(scene: &Scene) -> Scene {
    let earthed = |body: &Conductor| Conductor { held: BoundaryCondition::Fixed(0.0), ..body.clone() };
    let conductors = scene.bodies.conductors.iter().map(earthed).collect();
    let bodies = Bodies { conductors, space_charges: Vec::new(), ..scene.bodies.clone() };
    Scene { model: scene.model, units: scene.units, bodies, ..Scene::default() }
}

/// The matrix of an [`earthed`] scene, in farads.
pub(crate) fn capacitance(
    problem: &Problem<'_>,
    quality: Quality,
    workshop: Workshop<'_>,
) -> Outcome<Vec<Vec<Estimate>>> {
    let scene = problem.scene;
    if scene.bodies.conductors.is_empty() {
        return Ok(Vec::new());
    }
    if let Some((first, second)) = checks::contacts(&problem.setting).next() {
        return Err(SolveError::NoCapacitance { conductors: [first, second] });
    }
    let (coarse, fine) =
        (on_grid(problem, quality.coarser(), workshop)?, on_grid(problem, quality, workshop)?);
    let has_edges = problem.setting.surfaces().any(|hull| hull.has_edges());
    let farads = scene.units.charge.coulombs() / problem.setting.flux_per_charge;
    let entry = |(fine, coarse): (&f64, &f64)| {
        Estimate::from_grids(*fine, Some(*coarse), fine.abs(), has_edges).scaled(farads)
    };
    Ok(fine
        .iter()
        .zip(&coarse)
        .map(|(fine, coarse)| fine.iter().zip(coarse).map(entry).collect())
        .collect())
}

/// The matrix as fluxes for each volt.
fn on_grid(
    problem: &Problem<'_>,
    quality: Quality,
    workshop: Workshop<'_>,
) -> Outcome<Vec<Vec<f64>>> {
    let setting = &*problem.setting;
    let count = setting.conductors.len();
    let mut matrix = vec![vec![0.0; count]; count];
    let Some(discrete) = problem.discretise(quality.fineness, workshop)? else { return Ok(matrix) };
    // Where nothing escapes to infinity the rows sum to zero, which gives one of them for nothing.
    let reference = match setting.surroundings {
        Surroundings::Plane(plane) => Some(plane),
        Surroundings::Neutral => Some(count - 1),
        Surroundings::Open => None,
    };
    let others = || (0..count).filter(|k| Some(*k) != reference);
    let mut balancer = discrete.balancer(setting, workshop)?;
    for k in others() {
        let mut state = balancer.unit_state(k, quality.tolerance)?;
        still_shielded_regions(&discrete.system, setting, &mut state);
        matrix[k] = state.charges(&discrete.system);
    }
    if let Some(reference) = reference {
        others().for_each(|k| matrix[k][reference] = -others().map(|j| matrix[k][j]).sum::<f64>());
        matrix[reference] =
            (0..count).map(|j| 0.0 - others().map(|k| matrix[k][j]).sum::<f64>()).collect();
    }
    Ok((0..count)
        .map(|i| (0..count).map(|j| matrix[i][j].midpoint(matrix[j][i])).collect())
        .collect())
}
