//! Lines that enter through the bounds, against the run of the rest.
//!
//! A nearly neutral scene sends a narrow bundle out past any bounds and takes it back on the other
//! side. Where lines stand for flux, those are seeded on the bounds, by the flux that comes in.
//!
//! A slice has no such measure, and may draw lines in from infinity with no net charge at all. A few
//! probes sent inwards find the directions in which they land. Only there do the other sign's charges
//! get seeds, which count if they reach the bounds.

use glam::DVec3;

use super::fan::{Fan, Pattern};
use super::layout::Layout;
use super::surface::Spreader;
use super::{Heading, Seed, wrap};
use crate::analysis::Follower;
use crate::lines::End;
use crate::scene::Model;

/// Each probe sums every source some hundreds of times, and in a crowd no one misses the bundle.
const MAX_SOURCES: usize = 64;
/// Flat patches on a sphere this much smaller lie wholly within the bounds.
const WITHIN_BOUNDS: f64 = 0.985;
const PROBES: usize = 24;
/// The probes miss the bundle's very edge.
const WIDENING: f64 = 1.25;
/// In scene radii: out of sight, but nearer than where a solved charge's error would rule.
const AXIS_ENTRY: f64 = 50.0;

pub(super) fn seeds(layout: &Layout) -> Vec<Seed> {
    let scene = layout.sources.field.scene();
    if scene.sources().nth(MAX_SOURCES).is_some() || scene.background_field != DVec3::ZERO {
        return Vec::new();
    }
    let mut seeds =
        if scene.model == Model::Slice { on_charges(layout) } else { on_bounds(layout) };
    if scene.model != Model::ThreeD {
        seeds.extend(layout.middle_seeds().filter_map(|middle| along_axis(layout, middle)));
    }
    seeds
}

/// In a symmetric figure the middle line of a side may leave along the axis and never turn. If the
/// scene is neutral, its other half comes in along the opposite one.
fn along_axis(layout: &Layout, middle: DVec3) -> Option<Seed> {
    let (field, sign) = (layout.sources.field, layout.sources.sign);
    let (centre, radius) = (field.extent().centre(), field.extent().radius());
    let course = Follower::rough(field, field.reach()).follow(middle, sign);
    let exit = course.knots.last().filter(|_| course.end == End::Infinity)?.0;
    let onward = (exit - centre).normalize();
    let at = centre - onward * (AXIS_ENTRY * radius);
    let comes_in = sign * field.strength(at)?.normalize().dot(onward) > 0.99;
    comes_in.then_some(Seed { at, origin: End::Infinity, heading: layout.heading() })
}

fn on_bounds(layout: &Layout) -> Vec<Seed> {
    let (field, sign) = (layout.sources.field, layout.sources.sign);
    let surface = wrap::inside_sphere(field, field.frame().centre, WITHIN_BOUNDS * field.reach());
    let count = (surface.emitted(sign) * layout.density).round() as usize;
    let (spreader, heading) = (Spreader::new(surface, sign, count, false), layout.heading());
    (0..count).map(|k| Seed { at: spreader.point(k), origin: End::Infinity, heading }).collect()
}

fn on_charges(layout: &Layout) -> Vec<Seed> {
    let sources = &layout.sources;
    let (sign, sites) = (sources.sign, &sources.crowd.sites);
    if sites.iter().all(|site| sign * site.q > 0.0) {
        return Vec::new();
    }
    let landings = landings(layout);
    let heading =
        if sign > 0.0 { Heading::AgainstIfFromInfinity } else { Heading::AlongIfToInfinity };
    let mut seeds = Vec::new();
    for (place, &site) in sites.iter().enumerate() {
        let here = landings.iter().filter(|(at, _)| *at == site.at).map(|landing| landing.1);
        let Some(middle) = here.clone().sum::<DVec3>().try_normalize() else { continue };
        let spread = here.map(|direction| direction.angle_between(middle)).fold(0.0, f64::max);
        let least_cosine = (WIDENING * spread).min(std::f64::consts::PI).cos();
        let count = (site.q.abs() * layout.density).round() as usize;
        let pattern = layout.aim.pattern(&site, count);
        let fan = Fan { site, radius: sources.seed_radius(place), pattern };
        let in_bundle = |k: &usize| pattern.direction(*k, count).dot(middle) >= least_cosine;
        seeds.extend((0..count).filter(in_bundle).map(|k| fan.seed(k, count, heading)));
    }
    seeds
}

/// Where each probe lands on a point charge, and from which direction.
fn landings(layout: &Layout) -> Vec<(DVec3, DVec3)> {
    let (field, sign) = (layout.sources.field, layout.sources.sign);
    let (scene, centre, reach) = (field.scene(), field.frame().centre, field.reach());
    let (pattern, centre) =
        (Pattern::Angles { first: 0.01 }, centre.with_z(field.extent().centre().z));
    let follower = Follower::rough(field, 1.01 * reach);
    let land = |k| {
        let outward = pattern.direction(k, PROBES);
        let start = centre + outward * reach;
        if sign * field.sample_quickly(start)?.field.dot(outward) >= 0.0 {
            return None;
        }
        let course = follower.follow(start, sign);
        let End::Charge(index) = course.end else { return None };
        let at = scene.place(scene.charges.get(index as usize)?.at);
        Some((at, (course.knots.last()?.0 - at).try_normalize()?))
    };
    (0..PROBES).filter_map(land).collect()
}
