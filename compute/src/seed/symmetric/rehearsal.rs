//! Traces a figure's seeds beforehand, and moves those whose lines would be left to chance.
//!
//! A line and its image are traced apart, with different rounding. That shows only if they pass a
//! null at about the distance that ends a line, or run so close to a separatrix that an error grows
//! to be visible. Such a seed moves by a small part of the step to its neighbour.

use glam::DVec3;
use rayon::prelude::*;

use super::group::Symmetry;
use super::pairing;
use crate::field::Field;
use crate::field::tracer::{ScalarTracer, Streamline};
use crate::lines::{End, Seed};

/// The most lines times sources that are traced, which takes some milliseconds, and the most where
/// pairing does not need the lines.
const MAX_WORK: usize = 1 << 14;
const MAX_WORK_UNPAIRED: usize = 1 << 12;
/// The cost of a step besides its sum, as a number of sources.
const STEP_WORK: usize = 16;
/// A line must have the same end if nulls reach this many times further, or this many times less.
const MARGIN: f64 = 1.7;
/// Two ends are the same null within this fraction of its distance to the nearest source.
const SAME_NULL: f64 = 0.1;
/// The moves that are tried, in steps between seeds.
const SHIFTS: [f64; 8] = [0.02, -0.02, 0.06, -0.06, 0.15, -0.15, 0.3, -0.3];

/// Each seed's line, or `None` if there is no need or it would take too long. `shifted` gives a
/// seed moved by some steps, unless it is fixed.
pub(super) fn lines(
    field: &Field,
    symmetry: &Symmetry,
    seeds: &mut [Seed],
    shifted: impl Fn(usize, f64) -> Option<Seed>,
) -> Option<Vec<Streamline>> {
    let scene = field.scene();
    let work =
        seeds.len() * (scene.sources().count() + STEP_WORK * (1 + scene.bodies.len().min(1)));
    let is_wanted = pairing::is_needed(field, symmetry, seeds) && work <= MAX_WORK;
    if !(is_wanted || scene.bodies.is_empty() && work <= MAX_WORK_UNPAIRED) {
        return None;
    }
    let [wide, narrow] = [MARGIN, MARGIN.recip()].map(|it| ScalarTracer::rehearsal(field, it));
    let rehearse = |seed: &Seed| {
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
    let mut lines: Vec<_> = seeds.par_iter().map(rehearse).collect();
    for (rank, (line, _)) in lines.iter_mut().enumerate().filter(|(_, it)| !it.1) {
        let moved = SHIFTS.into_iter().filter_map(|shift| shifted(rank, shift));
        if let Some((seed, (sure, _))) = moved.map(|it| (it, rehearse(&it))).find(|it| it.1.1) {
            (seeds[rank], *line) = (seed, sure);
        }
    }
    Some(lines.into_iter().map(|(line, _)| line).collect())
}

fn last_point(line: &Streamline) -> DVec3 {
    line.knots[line.knots.len() - 1].value[0]
}
