//! Seeds for lines that enter through the bounds.
//!
//! A nearly neutral scene sends a narrow bundle out past any bounds and takes it back on the other
//! side. Where lines stand for flux, those are seeded on the bounds, by the flux that comes in.
//!
//! A slice does not conserve flux, and may draw lines in from infinity with no net charge at all. A
//! few probe lines, traced inwards, find the directions from which they arrive. Only there do the
//! other sign's charges get seeds, whose lines are kept if they reach the bounds.

use glam::DVec3;

use super::fan::{Fan, Pattern};
use super::layout::Layout;
use super::offset_surface::inside_sphere;
use super::order::spread;
use super::surface::SurfaceSampler;
use crate::field::Accuracy;
use crate::field::tracer::ScalarTracer;
use crate::lines::{End, Heading, Seed};
use crate::scene::neighbours::MAX_ALL_PAIRS;
use crate::scene::{Model, SourceId};

/// Each probe sums every source some hundreds of times, and among many the bundle is not missed.
const MAX_SOURCES: usize = MAX_ALL_PAIRS;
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
    if is_done
        || scene.sources().nth(MAX_SOURCES).is_some()
        || scene.background_field != DVec3::ZERO
    {
        return Vec::new();
    }
    let seeds = if scene.model == Model::Slice { on_charges(layout) } else { on_bounds(layout) };
    let Some((symmetry, figure)) = &layout.symmetric else { return seeds };
    let mut seeds = symmetry.symmetrise(seeds);
    // In a slice, point charges have had their seeds for such lines.
    let is_fan = |seed: &Seed| matches!(seed.origin, End::Source(SourceId::Charge(_)));
    let on_mirrors =
        figure.on_mirrors.iter().filter(|it| scene.model == Model::TwoD || !is_fan(it));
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
    let (field, sign) = (layout.sources.field, layout.sources.sign);
    let surface = inside_sphere(field, field.frame().centre, WITHIN_BOUNDS * field.bounds_radius());
    let count = (surface.emitted(sign) * layout.density).round() as usize;
    let (sampler, heading) =
        (SurfaceSampler::new(surface, sign, count, false), layout.sources.heading());
    (0..count)
        .map(|k| Seed { at: sampler.point(k), origin: End::Infinity, heading, spread: spread(k) })
        .collect()
}

fn on_charges(layout: &Layout) -> Vec<Seed> {
    let sources = &layout.sources;
    let (sign, sites) = (sources.sign, &sources.neighbours.sites);
    if sites.iter().all(|site| sign * site.q > 0.0) {
        return Vec::new();
    }
    let landings = landings(layout);
    let heading =
        if sign > 0.0 { Heading::AgainstIfFromInfinity } else { Heading::AlongIfToInfinity };
    let tries_all = !landings.is_empty() && sources.emitted * layout.density <= FEW_LINES;
    let mut seeds = Vec::new();
    for (slot, &site) in sites.iter().enumerate().filter(|(_, site)| sign * site.q < 0.0) {
        let here = landings.iter().filter(|(at, _)| *at == site.at).map(|landing| landing.1);
        let middle = here.clone().sum::<DVec3>().try_normalize();
        if middle.is_none() && !tries_all {
            continue;
        }
        let middle = middle.unwrap_or(DVec3::X);
        let width = here.map(|direction| direction.angle_between(middle)).fold(0.0, f64::max);
        let min_cosine = (WIDENING * width).min(std::f64::consts::PI).cos();
        let count = (site.q.abs() * layout.density).round() as usize;
        let pattern = layout.orientation.pattern(&site, count);
        let fan = Fan { site, radius: sources.seed_radius(slot), pattern };
        let in_bundle =
            |k: &usize| tries_all || pattern.direction(*k, count).dot(middle) >= min_cosine;
        seeds.extend((0..count).filter(in_bundle).map(|k| fan.seed(k, count, heading, spread(k))));
    }
    seeds
}

/// Where each probe lands on a point charge, and from which direction.
fn landings(layout: &Layout) -> Vec<(DVec3, DVec3)> {
    let (field, sign) = (layout.sources.field, layout.sources.sign);
    let (pattern, radius) = (Pattern::Angles { first: 0.01 }, field.bounds_radius());
    let centre = field.frame().centre.with_z(field.extent().centre().z);
    let tracer = ScalarTracer::coarse(field, 1.01 * radius);
    let land = |k| {
        let outward = pattern.direction(k, PROBES);
        let start = centre + outward * radius;
        if sign * field.sampler(Accuracy::Interpolated).at(start)?.field.dot(outward) >= 0.0 {
            return None;
        }
        let line = tracer.trace(start, sign);
        let End::Source(id @ SourceId::Charge(_)) = line.end else { return None };
        let at = field.scene().source(id)?.at;
        Some((at, (line.knots.last()?.value[0] - at).try_normalize()?))
    };
    (0..PROBES).filter_map(land).collect()
}
