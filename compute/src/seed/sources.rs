//! Everything that emits lines, and the flux that one line stands for.

use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;

use super::background::{BackgroundFlux, Window};
use super::counts::{ChargeStatistics, SignTotals, halved_to_fit};
use super::orientation::{FluxFunction, Orientation, PrincipalAxis};
use super::settings::{MAX_LINES, Seeding};
use super::surface::Surface;
use super::volumes::{self, Volume};
use super::{bodies, offset_surface, spatial};
use crate::field::Field;
use crate::lines::{End, Heading, LineField};
use crate::scene::neighbours::{GRAIN, MAX_ALL_PAIRS, NeighbourDistances, NeighbourIndex, Site};
use crate::scene::{Charge, Extent, Model};

/// Unless a total is asked for, the density drops to keep a strong background to this many lines.
const MAX_FROM_BACKGROUND: f64 = 20_000.0;
/// In space its lines pass before everything, so by default there are at most so many.
const MAX_PASSING: f64 = 48.0;

pub(super) struct Sources<'a> {
    pub field: &'a Field,
    /// D, unless there is a dielectric.
    pub lines: LineField,
    /// For lines of E, each site's charge includes the bound charge that screens it.
    pub neighbours: NeighbourIndex,
    /// Of the sites and the shapes.
    pub stats: ChargeStatistics,
    pub surfaces: Vec<Surface>,
    pub volumes: Vec<Volume>,
    /// The volumes whose surfaces are where their flux leaves, and not their cells.
    pub by_exits: Vec<End>,
    /// The sign of charge that lines are traced from.
    pub sign: f64,
    /// The flux that charges and surfaces of that sign emit, as charge.
    pub emitted: f64,
    pub background: Option<BackgroundFlux>,
}

impl<'a> Sources<'a> {
    pub fn new(field: &'a Field, lines: LineField) -> Self {
        let model = field.scene().model;
        let lines = if field.scene().bodies.dielectrics.is_empty() { LineField::D } else { lines };
        let charged = if lines == LineField::E { field.sources() } else { field };
        let neighbours = NeighbourIndex::new(charged.scene(), field.extent());
        let of_shapes =
            (0..field.shapes().len() as u32).flat_map(|k| offset_surface::around(field, k, model));
        let (mut surfaces, volumes): (Vec<_>, _) = (of_shapes.collect(), volumes::of_scene(field));
        let mut cells: Vec<_> =
            volumes.iter().filter_map(|it| it.cells(field, &volumes, model)).collect();
        // Round shapes the flux of E was measured, and volumes hold free charge.
        match lines {
            LineField::D => weigh_by_permittivity(field, &mut surfaces, 1),
            LineField::E => weigh_by_permittivity(field, &mut cells, -1),
        }
        surfaces.extend(bodies::surfaces(field, lines).into_iter().chain(cells));
        let of_sites = ChargeStatistics::of_sites(model, &neighbours.sites);
        let stats = of_sites.with(charged.shapes().iter().map(|shape| shape.q));
        let sign = leading_sign(field, &stats, &surfaces);
        surfaces.extend(bodies::of_ground_plane(field, lines, sign));
        let of_surfaces = surfaces.iter().map(|surface| sign * surface.emitted(sign));
        let SignTotals { sum: emitted, squares, .. } = of_sites.with(of_surfaces).side(sign);
        let typical = if emitted > 0.0 { squares / emitted } else { 1.0 };
        let background = BackgroundFlux::new(field, sign, emitted, typical);
        Self {
            field,
            lines,
            neighbours,
            stats,
            surfaces,
            volumes,
            by_exits: Vec::new(),
            sign,
            emitted,
            background,
        }
    }

    pub fn heading(&self) -> Heading {
        if self.sign > 0.0 { Heading::Along } else { Heading::Against }
    }

    /// For lines of E, the part of them that enters the strongest dielectric head on.
    pub fn passing(&self) -> Option<f64> {
        let bodies = &self.field.scene().bodies;
        let ratios = bodies.dielectrics.iter().map(|it| it.permittivity / bodies.medium);
        (self.lines == LineField::E)
            .then(|| ratios.map(|it| it.min(it.recip())).fold(1.0, f64::min))
    }

    /// The flux of every line together, as charge.
    pub fn total(&self) -> f64 {
        self.emitted + self.background.map_or(0.0, |background| background.charge())
    }

    pub fn window(&self, orientation: &Orientation, density: f64) -> Option<Window> {
        let middle = orientation.principal.map_or(self.field.extent().centre(), |it| it.centre);
        self.background.map(|background| background.window(middle, density))
    }

    /// Whether the field is that of a few line charges and the background alone.
    pub fn has_flux_function(&self) -> bool {
        let is_few = self.neighbours.sites.len() <= MAX_ALL_PAIRS;
        self.field.scene().model == Model::TwoD && self.surfaces.is_empty() && is_few
    }

    pub fn flux_function<'w>(
        &self,
        orientation: &Orientation,
        window: Option<&'w Window>,
        density: f64,
    ) -> FluxFunction<'w> {
        let lines = |site: &Site| (*site, (self.sign * site.q * density).round());
        let sites = self.neighbours.sites.iter().map(lines).collect();
        FluxFunction::new(sites, window, orientation.principal)
    }

    /// Lines for each unit of charge.
    pub fn density(&self, seeding: &Seeding) -> f64 {
        let from_background = self.background.map_or(0.0, |background| background.charge());
        let (charge, stats) = (self.total(), &self.stats);
        let wanted = match (seeding.total, seeding.per_unit_charge, self.background) {
            _ if charge == 0.0 => return seeding.per_unit_charge.unwrap_or(stats.base_lines()),
            (Some(total), ..) => total as f64 / charge,
            (None, Some(density), _) if stats.sources() > 0 || self.emitted > 0.0 => {
                let max = MAX_FROM_BACKGROUND.max(density * self.emitted);
                halved_to_fit(density, from_background, max)
            }
            (None, _, None) if let Some(each) = self.lines_in_lattice() => {
                each * stats.side(self.sign).count as f64 / charge
            }
            (None, _, background) => {
                let bodies =
                    charged_bodies(&self.surfaces, 1.0).max(charged_bodies(&self.surfaces, -1.0));
                let density = match background {
                    _ if stats.sources() > 0 => stats.density(),
                    Some(background) => background.density(self.field.extent().radius()),
                    None => (bodies.max(2.0) * stats.base_lines() / charge).log2().round().exp2(),
                };
                let density = halved_to_fit(density, charge, stats.max_lines(bodies));
                match self.field.scene().model {
                    Model::ThreeD
                        if stats.sources() > 0 || !self.field.scene().bodies.is_empty() =>
                    {
                        halved_to_fit(density, from_background, MAX_PASSING)
                    }
                    _ => density,
                }
            }
        };
        wanted.max(0.0).min(MAX_LINES as f64 / charge)
    }

    /// The lines on each ion, if they are a simple cubic lattice. Six then run along its bonds.
    fn lines_in_lattice(&self) -> Option<f64> {
        let (sites, is_bare) = (&self.neighbours.sites, self.surfaces.is_empty());
        let is_ionic = self.stats.side(-self.sign).count * 3 >= sites.len();
        let may_be = self.field.scene().model == Model::ThreeD && sites.len() <= MAX_ALL_PAIRS;
        (may_be && is_bare && is_ionic && spatial::lattice(sites).is_some())
            .then_some(if sites.len() > 16 { 6.0 } else { 24.0 })
    }

    pub fn principal_axis(&self) -> PrincipalAxis {
        let sites = self.neighbours.sites.iter().map(|&Site { at, q, .. }| Charge { at, q });
        let patches = self.surfaces.iter().flat_map(Surface::patches);
        let patches = patches.map(|patch| Charge { at: patch.centre, q: patch.charge });
        PrincipalAxis::new(sites.chain(patches), self.field)
    }

    /// The seed radius of each charge whose count of lines is not zero. They are found in Z order,
    /// where neighbours are already in the cache.
    pub fn seed_radii(&self, counts: &[u32]) -> Vec<f64> {
        let radii: Vec<AtomicU64> =
            counts.par_iter().with_min_len(GRAIN).map(|_| 0.into()).collect();
        let radius = self.seed_radius();
        self.neighbours.sites.par_chunks(GRAIN).enumerate().for_each(|(chunk, sites)| {
            // Read on their own, so that the cache misses overlap.
            let counts = Vec::from_iter(sites.iter().map(|site| counts[site.index as usize]));
            for (k, site) in sites.iter().enumerate().filter(|(k, _)| counts[*k] > 0) {
                let bits = radius(chunk * GRAIN + k).to_bits();
                radii[site.index as usize].store(bits, Ordering::Relaxed);
            }
        });
        radii.into_iter().map(|bits| f64::from_bits(bits.into_inner())).collect()
    }

    /// How far from the site in each slot its lines start: where its own field still dominates, so that
    /// equal angles hold equal flux, but no closer than f32 allows.
    pub fn seed_radius(&self) -> impl Fn(usize) -> f64 + Sync {
        let (field, scene, sites) = (self.field, self.field.scene(), &self.neighbours.sites);
        let balance = scene.unit_field() / scene.background_field.length();
        let (min, max) = (field.frame().min_gap(), field.extent().radius());
        let is_two_d = scene.model == Model::TwoD;
        // A stray field bends lines in proportion to the radius in `2d`, and to its square in space.
        // Among a few charges people also zoom in, and must not see a gap.
        let fraction = if is_two_d || sites.len() <= MAX_ALL_PAIRS { 1e-3 } else { 1e-2 };
        move |slot| {
            let NeighbourDistances { dominant, nearest } = self.neighbours.distances(slot);
            let surface = field.is_extended().then(|| field.nearest_surface(sites[slot].at));
            let to_surface = surface.flatten().map_or(f64::INFINITY, |it| it.offset.length());
            let to_balance = sites[slot].q.abs() * balance;
            let to_balance = if is_two_d { to_balance } else { to_balance.sqrt() };
            let dominant = dominant.min(to_balance).min(to_surface).min(max);
            (fraction * dominant).max(min.min(dominant.min(nearest) / 8.0)).max(min / 256.0)
        }
    }
}

/// Multiplies each patch's charge by a power of the permittivity there.
pub(super) fn weigh_by_permittivity(field: &Field, surfaces: &mut [Surface], power: i32) {
    let Some(response) = field.response().filter(|_| !field.scene().bodies.dielectrics.is_empty())
    else {
        return;
    };
    for patch in surfaces.iter_mut().flat_map(|it| &mut it.rows).flatten() {
        patch.charge *= response.permittivity_at(patch.centre).powi(power);
    }
}

/// How many bodies share the flux of one sign, where those that have little of it count for less.
fn charged_bodies(surfaces: &[Surface], sign: f64) -> f64 {
    let is_body = |it: &&[Surface]| matches!(it[0].origin, End::Source(id) if id.is_body());
    let bodies = surfaces.chunk_by(|a, b| a.origin == b.origin).filter(is_body);
    let fluxes = bodies.map(|body| body.iter().map(|surface| surface.emitted(sign)).sum::<f64>());
    let (sum, squares) =
        fluxes.fold((0.0, 0.0), |(sum, squares), it| (sum + it, squares + it * it));
    if squares > 0.0 { sum * sum / squares } else { 0.0 }
}

/// The radius of the bodies that carry the flux of one sign, summed over that flux.
fn body_size(surfaces: &[Surface], sign: f64) -> f64 {
    let of_body = |own: &[Surface]| {
        let flux: f64 = own.iter().map(|surface| surface.emitted(sign)).sum();
        flux * Extent::of(own.iter().flat_map(Surface::patches).map(|it| it.centre)).radius()
    };
    surfaces.chunk_by(|a, b| a.origin == b.origin).map(of_body).sum()
}

/// The sign with more flux. Between equals, the one with more charges, or else on much smaller
/// bodies, so that each has its fan.
fn leading_sign(field: &Field, free: &ChargeStatistics, surfaces: &[Surface]) -> f64 {
    if let Some(sign) = bodies::sign_towards_plane(field) {
        return sign;
    }
    // A ground plane is not among them: it balances everything else, and takes the part of infinity.
    let is_finite_body = |end| matches!(end, End::Source(id) if id.is_body());
    let on_bodies = surfaces.iter().filter(|surface| is_finite_body(surface.origin));
    let induced = on_bodies.flat_map(Surface::patches).map(|patch| patch.charge);
    let [positive, negative] = [1.0, -1.0].map(|sign| free.side(sign));
    // A solved charge is never exactly zero, and its error must not flip the figure during a drag.
    let tolerance =
        1e-9 * (positive.sum + negative.sum) + 0.02 * induced.clone().map(f64::abs).sum::<f64>();
    let net = positive.sum - negative.sum + induced.sum::<f64>();
    let excess = if net.abs() > tolerance {
        net
    } else if positive.count + negative.count > 0 {
        positive.count as f64 - negative.count as f64
    } else {
        body_size(surfaces, -1.0) - 0.3 * body_size(surfaces, 1.0)
    };
    if excess < 0.0 { -1.0 } else { 1.0 }
}
