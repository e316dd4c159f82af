//! Symmetric seeds on a body.
//!
//! Its patches are folded into one meridian, or into one side of its mirrors. That part is cut into
//! regions of equal flux, and the middle of each is then unfolded again.

use glam::{DMat2, DVec2, DVec3};

use super::symmetry::SpatialSymmetry;
use crate::bem::Response;
use crate::scene::Extent;
use crate::seed::bisection::widest_direction;
use crate::seed::surface::Surface;

/// The count of lines may change by this fraction, or by two lines, to fit the symmetry.
const MAX_ROUNDING: f64 = 0.07;

#[derive(Clone, Copy)]
struct Piece {
    at: DVec3,
    outward: DVec3,
    /// Where it is taken to be. That is well off the surface, which parts the two faces of a sheet.
    place: DVec3,
    flux: f64,
}

/// About `count` points, unless the body shares no symmetry with the scene that allows so many.
pub(super) fn on_body(
    response: &Response,
    symmetry: &SpatialSymmetry,
    surface: &Surface,
    sign: f64,
    count: usize,
    meridians: usize,
) -> Option<Vec<DVec3>> {
    let extent = Extent::of(surface.patches().map(|patch| patch.centre));
    let each = |images: usize| (count + images / 2) / images;
    let fits = |images: usize| {
        (each(images) * images).abs_diff(count) as f64 <= (MAX_ROUNDING * count as f64).max(2.0)
    };
    let wanted = [meridians, 4, 5, 6].into_iter().find(|it| fits(*it));
    let mut images = symmetry.images(extent.centre(), extent.radius(), wanted.unwrap_or(1));
    while !fits(images.len()) && !symmetry.is_round() {
        images = images.into_iter().step_by(2).collect();
    }
    if images.len() < 2 || !fits(images.len()) || each(images.len()) == 0 {
        return None;
    }
    let outwards: Vec<DVec3> =
        (0..surface.rows[0].len()).map(|k| outward(response, surface, k)).collect();
    let emitting = surface.patches().zip(&outwards).filter(|(patch, _)| sign * patch.charge > 0.0);
    let mut pieces: Vec<Piece> = emitting
        .map(|(patch, outward)| {
            let folding = symmetry.folding(patch.centre - symmetry.centre, &images);
            let (at, outward) = (folding * (patch.centre - symmetry.centre), folding * *outward);
            Piece { at, outward, place: at + outward * extent.radius(), flux: sign * patch.charge }
        })
        .collect();
    let mut middles = Vec::new();
    bisect(&mut pieces, each(images.len()), &mut middles);
    let unfolded = middles.iter().flat_map(|piece| {
        images.iter().map(|image| (symmetry.centre + *image * piece.at, *image * piece.outward))
    });
    Some(unfolded.map(|(at, outward)| onto(response, surface, &outwards, at, outward)).collect())
}

/// A ground plane's patches need none.
fn outward(response: &Response, surface: &Surface, patch: usize) -> DVec3 {
    surface.cells.get(patch).map_or(DVec3::ZERO, |cell| {
        response.layer.elements[cell.element].panel.node_within(cell.uv).normal
            * cell.height.signum()
    })
}

/// Adds the middle of each of `count` compact regions of equal flux.
fn bisect(pieces: &mut [Piece], count: usize, middles: &mut Vec<Piece>) {
    let total: f64 = pieces.iter().map(|it| it.flux).sum();
    let mean = |of: &dyn Fn(&Piece) -> DVec3| {
        pieces.iter().map(|it| of(it) * it.flux).sum::<DVec3>() / total
    };
    let middle = mean(&|it| it.place);
    if count == 1 || pieces.len() <= 1 {
        let distance = |it: &&Piece| it.place.distance_squared(middle);
        let nearest = pieces.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)));
        // The patch is slid along its own plane to the true middle, so that rows come out straight.
        let centred = |it: &Piece| {
            let is_alike = |other: &Piece| f64::from(other.outward.dot(it.outward) > 0.999);
            let share = mean(&|other| DVec3::splat(is_alike(other))).x;
            Piece {
                at: if share > 0.6 {
                    mean(&|other| other.at * is_alike(other)) / share
                } else {
                    it.at
                },
                ..*it
            }
        };
        return middles.extend(nearest.map(centred));
    }
    let direction = widest_direction(mean(&|it| (it.place - middle) * (it.place - middle)));
    pieces.sort_unstable_by(|a, b| a.place.dot(direction).total_cmp(&b.place.dot(direction)));
    let mut left = total * (count / 2) as f64 / count as f64;
    let reached = pieces.iter().position(|it| {
        left -= it.flux;
        left < -it.flux / 2.0
    });
    let (before, after) = pieces.split_at_mut(reached.unwrap_or(pieces.len() - 1).max(1));
    bisect(before, count / 2, middles);
    bisect(after, count - count / 2, middles);
}

/// The seed just off the solved surface that is nearest to a point, on the face that looks `outward`.
fn onto(
    response: &Response,
    surface: &Surface,
    outwards: &[DVec3],
    at: DVec3,
    outward: DVec3,
) -> DVec3 {
    let alike =
        surface.patches().zip(outwards).zip(&surface.cells).filter(|it| it.0.1.dot(outward) > 0.5);
    let distances = alike.map(|((patch, _), cell)| (patch.centre.distance_squared(at), cell));
    let Some((_, cell)) = distances.min_by(|a, b| a.0.total_cmp(&b.0)) else { return at };
    let (panel, goal) = (&response.layer.elements[cell.element].panel, response.domain.local(at));
    let (mut uv, limit) = (cell.uv, DVec2::splat(0.999));
    for _ in 0..4 {
        let [here, s, t] = panel.position.with_slopes(uv);
        let metric = DMat2::from_cols_array(&[s.dot(s), s.dot(t), s.dot(t), t.dot(t)]);
        let step = metric.inverse() * DVec2::new(s.dot(goal - here), t.dot(goal - here));
        uv = if step.is_finite() { (uv + step).clamp(-limit, limit) } else { uv };
    }
    let node = panel.node_within(uv);
    response.domain.in_scene(node.at + node.normal * cell.height)
}
