//! Lines that start within a space charge, in a plane.
//!
//! They are spaced by the flux where they leave it, which is what shows. Each is then followed back
//! to its start, at a depth that is spread so that the starts follow the charge.

use glam::DVec3;
use rayon::prelude::*;

use super::bodies::OUTLINE_FACETS;
use super::offset_surface;
use super::sources::Sources;
use super::surface::{Patch, Surface};
use crate::field::Field;
use crate::field::normal_field::{NormalField, normal_field};
use crate::lines::{End, Seed};
use crate::scene::geometry::{Facet, PlacedSolid};
use crate::scene::{Model, SourceId};

/// With more lines than this no gap between them shows, and they start at once in the body's cells.
const MAX_LINES: f64 = 4096.0;
/// The same goes for a body with more sinks than this within it.
const MAX_SINKS: usize = 16;
const MAX_STEPS: usize = 400;
/// A step is at most this part of the body's thickness, and at most this optical depth.
const STEP: f64 = 0.125;
const DEPTH_STEP: f64 = 0.2;
/// A line is followed back until this part of its flux is left.
const LEAST_FLUX: f64 = 1e-3;

/// Replaces the cells of each space charge that emits with the outlines where its flux leaves.
pub(super) fn use_exits(sources: &mut Sources, density: f64) {
    let (field, sign) = (sources.field, sources.sign);
    let scene = field.scene();
    if scene.bodies.space_charges.is_empty() || scene.model == Model::ThreeD {
        return;
    }
    let exits_of = |cells: &Surface| {
        let End::Source(SourceId::SpaceCharge(index)) = cells.origin else { return None };
        let charge = cells.emitted(sign);
        let is_flat = scene.model == Model::TwoD || scene.is_mirrored();
        if !(is_flat && charge > 0.0 && charge * density <= MAX_LINES) {
            return None;
        }
        Cloud::new(field, index as usize, sign).exits(sources, cells)
    };
    let mut followed = Vec::new();
    let replaced = |surface: &Surface| {
        let exits = exits_of(surface).inspect(|_| followed.push(surface.origin));
        exits.unwrap_or_else(|| vec![surface.clone()])
    };
    let surfaces = sources.surfaces.iter().flat_map(replaced).collect();
    (sources.surfaces, sources.by_exits) = (surfaces, followed);
}

/// Moves a seed from an exit back to where its line starts. Any other seed stays.
#[inline]
pub(super) fn start(sources: &Sources, seed: Seed) -> Seed {
    let End::Source(SourceId::SpaceCharge(index)) = seed.origin else { return seed };
    if !sources.by_exits.contains(&seed.origin) {
        return seed;
    }
    let path = Cloud::new(sources.field, index as usize, sources.sign).upstream(seed.at);
    // The same fraction ends a line in space charge, so one between opposite bodies is symmetric.
    let wanted = (1.0 - f64::from(seed.spread) / f64::from(u32::MAX)) * path[path.len() - 1].1;
    let span = path.windows(2).find(|span| span[1].1 >= wanted && span[1].1 > span[0].1);
    let within = |span: &[(DVec3, f64)]| {
        span[0].0.lerp(span[1].0, (wanted - span[0].1) / (span[1].1 - span[0].1))
    };
    Seed { at: span.map_or(seed.at, within), ..seed }
}

struct Cloud<'a> {
    field: &'a Field,
    sign: f64,
    index: usize,
    /// Every space charge, with the divergence of D that it makes, in V/m for each unit of length.
    /// That is positive where lines start.
    bodies: Vec<(PlacedSolid, f64)>,
}

impl<'a> Cloud<'a> {
    fn new(field: &'a Field, index: usize, sign: f64) -> Self {
        let scene = field.scene();
        let unit = sign * scene.unit_field() * scene.model.solid_angle();
        let bodies = scene.bodies.space_charges.iter().map(|body| {
            let solid = PlacedSolid::new(&body.solid, scene.model);
            let divergence = unit * body.charge / solid.volume();
            (solid, divergence)
        });
        Self { field, sign, index, bodies: bodies.collect() }
    }

    /// Its own outlines, and those of the sinks within it. `None` if lines also end throughout it.
    fn exits(&self, sources: &Sources, cells: &Surface) -> Option<Vec<Surface>> {
        let (solid, sign) = (&self.bodies[self.index].0, self.sign);
        let mut absorbing = self.bodies.iter().filter(|(_, divergence)| *divergence < 0.0);
        if absorbing.any(|(other, _)| cells.patches().any(|cell| other.contains(cell.centre))) {
            return None;
        }
        let sites = &sources.neighbours.sites;
        let sinks =
            (0..sites.len()).filter(|&k| sign * sites[k].q < 0.0 && solid.contains(sites[k].at));
        let round_sinks =
            sinks.map(|k| offset_surface::round_site(&sites[k], sources.seed_radius(k)));
        let is_cloud = |it: &Surface| matches!(it.origin, End::Source(SourceId::SpaceCharge(_)));
        let surfaces = sources.surfaces.iter().filter(|it| !is_cloud(it));
        let inner = round_sinks.chain(surfaces.flat_map(|it| it.rows.iter().cloned()));
        let inwards = |patch: Patch| Patch { charge: -patch.charge, ..patch };
        let mut inner: Vec<Vec<Patch>> = inner
            .filter(|row| row.iter().any(|patch| solid.contains(patch.centre)))
            .take(MAX_SINKS + 1)
            .map(|row| row.into_iter().map(inwards).collect())
            .collect();
        let mut outer = self.outlines();
        if outer.is_empty() || inner.len() > MAX_SINKS {
            return None;
        }
        inner.par_iter_mut().chain(&mut outer).flatten().for_each(|patch| {
            let own = || self.upstream(patch.centre).last().map_or(0.0, |last| last.1);
            patch.charge *= if sign * patch.charge > 0.0 { own() } else { 0.0 };
        });
        // The outlines carry the rest, which gives a slice the count that a point would have.
        let flux =
            |rows: &[Vec<Patch>]| rows.iter().flatten().map(|it| sign * it.charge).sum::<f64>();
        let (rest, found) = ((cells.emitted(sign) - flux(&inner)).max(0.0), flux(&outer));
        let scale = if found > 0.0 { rest / found } else { 0.0 };
        outer.iter_mut().flatten().for_each(|patch| patch.charge *= scale);
        let surface = |row| Surface { origin: cells.origin, rows: vec![row] };
        Some(outer.into_iter().chain(inner).map(surface).collect())
    }

    /// Just inside its surface, with the whole flux of D that leaves there.
    fn outlines(&self) -> Vec<Vec<Patch>> {
        let solid = &self.bodies[self.index].0;
        let patch = |(facet, NormalField { at, outward }): (&Facet, _)| {
            let charge = outward * self.permittivity(at) * facet.size();
            Patch { centre: at, along: facet.along(), across: DVec3::ZERO, charge }
        };
        let measured = |facets: Vec<Facet>| {
            facets.iter().zip(normal_field(self.field, solid, &facets, -1.0)).map(patch).collect()
        };
        let outlines = solid.outline_facets(OUTLINE_FACETS, DVec3::ZERO, 0.0, 0.0);
        outlines.into_iter().map(measured).collect()
    }

    /// Points back along a line while it is within the body, by the midpoint rule. Each has the part
    /// of the flux at `exit` that this body adds between there and the exit.
    fn upstream(&self, exit: DVec3) -> Vec<(DVec3, f64)> {
        let (solid, own) = &self.bodies[self.index];
        let (gap, longest) = (self.field.frame().min_gap(), STEP * solid.thickness());
        let (mut path, mut at, mut added, mut left) = (vec![(exit, 0.0)], exit, 0.0, 1.0);
        let mut clearance = 0.0;
        while left > LEAST_FLUX && path.len() < MAX_STEPS && solid.contains(at) {
            let last =
                std::mem::replace(&mut clearance, self.field.clearance(at).unwrap_or(f64::MAX));
            let Some((back, per_divergence)) = self.flow(at) else { break };
            if clearance < last.min(2.0 * gap) {
                break;
            }
            let by_depth = DEPTH_STEP / (self.divergence(at) * per_divergence);
            let step = longest.min(by_depth).min((clearance / 2.0).max(gap));
            let middle = at + back * (step / 2.0);
            let Some((onward, per_divergence)) =
                self.flow(middle).filter(|it| it.0.dot(back) > 0.0)
            else {
                break;
            };
            let [inside, beyond] = [at, at + onward * step].map(|at| solid.nearest(at).distance);
            let part = if beyond > 0.0 { inside / (inside - beyond) } else { 1.0 };
            let divergence = self.divergence(middle);
            let lost = -left * (-divergence * per_divergence * step * part).exp_m1();
            (left, added) = (left - lost, added + lost * own / divergence);
            path.push((at + onward * (step * part), added));
            at += onward * step;
        }
        path
    }

    /// The direction back along the line, and the reciprocal of the size of D.
    fn flow(&self, at: DVec3) -> Option<(DVec3, f64)> {
        let field = self.field.electric_field(at)?;
        Some((
            field.try_normalize()? * -self.sign,
            (field.length() * self.permittivity(at)).recip(),
        ))
    }

    /// Of this body and any that overlap it there.
    fn divergence(&self, at: DVec3) -> f64 {
        let bodies = self.bodies.iter().enumerate();
        let here = bodies.filter(|(k, (solid, _))| *k == self.index || solid.contains(at));
        here.map(|(_, (_, divergence))| divergence.max(0.0)).sum()
    }

    fn permittivity(&self, at: DVec3) -> f64 {
        self.field.response().map_or(1.0, |response| response.permittivity_at(at))
    }
}
