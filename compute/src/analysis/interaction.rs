//! What one source does among the others: where its flux goes, the force on it, and the energy.

use std::collections::BTreeMap;

use glam::DVec3;
use rayon::prelude::*;

use crate::cancel::Cancel;
use crate::field::tracer::ScalarTracer;
use crate::field::{Accuracy, Field, Sample};
use crate::laws::point_law;
use crate::lines::End;
use crate::scene::{Charge, SourceId};
use crate::seed;

/// The energy is a sum over all pairs, and is not worked out for more charges than this.
pub const MAX_CHARGES_FOR_ENERGY: usize = 20_000;
/// The lines into which a source's flux is divided, which gives fractions to about one per cent.
const LINES: usize = 400;
/// Among many charges there are fewer lines, so that lines times charges stay below this.
const MAX_WORK: usize = 2_000_000;
const MIN_LINES: usize = 40;

/// The part of a source's flux that goes to one end.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FluxFraction {
    /// Where it ends, or for a negative source where it comes from.
    pub end: End,
    /// From 0 to 1.
    pub fraction: f64,
}

/// Where the flux of a charge or a shape goes, largest fraction first.
///
/// In a slice these are the true fractions, from lines in all directions. The list is empty for a
/// body, for a source with no charge, among more than 50,000 charges, and once cancelled.
pub fn flux_fractions(field: &Field, source: SourceId, cancel: &Cancel) -> Vec<FluxFraction> {
    let charges = field.scene().charges.len() + 1;
    let lines = LINES.min(MAX_WORK / charges) & !1;
    if lines < MIN_LINES || field.scene().source(source).is_none() {
        return Vec::new();
    }
    // So far out that a neutral scene's last lines come back.
    let tracer = ScalarTracer::coarse(field, 1e5 * field.extent().radius());
    let seeds = seed::on_source(field, source, lines);
    let end = |&seed: &seed::Seed| (!cancel.is_cancelled()).then(|| tracer.trace_seed(seed).end);
    // A small scene stays on one thread, and leaves the others to the lines of a drag.
    let ends: Option<Vec<End>> =
        seeds.par_iter().with_min_len(20_000 / charges + 1).map(end).collect();
    let ends = ends.unwrap_or_default();
    let mut counts = BTreeMap::<End, f64>::new();
    ends.iter().for_each(|&end| *counts.entry(end).or_default() += 1.0);
    let of_end = |(end, count)| FluxFraction { end, fraction: count / ends.len() as f64 };
    let mut fractions: Vec<_> = counts.into_iter().map(of_end).collect();
    fractions.sort_by(|a, b| b.fraction.total_cmp(&a.fraction));
    fractions
}

/// The field of each of [`Scene::sources`](crate::scene::Scene::sources) alone at a point, in V/m.
/// Any background and bodies add the rest.
pub fn field_contributions(field: &Field, at: DVec3) -> impl Iterator<Item = DVec3> {
    let scene = field.scene();
    let charges = scene.charges.iter();
    let charges = charges.map(move |own| point_law(scene.model, scene.place(at - own.at)) * own.q);
    let shapes = field.shapes().iter().map(move |shape| shape.sample(at));
    charges.chain(shapes).map(|own| own.field * scene.unit_field())
}

/// The force on a charge or a shape in newtons, or in `2d` in N/m. None for a body, or if another
/// source lies on top of it.
pub fn force_on(field: &Field, source: SourceId) -> Option<DVec3> {
    let (sum, gross) = weighted(field, source, &|_, sample| sample)?;
    // Forces that balance leave only rounding.
    Some(DVec3::select(sum.field.abs().cmpgt(DVec3::splat(1e-12 * gross)), sum.field, DVec3::ZERO))
}

/// The work that it takes to bring the sources together, each already whole, and to charge any
/// conductors: in joules, or in `2d` in J/m.
///
/// None if two sources coincide, past [`MAX_CHARGES_FOR_ENERGY`], with space charges, with bodies
/// in a background field, or once cancelled.
pub fn energy(field: &Field, cancel: &Cancel) -> Option<f64> {
    let scene = field.scene();
    let is_polarised = field.response().is_some() && scene.background_field != DVec3::ZERO;
    let has_space_charge = !scene.bodies.space_charges.is_empty();
    if scene.charges.len() > MAX_CHARGES_FOR_ENERGY || is_polarised || has_space_charge {
        return None;
    }
    // Each pair is counted twice, but the background only once.
    let halved = |at, sample| (sample + field.sample_background(at)) * 0.5;
    let sources = Vec::from_iter(scene.source_ids()).into_par_iter().with_min_len(64);
    let part = |source| {
        let (sum, _) = (!cancel.is_cancelled()).then(|| weighted(field, source, &halved))??;
        Some(sum.potential)
    };
    let parts: Option<Vec<f64>> = sources.map(part).collect();
    let solved = field.response().into_iter().flat_map(|response| response.conductors());
    let coulombs = scene.units.charge.coulombs();
    let conductors: f64 =
        solved.map(|it| it.charge.value * coulombs * it.potential.value / 2.0).sum();
    Some(parts?.into_iter().sum::<f64>() + conductors)
}

/// What the rest of the scene gives over a source, weighted by its charge in coulombs, and the size
/// that a force on it would have if nothing cancelled.
fn weighted(
    field: &Field,
    source: SourceId,
    adjust: &dyn Fn(DVec3, Sample) -> Sample,
) -> Option<(Sample, f64)> {
    let scene = field.scene();
    let whole = scene.source(source)?;
    let elements = match source {
        _ if whole.q == 0.0 => Vec::new(),
        SourceId::Shape(k) => field.shapes()[k as usize].elements(),
        _ => vec![Charge { q: 1.0, ..whole }],
    };
    let (coulombs, mut sum) = (whole.q * scene.units.charge.coulombs(), Sample::default());
    for Charge { at, q } in elements {
        let others = field.sampler(Accuracy::Exact).at_without(at, Some(source))?;
        sum += adjust(at, others) * (q * coulombs);
    }
    let own = point_law(scene.model, DVec3::X * field.extent().radius()).field.x;
    Some((sum, (coulombs * whole.q * own * scene.unit_field()).abs()))
}
