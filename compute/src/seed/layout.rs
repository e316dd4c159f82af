//! From a field's sources to its seeds.

use glam::DVec3;
use rayon::prelude::*;

use super::aim::{Aim, Bearings, FluxFunction};
use super::background::Window;
use super::counts::{Census, apportion};
use crate::scene::neighbours::{NeighbourIndex, FEW, GRAIN, Site};
use super::fan::{Fan, Pattern};
use super::order::FairOrder;
use super::sources::Sources;
use super::surface::{Spreader, Surface};
use super::{Heading, Seed, Seeding, SliceSpacing, wrap};
use crate::field::Field;
use crate::lines::End;
use crate::scene::Model;

/// A search among millions of emitters would miss the cache at each of its steps.
const SIGNPOST_ITEMS: usize = 16;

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

impl<'a> Layout<'a> {
    pub fn new(field: &'a Field, seeding: &Seeding, spacing: SliceSpacing) -> Self {
        let mut sources = Sources::new(field);
        let (density, sign, figure) = (sources.density(seeding), sources.sign, field.scene().model);
        let bearings = (sources.crowd.sites.len() <= FEW).then(|| sources.bearings());
        let aim = Aim { figure, spacing, bearings };
        let middle = bearings.map_or(field.extent().centre(), |bearings| bearings.centre);
        let window = sources.wind.map(|wind| wind.window(middle, density));

        let (places, surfaces) = (sources.emitting_sites(), std::mem::take(&mut sources.surfaces));
        let size = |&place: &usize| sources.crowd.sites[place].q.abs();
        let mut charges: Vec<f64> = places.par_iter().with_min_len(GRAIN).map(size).collect();
        charges.extend(surfaces.iter().map(|surface| surface.emitted(sign)));
        let counts = apportion(charges.iter().map(|charge| charge * density));
        let (on_sites, on_surfaces) = counts.split_at(places.len());

        let lined_up = bearings.filter(|_| figure == Model::TwoD && surfaces.is_empty());
        let flux_function =
            lined_up.map(|bearings| flux_function(&sources, density, window.as_ref(), &bearings));
        let lit = places.iter().copied().zip(on_sites.iter().copied()).filter(|fan| fan.1 > 0);
        let lit: Vec<(usize, usize)> = lit.collect();
        let radii = sources.seed_radii(lit.iter().map(|fan| fan.0));
        let fan = |&(place, count): &(usize, usize)| {
            let site = sources.crowd.sites[place];
            let pattern = match &flux_function {
                Some(function) => function.pattern(&site, count),
                None => aim.pattern(&site, count),
            };
            (Emitter::Fan(Fan { site, radius: radii[place], pattern }), count)
        };
        let mut emitters: Vec<_> = lit.par_iter().with_min_len(GRAIN).map(fan).collect();
        emitters.extend(spread(field, surfaces, on_surfaces, sign));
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
        let (crowd, census) = (NeighbourIndex::new(field), Census::new(figure));
        let mut sources =
            Sources { field, crowd, census, surfaces: vec![], sign: 1.0, emitted: 0.0, wind: None };
        let aim = Aim { figure, spacing: SliceSpacing::EqualAngles, bearings: None };
        let emitters = if let Some(shape) = source.checked_sub(scene.charges.len()) {
            sources.sign = field.shapes()[shape].q.signum();
            let surfaces = wrap::surfaces(field, shape, figure);
            let charges: Vec<f64> = surfaces.iter().map(|s| s.emitted(sources.sign)).collect();
            let density = count as f64 / charges.iter().sum::<f64>();
            let counts = apportion(charges.iter().map(|charge| charge * density));
            spread(field, surfaces, &counts, sources.sign).collect()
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

    pub fn heading(&self) -> Heading {
        if self.sources.sign > 0.0 { Heading::Along } else { Heading::Against }
    }

    /// The middle seed of each surface that has an odd count.
    pub fn middle_seeds(&self) -> impl Iterator<Item = DVec3> {
        self.emitters.iter().filter_map(|(emitter, count)| match emitter {
            Emitter::Surface(spreader) if count % 2 == 1 => Some(spreader.point(count / 2)),
            _ => None,
        })
    }

    /// Appends the seeds in a fair order.
    pub fn extend(&self, seeds: &mut Vec<Seed>) {
        // Each emitter's first item, and the emitter of every so many items.
        let (mut starts, mut signposts) = (vec![0], Vec::new());
        for (number, (_, count)) in self.emitters.iter().enumerate() {
            starts.push(starts[number] + count);
            signposts.resize(starts[number + 1].div_ceil(SIGNPOST_ITEMS), number as u32);
        }
        let total = starts[self.emitters.len()];
        let (order, heading) = (FairOrder::new(total), self.heading());
        seeds.par_extend((0..total).into_par_iter().with_min_len(GRAIN).map(|place| {
            let item = order.item(place);
            let mut number = signposts[item / SIGNPOST_ITEMS] as usize;
            while starts[number + 1] <= item {
                number += 1;
            }
            let ((emitter, count), k) = (&self.emitters[number], item - starts[number]);
            match emitter {
                Emitter::Fan(fan) => fan.seed(k, *count, heading),
                Emitter::Surface(spreader) => {
                    Seed { at: spreader.point(k), origin: spreader.origin(), heading }
                }
                Emitter::Window(points) => Seed { at: points[k], origin: End::Infinity, heading },
            }
        }));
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
    field: &Field,
    surfaces: Vec<Surface>,
    counts: &[usize],
    sign: f64,
) -> impl Iterator<Item = (Emitter, usize)> {
    let emitter = move |(surface, &count): (Surface, &usize)| {
        let is_wire = wrap::is_round_wire(field, &surface);
        (Emitter::Surface(Box::new(Spreader::new(surface, sign, count, is_wire))), count)
    };
    surfaces.into_iter().zip(counts).map(emitter)
}
