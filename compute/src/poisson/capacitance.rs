//! The Maxwell capacitance matrix.

use super::checks;
use super::context::SolverContext;
use super::domain::OuterBoundary;
use super::error::{Result, SolveError};
use super::estimate::Estimate;
use super::problem::{Problem, Quality};
use super::shielding::flatten_shielded_regions;
use crate::scene::{Bodies, BoundaryCondition, Conductor, Scene};

/// The scene's conductors and dielectrics, with nothing to make a field: all that capacitance
/// depends on.
pub fn grounded(scene: &Scene) -> Scene {
    let grounded =
        |body: &Conductor| Conductor { boundary: BoundaryCondition::Fixed(0.0), ..body.clone() };
    let conductors = scene.bodies.conductors.iter().map(grounded).collect();
    let bodies = Bodies { conductors, space_charges: Vec::new(), ..scene.bodies.clone() };
    Scene { model: scene.model, units: scene.units, bodies, ..Scene::default() }
}

/// The matrix of a [`grounded`] scene, in farads.
pub(crate) fn capacitance_matrix(
    problem: &Problem<'_>,
    quality: Quality,
    context: SolverContext<'_>,
) -> Result<Vec<Vec<Estimate>>> {
    let scene = problem.scene;
    if scene.bodies.conductors.is_empty() {
        return Ok(Vec::new());
    }
    if let Some((first, second)) = checks::contacts(&problem.domain).next() {
        return Err(SolveError::NoCapacitance { conductors: [first, second] });
    }
    let (coarse, fine) =
        (on_grid(problem, quality.coarser(), context)?, on_grid(problem, quality, context)?);

    let farads = scene.units.charge.coulombs() / problem.domain.flux_per_charge;
    let entry = |(fine, coarse): (&f64, &f64)| {
        Estimate::from_grids(*fine, Some(*coarse), fine.abs(), &problem.domain).scaled(farads)
    };
    let rows = fine.iter().zip(&coarse);
    Ok(rows.map(|(fine, coarse)| fine.iter().zip(coarse).map(entry).collect()).collect())
}

/// The matrix as fluxes for each volt.
fn on_grid(
    problem: &Problem<'_>,
    quality: Quality,
    context: SolverContext<'_>,
) -> Result<Vec<Vec<f64>>> {
    let domain = &*problem.domain;
    let count = domain.conductors.len();
    let mut matrix = vec![vec![0.0; count]; count];
    let Some(discrete) = problem.discretise(quality.fineness, context)? else { return Ok(matrix) };
    // Where nothing escapes to infinity the rows sum to zero, which gives one of them for nothing.
    let reference = match domain.boundary {
        OuterBoundary::Plane(plane) => Some(plane),
        OuterBoundary::Neutral => Some(count - 1),
        OuterBoundary::Open => None,
    };
    let others = || (0..count).filter(|k| Some(*k) != reference);
    let mut refinement = discrete.refinement(context)?;
    for k in others() {
        let mut state = refinement.unit_state(k, quality.tolerance)?;
        flatten_shielded_regions(&discrete.system, &mut state);
        matrix[k] = state.charges(&discrete.system);
    }
    if let Some(reference) = reference {
        others().for_each(|k| matrix[k][reference] = -others().map(|j| matrix[k][j]).sum::<f64>());
        matrix[reference] =
            (0..count).map(|j| 0.0 - others().map(|k| matrix[k][j]).sum::<f64>()).collect();
    }
    let symmetrised = |i: usize| (0..count).map(|j| matrix[i][j].midpoint(matrix[j][i])).collect();
    Ok((0..count).map(symmetrised).collect())
}
