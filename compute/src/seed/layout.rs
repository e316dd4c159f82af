//! From a field's sources to its seeds.

use glam::DVec3;
use rayon::prelude::*;

use super::aim::{Bearings, FluxFunction};
use super::background::{Wind, Window};
use super::counts::{Census, apportion, halved_to_fit};
use super::crowd::{Crowd, FEW, GRAIN, Site};
use super::fan::Pattern;
use super::order::FairOrder;
use super::surface::{Spreader, Surface, surfaces};
use super::{Heading, MAX_LINES, Seed, Seeding, SliceSpacing, bodies, wrap};
use crate::field::Field;
use crate::lines::End;
use crate::scene::{Charge, Model};

/// As a share of the frame's scale, the distance from a source at which f32 still holds a seed's
/// direction to a thousandth of a radian.
pub(super) const LEAST_GAP: f64 = 1.0 / 8192.0;
/// Unless a total is asked for, the density drops to keep a strong background to this many lines.
const MOST_FROM_BACKGROUND: f64 = 20_000.0;

/// Everything that emits lines, before they are counted.
pub(super) struct Sources<'a> {
    pub field: &'a Field,
    pub crowd: Crowd,
    surfaces: Vec<Surface>,
    /// The sign of charge that lines are traced from.
    pub sign: f64,
    /// The flux that charges and surfaces of that sign emit, as charge.
    emitted: f64,
    wind: Option<Wind>,
}

impl<'a> Sources<'a> {
    pub fn new(field: &'a Field) -> Self {
        let (crowd, surfaces) = (Crowd::new(field), surfaces(field));
        let sign = leading_sign(field, &crowd, &surfaces);
        let of_sites = crowd.sites.iter().map(|site| sign * site.q);
        let emitters = of_sites.chain(surfaces.iter().map(|surface| surface.emitted(sign)));
        let (emitted, squares) = emitters
            .filter(|&q| q > 0.0)
            .fold((0.0, 0.0), |(sum, squares), q| (sum + q, squares + q * q));
        let typical = if emitted > 0.0 { squares / emitted } else { 1.0 };
        let wind = Wind::new(field, sign, emitted, typical);
        Self { field, crowd, surfaces, sign, emitted, wind }
    }

    /// Lines for each unit of charge.
    pub fn density(&self, seeding: &Seeding) -> f64 {
        let from_background = self.wind.map_or(0.0, |wind| wind.charge());
        let charge = self.emitted + from_background;
        let shapes = self.field.shapes().iter().map(|shape| shape.q);
        let charges = self.crowd.sites.iter().map(|site| site.q).chain(shapes);
        let census = Census::of(self.field.scene().model, charges);
        let wanted = match (seeding.total, seeding.per_unit_charge, self.wind) {
            _ if charge == 0.0 => return seeding.per_unit_charge.unwrap_or(census.ordinary()),
            (Some(total), ..) => total as f64 / charge,
            (None, Some(density), _) if census.sources > 0 || self.emitted > 0.0 => {
                let most = MOST_FROM_BACKGROUND.max(density * self.emitted);
                halved_to_fit(density, from_background, most)
            }
            (None, _, wind) => {
                let density = match wind {
                    _ if census.sources > 0 => census.density(),
                    Some(wind) => wind.density(self.field.extent().radius()),
                    None => (2.0 * census.ordinary() / charge).log2().round().exp2(),
                };
                halved_to_fit(density, charge, census.most_lines())
            }
        };
        wanted.max(0.0).min(MAX_LINES as f64 / charge)
    }

    /// The places in the crowd of the sites that emit, in the scene's order, which no drag changes.
    fn emitting_sites(&self) -> Vec<usize> {
        let mut places = vec![u32::MAX; self.field.scene().charges.len()];
        for (place, site) in self.crowd.sites.iter().enumerate() {
            if self.sign * site.q > 0.0 {
                places[site.index as usize] = place as u32;
            }
        }
        places.into_iter().filter(|&place| place != u32::MAX).map(|place| place as usize).collect()
    }

    fn bearings(&self) -> Bearings {
        let sites = self.crowd.sites.iter().map(|&Site { at, q, .. }| Charge { at, q });
        let patches = self.surfaces.iter().flat_map(Surface::patches);
        let charges =
            sites.chain(patches.map(|patch| Charge { at: patch.centre, q: patch.charge }));
        Bearings::new(charges, self.field.extent().radius(), self.field.scene().background_field)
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
        let least = LEAST_GAP * field.frame().scale;
        (share * ruled).max(least.min(ruled.min(nearest) / 8.0)).max(least / 256.0)
    }
}

/// The sign with more flux. Between equals, the one with more charges, so that each has its fan.
fn leading_sign(field: &Field, crowd: &Crowd, surfaces: &[Surface]) -> f64 {
    if let Some(sign) = bodies::sign_towards_plane(field) {
        return sign;
    }
    // A ground plane balances everything else, and takes the part of infinity.
    let plane = field.scene().bodies.plane().map(|k| End::Body(k as u16));
    let free = || crowd.sites.iter().map(|site| site.q).chain(field.shapes().iter().map(|s| s.q));
    let on_bodies = surfaces
        .iter()
        .filter(|surface| matches!(surface.origin, End::Body(_)) && Some(surface.origin) != plane);
    let induced = on_bodies.flat_map(Surface::patches).map(|patch| patch.charge);
    // A solved charge is never exactly zero, and its error must not flip the figure during a drag.
    let doubt = free().map(|q| 1e-9 * q.abs()).chain(induced.clone().map(|q| 0.02 * q.abs()));
    let net: f64 = free().chain(induced).sum();
    let vote = if net.abs() > doubt.sum() { net } else { free().map(f64::signum).sum() };
    if vote < 0.0 { -1.0 } else { 1.0 }
}

pub(super) struct Fan {
    pub site: Site,
    pub radius: f64,
    pub pattern: Pattern,
}

enum Emitter {
    Fan(Fan),
    Surface(Box<Spreader>),
    Window(Vec<DVec3>),
}

/// Emitters with their counts of lines.
pub(super) struct Layout<'a> {
    pub sources: Sources<'a>,
    pub density: f64,
    pub aim: Aim,
    emitters: Vec<(Emitter, usize)>,
}

/// What decides the directions round a point charge.
#[derive(Clone, Copy)]
pub(super) struct Aim {
    figure: Model,
    spacing: SliceSpacing,
    /// None in a crowd, where directions are random.
    bearings: Option<Bearings>,
}

impl Aim {
    pub fn pattern(&self, site: &Site, count: usize) -> Pattern {
        let in_space = self.figure == Model::ThreeD;
        match self.bearings {
            Some(_) if in_space && count >= 4 => Pattern::Spirals,
            Some(bearings) if !in_space && count >= 2 => match self.spacing {
                SliceSpacing::EqualAngles => bearings.equal_angles(site.at, count),
                SliceSpacing::EqualFlux => bearings.equal_flux(site.at),
            },
            _ => Pattern::scattered(in_space, site.index),
        }
    }
}

impl<'a> Layout<'a> {
    pub fn new(field: &'a Field, seeding: &Seeding, spacing: SliceSpacing) -> Self {
        let mut sources = Sources::new(field);
        let (density, sign, figure) = (sources.density(seeding), sources.sign, field.scene().model);
        let bearings = (sources.crowd.sites.len() <= FEW).then(|| sources.bearings());
        let aim = Aim { figure, spacing, bearings };
        let middle = bearings.map_or(field.extent().centre(), |bearings| bearings.centre);
        let window = sources.wind.map(|wind| wind.window(middle, density));

        let (places, surfaces) = (sources.emitting_sites(), std::mem::take(&mut sources.surfaces));
        let of_sites = places.iter().map(|&place| sources.crowd.sites[place].q.abs());
        let charges: Vec<f64> = of_sites.chain(surfaces.iter().map(|s| s.emitted(sign))).collect();
        let counts = apportion(charges.iter().map(|charge| charge * density));
        let (on_sites, on_surfaces) = counts.split_at(places.len());

        let lined_up = bearings.filter(|_| figure == Model::TwoD && surfaces.is_empty());
        let flux_function =
            lined_up.map(|bearings| flux_function(&sources, density, window.as_ref(), &bearings));
        let fan = |(&place, &count): (&usize, &usize)| {
            let site = sources.crowd.sites[place];
            let pattern = match &flux_function {
                Some(function) => function.pattern(&site, count),
                None => aim.pattern(&site, count),
            };
            (Emitter::Fan(Fan { site, radius: sources.seed_radius(place), pattern }), count)
        };
        let fans = places.par_iter().zip(on_sites).with_min_len(GRAIN).filter(|fan| *fan.1 > 0);
        let mut emitters: Vec<_> = fans.map(fan).collect();
        emitters.extend(spread(surfaces, on_surfaces, sign));
        emitters.extend(window.map(|Window { seeds, .. }| {
            let count = seeds.len();
            (Emitter::Window(seeds), count)
        }));
        Self { sources, density, aim, emitters }
    }

    /// The lines of one source alone, by its index among the scene's charges and shapes.
    pub fn of_source(field: &'a Field, source: usize, count: usize) -> Self {
        let scene = field.scene();
        let figure = scene.model.whole();
        let crowd = Crowd::new(field);
        let mut sources =
            Sources { field, crowd, surfaces: vec![], sign: 1.0, emitted: 0.0, wind: None };
        let aim = Aim { figure, spacing: SliceSpacing::EqualAngles, bearings: None };
        let emitters = if let Some(shape) = source.checked_sub(scene.charges.len()) {
            sources.sign = field.shapes()[shape].q.signum();
            let surfaces = wrap::surfaces(field, shape, figure);
            let charges: Vec<f64> = surfaces.iter().map(|s| s.emitted(sources.sign)).collect();
            let density = count as f64 / charges.iter().sum::<f64>();
            let counts = apportion(charges.iter().map(|charge| charge * density));
            spread(surfaces, &counts, sources.sign).collect()
        } else {
            let at = scene.place(scene.charges[source].at);
            let place = sources.crowd.sites.iter().position(|site| site.at == at);
            let fan = place.map(|place| {
                let site = sources.crowd.sites[place];
                sources.sign = site.q.signum();
                let pattern = if figure == Model::TwoD {
                    aim.pattern(&site, count)
                } else {
                    Pattern::Spirals
                };
                (Emitter::Fan(Fan { site, radius: sources.seed_radius(place), pattern }), count)
            });
            fan.into_iter().collect()
        };
        Self { sources, density: 0.0, aim, emitters }
    }

    /// Appends the seeds in a fair order.
    pub fn extend(&self, seeds: &mut Vec<Seed>) {
        let mut starts = vec![0];
        for (_, count) in &self.emitters {
            starts.push(starts[starts.len() - 1] + count);
        }
        let owner =
            |starts: &[usize], item: usize| starts.partition_point(|&start| start <= item) - 1;
        let total = starts[self.emitters.len()];
        let order = FairOrder::new(total);
        let owners: Vec<_> = order
            .runs()
            .map(|run| owner(&starts, run.start)..owner(&starts, run.end - 1) + 1)
            .collect();
        let heading = if self.sources.sign > 0.0 { Heading::Along } else { Heading::Against };
        seeds.par_extend((0..total).into_par_iter().with_min_len(GRAIN).map(|place| {
            let (run, item) = order.item(place);
            let number = owners[run].start + owner(&starts[owners[run].clone()], item);
            let ((emitter, count), k) = (&self.emitters[number], item - starts[number]);
            match emitter {
                Emitter::Fan(fan) => fan.seed(k, *count, heading),
                Emitter::Surface(spreader) => {
                    Seed { at: spreader.point(k, *count), origin: spreader.origin(), heading }
                }
                Emitter::Window(points) => Seed { at: points[k], origin: End::Infinity, heading },
            }
        }));
    }
}

impl Fan {
    #[inline]
    pub fn seed(&self, k: usize, count: usize, heading: Heading) -> Seed {
        let at = self.site.at + self.pattern.direction(k, count) * self.radius;
        Seed { at, origin: End::Charge(self.site.index), heading }
    }
}

fn flux_function<'a>(
    sources: &Sources,
    density: f64,
    window: Option<&'a Window>,
    bearings: &Bearings,
) -> FluxFunction<'a> {
    let lines = |site: &Site| (*site, (sources.sign * site.q * density).round());
    FluxFunction::new(sources.crowd.sites.iter().map(lines).collect(), window, bearings)
}

fn spread(
    surfaces: Vec<Surface>,
    counts: &[usize],
    sign: f64,
) -> impl Iterator<Item = (Emitter, usize)> {
    let emitter = move |surface| Emitter::Surface(Box::new(Spreader::new(surface, sign)));
    surfaces.into_iter().map(emitter).zip(counts.iter().copied())
}
