//! The curves along which faces meet the plane of a flat picture.

use glam::{DVec2, DVec3};

use super::face::{Face, GAUSS};
use super::outline::Stroke;
use crate::scene::boundary::Side;
use crate::seed::surface::Patch;

/// A slice cuts this far above z = 0, in local units, since many panels have a side in that plane.
const CUT_HEIGHT: f64 = 1e-5;
/// Squares along each parameter, on which a panel's cut is found.
const GRID: usize = 6;
/// The fewest pieces of the cut through one square, and the most of any curve.
const MIN_PIECES: usize = 3;
const MAX_PIECES: usize = 512;
/// A surface that is nearly level is taken to have this slope.
const MIN_SLOPE: f64 = 0.05;
/// How far from the middle of a flat sheet's panel the charge on its rim is read.
const NEAR_RIM: f64 = 0.8;

/// A face in `2d`, in at least so many pieces.
pub(super) fn of_curve(face: &Face, pieces: usize) -> Stroke {
    let place = |part: f64| DVec2::X * (face.facing() * (2.0 * part - 1.0));
    stroke(face, pieces, 1.0, place, |part, _| 2.0 * face.charge(place(part)))
}

/// The cuts of a face in space, by marching squares. Their charge is its density times their length.
pub(super) fn of_surface(face: &Face) -> Vec<Stroke> {
    let (panel, level) = (face.panel, face.response.domain.local(DVec3::ZERO).z);
    let [low, high] = [panel.extent.min.z - level, panel.extent.max.z - level];
    if low > -CUT_HEIGHT && high < CUT_HEIGHT {
        return rims(face);
    }
    if low > CUT_HEIGHT || high < CUT_HEIGHT {
        return Vec::new();
    }
    let above = |uv: DVec2| panel.position.at(uv).z - level - CUT_HEIGHT;
    let place = |i: usize, j: usize| DVec2::new(i as f64, j as f64) * (2.0 / GRID as f64) - 1.0;
    let is_above: [[bool; GRID + 1]; GRID + 1] =
        std::array::from_fn(|i| std::array::from_fn(|j| above(place(i, j)) > 0.0));
    let mut strokes = Vec::new();
    for (i, j) in (0..GRID * GRID).map(|k| (k % GRID, k / GRID)) {
        let corners = [(i, j), (i + 1, j), (i + 1, j + 1), (i, j + 1), (i, j)];
        let crossing = |ends: &[(usize, usize)]| {
            let [from, to] = [ends[0], ends[1]].map(|(i, j)| (place(i, j), is_above[i][j]));
            (from.1 != to.1).then(|| {
                let mut bracket = if from.1 { [to.0, from.0] } else { [from.0, to.0] };
                for _ in 0..24 {
                    let middle = bracket[0].midpoint(bracket[1]);
                    bracket[usize::from(above(middle) > 0.0)] = middle;
                }
                bracket[0]
            })
        };
        let crossings: Vec<DVec2> = corners.windows(2).filter_map(crossing).collect();
        strokes.extend(crossings.chunks_exact(2).map(|ends| cut(face, [ends[0], ends[1]], level)));
    }
    strokes
}

/// The cut between two of its points.
fn cut(face: &Face, mut ends: [DVec2; 2], level: f64) -> Stroke {
    let panel = face.panel;
    let chord = panel.position.at(ends[1]) - panel.position.at(ends[0]);
    let normal = panel.node_within(ends[0].midpoint(ends[1])).normal * face.facing();
    if chord.cross(DVec3::Z).dot(normal) < 0.0 {
        ends.reverse();
    }
    let sideways = (ends[1] - ends[0]).perp();
    let place = |part: f64| {
        // Newton's method, across the chord.
        let mut uv = ends[0].lerp(ends[1], part);
        for _ in 0..if part > 0.0 && part < 1.0 { 2 } else { 0 } {
            let [at, along_s, along_t] = panel.position.with_slopes(uv);
            let step = (level + CUT_HEIGHT - at.z) / sideways.dot(DVec2::new(along_s.z, along_t.z));
            if step.abs() < 0.5 {
                uv = (uv + sideways * step).clamp(DVec2::NEG_ONE, DVec2::ONE);
            }
        }
        uv
    };
    let charge = |part: f64, speed: f64| {
        let node = panel.node_within(place(part));
        face.charge(node.uv) / node.jacobian * speed
    };
    let slope = normal.truncate().length().max(MIN_SLOPE);
    stroke(face, MIN_PIECES, slope, place, charge)
}

/// A sheet that lies in the plane has lines in it only from its rim. The charge there grows as the
/// inverse square root of the distance, and the factor of that stands for it.
fn rims(face: &Face) -> Vec<Stroke> {
    let (panel, sides) = (face.panel, face.response.layer.pieces()[face.element].sides());
    let is_upwards = face.middle().1.z > 0.0;
    let of_side = |side: usize| {
        let out = DVec2::AXES[side / 2] * [-1.0, 1.0][side % 2];
        let place = move |part: f64| out + out.perp() * (face.facing() * (2.0 * part - 1.0));
        let charge = |part: f64, speed: f64| {
            let node = panel.node_within(place(part) - out * (1.0 - NEAR_RIM));
            let inset = node.at.distance(panel.position.at(place(part)));
            face.charge(node.uv) / node.jacobian * inset.sqrt() * speed
        };
        stroke(face, GRID * MIN_PIECES, 1.0, place, charge)
    };
    (0..4).filter(|&side| is_upwards && sides[side] == Side::Rim).map(of_side).collect()
}

/// The curve that `place` gives from 0 to 1, which has the body on its left. `charge` gives that
/// for each unit of its parameter, from the parameter and the curve's speed.
fn stroke(
    face: &Face,
    min_pieces: usize,
    slope: f64,
    place: impl Fn(f64) -> DVec2,
    charge: impl Fn(f64, f64) -> f64,
) -> Stroke {
    let domain = &face.response.domain;
    let point = |part: f64| domain.in_scene(face.panel.position.at(place(part))).with_z(0.0);
    let height = face.height * domain.frame.scale / slope;
    // Each chord stays within half the seeds' height of the curve.
    let marks = [0.0, 0.25, 0.5, 0.75, 1.0].map(point);
    let sag = |it: &[DVec3]| (it[1] - it[0]).reject_from(it[2] - it[0]).length();
    let needed = 2.0 * (2.0 * marks.windows(3).map(sag).fold(0.0, f64::max) / height).sqrt();
    let count = (needed.ceil() as usize).clamp(min_pieces, MAX_PIECES);
    let corners: Vec<DVec3> = (0..=count).map(|k| point(k as f64 / count as f64)).collect();
    let patch = |(k, ends): (usize, &[DVec3])| {
        let along = ends[1] - ends[0];
        let centre = ends[0].midpoint(ends[1]) + along.cross(DVec3::Z).try_normalize()? * height;
        let parts = GAUSS.map(|node| (k as f64 + (1.0 + node) / 2.0) / count as f64);
        let sum: f64 = parts.iter().map(|&it| charge(it, along.length() * count as f64)).sum();
        let charge = sum / (2 * count) as f64;
        charge.is_finite().then_some(Patch { centre, along, across: DVec3::ZERO, charge })
    };
    let patches = corners.windows(2).enumerate().filter_map(patch).collect();
    let tolerance = (1e-4 * face.panel.radius + 1e-7) * domain.frame.scale;
    Stroke { patches, ends: [corners[0], corners[count]], tolerance }
}
