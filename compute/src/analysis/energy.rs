//! The electrostatic energy of a scene.

use glam::DVec3;
use rayon::prelude::*;

use super::interaction::{MAX_CHARGES_FOR_ENERGY, elements_of, weighted};
use crate::bem::{Estimate, LOG_RADIUS, Layer, Response};
use crate::cancel::Cancel;
use crate::field::{Accuracy, Field, Sampler};

/// The work that it takes to bring the sources together, each already whole, and to charge any
/// bodies: in joules, or in `2d` in J/m.
///
/// None if two sources coincide, past [`MAX_CHARGES_FOR_ENERGY`], with bodies in a background field,
/// with space charge in more than one permittivity, or once cancelled.
pub fn energy(field: &Field, cancel: &Cancel) -> Option<f64> {
    Some(energy_estimate(field, cancel)?.value)
}

/// The same with its error.
pub fn energy_estimate(field: &Field, cancel: &Cancel) -> Option<Estimate> {
    let (scene, sampler) = (field.scene(), field.sampler(Accuracy::Exact));
    if scene.charges.len() > MAX_CHARGES_FOR_ENERGY {
        return None;
    }
    let Some(response) = field.response() else {
        return of_sources(field, sampler, cancel).map(Estimate::exact);
    };
    let whole = |layer: &Layer, nodes: usize| {
        let of_conductor = |k| response.charge_on(layer, k) * response.potential_on(layer, k) / 2.0;
        let of_bodies = (0..scene.bodies.conductors.len()).map(of_conductor).sum::<f64>()
            + of_space_charges(field, response, layer, nodes)?;
        Some(
            of_sources(field, sampler.on(layer), cancel)?
                + of_bodies * scene.units.charge.coulombs(),
        )
    };
    let value = (scene.background_field == DVec3::ZERO).then(|| whole(&response.layer, 8))??;
    let coarse = response.coarser().map_or(Some(value), |layer| whole(layer, 6))?;
    Some(Estimate { value, error: response.error(value.abs(), |_| coarse - value) })
}

fn of_sources(field: &Field, sampler: Sampler, cancel: &Cancel) -> Option<f64> {
    // Each pair is counted twice, but the background only once.
    let halved = |at, sample| (sample + field.sample_background(at)) * 0.5;
    let sources = Vec::from_iter(field.scene().source_ids()).into_par_iter().with_min_len(64);
    let part = |source| {
        let (sum, _) =
            (!cancel.is_cancelled()).then(|| weighted(field, sampler, source, &halved))??;
        Some(sum.potential)
    };
    Some(sources.map(part).collect::<Option<Vec<f64>>>()?.into_iter().sum())
}

/// ½ ∫ ρ V, in volts times the scene's unit of charge, with no integral over a volume.
///
/// By reciprocity, the other charges' part is their own charge times the space charges' potential. The
/// space charges' own part goes as the fifth power of their size, or in `2d` about the fourth, and its
/// derivative by that size is an integral over their surfaces.
fn of_space_charges(
    field: &Field,
    response: &Response,
    layer: &Layer,
    nodes: usize,
) -> Option<f64> {
    let (problem, domain) = (&*layer.problem, &*response.domain);
    let mut permittivities =
        problem.faces().map(|face| domain.permittivity(face.piece.panel().back));
    let Some(permittivity) = permittivities.next() else { return Some(0.0) };
    if permittivities.any(|other| other != permittivity) {
        return None;
    }
    let sum = |points: &[(DVec3, f64)]| {
        let potential =
            |at| problem.with_image(at, |at| problem.of_space_charges(at, 9.0)).potential;
        let terms: Vec<f64> =
            points.par_iter().map(|&(at, weight)| weight * potential(at)).collect();
        permittivity * terms.iter().sum::<f64>()
    };
    let sources = field.scene().source_ids().flat_map(|id| elements_of(field.sources(), id));
    let mut others: Vec<_> = sources.map(|it| (domain.local(it.at), it.q)).collect();
    let of_sources: f64 = others.iter().map(|it| it.1).sum();
    others.extend(
        layer.elements.iter().flat_map(|it| it.nodes().map(|(_, at, charge)| (at, charge))),
    );

    let pivot = domain.local_ground().map_or(DVec3::ZERO, |plane| plane.point);
    let mut growth = Vec::new();
    for face in problem.faces() {
        growth.extend(face.piece.panel().nodes([nodes; 2]).map(|node| {
            let volume = node.normal.dot(node.at - pivot) * node.jacobian * node.weight;
            (node.at, face.screened_density * volume)
        }));
    }
    let charge: f64 = problem.space_charges.iter().map(|body| body.free_charge()).sum();
    let (own, constant) = match (domain.is_two_d(), domain.ground) {
        (false, _) => (sum(&growth) / 5.0, 0.0),
        (true, Some(_)) => (sum(&growth) / 4.0, 0.0),
        (true, None) => (
            (sum(&growth) + charge * charge / (2.0 * permittivity)) / 4.0,
            -of_sources * (LOG_RADIUS * domain.frame.scale).ln(),
        ),
    };
    let local = own + (sum(&others) + charge * (layer.offset + constant)) / 2.0;
    Some(local * domain.volts + charge * domain.datum() / 2.0)
}
