//! The charge that each stretch of a body's outline stands for.

use std::collections::BTreeMap;

use glam::DVec3;

use super::outline_charge::ChargedFacet;
use super::surface_charge::{SurfaceCharge, surface_charge};
use crate::field::Field;
use crate::scene::geometry::{Facet, PlacedSolid};
use crate::scene::{Model, SourceId};

/// The points of each run that a part of the surface is compared with.
const ANCHORS: usize = 12;
/// The facets across an endless plane.
const PLANE_FACETS: usize = 32;

/// A small part of a surface.
#[derive(Clone, Copy)]
struct Part {
    at: DVec3,
    normal: DVec3,
    coulombs: f64,
}

/// All the surface charge of a scene's bodies, which is to be shown on their outlines alone.
pub struct WholeSurfaces<'a> {
    field: &'a Field,
    parts: BTreeMap<SourceId, Vec<Part>>,
}

impl<'a> WholeSurfaces<'a> {
    /// Sorts the solved charge by body.
    pub fn new(field: &'a Field) -> Self {
        let (mut parts, solved) = (BTreeMap::<_, Vec<_>>::new(), field.response());
        let solved = solved.filter(|_| field.scene().model != Model::TwoD);
        for (point, area) in solved.map(|it| it.surface_points()).unwrap_or_default() {
            for (outer, normal) in [point.normal, -point.normal].into_iter().enumerate() {
                let behind = point.sides[1 - outer].filter(|&it| it != point.body);
                for body in behind.into_iter().chain([point.body]) {
                    let coulombs = SurfaceCharge::on_face(&point, body, outer).of(body) * area;
                    let part = Part { at: point.at, normal, coulombs };
                    parts.entry(body).or_default().extend((coulombs != 0.0).then_some(part));
                }
            }
        }
        Self { field, parts }
    }

    /// Shares a body's charge among runs of its outline that each have one sign, in coulombs. In
    /// `2d` a run has its own charge, for each metre. In space it has that of the surface nearest to
    /// it, on or off the plane. An endless plane counts out to `far` from `focus`.
    pub fn charge_of_runs(
        &self,
        body: SourceId,
        (focus, near, far): (DVec3, f64, f64),
        runs: &[Vec<ChargedFacet>],
    ) -> Vec<f64> {
        let (scene, metres) = (self.field.scene(), self.field.scene().units.length.metres());
        let own = |piece: &ChargedFacet| piece.charge.of(body) * piece.facet.size() * metres;
        let mut charges: Vec<f64> = runs.iter().map(|run| run.iter().map(own).sum()).collect();
        let solid = scene.bodies.solids().find(|(id, _)| *id == body);
        let Some((_, solid)) = solid.filter(|_| !runs.is_empty()) else { return charges };
        let placed = PlacedSolid::new(solid, scene.model);
        if scene.model != Model::TwoD {
            let mut parts = self.parts.get(&body).cloned().unwrap_or_default();
            if placed.is_plane() {
                let facets = placed.faces(PLANE_FACETS, focus, near, far).concat().concat();
                let part = |(facet, density): (&Facet, f64)| Part {
                    at: facet.centre(),
                    normal: facet.normal,
                    coulombs: density * facet.size() * metres * metres,
                };
                parts = facets
                    .iter()
                    .zip(surface_charge(self.field, body, &facets))
                    .map(part)
                    .collect();
            }
            charges = shared_out(&parts, body, runs);
        }
        // A sum misses a little of what crowds at edges, but a conductor's net charge is known.
        if let (SourceId::Conductor(k), Some(response), false) =
            (body, self.field.response(), placed.is_plane())
        {
            let net =
                response.charge_on(&response.layer, k as usize) * scene.units.charge.coulombs();
            let gross: f64 = charges.iter().map(|charge| charge.abs()).sum();
            let excess = ((net - charges.iter().sum::<f64>()) / gross).clamp(-0.9, 0.9);
            charges.iter_mut().for_each(|charge| *charge += charge.abs() * excess);
        }
        charges
    }
}

/// Gives each part to the nearest run of its sign.
fn shared_out(parts: &[Part], body: SourceId, runs: &[Vec<ChargedFacet>]) -> Vec<f64> {
    let anchors = runs.iter().enumerate().flat_map(|(k, run)| {
        let pieces = run.iter().step_by(run.len().div_ceil(ANCHORS));
        pieces.map(move |it| {
            (
                k,
                Part {
                    at: it.facet.centre(),
                    normal: it.facet.normal,
                    coulombs: it.charge.of(body),
                },
            )
        })
    });
    let (anchors, mut charges): (Vec<_>, _) = (anchors.collect(), vec![0.0; runs.len()]);
    for part in parts {
        // The normal tells the two faces of a sheet apart.
        let gap = |to: &Part| part.at.distance(to.at) * (3.0 - 2.0 * part.normal.dot(to.normal));
        let alike = anchors.iter().filter(|(_, anchor)| anchor.coulombs * part.coulombs > 0.0);
        if let Some((_, k)) = alike.map(|(k, to)| (gap(to), *k)).min_by(|a, b| a.0.total_cmp(&b.0))
        {
            charges[k] += part.coulombs;
        }
    }
    charges
}
