//! Traces a figure's seeds beforehand, and moves those whose lines would be left to chance.
//!
//! A line and its image are traced apart, with different rounding. That shows only if they pass a
//! null at about the distance that ends a line, or run so close to a separatrix that an error grows
//! to be visible. Such a seed moves by a small part of the step to its neighbour.

use glam::DVec3;
use rayon::prelude::*;

use super::group::Symmetry;
use super::pairing;
use crate::field::tracer::{ScalarTracer, Streamline};
use crate::lines::{End, Seed};
use crate::seed::sources::Sources;

/// The most lines times sources that are traced, which takes some milliseconds, and the most where
/// pairing does not need the lines.
const MAX_WORK: usize = 1 << 14;
const MAX_WORK_UNPAIRED: usize = 1 << 12;
/// The cost of a step besides its sum, as a number of sources.
const STEP_WORK: usize = 16;
/// A line must have the same end if nulls reach this many times further, or this many times less.
/// The second margin serves if no move gives the first.
const MARGINS: [f64; 2] = [1.7, 1.2];
/// Two ends are the same null within this fraction of its distance to the nearest source.
const SAME_NULL: f64 = 0.1;
/// The moves that are tried, in steps between seeds.
const SHIFTS: [f64; 9] = [0.0, 0.02, -0.02, 0.06, -0.06, 0.15, -0.15, 0.3, -0.3];

/// Each seed's line, or `None` if there is no need or it would take too long. `shifted` gives a
/// seed moved by some steps, unless it is fixed.
pub(super) fn lines(
    sources: &Sources,
    symmetry: &Symmetry,
    seeds: &mut [Seed],
    shifted: impl Fn(usize, f64) -> Option<Seed>,
) -> Option<Vec<Streamline>> {
    let (field, scene) = (sources.field, sources.field.scene());
    let work =
        seeds.len() * (scene.sources().count() + STEP_WORK * (1 + scene.bodies.len().min(1)));
    let is_wanted = pairing::is_needed(field, symmetry, seeds) && work <= MAX_WORK;
    if !(is_wanted || scene.bodies.is_empty() && work <= MAX_WORK_UNPAIRED) {
        return None;
    }
    let tracer = |reach| ScalarTracer::rehearsal(field, reach).with_field(sources.lines);
    let tracers = MARGINS.map(|margin| [tracer(margin), tracer(margin.recip())]);
    let rehearse = &|seed: &Seed, [wide, narrow]: &[ScalarTracer; 2]| {
        let line = wide.trace_seed(*seed);
        if line.end != End::Null {
            let is_sure = pairing::returns_as_its_image(field, symmetry, &line);
            return (line, is_sure);
        }
        let (null, line) = (last_point(&line), narrow.trace_seed(*seed));
        let reach = SAME_NULL * field.clearance(null).unwrap_or(f64::INFINITY);
        let is_sure = line.end == End::Null && last_point(&line).distance(null) < reach;
        (line, is_sure)
    };
    let mut lines: Vec<_> = seeds.par_iter().map(|seed| rehearse(seed, &tracers[0])).collect();
    for (rank, (line, _)) in lines.iter_mut().enumerate().filter(|(_, it)| !it.1) {
        let moved = SHIFTS.into_iter().filter_map(|shift| shifted(rank, shift));
        let mut tries =
            tracers.iter().flat_map(|pair| moved.clone().map(move |it| (it, rehearse(&it, pair))));
        if let Some((seed, (sure, _))) = tries.find(|it| it.1.1) {
            (seeds[rank], *line) = (seed, sure);
        }
    }
    Some(lines.into_iter().map(|(line, _)| line).collect())
}

fn last_point(line: &Streamline) -> DVec3 {
    line.knots[line.knots.len() - 1].value[0]
}
