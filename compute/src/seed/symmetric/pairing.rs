//! Makes a figure keep the symmetries that swap the signs of the charges.
//!
//! Such an operation takes a line's start to where its image ends, and only tracing tells where that
//! is. A line that crosses a swapping mirror is its own image. Of any other line and its image, one
//! takes precedence: those are kept and their images added, and the rest are dropped.

use glam::DVec3;

use super::group::{Operation, Symmetry};
use super::wedge::turns_of;
use crate::field::Field;
use crate::field::tracer::{Streamline, polyline};
use crate::laws::PlacedShape;
use crate::lines::{End, Seed};
use crate::scene::{Model, SourceId};
use crate::seed::sources::Sources;
use crate::seed::space_charge;

const FEW: usize = 64;
/// A line passes through the centre if its mean distance to one side is below this many scene radii.
const CENTRAL: f64 = 2e-3;
/// A line is its own image if they are this close, as a fraction of the scene's radius plus the
/// distance from its centre.
const SAME_LINE: f64 = 1e-3;
const POINTS_COMPARED: usize = 8;

/// If all seeds lie on one side, all lines that come back cross a mirror. Among many, the few that
/// leave the bounds are not worth the tracing.
pub(super) fn is_needed(field: &Field, symmetry: &Symmetry, seeds: &[Seed]) -> bool {
    let Some((pairing, first)) = Pairing::new(field, symmetry).zip(seeds.first()) else {
        return false;
    };
    let side = pairing.side(first.at);
    let is_one_sided = side.is_some() && seeds.iter().all(|seed| pairing.side(seed.at) == side);
    !(is_one_sided && seeds.len() > FEW && field.scene().background_field == DVec3::ZERO)
}

/// False if a line crosses a swapping mirror, and errors keep it from retracing its image beyond.
/// Among bodies and in space charge, whose own errors are larger, that is not judged.
pub(super) fn returns_as_its_image(field: &Field, symmetry: &Symmetry, line: &Streamline) -> bool {
    let is_judged =
        field.response().is_none() && !field.shapes().iter().any(PlacedShape::is_volume);
    let Some(pairing) = Pairing::new(field, symmetry).filter(|_| is_judged) else { return true };
    let Some(crossing) = pairing.crossing(line) else { return true };
    let (points, radius) = (polyline(&line.knots), field.extent().radius());
    let is_on_line = |at: DVec3| {
        let tolerance = SAME_LINE * (radius + at.distance(symmetry.centre));
        points.windows(2).any(|ends| {
            let (span, offset) = (ends[1] - ends[0], at - ends[0]);
            let along = (offset.dot(span) / span.length_squared()).clamp(0.0, 1.0);
            offset.distance(span * along) < tolerance
        })
    };
    let before = line.knots[..crossing].iter().step_by(crossing.div_ceil(POINTS_COMPARED));
    let mut mirrors = symmetry.swapping.iter().filter(|it| it.mirror().is_some());
    mirrors.any(|it| before.clone().all(|knot| is_on_line(symmetry.point_image(it, knot.value[0]))))
}

/// A seed and its image, as far as each is to be drawn. `None` if no symmetry swaps the signs.
pub(super) fn copies(
    sources: &Sources,
    symmetry: &Symmetry,
    seed: Seed,
    line: &Streamline,
) -> Option<Vec<Seed>> {
    let pairing = Pairing::new(sources.field, symmetry)?;
    let Some(crossing) = pairing.crossing(line) else {
        let both = [seed, symmetry.image(pairing.swap, &seed)];
        return Some(both[..pairing.copies(&seed, line)].to_vec());
    };
    // A slice can squeeze lines so tightly onto a mirror that they come out anywhere.
    let (scene, end) = (sources.field.scene(), symmetry.source_image(pairing.swap, line.end));
    if scene.model == Model::Slice
        && scene.bodies.is_empty()
        && symmetry.representative(end) != seed.origin
    {
        return Some(Vec::new());
    }
    // It must pass through any charge in its way, and end at the image of its start.
    let mut left = 0.0;
    if let (End::Source(SourceId::Dielectric(_)), Some(response)) =
        (seed.origin, sources.field.response())
    {
        let medium = response.permittivity_at(seed.at);
        let is_clear =
            line.knots[..crossing].iter().all(|it| response.permittivity_at(it.value[0]) == medium);
        left = if is_clear { 1.0 } else { f64::from(seed.spread) / f64::from(u32::MAX) };
    }
    if sources.volumes.iter().any(|it| it.origin == seed.origin) {
        let mut half = polyline(&line.knots[..=crossing]);
        half.retain(|&at| pairing.side(at) == pairing.side(seed.at));
        left = (-space_charge::optical_depth(sources, &half)).exp();
    }
    Some(vec![Seed { spread: (left * f64::from(u32::MAX)) as u32, ..seed }])
}

struct Pairing<'a> {
    field: &'a Field,
    symmetry: &'a Symmetry,
    swap: &'a Operation,
}

impl<'a> Pairing<'a> {
    fn new(field: &'a Field, symmetry: &'a Symmetry) -> Option<Self> {
        Some(Self { field, symmetry, swap: symmetry.swapping.first()? })
    }

    /// The first knot beyond a swapping mirror. A null may lie on one, and so may a conductor that is
    /// its own image. Neither is beyond it.
    fn crossing(&self, line: &Streamline) -> Option<usize> {
        let is_own_image = matches!(line.end, End::Source(SourceId::Conductor(_)))
            && self.symmetry.source_image(self.swap, line.end) == line.end;
        let may_end_on_it = is_own_image || line.end == End::Null;
        let knots = &line.knots[..line.knots.len() - usize::from(may_end_on_it)];
        let side = self.side(knots.first()?.value[0]);
        knots.iter().position(|knot| self.side(knot.value[0]) != side)
    }

    fn copies(&self, seed: &Seed, line: &Streamline) -> usize {
        let side = self.side(seed.at);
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
