//! What one source does among the others: where its flux goes, the force on it, and the energy.
//!
//! A source is named by its place among the scene's charges and then its shapes.

use std::collections::BTreeMap;

use glam::DVec3;
use rayon::prelude::*;

use super::Follower;
use crate::field::{Field, Sample};
use crate::lines::End;
use crate::cancel::Cancel;
use crate::seed;
use crate::laws::point_law;

/// The energy is a sum over all pairs, and is not worked out for more charges than this.
pub const MAX_CHARGES_FOR_ENERGY: usize = 20_000;
/// The lines into which a source's flux is cut, which gives shares to about one per cent.
const LINES: usize = 400;
/// Among many charges there are fewer lines, so that lines times charges stay below this.
const MAX_WORK: usize = 2_000_000;
const MIN_LINES: usize = 40;

/// The share of a source's flux that ends on each thing, or for a negative source that comes from
/// it, largest first. In a slice these are the true shares, from lines in all directions. It is empty
/// for a source with no charge, among more than 50,000 charges, and once cancelled.
pub fn flux_shares(field: &Field, source: usize, cancel: &Cancel) -> Vec<(End, f64)> {
    let charges = field.scene().charges.len() + 1;
    let lines = LINES.min(MAX_WORK / charges) & !1;
    if lines < MIN_LINES || field.scene().sources().nth(source).is_none() {
        return Vec::new();
    }
    // So far out that a neutral scene's last lines come back.
    let follower = Follower::rough(field, 1e5 * field.extent().radius());
    let seeds = seed::on_source(field, source, lines);
    let end = |seed: &seed::Seed| {
        let sign = if seed.heading.is_against() { -1.0 } else { 1.0 };
        (!cancel.is_cancelled()).then(|| follower.follow(seed.at, sign).end)
    };
    // A small scene stays on one thread, and leaves the others to the lines of a drag.
    let ends: Option<Vec<End>> =
        seeds.par_iter().with_min_len(20_000 / charges + 1).map(end).collect();
    let ends = ends.unwrap_or_default();
    let mut counts = BTreeMap::<End, f64>::new();
    ends.iter().for_each(|&end| *counts.entry(end).or_default() += 1.0);
    let mut shares: Vec<_> =
        counts.into_iter().map(|(end, count)| (end, count / ends.len() as f64)).collect();
    shares.sort_by(|a, b| b.1.total_cmp(&a.1));
    shares
}

/// Each source's own field at a point, in V/m. Any background and bodies add the rest.
pub fn field_parts(field: &Field, at: DVec3) -> impl Iterator<Item = DVec3> {
    let scene = field.scene();
    let charges = scene.charges.iter();
    let charges = charges.map(move |own| point_law(scene.model, scene.place(at - own.at)) * own.q);
    let shapes = field.shapes().iter().map(move |shape| shape.sample(at));
    charges.chain(shapes).map(|own| own.field * scene.unit_field())
}

/// The force on a source in newtons, or in `2d` in N/m. None if another lies on top of it.
pub fn force_on(field: &Field, source: usize) -> Option<DVec3> {
    let (sum, gross) = weighted(field, source, &|_, sample| sample)?;
    // Forces that balance leave only rounding.
    Some(DVec3::select(sum.field.abs().cmpgt(DVec3::splat(1e-12 * gross)), sum.field, DVec3::ZERO))
}

/// The work that it takes to bring the sources together, each already whole, and to charge any
/// conductors: in joules, or in `2d` in J/m. None if two sources lie on top of each other, past
/// [`MAX_CHARGES_FOR_ENERGY`], with clouds, with bodies in a background field, or once cancelled.
pub fn energy(field: &Field, cancel: &Cancel) -> Option<f64> {
    let scene = field.scene();
    let is_polarised = field.response().is_some() && scene.background_field != DVec3::ZERO;
    if scene.charges.len() > MAX_CHARGES_FOR_ENERGY
        || is_polarised
        || !scene.bodies.space_charges.is_empty()
    {
        return None;
    }
    // Each pair is met twice, but the background only once.
    let halved = |at, sample| (sample + field.of_background(at)) * 0.5;
    let sources = (0..scene.charges.len() + scene.shapes.len()).into_par_iter().with_min_len(64);
    let part = |source| {
        let (sum, _) = (!cancel.is_cancelled()).then(|| weighted(field, source, &halved))??;
        Some(sum.potential)
    };
    let parts: Option<Vec<f64>> = sources.map(part).collect();
    let conductors = field
        .response()
        .iter()
        .flat_map(|response| &response.conductors)
        .map(|solved| solved.charge * scene.units.charge.coulombs() * solved.potential / 2.0)
        .sum::<f64>();
    Some(parts?.into_iter().sum::<f64>() + conductors)
}

/// What the rest of the scene gives over a source, weighted by its charge in coulombs, and the size
/// that a force on it would have if nothing cancelled.
fn weighted(
    field: &Field,
    source: usize,
    adjust: &dyn Fn(DVec3, Sample) -> Sample,
) -> Option<(Sample, f64)> {
    let scene = field.scene();
    let whole = scene.sources().nth(source)?;
    let elements = match source.checked_sub(scene.charges.len()) {
        _ if whole.q == 0.0 => Vec::new(),
        Some(shape) => field.shapes()[shape].elements(),
        None => vec![(whole.at, 1.0)],
    };
    let (coulombs, mut sum) = (whole.q * scene.units.charge.coulombs(), Sample::default());
    for (at, share) in elements {
        sum += adjust(at, field.sample_without(at, Some(source))?) * (share * coulombs);
    }
    let own = point_law(scene.model, DVec3::X * field.extent().radius()).field.x;
    Some((sum, (coulombs * whole.q * own * scene.unit_field()).abs()))
}
