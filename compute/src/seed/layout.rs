//! From a field's sources to its seeds.

use rayon::prelude::*;

use super::bisection::BisectionSampler;
use super::counts::{ChargeStatistics, apportion};
use super::fan::{Fan, Pattern};
use super::offset_surface;
use super::order::StratifiedOrder;
use super::orientation::Orientation;
use super::sequence::{Emission, Emitter, Emitters, Sequence};
use super::settings::{Seeding, SliceSpacing};
use super::sources::Sources;
use super::space_charge;
use super::spatial::Structure;
use super::surface::{Surface, SurfaceSampler};
use super::symmetric::{self, Figure, Planner, Symmetry};
use super::volumes;
use crate::field::Field;
use crate::lines::{End, LineField, Seed};
use crate::scene::neighbours::{GRAIN, MAX_ALL_PAIRS, NeighbourIndex, Site};
use crate::scene::{Charge, Model, SourceId};

/// Where a field's lines start, and how many start on each source.
pub(super) struct Layout<'a> {
    pub sources: Sources<'a>,
    pub density: f64,
    pub orientation: Orientation,
    /// A symmetric scene has these in place of emitters.
    pub symmetric: Option<(Symmetry, Figure)>,
    emitters: Emitters,
}

impl<'a> Layout<'a> {
    pub fn new(field: &'a Field, seeding: &Seeding, spacing: SliceSpacing) -> Self {
        let mut sources = Sources::new(field, seeding.field);
        let (density, sign, model) = (sources.density(seeding), sources.sign, field.scene().model);
        let is_few = sources.neighbours.sites.len() <= MAX_ALL_PAIRS;
        let orientation =
            Orientation { model, spacing, principal: is_few.then(|| sources.principal_axis()) };
        space_charge::use_exits(&mut sources, density);
        if let Some(symmetry) = is_few.then(|| symmetry_in_plane(&sources, density)).flatten() {
            let orientation = symmetry.orient(orientation);
            let is_given = seeding.total.is_none() && seeding.per_unit_charge.is_some();
            let figure = Planner::new(&sources, &symmetry, orientation).figure(density, is_given);
            let (density, symmetric) = (figure.density, Some((symmetry, figure)));
            return Self { sources, density, orientation, symmetric, emitters: Vec::new() };
        }
        let structure = Structure::new(field, &sources.neighbours.sites, density * sources.total());
        let (mut window, structure) = (sources.window(&orientation, density), structure.as_ref());
        if let Some((window, structure)) = window.as_mut().zip(structure)
            && let Some(meridians) = structure.background_meridians()
        {
            window.arrange_in_rings(meridians);
        }
        let flux_function = (sources.has_flux_function())
            .then(|| sources.flux_function(&orientation, window.as_ref(), density));

        // A slice's lines from infinity are seeded on the surfaces too.
        let surfaces = if model == Model::Slice {
            sources.surfaces.clone()
        } else {
            std::mem::take(&mut sources.surfaces)
        };
        let charges = &sources.neighbours.charges[..];
        let of_surfaces: Vec<f64> = surfaces.iter().map(|surface| surface.emitted(sign)).collect();
        let emitted = |k: usize| match charges.get(k) {
            Some(charge) => (sign * charge.q).max(0.0),
            None => of_surfaces[k - charges.len()],
        };
        // In the scene's order, which no drag changes.
        let counts = apportion(charges.len() + surfaces.len(), |k| emitted(k) * density);
        let (on_charges, on_surfaces) = counts.split_at(charges.len());

        let radii = sources.seed_radii(on_charges);
        let fan = |index: u32| {
            let (Charge { at, q }, count) =
                (charges[index as usize], counts[index as usize] as usize);
            let site = Site { at: field.scene().place(at), q, index };
            let aligned = flux_function.as_ref().map(|function| function.pattern(&site, count));
            let aligned = aligned.or_else(|| structure?.pattern(&site, count));
            let pattern = aligned.unwrap_or_else(|| orientation.pattern(&site, count));
            (Emitter::Fan(Fan::new(&site, radii[index as usize], pattern)), count)
        };
        let emitting = (0..charges.len() as u32).into_par_iter().with_min_len(GRAIN);
        let emitting: Vec<u32> = emitting.filter(|&index| counts[index as usize] > 0).collect();
        let mut emitters: Vec<_> = emitting.into_par_iter().with_min_len(GRAIN).map(fan).collect();
        emitters.extend(spread(&sources, surfaces, on_surfaces, structure));
        if let Some(seeds) =
            window.map(|it| it.seeds(sources.heading())).filter(|it| !it.is_empty())
        {
            let count = seeds.len();
            emitters.push((Emitter::Listed(seeds), count));
        }
        Self { sources, density, orientation, symmetric: None, emitters }
    }

    /// The lines of one charge or shape alone.
    pub fn of_source(field: &'a Field, source: SourceId, count: usize) -> Self {
        let scene = field.scene();
        let model = scene.model.flux_conserving();
        let (neighbours, surfaces) = (NeighbourIndex::new(scene, field.extent()), Vec::new());
        let (stats, sign, emitted, background) = (ChargeStatistics::new(model), 1.0, 0.0, None);
        let mut sources = Sources {
            field,
            lines: LineField::D,
            neighbours,
            stats,
            surfaces,
            volumes: volumes::of_scene(field),
            by_exits: Vec::new(),
            sign,
            emitted,
            background,
        };
        let orientation =
            Orientation { model, spacing: SliceSpacing::EqualAngles, principal: None };
        let emitters = if let SourceId::Shape(shape) = source {
            sources.sign = field.shapes()[shape as usize].q.signum();
            let mut surfaces = offset_surface::around(field, shape, model);
            let own = sources.volumes.iter().filter(|it| it.origin == End::Source(source));
            surfaces.extend(own.filter_map(|it| it.cells(field, &sources.volumes, model)));
            let charges: Vec<f64> = surfaces.iter().map(|s| s.emitted(sources.sign)).collect();
            let density = count as f64 / charges.iter().sum::<f64>();
            let counts = apportion(charges.len(), |k| charges[k] * density);
            spread(&sources, surfaces, &counts, None)
        } else {
            let at = scene.source(source).map(|charge| charge.at);
            let slot = sources.neighbours.sites.iter().position(|site| Some(site.at) == at);
            let fan = slot.filter(|_| count > 0).map(|slot| {
                let site = sources.neighbours.sites[slot];
                sources.sign = site.q.signum();
                let in_plane = (model == Model::TwoD).then(|| orientation.pattern(&site, count));
                let pattern = in_plane.unwrap_or(Pattern::Spirals);
                (Emitter::Fan(Fan::new(&site, sources.seed_radius()(slot), pattern)), count)
            });
            fan.into_iter().collect()
        };
        Self { sources, density: 0.0, orientation, symmetric: None, emitters }
    }

    pub fn into_seeds(self) -> Vec<Seed> {
        let field = self.sources.field;
        self.into_sequence(Vec::new(), Vec::new()).all(field)
    }

    /// The seeds in stratified order, after `first` and before `last`.
    pub fn into_sequence(self, mut first: Vec<Seed>, last: Vec<Seed>) -> Sequence {
        if let Some((_, figure)) = &self.symmetric {
            let order = StratifiedOrder::new(figure.seeds.len());
            first.extend((0..figure.seeds.len()).map(|slot| figure.seeds[order.item(slot)]));
        }
        let (sources, emission) = (&self.sources, Emission::new(&self.sources, self.emitters));
        if sources.by_exits.is_empty() {
            return Sequence { first, emission, last };
        }
        let start = |slot| space_charge::start(sources, emission.get(sources.field, slot));
        first.par_extend((0..emission.len()).into_par_iter().map(start));
        Sequence { first, emission: Emission::default(), last }
    }
}

/// The scene's symmetry, if its lines start in a plane and are few enough to show it.
fn symmetry_in_plane(sources: &Sources, density: f64) -> Option<Symmetry> {
    let scene = sources.field.scene();
    let is_flat = scene.model != Model::ThreeD
        && scene.place(scene.background_field).z == 0.0
        && sources.surfaces.iter().all(|surface| surface.rows.len() == 1);
    let shows = is_flat && density * sources.total() <= symmetric::MAX_LINES;
    shows.then(|| Symmetry::find(sources.field, &sources.neighbours.sites)).flatten()
}

fn spread(
    sources: &Sources,
    surfaces: Vec<Surface>,
    counts: &[u32],
    structure: Option<&Structure>,
) -> Emitters {
    let (field, sign, heading) = (sources.field, sources.sign, sources.heading());
    let emitter = move |(surface, count): (Surface, usize)| {
        let is_solved =
            matches!(surface.origin, End::Source(SourceId::Conductor(_) | SourceId::Dielectric(_)));
        if is_solved && field.scene().model == Model::ThreeD {
            if let Some(points) = structure.and_then(|it| it.on_body(&surface, sign, count)) {
                let (origin, count) = (surface.origin, points.len());
                let seeds = points.into_iter().map(|at| Seed { at, origin, heading, spread: 0 });
                return (Emitter::Listed(seeds.collect()), count);
            }
            return (Emitter::Body(Box::new(BisectionSampler::new(surface, sign, count))), count);
        }
        let columns = structure.and_then(|it| it.columns(&surface, count));
        (Emitter::Surface(Box::new(SurfaceSampler::new(surface, sign, count, columns))), count)
    };
    let counts = counts.iter().map(|&count| count as usize);
    surfaces.into_iter().zip(counts).map(emitter).filter(|(_, count)| *count > 0).collect()
}
