//! Joins the curves of a body's faces into stretches, along each of which lines are evenly spaced.
//!
//! The result does not depend on how the solver divided the surface, which changes during a drag.

use glam::DVec3;

use crate::seed::surface::Patch;

/// An outline is cut where it turns by more than about 30°.
const CORNER_COSINE: f64 = 0.87;
/// Ends are sorted along this direction, which no side of a body is likely to be across.
const SORT_AXIS: DVec3 = DVec3::new(0.8480, 0.5299, 0.0);
/// An all but evenly charged loop opens towards +x, as if its charge were off centre by this part
/// of its perimeter.
const BIAS: f64 = 5e-4;

/// Consecutive patches, with the body on their left.
pub(super) struct Stroke {
    pub patches: Vec<Patch>,
    /// On the surface itself.
    pub ends: [DVec3; 2],
    /// How far from its end the next may start.
    pub tolerance: f64,
}

/// The outlines, cut at their corners and where their charge changes sign. Each stretch then has its
/// lines centred on it.
pub(super) fn stretches(mut strokes: Vec<Stroke>) -> Vec<Vec<Patch>> {
    // A cut that only clips a panel's corner is too short to have a direction.
    strokes.retain(|it| {
        it.patches.iter().map(|patch| patch.along.length()).sum::<f64>() > it.tolerance / 2.0
    });
    let key = |stroke: &Stroke, end: usize| stroke.ends[end].dot(SORT_AXIS);
    strokes.sort_by(|a, b| key(a, 0).total_cmp(&key(b, 0)));
    let reach = strokes.iter().map(|it| it.tolerance).fold(0.0, f64::max);
    let following = |stroke: &Stroke| {
        let first = strokes.partition_point(|it| key(it, 0) < key(stroke, 1) - reach);
        let near =
            (first..strokes.len()).take_while(|&k| key(&strokes[k], 0) <= key(stroke, 1) + reach);
        let gap = |&k: &usize| strokes[k].ends[0].distance(stroke.ends[1]);
        let joins = |k: &usize| {
            gap(k) <= stroke.tolerance.max(strokes[*k].tolerance)
                && is_straight(&stroke.patches[stroke.patches.len() - 1], &strokes[*k].patches[0])
        };
        near.filter(joins).min_by(|a, b| gap(a).total_cmp(&gap(b)))
    };
    let next: Vec<Option<usize>> = strokes.iter().map(following).collect();
    let mut is_led_to = vec![false; strokes.len()];
    next.iter().flatten().for_each(|&k| is_led_to[k] = true);

    let (mut is_taken, mut stretches) = (vec![false; strokes.len()], Vec::new());
    for first in (0..strokes.len()).filter(|&k| !is_led_to[k]).chain(0..strokes.len()) {
        let (mut outline, mut here) = (Vec::new(), Some(first));
        while let Some(k) = here.filter(|&k| !std::mem::replace(&mut is_taken[k], true)) {
            outline.extend(&strokes[k].patches);
            here = next[k];
        }
        if here == Some(first) && !outline.is_empty() {
            open_loop(&mut outline);
        }
        stretches.extend(outline.chunk_by(has_same_sign).map(<[Patch]>::to_vec));
    }
    // By the way that they face, which no drag changes.
    let facing = |row: &[Patch]| {
        let chord: DVec3 = row.iter().map(|it| it.along).sum();
        SORT_AXIS.truncate().angle_to(chord.truncate().try_normalize().unwrap_or(glam::DVec2::X))
    };
    let mut keyed: Vec<_> = stretches.into_iter().map(|row| (facing(&row), row)).collect();
    keyed.sort_by(|a, b| a.0.total_cmp(&b.0));
    keyed.into_iter().map(|(_, row)| row).collect()
}

fn is_straight(a: &Patch, b: &Patch) -> bool {
    a.along.dot(b.along) > CORNER_COSINE * a.along.length() * b.along.length()
}

pub(super) fn has_same_sign(a: &Patch, b: &Patch) -> bool {
    (a.charge > 0.0) == (b.charge > 0.0)
}

/// Starts a smooth loop where its charge changes sign, or else on the side away from its charge.
fn open_loop(outline: &mut Vec<Patch>) {
    let count = outline.len();
    if let Some(last) = (0..count).find(|&k| !has_same_sign(&outline[k], &outline[(k + 1) % count]))
    {
        return outline.rotate_left(last + 1);
    }
    let mean = |weight: fn(&Patch) -> f64| {
        let total: f64 = outline.iter().map(weight).sum();
        (
            outline.iter().map(|it| (it.centre - outline[0].centre) * weight(it)).sum::<DVec3>()
                / total,
            total,
        )
    };
    let ((middle, perimeter), (of_charge, _)) =
        (mean(|it| it.along.length()), mean(|it| it.charge));
    let away = (middle - of_charge + DVec3::X * (BIAS * perimeter)).normalize_or(DVec3::X);
    // Where the ray from the middle last crosses the loop.
    let from = outline[0].centre + middle;
    let crossing = |(k, patch): (usize, &Patch)| {
        let part = 0.5 - away.cross(patch.centre - from).z / away.cross(patch.along).z;
        (-0.1..=1.1)
            .contains(&part)
            .then(|| (away.dot(patch.centre - from), k, part.clamp(0.01, 0.99)))
    };
    let furthest =
        outline.iter().enumerate().filter_map(crossing).max_by(|a, b| a.0.total_cmp(&b.0));
    let Some((_, k, part)) = furthest else { return };
    outline.rotate_left(k);
    outline.push(outline[0].part(0.0, part));
    outline[0] = outline[0].part(part, 1.0);
}
