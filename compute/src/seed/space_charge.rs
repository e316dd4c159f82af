//! Lines that start within a volume of charge, in a plane.
//!
//! They are spaced by the flux where they leave it, which is what shows. Each is then followed back
//! to its start, at a depth that is spread so that the starts follow the charge.

use glam::DVec3;
use rayon::prelude::*;

use super::offset_surface;
use super::sources::Sources;
use super::surface::{Patch, Surface};
use super::volumes::{self, Volume};
use crate::field::Field;
use crate::field::normal_field::{NormalField, normal_field};
use crate::lines::Seed;
use crate::scene::Model;
use crate::scene::geometry::Facet;

/// With more lines than this no gap between them shows, and they start at once in the body's cells.
const MAX_LINES: f64 = 4096.0;
/// The same goes for a body with more sinks than this within it.
const MAX_SINKS: usize = 16;
const OUTLINE_FACETS: usize = 384;
const MAX_STEPS: usize = 400;
/// A step is at most this part of the body's thickness, and at most this optical depth.
const STEP: f64 = 0.125;
const DEPTH_STEP: f64 = 0.2;
/// A line is followed back until this part of its flux is left.
const LEAST_FLUX: f64 = 1e-3;

/// Replaces the cells of each volume that emits with the outlines where its flux leaves.
pub(super) fn use_exits(sources: &mut Sources, density: f64) {
    let (field, sign) = (sources.field, sources.sign);
    let scene = field.scene();
    if sources.volumes.is_empty() || scene.model == Model::ThreeD {
        return;
    }
    let exits_of = |cells: &Surface| {
        let own = sources.volumes.iter().find(|it| it.origin == cells.origin)?;
        let charge = cells.emitted(sign);
        let is_flat = scene.model == Model::TwoD || scene.is_mirrored();
        if !(is_flat && charge > 0.0 && charge * density <= MAX_LINES) {
            return None;
        }
        Cloud::new(sources, own).exits(sources, cells)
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
    if !sources.by_exits.contains(&seed.origin) {
        return seed;
    }
    let Some(own) = sources.volumes.iter().find(|it| it.origin == seed.origin) else { return seed };
    let path = Cloud::new(sources, own).upstream(seed.at);
    // The same fraction ends a line in space charge, so one between opposite bodies is symmetric.
    let wanted = (1.0 - f64::from(seed.spread) / f64::from(u32::MAX)) * path[path.len() - 1].1;
    let span = path.windows(2).find(|span| span[1].1 >= wanted && span[1].1 > span[0].1);
    let within = |span: &[(DVec3, f64)]| {
        span[0].0.lerp(span[1].0, (wanted - span[0].1) / (span[1].1 - span[0].1))
    };
    Seed { at: span.map_or(seed.at, within), ..seed }
}

/// The optical depth of a path through every volume, whichever its sign.
pub(super) fn optical_depth(sources: &Sources, path: &[DVec3]) -> f64 {
    const PARTS: u32 = 8;
    let attenuation = |at: DVec3| {
        let divergence = volumes::divergences(&sources.volumes, at).sum::<f64>().abs();
        (divergence > 0.0).then(|| Some(divergence / displacement(sources.field, at)?.length()))?
    };
    let of_span = |ends: &[DVec3]| {
        let middles =
            (0..PARTS).map(|k| ends[0].lerp(ends[1], (f64::from(k) + 0.5) / f64::from(PARTS)));
        middles.filter_map(attenuation).sum::<f64>() * ends[0].distance(ends[1]) / f64::from(PARTS)
    };
    path.windows(2).map(of_span).sum()
}

/// D over ε₀.
fn displacement(field: &Field, at: DVec3) -> Option<DVec3> {
    Some(field.electric_field(at)? * permittivity(field, at))
}

fn permittivity(field: &Field, at: DVec3) -> f64 {
    field.response().map_or(1.0, |response| response.permittivity_at(at))
}

/// One volume that emits lines, among all of them.
struct Cloud<'a> {
    field: &'a Field,
    sign: f64,
    own: &'a Volume,
    all: &'a [Volume],
}

impl<'a> Cloud<'a> {
    fn new(sources: &'a Sources, own: &'a Volume) -> Self {
        Self { field: sources.field, sign: sources.sign, own, all: &sources.volumes }
    }

    /// Its own outlines, and those of the sinks within it. `None` if lines also end throughout it.
    fn exits(&self, sources: &Sources, cells: &Surface) -> Option<Vec<Surface>> {
        let (solid, sign) = (&self.own.solid, self.sign);
        let mut absorbing = self.all.iter().filter(|it| sign * it.divergence < 0.0);
        if absorbing.any(|other| cells.patches().any(|cell| other.solid.contains(cell.centre))) {
            return None;
        }
        let sites = &sources.neighbours.sites;
        let sinks =
            (0..sites.len()).filter(|&k| sign * sites[k].q < 0.0 && solid.contains(sites[k].at));
        let round_sinks =
            sinks.map(|k| offset_surface::round_site(&sites[k], sources.seed_radius()(k)));
        let is_cloud = |it: &Surface| self.all.iter().any(|volume| volume.origin == it.origin);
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
        let surface = |row| Surface::new(cells.origin, vec![row]);
        Some(outer.into_iter().chain(inner).map(surface).collect())
    }

    /// Just inside its surface, with the whole flux of D that leaves there.
    fn outlines(&self) -> Vec<Vec<Patch>> {
        let solid = &self.own.solid;
        let patch = |(facet, NormalField { at, outward }): (&Facet, _)| {
            let charge = outward * permittivity(self.field, at) * facet.size();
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
        let (solid, own) = (&self.own.solid, self.sign * self.own.divergence);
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
        let displacement = displacement(self.field, at)?;
        Some((displacement.try_normalize()? * -self.sign, displacement.length_recip()))
    }

    /// Of this body and any that overlap it there, positive where lines start.
    fn divergence(&self, at: DVec3) -> f64 {
        let here =
            self.all.iter().filter(|it| it.origin == self.own.origin || it.solid.contains(at));
        here.map(|it| (self.sign * it.divergence).max(0.0)).sum()
    }
}
