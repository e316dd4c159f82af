//! From a field's sources to its seeds.

use glam::DVec3;
use rayon::prelude::*;

use super::background::Window;
use super::counts::{ChargeStatistics, apportion};
use super::fan::{Fan, Pattern};
use super::offset_surface;
use super::order::StratifiedOrder;
use super::orientation::{FluxFunction, Orientation};
use super::settings::{Seeding, SliceSpacing};
use super::sources::Sources;
use super::surface::{Surface, SurfaceSampler};
use crate::field::Field;
use crate::lines::{End, Heading, Seed};
use crate::scene::neighbours::{GRAIN, MAX_ALL_PAIRS, NeighbourIndex};
use crate::scene::{Model, SourceId};

/// The lookup table has one entry for this many seeds. A binary search among millions of emitters
/// would miss the cache at each step.
const LOOKUP_STRIDE: usize = 16;

enum Emitter {
    Fan(Fan),
    Surface(Box<SurfaceSampler>),
    Window(Vec<DVec3>),
}

/// Emitters with their counts of lines.
type Emitters = Vec<(Emitter, usize)>;

/// Where a field's lines start, and how many start on each source.
pub(super) struct Layout<'a> {
    pub sources: Sources<'a>,
    pub density: f64,
    pub orientation: Orientation,
    emitters: Emitters,
}

impl<'a> Layout<'a> {
    pub fn new(field: &'a Field, seeding: &Seeding, spacing: SliceSpacing) -> Self {
        let mut sources = Sources::new(field);
        let (density, sign, model) = (sources.density(seeding), sources.sign, field.scene().model);
        let sites = &sources.neighbours.sites;
        let principal = (sites.len() <= MAX_ALL_PAIRS).then(|| sources.principal_axis());
        let orientation = Orientation { model, spacing, principal };
        let middle = principal.map_or(field.extent().centre(), |principal| principal.centre);
        let window = sources.background.map(|background| background.window(middle, density));

        let (slots, surfaces) = (sources.emitting_sites(), std::mem::take(&mut sources.surfaces));
        let size = |&slot: &usize| sites[slot].q.abs();
        let mut charges: Vec<f64> = slots.par_iter().with_min_len(GRAIN).map(size).collect();
        charges.extend(surfaces.iter().map(|surface| surface.emitted(sign)));
        let counts = apportion(charges.iter().map(|charge| charge * density));
        let (on_sites, on_surfaces) = counts.split_at(slots.len());

        let aligned_by = principal.filter(|_| model == Model::TwoD && surfaces.is_empty());
        let lines = sites.iter().map(|site| (*site, (sign * site.q * density).round()));
        let flux_function =
            aligned_by.map(|axis| FluxFunction::new(lines.collect(), window.as_ref(), axis));
        let emitting = slots.iter().copied().zip(on_sites.iter().copied()).filter(|fan| fan.1 > 0);
        let emitting: Vec<(usize, usize)> = emitting.collect();
        let radii = sources.seed_radii(emitting.iter().map(|fan| fan.0));
        let fan = |&(slot, count): &(usize, usize)| {
            let site = sites[slot];
            let aligned = flux_function.as_ref().map(|function| function.pattern(&site, count));
            let pattern = aligned.unwrap_or_else(|| orientation.pattern(&site, count));
            (Emitter::Fan(Fan { site, radius: radii[slot], pattern }), count)
        };
        let mut emitters: Vec<_> = emitting.par_iter().with_min_len(GRAIN).map(fan).collect();
        emitters.extend(spread(field, surfaces, on_surfaces, sign));
        if let Some(Window { seeds, .. }) = window {
            let count = seeds.len();
            emitters.push((Emitter::Window(seeds), count));
        }
        Self { sources, density, orientation, emitters }
    }

    /// The lines of one charge or shape alone.
    pub fn of_source(field: &'a Field, source: SourceId, count: usize) -> Self {
        let scene = field.scene();
        let model = scene.model.flux_conserving();
        let (neighbours, surfaces) = (NeighbourIndex::new(scene, field.extent()), Vec::new());
        let (stats, sign, emitted, background) = (ChargeStatistics::new(model), 1.0, 0.0, None);
        let mut sources = Sources { field, neighbours, stats, surfaces, sign, emitted, background };
        let orientation =
            Orientation { model, spacing: SliceSpacing::EqualAngles, principal: None };
        let emitters = if let SourceId::Shape(shape) = source {
            sources.sign = field.shapes()[shape as usize].q.signum();
            let surfaces = offset_surface::around(field, shape, model);
            let charges: Vec<f64> = surfaces.iter().map(|s| s.emitted(sources.sign)).collect();
            let density = count as f64 / charges.iter().sum::<f64>();
            let counts = apportion(charges.iter().map(|charge| charge * density));
            spread(field, surfaces, &counts, sources.sign)
        } else {
            let at = scene.source(source).map(|charge| charge.at);
            let slot = sources.neighbours.sites.iter().position(|site| Some(site.at) == at);
            let fan = slot.map(|slot| {
                let site = sources.neighbours.sites[slot];
                sources.sign = site.q.signum();
                let in_plane = (model == Model::TwoD).then(|| orientation.pattern(&site, count));
                let pattern = in_plane.unwrap_or(Pattern::Spirals);
                (Emitter::Fan(Fan { site, radius: sources.seed_radius(slot), pattern }), count)
            });
            fan.into_iter().collect()
        };
        Self { sources, density: 0.0, orientation, emitters }
    }

    pub fn heading(&self) -> Heading {
        if self.sources.sign > 0.0 { Heading::Along } else { Heading::Against }
    }

    /// The middle seed of each surface that has an odd count.
    pub fn middle_seeds(&self) -> impl Iterator<Item = DVec3> {
        self.emitters.iter().filter_map(|(emitter, count)| match emitter {
            Emitter::Surface(sampler) if count % 2 == 1 => Some(sampler.point(count / 2)),
            _ => None,
        })
    }

    /// Appends the seeds in stratified order.
    pub fn extend(&self, seeds: &mut Vec<Seed>) {
        // Each emitter's first item, and the emitter of every so many items.
        let (mut starts, mut lookup) = (vec![0], Vec::new());
        for (number, (_, count)) in self.emitters.iter().enumerate() {
            starts.push(starts[number] + count);
            lookup.resize(starts[number + 1].div_ceil(LOOKUP_STRIDE), number as u32);
        }
        let total = starts[self.emitters.len()];
        let (order, heading) = (StratifiedOrder::new(total), self.heading());
        seeds.par_extend((0..total).into_par_iter().with_min_len(GRAIN).map(|slot| {
            let item = order.item(slot);
            let mut number = lookup[item / LOOKUP_STRIDE] as usize;
            while starts[number + 1] <= item {
                number += 1;
            }
            let ((emitter, count), k) = (&self.emitters[number], item - starts[number]);
            match emitter {
                Emitter::Fan(fan) => fan.seed(k, *count, heading),
                Emitter::Surface(sampler) => {
                    Seed { at: sampler.point(k), origin: sampler.surface.origin, heading }
                }
                Emitter::Window(points) => Seed { at: points[k], origin: End::Infinity, heading },
            }
        }));
    }
}

fn spread(field: &Field, surfaces: Vec<Surface>, counts: &[usize], sign: f64) -> Emitters {
    let emitter = move |(surface, &count): (Surface, &usize)| {
        let is_wire = offset_surface::is_wire(field, &surface);
        (Emitter::Surface(Box::new(SurfaceSampler::new(surface, sign, count, is_wire))), count)
    };
    surfaces.into_iter().zip(counts).map(emitter).collect()
}
