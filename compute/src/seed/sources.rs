//! Everything that emits lines, and the flux that one line stands for.

use std::sync::atomic::{AtomicU32, Ordering};

use rayon::prelude::*;

use super::aim::Bearings;
use super::background::Wind;
use super::counts::{Census, Side, halved_to_fit};
use crate::scene::neighbours::{NeighbourIndex, FEW, GRAIN, Site};
use super::surface::{Surface, surfaces};
use super::{MAX_LINES, Seeding, bodies};
use crate::field::Field;
use crate::lines::End;
use crate::scene::{Charge, Model};

/// As a share of the frame's scale, the distance from a source at which f32 still holds a seed's
/// direction to a thousandth of a radian.
pub(super) const MIN_GAP: f64 = 1.0 / 8192.0;
/// Unless a total is asked for, the density drops to keep a strong background to this many lines.
const MAX_FROM_BACKGROUND: f64 = 20_000.0;

pub(super) struct Sources<'a> {
    pub field: &'a Field,
    pub crowd: NeighbourIndex,
    /// Of the sites and the shapes.
    pub census: Census,
    pub surfaces: Vec<Surface>,
    /// The sign of charge that lines are traced from.
    pub sign: f64,
    /// The flux that charges and surfaces of that sign emit, as charge.
    pub emitted: f64,
    pub wind: Option<Wind>,
}

impl<'a> Sources<'a> {
    pub fn new(field: &'a Field) -> Self {
        let (crowd, surfaces) = (NeighbourIndex::new(field), surfaces(field));
        let of_sites = crowd.census();
        let census = of_sites.with(field.shapes().iter().map(|shape| shape.q));
        let sign = leading_sign(field, &census, &surfaces);
        let of_surfaces = surfaces.iter().map(|surface| sign * surface.emitted(sign));
        let Side { sum: emitted, squares, .. } = of_sites.with(of_surfaces).side(sign);
        let typical = if emitted > 0.0 { squares / emitted } else { 1.0 };
        let wind = Wind::new(field, sign, emitted, typical);
        Self { field, crowd, census, surfaces, sign, emitted, wind }
    }

    /// Lines for each unit of charge.
    pub fn density(&self, seeding: &Seeding) -> f64 {
        let from_background = self.wind.map_or(0.0, |wind| wind.charge());
        let charge = self.emitted + from_background;
        let census = &self.census;
        let wanted = match (seeding.total, seeding.per_unit_charge, self.wind) {
            _ if charge == 0.0 => return seeding.per_unit_charge.unwrap_or(census.ordinary()),
            (Some(total), ..) => total as f64 / charge,
            (None, Some(density), _) if census.sources() > 0 || self.emitted > 0.0 => {
                let most = MAX_FROM_BACKGROUND.max(density * self.emitted);
                halved_to_fit(density, from_background, most)
            }
            (None, _, wind) => {
                let density = match wind {
                    _ if census.sources() > 0 => census.density(),
                    Some(wind) => wind.density(self.field.extent().radius()),
                    None => (2.0 * census.ordinary() / charge).log2().round().exp2(),
                };
                halved_to_fit(density, charge, census.most_lines())
            }
        };
        wanted.max(0.0).min(MAX_LINES as f64 / charge)
    }

    /// The places in the crowd of the sites that emit, in the scene's order, which no drag changes.
    pub fn emitting_sites(&self) -> Vec<usize> {
        let charges = self.field.scene().charges.iter();
        let places: Vec<AtomicU32> = charges.map(|_| u32::MAX.into()).collect();
        let sites = self.crowd.sites.par_iter().with_min_len(GRAIN).enumerate();
        sites.filter(|(_, site)| self.sign * site.q > 0.0).for_each(|(place, site)| {
            places[site.index as usize].store(place as u32, Ordering::Relaxed);
        });
        let places = places.into_iter().map(AtomicU32::into_inner);
        places.filter(|&place| place != u32::MAX).map(|place| place as usize).collect()
    }

    pub fn bearings(&self) -> Bearings {
        let sites = self.crowd.sites.iter().map(|&Site { at, q, .. }| Charge { at, q });
        let patches = self.surfaces.iter().flat_map(Surface::patches);
        let charges =
            sites.chain(patches.map(|patch| Charge { at: patch.centre, q: patch.charge }));
        Bearings::new(charges, self.field.extent().radius(), self.field.scene().background_field)
    }

    /// The seed radius at each place in the crowd, of which only those `wanted` are worked out.
    /// That is done along the curve, where neighbours are already in the cache.
    pub fn seed_radii(&self, wanted: impl Iterator<Item = usize>) -> Vec<f64> {
        let mut is_wanted = vec![false; self.crowd.sites.len()];
        wanted.for_each(|place| is_wanted[place] = true);
        let radius = |(place, &is_wanted)| if is_wanted { self.seed_radius(place) } else { 0.0 };
        is_wanted.par_iter().with_min_len(GRAIN).enumerate().map(radius).collect()
    }

    /// How far from a site its lines start: where its own field still rules, so that equal angles
    /// hold equal flux, but no closer than f32 needs.
    pub fn seed_radius(&self, place: usize) -> f64 {
        let (field, site) = (self.field, &self.crowd.sites[place]);
        let (scene, (ruled, nearest)) = (field.scene(), self.crowd.room(place));
        let to_surface =
            field.surface_clearance(site.at).map_or(f64::INFINITY, |near| near.distance);
        let against_wind = site.q.abs() * scene.unit_field() / scene.background_field.length();
        let is_two_d = scene.model == Model::TwoD;
        let against_wind = if is_two_d { against_wind } else { against_wind.sqrt() };
        // A stray field bends lines in proportion to the radius in `2d`, and to its square in space.
        // Among a few charges people also zoom in, and must not see a gap.
        let share = if is_two_d || self.crowd.sites.len() <= FEW { 1e-3 } else { 1e-2 };
        let ruled = ruled.min(against_wind).min(to_surface).min(field.extent().radius());
        let least = MIN_GAP * field.frame().scale;
        (share * ruled).max(least.min(ruled.min(nearest) / 8.0)).max(least / 256.0)
    }
}

/// The sign with more flux. Between equals, the one with more charges, so that each has its fan.
fn leading_sign(field: &Field, free: &Census, surfaces: &[Surface]) -> f64 {
    if let Some(sign) = bodies::sign_towards_plane(field) {
        return sign;
    }
    // A ground plane balances everything else, and takes the part of infinity.
    let plane = field.scene().bodies.plane().map(|k| End::Body(k as u16));
    let on_bodies = surfaces
        .iter()
        .filter(|surface| matches!(surface.origin, End::Body(_)) && Some(surface.origin) != plane);
    let induced = on_bodies.flat_map(Surface::patches).map(|patch| patch.charge);
    let [positive, negative] = [1.0, -1.0].map(|sign| free.side(sign));
    // A solved charge is never exactly zero, and its error must not flip the figure during a drag.
    let doubt =
        1e-9 * (positive.sum + negative.sum) + 0.02 * induced.clone().map(f64::abs).sum::<f64>();
    let net = positive.sum - negative.sum + induced.sum::<f64>();
    let vote = if net.abs() > doubt { net } else { positive.count as f64 - negative.count as f64 };
    if vote < 0.0 { -1.0 } else { 1.0 }
}
