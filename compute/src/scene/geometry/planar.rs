//! A region of a plane that is bounded by lines and arcs.

use glam::DVec2;

use crate::scene::body::Side;

/// By the parity of a ray towards +x, so sides that lie at the least x may be left out.
pub(crate) fn contains(sides: &[Side], at: DVec2) -> bool {
    let toggles = |side: &&Side| {
        let chord = side.to - side.from;
        // A point on a chord counts as lying a little towards +x, and less towards +y.
        let is_left = (chord.perp_dot(at - side.from), -chord.y, chord.x) > (0.0, 0.0, 0.0);
        let crosses = (side.from.y > at.y) != (side.to.y > at.y) && is_left == (chord.y > 0.0);
        let is_in_segment = is_left != (side.turn > 0.0)
            && side.circle().is_some_and(|(centre, radius)| at.distance(centre) < radius);
        crosses != is_in_segment
    };
    sides.iter().filter(toggles).count() % 2 == 1
}

/// The signed distance to the sides, and the unit vector out of the region. A sheet has no inside.
pub(super) fn nearest(sides: &[Side], at: DVec2, is_sheet: bool) -> (f64, DVec2) {
    let offsets = sides.iter().map(|side| {
        let fraction = side.nearest(at);
        (at - side.point(fraction), side, fraction)
    });
    let shortest = offsets.min_by(|a, b| a.0.length_squared().total_cmp(&b.0.length_squared()));
    let Some((offset, side, fraction)) = shortest else { return (f64::INFINITY, DVec2::X) };
    let sign = if !is_sheet && contains(sides, at) { -1.0 } else { 1.0 };
    let is_on_side = offset.length_squared() < 1e-24 * side.from.distance_squared(side.to);
    let normal =
        if is_on_side { -side.tangent(fraction).perp() } else { offset.normalize() * sign };
    (offset.length() * sign, normal)
}

/// How far the sides extend along a unit vector.
pub(super) fn support(sides: &[Side], along: DVec2) -> f64 {
    sides.iter().map(|side| side.support(along)).fold(f64::NEG_INFINITY, f64::max)
}

/// The largest size of x and of y.
pub(super) fn half_size(sides: &[Side]) -> DVec2 {
    DVec2::AXES.map(|axis| support(sides, axis).max(support(sides, -axis))).into()
}

/// Four times the area over the perimeter, which for a circle is its diameter.
pub(super) fn thickness(sides: &[Side]) -> f64 {
    4.0 * sides.iter().map(Side::area).sum::<f64>() / sides.iter().map(Side::length).sum::<f64>()
}

/// Whether a point of a side's line or circle lies on the side itself.
pub(super) fn is_on(side: &Side, at: DVec2) -> bool {
    (-1e-9..1.0 + 1e-9).contains(&side.fraction_of(at))
}

/// The ranges of t over which `origin + t × direction` is inside, in order.
pub(super) fn crossings(sides: &[Side], origin: DVec2, direction: DVec2) -> Vec<(f64, f64)> {
    let rate = direction.length_squared();
    if rate < 1e-28 {
        let everywhere = (f64::NEG_INFINITY, f64::INFINITY);
        return contains(sides, origin).then_some(everywhere).into_iter().collect();
    }
    let hits = sides.iter().flat_map(|side| {
        let chord = side.to - side.from;
        let roots = match side.circle() {
            None => [chord.perp_dot(side.from - origin) / chord.perp_dot(direction), f64::NAN],
            Some((centre, radius)) => {
                let middle = direction.dot(centre - origin) / rate;
                let miss = (origin + direction * middle).distance_squared(centre);
                let half = ((radius * radius - miss) / rate).sqrt();
                [middle - half, middle + half]
            }
        };
        roots.into_iter().filter(|t| is_on(side, origin + direction * t))
    });
    ranges_between(hits.collect(), |t| contains(sides, origin + direction * t))
}

/// The ranges between a line's hits whose middles are inside. A hit too many does no harm.
pub(super) fn ranges_between(
    mut hits: Vec<f64>,
    is_inside: impl Fn(f64) -> bool,
) -> Vec<(f64, f64)> {
    hits.sort_by(f64::total_cmp);
    let whole = hits.last().zip(hits.first()).map_or(0.0, |(last, first)| last - first);
    hits.dedup_by(|later, earlier| *later - *earlier <= 1e-13 * whole);
    let mut ranges: Vec<(f64, f64)> = Vec::new();
    for &[from, to] in hits.array_windows().filter(|[from, to]| is_inside(from.midpoint(*to))) {
        match ranges.last_mut() {
            Some(last) if last.1 == from => last.1 = to,
            _ => ranges.push((from, to)),
        }
    }
    ranges
}

/// A polyline moved to its right, with mitred corners. That enlarges a region on its left.
pub(super) fn offset(points: &[DVec2], is_closed: bool, by: f64) -> Vec<DVec2> {
    let count = points.len();
    let moved = |k: usize| {
        let normal =
            |from: usize| -(points[(from + 1) % count] - points[from]).perp().normalize_or_zero();
        let before = if k > 0 || is_closed { normal((k + count - 1) % count) } else { normal(k) };
        let after = if k + 1 < count || is_closed { normal(k) } else { before };
        points[k] + (before + after) * (by / (1.0 + before.dot(after)).max(0.1))
    };
    (0..count).map(moved).collect()
}
