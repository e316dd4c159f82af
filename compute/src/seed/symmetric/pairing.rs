//! Makes a figure keep the symmetries that swap the signs of the charges.
//!
//! Such an operation takes a line's start to where its image ends, and only tracing tells where that
//! is. A line that crosses a swapping mirror is its own image. Of any other line and its image, one
//! takes precedence: those are kept and their images added, and the rest are dropped.

use glam::DVec3;
use rayon::prelude::*;

use super::group::{Operation, Symmetry};
use super::wedge::turns_of;
use crate::field::Field;
use crate::field::tracer::{ScalarTracer, Streamline, polyline};
use crate::lines::{End, Seed};
use crate::scene::SourceId;

/// The most lines times sources that are traced: some milliseconds.
const MAX_WORK: usize = 1 << 14;
/// The cost of a step besides its sum, as a number of sources.
const STEP_WORK: usize = 16;
const FEW: usize = 64;
/// A line passes through the centre if its mean distance to one side is below this many scene radii.
const CENTRAL: f64 = 2e-3;

/// How many of each seed and its image to draw: 0, 1 or 2.
///
/// `None` if there is no need, if tracing would take too long, or if lines may end at any
/// depth in a space charge.
pub(super) fn copies(field: &Field, symmetry: &Symmetry, seeds: &[Seed]) -> Option<Vec<usize>> {
    let (scene, swap) = (field.scene(), symmetry.swapping.first()?);
    let work =
        seeds.len() * (scene.sources().count() + STEP_WORK * (1 + scene.bodies.len().min(1)));
    if work > MAX_WORK || !scene.bodies.space_charges.is_empty() {
        return None;
    }
    let pairing = Pairing { field, symmetry, swap };
    // If they all start on one side, all that come back cross a mirror. Among many, the few that
    // leave the bounds are not worth the tracing.
    let side = pairing.side(seeds.first()?.at);
    let is_one_sided = side.is_some() && seeds.iter().all(|seed| pairing.side(seed.at) == side);
    if is_one_sided && seeds.len() > FEW && scene.background_field == DVec3::ZERO {
        return None;
    }
    let tracer = ScalarTracer::coarse(field, field.bounds_radius());
    let copies = |seed: &Seed| {
        let sign = if seed.heading.is_against() { -1.0 } else { 1.0 };
        pairing.copies(seed, &tracer.trace(seed.at, sign))
    };
    Some(seeds.par_iter().map(copies).collect())
}

struct Pairing<'a> {
    field: &'a Field,
    symmetry: &'a Symmetry,
    swap: &'a Operation,
}

impl Pairing<'_> {
    fn copies(&self, seed: &Seed, line: &Streamline) -> usize {
        let side = self.side(seed.at);
        if line.knots.iter().any(|knot| self.side(knot.value[0]) != side) {
            return 1;
        }
        let own = self.precedence(seed.origin);
        let other = self.precedence(self.symmetry.source_image(self.swap, line.end));
        let is_kept =
            if own == other { side.or_else(|| self.passes_left(line)) } else { Some(own < other) };
        is_kept.map_or(1, |is_kept| if is_kept { 2 } else { 0 })
    }

    /// The least wins. Even fans round point charges matter most, and then an even background.
    fn precedence(&self, start: End) -> (u8, End) {
        let has_background = self.field.scene().background_field != DVec3::ZERO;
        let class = match start {
            End::Source(SourceId::Charge(_)) => 0,
            End::Infinity if has_background => 1,
            End::Source(_) => 2,
            _ => 3,
        };
        (class, self.symmetry.representative(start))
    }

    /// The swapping mirrors, if there are any, cut the plane into sectors of alternating sides.
    fn side(&self, at: DVec3) -> Option<bool> {
        let first = self.symmetry.swapping.iter().find_map(Operation::mirror)?;
        let sectors = 2 * self.symmetry.swapping.iter().filter_map(Operation::mirror).count();
        let sector = (turns_of(at - self.symmetry.centre) - first) * sectors as f64;
        Some(sector.rem_euclid(2.0) < 1.0)
    }

    /// With rotations alone, a line and its image sweep opposite areas about the centre. A line that
    /// sweeps none is its own image.
    fn passes_left(&self, line: &Streamline) -> Option<bool> {
        let points = polyline(&line.knots);
        let spans =
            points.windows(2).map(|ends| (ends[0] - self.symmetry.centre, ends[1] - ends[0]));
        let (moment, length) = spans.fold((0.0, 0.0), |(moment, length), (arm, span)| {
            (moment + arm.cross(span).z, length + span.length())
        });
        (moment.abs() > CENTRAL * self.field.extent().radius() * length).then_some(moment > 0.0)
    }
}
