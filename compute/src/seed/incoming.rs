//! Seeds for lines that enter through the bounds.
//!
//! A nearly neutral scene sends a narrow bundle out past any bounds and takes it back on the other
//! side. Where lines stand for flux, those are seeded on the bounds, by the flux that comes in.
//!
//! A slice does not conserve flux, and may draw lines in from infinity with no net charge at all. A
//! few probe lines, traced inwards, find the directions from which they arrive. Only there do the
//! other sign's sources get seeds, whose lines are kept if they reach the bounds. Among many charges
//! most have no line at all, so there too the lines are seeded on the bounds.

use glam::DVec3;
use rayon::prelude::*;

use super::fan::{Fan, Pattern};
use super::layout::Layout;
use super::offset_surface::inside_sphere;
use super::order::spread;
use super::sources::{Sources, weigh_by_permittivity};
use super::surface::{Surface, SurfaceSampler};
use crate::field::tracer::ScalarTracer;
use crate::field::{Accuracy, Field};
use crate::lines::{End, Heading, LineField, Seed};
use crate::scene::neighbours::{GRAIN, MAX_ALL_PAIRS, Site};
use crate::scene::{Charge, Model, Scene, SourceId};

/// Seen from the bounds, many charges are taken as this many clusters of each sign.
const CLUSTERS: usize = 128;
/// Flat patches on a sphere this much smaller lie wholly within the bounds.
const WITHIN_BOUNDS: f64 = 0.985;
const PROBES: usize = 24;
/// The probes miss the bundle's very edge.
const WIDENING: f64 = 1.25;
/// Among so few lines one that is missed shows, and it costs little to try every direction.
const FEW_LINES: f64 = 128.0;
/// In scene radii: outside any view, but nearer than where a solved charge's error dominates.
const AXIS_ENTRY: f64 = 50.0;

pub(super) fn seeds(layout: &Layout) -> Vec<Seed> {
    let scene = layout.sources.field.scene();
    let is_done = layout.symmetric.as_ref().is_some_and(|(_, figure)| figure.has_incoming);
    if is_done || scene.background_field != DVec3::ZERO {
        return Vec::new();
    }
    let is_few = layout.sources.neighbours.sites.len() <= MAX_ALL_PAIRS;
    let seeds =
        if scene.model == Model::Slice && is_few { on_sinks(layout) } else { on_bounds(layout) };
    let Some((symmetry, figure)) = &layout.symmetric else { return seeds };
    let mut seeds = symmetry.symmetrise(seeds);
    let on_mirrors = figure.on_mirrors.iter().filter(|_| scene.model == Model::TwoD);
    seeds.extend(on_mirrors.filter_map(|seed| along_axis(layout, symmetry.centre, seed)));
    seeds
}

/// In a symmetric figure a line may leave along a mirror and never turn. If the scene is neutral,
/// its other half comes in from the opposite side.
fn along_axis(layout: &Layout, centre: DVec3, seed: &Seed) -> Option<Seed> {
    let (field, sign) = (layout.sources.field, layout.sources.sign);
    let line = ScalarTracer::coarse(field, field.bounds_radius()).trace(seed.at, sign);
    let exit = line.knots.last().filter(|_| line.end == End::Infinity)?.value[0];
    let onward = (exit - centre).normalize();
    let at = centre - onward * (AXIS_ENTRY * field.extent().radius());
    let comes_in = sign * field.electric_field(at)?.normalize().dot(onward) > 0.99;
    comes_in.then_some(Seed { at, origin: End::Infinity, ..*seed })
}

fn on_bounds(layout: &Layout) -> Vec<Seed> {
    let (sources, sign) = (&layout.sources, layout.sources.sign);
    let (field, model) = (sources.field, sources.field.scene().model);
    let is_many = sources.neighbours.sites.len() > MAX_ALL_PAIRS && field.response().is_none();
    // With more net charge than this, the field at the bounds points outwards everywhere.
    if is_many && sources.stats.side(-sign).sum < 0.98 * sources.stats.side(sign).sum {
        return Vec::new();
    }
    let (centre, radius) = (field.frame().centre, WITHIN_BOUNDS * field.bounds_radius());
    let clustered = is_many.then(|| clustered(sources)).flatten();
    let inside = |centre, is_circle| {
        inside_sphere(clustered.as_ref().unwrap_or(field), centre, radius, is_circle)
    };
    let mut surface = inside(centre, model == Model::TwoD);
    if sources.lines == LineField::D && field.scene().bodies.half_space().is_some() {
        weigh_by_permittivity(field, std::slice::from_mut(&mut surface), 1);
    }
    let mut count = (surface.emitted(sign) * layout.density).round() as usize;
    if model == Model::Slice {
        surface = inside(centre.with_z(field.extent().centre().z), true);
        count *= usize::from(surface.emitted(sign) > 0.0);
    }
    let (sampler, heading) =
        (SurfaceSampler::new(surface, sign, count, None), layout.sources.heading());
    (0..count)
        .map(|k| Seed { at: sampler.point(k), origin: End::Infinity, heading, spread: spread(k) })
        .collect()
}

/// The field with each run of sites in Z order replaced by its centre of each sign. That keeps the
/// net charge and the dipole moment.
fn clustered(sources: &Sources) -> Option<Field> {
    let sites = &sources.neighbours.sites;
    let centres = |run: &[Site]| {
        let mut sums = [Charge { at: DVec3::ZERO, q: 0.0 }; 2];
        for site in run {
            let sum = &mut sums[usize::from(site.q < 0.0)];
            (sum.at, sum.q) = (sum.at + (site.at - run[0].at) * site.q, sum.q + site.q);
        }
        let first = run[0].at;
        sums.into_iter()
            .filter(|it| it.q != 0.0)
            .map(move |it| Charge { at: first + it.at / it.q, ..it })
    };
    let charges: Vec<Charge> =
        sites.par_chunks(sites.len().div_ceil(CLUSTERS)).flat_map_iter(centres).collect();
    Field::without_bodies(
        Scene { charges: charges.into(), ..Scene::clone(sources.field.scene()) }.into(),
    )
    .ok()
}

fn on_sinks(layout: &Layout) -> Vec<Seed> {
    let (sources, scene) = (&layout.sources, layout.sources.field.scene());
    let sign = sources.sign;
    let has_points = sources.neighbours.sites.iter().any(|site| sign * site.q < 0.0);
    let has_surfaces =
        scene.bodies.plane().is_none() && sources.surfaces.iter().any(|it| it.emitted(-sign) > 0.0);
    let entries = if has_points || has_surfaces { entries(layout) } else { Vec::new() };
    if entries.is_empty() {
        return Vec::new();
    }
    let heading =
        if sign > 0.0 { Heading::AgainstIfFromInfinity } else { Heading::AlongIfToInfinity };
    let is_few = sources.emitted * layout.density <= FEW_LINES;
    let landings = (!is_few).then(|| landings(layout, &entries));
    let mut seeds = on_charges(layout, landings.as_deref(), heading);
    for surface in sources.surfaces.iter().filter(|_| has_surfaces) {
        seeds.extend(on_surface(layout, surface, landings.as_deref(), heading));
    }
    seeds
}

/// The seeds among the landings on a surface, or with no landings all of them.
fn on_surface(
    layout: &Layout,
    surface: &Surface,
    landings: Option<&[(End, DVec3)]>,
    heading: Heading,
) -> Vec<Seed> {
    let (sign, origin) = (-layout.sources.sign, surface.origin);
    let here = landings.unwrap_or_default().iter().filter(|it| it.0 == origin).map(|it| it.1);
    let middle = here.clone().sum::<DVec3>() / here.clone().count() as f64;
    let reach = WIDENING * here.map(|at| at.distance(middle)).fold(0.0, f64::max);
    let count = (surface.emitted(sign) * layout.density).round() as usize;
    let sampler = SurfaceSampler::new(surface.clone(), sign, count, None);
    let seeds = (0..count).into_par_iter().with_min_len(GRAIN);
    let seeds = seeds.map(|k| Seed { at: sampler.point(k), origin, heading, spread: spread(k) });
    seeds.filter(|seed| landings.is_none() || seed.at.distance(middle) <= reach).collect()
}

/// The same for the fans of the point charges.
fn on_charges(layout: &Layout, landings: Option<&[(End, DVec3)]>, heading: Heading) -> Vec<Seed> {
    let sources = &layout.sources;
    let (sign, sites, tries_all) = (sources.sign, &sources.neighbours.sites, landings.is_none());
    let mut seeds = Vec::new();
    for (slot, &site) in sites.iter().enumerate().filter(|(_, site)| sign * site.q < 0.0) {
        let origin = End::Source(SourceId::Charge(site.index));
        let here = landings.unwrap_or_default().iter().filter(|it| it.0 == origin);
        let here = here.map(|it| (it.1 - site.at).normalize_or_zero());
        let middle = here.clone().sum::<DVec3>().try_normalize();
        if middle.is_none() && !tries_all {
            continue;
        }
        let middle = middle.unwrap_or(DVec3::X);
        let width = here.map(|direction| direction.angle_between(middle)).fold(0.0, f64::max);
        let min_cosine = (WIDENING * width).min(std::f64::consts::PI).cos();
        let count = (site.q.abs() * layout.density).round() as usize;
        let pattern = layout.orientation.pattern(&site, count);
        let fan = Fan::new(&site, sources.seed_radius()(slot), pattern);
        let in_bundle =
            |k: &usize| tries_all || pattern.direction(*k, count).dot(middle) >= min_cosine;
        let lines = (0..count).into_par_iter().with_min_len(GRAIN).filter(in_bundle);
        seeds.par_extend(lines.map(|k| fan.seed(k, count, heading, spread(k))));
    }
    seeds
}

/// Points round the bounds at which lines come in.
fn entries(layout: &Layout) -> Vec<DVec3> {
    let (field, sign) = (layout.sources.field, layout.sources.sign);
    let (pattern, radius) = (Pattern::Angles { first: 0.01 }, field.bounds_radius());
    let centre = field.frame().centre.with_z(field.extent().centre().z);
    let entry = |k| {
        let outward = pattern.direction(k, PROBES);
        let at = centre + outward * radius;
        (sign * field.sampler(Accuracy::Interpolated).at(at)?.field.dot(outward) < 0.0)
            .then_some(at)
    };
    (0..PROBES).filter_map(entry).collect()
}

/// What the probe from each entry lands on, and where.
fn landings(layout: &Layout, entries: &[DVec3]) -> Vec<(End, DVec3)> {
    let (field, sign) = (layout.sources.field, layout.sources.sign);
    let tracer = ScalarTracer::coarse(field, 1.01 * field.bounds_radius());
    let land = |&start: &DVec3| {
        let line = tracer.trace(start, sign);
        Some((line.end, line.knots.last()?.value[0]))
    };
    entries.par_iter().filter_map(land).collect()
}
