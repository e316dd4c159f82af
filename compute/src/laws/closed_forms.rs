//! The field and potential of a unit charge of each form, in its own axes.

use std::f64::consts::{FRAC_2_PI, PI, TAU};

use glam::{DVec2, DVec3};
use kernels::shapes::MIN_INSET;

use super::elliptic::complete;
use crate::sample::Sample;
use crate::scene::{Form, Model};

/// A unit point charge: a field of 1 at a distance of 1. In `2d` the offset must have no depth.
#[inline(always)]
pub(crate) fn point_law(model: Model, offset: DVec3) -> Sample {
    let inverse_square = offset.length_squared().recip();
    if model == Model::TwoD {
        Sample { field: offset * inverse_square, potential: inverse_square.ln() / 2.0 }
    } else {
        let potential = inverse_square.sqrt();
        Sample { field: offset * (inverse_square * potential), potential }
    }
}

pub(super) fn shape_law(model: Model, form: Form, at: DVec3) -> Sample {
    let half = form.half_size();
    match (model, form) {
        (Model::TwoD, Form::Rod { .. }) => strip(half.z, at),
        (Model::TwoD, _) if at.length() >= half.x => point_law(model, at),
        (Model::TwoD, Form::Ring { radius }) => {
            Sample { field: DVec3::ZERO, potential: -radius.ln() }
        }
        (Model::TwoD, _) => inside_cylinder(half.x, at),
        (_, Form::Rod { .. }) => rod(half.z, at),
        (_, Form::Ring { radius }) => ring(radius, at),
        (_, Form::Disc { radius }) => disc(radius, at),
        (_, Form::Plate { .. }) => plate(half.truncate(), at),
    }
}

/// Its equipotentials are the ellipsoids that have its ends as foci.
fn rod(half: f64, at: DVec3) -> Sample {
    let (from_top, from_bottom) = (at - DVec3::Z * half, at + DVec3::Z * half);
    let (top, bottom) = (from_top.length(), from_bottom.length());
    let (sum, length) = (top + bottom, 2.0 * half);
    Sample {
        field: (from_top / top + from_bottom / bottom) * (2.0 / ((sum - length) * (sum + length))),
        potential: (length / sum).atanh() / half,
    }
}

/// Where a point lies beside a circle about the z axis.
struct CircleCoordinates {
    outward: DVec3,
    from_axis: f64,
    /// The distance to the circle's furthest point.
    furthest: f64,
    /// The distance to its nearest point, over that.
    kc: f64,
}

impl CircleCoordinates {
    fn new(radius: f64, at: DVec3) -> Self {
        let from_axis = at.truncate().length();
        let [furthest, nearest] =
            [radius, -radius].map(|side| DVec2::new(from_axis + side, at.z).length());
        let outward = at.with_z(0.0).normalize_or_zero();
        Self { outward, from_axis, furthest, kc: nearest / furthest }
    }
}

fn ring(radius: f64, at: DVec3) -> Sample {
    let CircleCoordinates { outward, from_axis, furthest, kc } = CircleCoordinates::new(radius, at);
    let radial = complete(kc, kc, from_axis + radius, from_axis - radius);
    let axial = complete(kc, kc, at.z, at.z);
    Sample {
        field: (outward * radial + DVec3::Z * axial) * (FRAC_2_PI / furthest.powi(3)),
        potential: FRAC_2_PI / furthest * complete(kc, 1.0, 1.0, 1.0),
    }
}

/// Across any flat sheet the field is the solid angle that it fills. Along it, the field is the
/// outward normal over distance, summed round the rim.
fn disc(radius: f64, at: DVec3) -> Sample {
    let CircleCoordinates { outward, from_axis, furthest, kc } = CircleCoordinates::new(radius, at);
    let round_rim = |root_p, a, b| 4.0 * radius / furthest * complete(kc, root_p, a, b);
    let inset = (radius - from_axis) / (radius + from_axis);
    let inset = inset.abs().max(MIN_INSET.into()).copysign(inset);
    let overhead = if inset > 0.0 && at.z != 0.0 { TAU.copysign(at.z) } else { 0.0 };
    let solid_angle = overhead - at.z / (radius + from_axis) * round_rim(inset.abs(), 1.0, inset);
    let rim_potential = round_rim(1.0, radius + from_axis, radius - from_axis);
    let field = outward * round_rim(1.0, -1.0, 1.0) + DVec3::Z * solid_angle;
    Sample { field, potential: rim_potential - at.z * solid_angle } * (PI * radius * radius).recip()
}

fn plate(half: DVec2, at: DVec3) -> Sample {
    let corners = [(1.0, 1.0), (-1.0, 1.0), (-1.0, -1.0), (1.0, -1.0)]
        .map(|(x, y)| at - DVec3::new(x * half.x, y * half.y, 0.0));
    let distances = corners.map(DVec3::length);
    let mut sum = Sample::default();
    for (edge, normal) in [DVec2::Y, DVec2::NEG_X, DVec2::NEG_Y, DVec2::X].iter().enumerate() {
        let length = 2.0 * half[edge % 2];
        let along_edge = 2.0 * (length / (distances[edge] + distances[(edge + 1) % 4])).atanh();
        let normal = normal.extend(0.0);
        sum += Sample { field: normal, potential: -normal.dot(corners[edge]) } * along_edge;
    }
    // Half the solid angle of a triangle is the argument of this complex number.
    let area = 4.0 * half.element_product();
    let triangle = |i: usize, j: usize| {
        let ([a, b, c], [ra, rb, rc]) =
            ([0, i, j].map(|k| corners[k]), [0, i, j].map(|k| distances[k]));
        DVec2::new(ra * rb * rc + a.dot(b) * rc + a.dot(c) * rb + b.dot(c) * ra, at.z * area)
    };
    if at.z != 0.0 {
        let solid_angle = 2.0 * triangle(1, 2).rotate(triangle(2, 3)).to_angle();
        sum += Sample { field: DVec3::Z, potential: -at.z } * solid_angle;
    }
    sum * area.recip()
}

/// The strip lies along z, and x runs across it.
fn strip(half: f64, at: DVec3) -> Sample {
    let [top, bottom] = [half, -half].map(|end| (at - DVec3::Z * end).length().ln());
    let subtended = (2.0 * half * at.x).atan2(at.length_squared() - half * half);
    let subtended = if at.x == 0.0 { 0.0 } else { subtended };
    let potential = (at.z - half) * top - (at.z + half) * bottom - at.x * subtended + 2.0 * half;
    Sample { field: DVec3::new(subtended, 0.0, bottom - top), potential } * (2.0 * half).recip()
}

fn inside_cylinder(radius: f64, at: DVec3) -> Sample {
    let field = at / (radius * radius);
    Sample { field, potential: (1.0 - field.dot(at)) / 2.0 - radius.ln() }
}
