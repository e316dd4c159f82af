//! What one source does among the others: where its flux goes, and the force on it.

use std::collections::BTreeMap;

use glam::DVec3;
use rayon::prelude::*;

use crate::cancel::Cancel;
use crate::field::tracer::ScalarTracer;
use crate::field::{Accuracy, Field, Sample, Sampler};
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
    let (sum, gross) =
        weighted(field, field.sampler(Accuracy::Exact), source, &|_, sample| sample)?;
    // Forces that balance leave only rounding.
    Some(DVec3::select(sum.field.abs().cmpgt(DVec3::splat(1e-12 * gross)), sum.field, DVec3::ZERO))
}

/// What the rest of the scene gives over a source, weighted by its charge in coulombs, and the size
/// that a force on it would have if nothing cancelled.
pub(super) fn weighted(
    field: &Field,
    sampler: Sampler,
    source: SourceId,
    adjust: &dyn Fn(DVec3, Sample) -> Sample,
) -> Option<(Sample, f64)> {
    let scene = field.scene();
    let whole = scene.source(source)?;
    let (coulombs, mut sum) = (scene.units.charge.coulombs(), Sample::default());
    for Charge { at, q } in elements_of(field, source) {
        sum += adjust(at, sampler.at_without(at, Some(source))?) * (q * coulombs);
    }
    let own = point_law(scene.model, DVec3::X * field.extent().radius()).field.x;
    Some((sum, (coulombs * whole.q * whole.q * own * scene.unit_field()).abs()))
}

/// A charge, or a shape as quadrature points. A source with no charge has none.
pub(super) fn elements_of(field: &Field, source: SourceId) -> Vec<Charge> {
    match (source, field.scene().source(source).filter(|whole| whole.q != 0.0)) {
        (SourceId::Shape(k), Some(whole)) => {
            let parts = field.shapes()[k as usize].elements().into_iter();
            parts.map(|part| Charge { q: part.q * whole.q, ..part }).collect()
        }
        (_, whole) => whole.into_iter().collect(),
    }
}
