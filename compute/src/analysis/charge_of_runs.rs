//! The charge that each stretch of a body's outline stands for.

use glam::DVec3;

use super::outline_charge::ChargedFacet;
use super::surface_charge::surface_charge;
use crate::field::Field;
use crate::scene::geometry::PlacedSolid;
use crate::scene::{Model, SourceId};

/// The points of each run that a part of the surface is compared with.
const ANCHORS: usize = 12;

/// Shares all of a body's surface charge among runs of its outline that each have one sign, in
/// coulombs. In `2d` a run has its own charge, for each metre. In space it has that of the surface
/// nearest to it, on or off the plane.
pub fn charge_of_runs(
    field: &Field,
    body: SourceId,
    (focus, near, far): (DVec3, f64, f64),
    runs: &[Vec<ChargedFacet>],
) -> Vec<f64> {
    let (scene, metres) = (field.scene(), field.scene().units.length.metres());
    let own = |piece: &ChargedFacet| piece.charge.of(body) * piece.facet.size() * metres;
    let mut charges: Vec<f64> = runs.iter().map(|run| run.iter().map(own).sum()).collect();
    let Some((_, solid)) = scene.bodies.solids().find(|(id, _)| *id == body) else {
        return charges;
    };
    let placed = PlacedSolid::new(solid, scene.model);
    if scene.model != Model::TwoD && !runs.is_empty() {
        let facets = placed.faces(24, focus, near, far).concat().concat();
        let anchors = runs.iter().enumerate().flat_map(|(k, run)| {
            run.iter()
                .step_by(run.len().div_ceil(ANCHORS))
                .map(move |it| (k, it.charge.of(body), it.facet))
        });
        let anchors: Vec<_> = anchors.collect();
        charges.fill(0.0);
        for (facet, density) in facets.iter().zip(surface_charge(field, body, &facets)) {
            // The normal tells the two faces of a sheet apart.
            let gap = |(.., to): &&(usize, f64, crate::scene::geometry::Facet)| {
                facet.centre().distance(to.centre()) * (3.0 - 2.0 * facet.normal.dot(to.normal))
            };
            let alike = anchors.iter().filter(|anchor| anchor.1 * density > 0.0);
            if let Some(&(k, ..)) = alike.min_by(|a, b| gap(a).total_cmp(&gap(b))) {
                charges[k] += density * facet.size() * metres * metres;
            }
        }
    }
    // The sum misses some of what crowds at edges, but a conductor's net charge is known.
    if let (SourceId::Conductor(k), Some(response), false) =
        (body, field.response(), placed.is_plane())
    {
        let net = response.conductors()[k as usize].charge.value * scene.units.charge.coulombs();
        let gross: f64 = charges.iter().map(|charge| charge.abs()).sum();
        let excess = ((net - charges.iter().sum::<f64>()) / gross).clamp(-0.9, 0.9);
        charges.iter_mut().for_each(|charge| *charge += charge.abs() * excess);
    }
    charges
}
