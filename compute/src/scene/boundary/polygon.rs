//! Patches for the flat regions that are a triangle or a convex quadrilateral.

use glam::DVec3;

use super::patch::Side;
use super::surface::Axes;

/// The cosine of the smallest angle between coordinate lines, which is a little under 45°.
const MAX_SKEW: f64 = 0.75;

/// Corners in order round a patch, and its sides in a patch's order.
type Quadrilateral = ([DVec3; 4], [Side; 4]);

/// The edges may come in any order and in pieces, each with the region on its left.
pub fn polygon_patches(
    mut edges: Vec<([DVec3; 2], Side)>,
    axes: &Axes,
    tolerance: f64,
) -> Option<Vec<Quadrilateral>> {
    if edges.len() > 64 {
        return None;
    }
    let mut outline = vec![edges.pop()?];
    while !edges.is_empty() {
        let end = outline.last()?.0[1];
        let next = edges.iter().position(|edge| edge.0[0].distance(end) <= 2.0 * tolerance)?;
        outline.push(edges.swap_remove(next));
    }
    let mut index = 0;
    while index < outline.len() && outline.len() > 3 {
        let next = (index + 1) % outline.len();
        let (([start, joint], side), ([_, end], next_side)) = (outline[index], outline[next]);
        let is_straight = (joint - start).reject_from(end - start).length() <= tolerance;
        if is_straight && (joint - start).dot(end - joint) > 0.0 {
            outline[index] = ([start, end], side.sharper(next_side));
            outline.remove(next);
        } else {
            index += 1;
        }
    }
    let count = outline.len();
    let (corner, side) = (|k: usize| outline[k % count].0[0], |k: usize| outline[k % count].1);
    let arms =
        |k: usize| [k + 1, k + count - 1].map(|other| (corner(other) - corner(k)).normalize());
    let cosine = |k: usize| arms(k)[0].dot(arms(k)[1]);
    if !(0..count).all(|k| arms(k)[0].cross(arms(k)[1]).dot(axes.z) > 0.0) {
        return None;
    }
    if count == 4 && (0..4).all(|k| cosine(k).abs() <= MAX_SKEW) {
        return Some(vec![([0, 1, 2, 3].map(corner), [3, 1, 0, 2].map(side))]);
    }
    let triangle = |k: usize| [k, k + 1, k + 2].map(|k| (corner(k), side(k)));
    (count == 3).then(|| triangle_patches(triangle(0)))
}

/// Each corner comes with the side that leaves it.
fn triangle_patches(corners: [(DVec3, Side); 3]) -> Vec<Quadrilateral> {
    let (corner, side) = (|k: usize| corners[k % 3].0, |k: usize| corners[k % 3].1);
    let cosine = |k: usize| {
        (corner(k + 1) - corner(k)).normalize().dot((corner(k + 2) - corner(k)).normalize())
    };
    let mut order = [0, 1, 2];
    order.sort_by(|a, b| cosine(*a).total_cmp(&cosine(*b)));
    let [widest, middle, k] = order;
    if cosine(widest).abs().max(cosine(middle)) <= MAX_SKEW {
        return vec![(
            [k, k + 1, k + 2, k].map(corner),
            [Side::Collapsed, side(k + 1), side(k), side(k + 2)],
        )];
    }
    let [a, b, c] = [widest, widest + 1, widest + 2].map(corner);
    let (foot, [ab, bc, ca]) =
        (b + (a - b).project_onto(c - b), [widest, widest + 1, widest + 2].map(side));
    vec![
        ([b, foot, a, b], [Side::Collapsed, Side::Smooth, bc, ab]),
        ([c, a, foot, c], [Side::Collapsed, Side::Smooth, ca, bc]),
    ]
}
