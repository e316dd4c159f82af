//! The fields of shapes in f32, and the way to the nearest, at sixteen points at once.
//! `kernels/cuda/shapes.cuh` is the CUDA version.
//!
//! Each textbook form is a difference of logarithms, angles or elliptic integrals, which cancels far
//! from the shape and beside its edges. Here those differences are taken algebraically.

use std::f32::consts::{FRAC_1_PI, FRAC_2_PI, FRAC_PI_2, TAU};

use fearless_simd::i32x16;
use fearless_simd::prelude::*;
use kernels::shapes::*;
use kernels::trace::{END_UNFINISHED, FAR_AWAY, GRAZING_COSINE};

use crate::simd::{Floats, Vectors, atan2, ln_1p, splat, vectorized};

/// The shape that each lane's line would reach first.
pub struct ShapeAhead<S: Simd> {
    /// To its nearest point.
    pub offset: Vectors<S>,
    /// `END_UNFINISHED` if there is none.
    pub end: i32x16<S>,
}

/// The shapes' field, and the size of the terms that made it.
#[inline(never)]
pub fn field<S: Simd>(shapes: &[LocalShape], at: &Vectors<S>) -> (Vectors<S>, Floats<S>) {
    let simd = at.x.simd;
    vectorized!(simd, {
        let (mut sum, mut terms) = (Vectors::zero(simd), splat(simd, 0.0));
        for shape in shapes.iter().take_while(|shape| shape.form != FORM_NONE) {
            let unit = unit_field(shape, own_from_local(shape, *at));
            sum = local_from_own(shape, unit).mul_add(shape.strength, sum);
            terms =
                (unit.x.abs() + unit.y.abs() + unit.z.abs()).mul_add(shape.strength.abs(), terms);
        }
        (sum, terms)
    })
}

/// Lines enter the shapes that fill a volume, so those are left out. The f64 version is
/// `Field::shape_ahead`.
#[inline(never)]
pub fn shape_ahead<S: Simd>(
    shapes: &[LocalShape],
    at: &Vectors<S>,
    direction: &Vectors<S>,
) -> ShapeAhead<S> {
    let simd = at.x.simd;
    vectorized!(simd, {
        let (offset, end) =
            (Vectors::splat(simd, [FAR_AWAY, 0.0, 0.0]), i32x16::splat(simd, END_UNFINISHED));
        let (mut first, mut shortest) = (ShapeAhead { offset, end }, splat(simd, f32::INFINITY));
        for shape in shapes.iter().filter(|shape| !matches!(shape.form, FORM_NONE | FORM_BAR)) {
            let offset = offset_ahead(shape, *at, *direction);
            let distance = offset.length().max(f32::MIN_POSITIVE);
            let ahead = distance / (offset.dot(*direction) / distance).max(GRAZING_COSINE);
            let is_first = ahead.simd_lt(shortest);
            first.offset = Vectors::select(is_first, offset, first.offset);
            first.end = is_first.select(i32x16::splat(simd, shape.end), first.end);
            shortest = is_first.select(ahead, shortest);
        }
        first
    })
}

#[inline(always)]
fn offset_ahead<S: Simd>(shape: &LocalShape, at: Vectors<S>, direction: Vectors<S>) -> Vectors<S> {
    let (own, [x, y, z], zero) = (own_from_local(shape, at), shape.half, splat(at.x.simd, 0.0));
    let size = splat(zero.simd, shape.size);
    if matches!(shape.form, FORM_ROD | FORM_STRIP | FORM_PLATE) {
        let nearest =
            Vectors { x: own.x.clamp(-x, x), y: own.y.clamp(-y, y), z: own.z.clamp(-z, z) };
        return local_from_own(shape, nearest - own) * size;
    }
    let level = Vectors { z: zero, ..own };
    let from_axis = level.length();
    let outward = Vectors::splat(zero.simd, [1.0, 0.0, 0.0]);
    let rim = Vectors::select(from_axis.simd_gt(0.0), level * from_axis.recip(), outward);
    let is_inside = from_axis.simd_lt(1.0);
    let nearest =
        if shape.form == FORM_DISC { Vectors::select(is_inside, level, rim) } else { rim };
    let offset = local_from_own(shape, nearest - own);
    if shape.form != FORM_TUBE {
        return offset * size;
    }
    // Inside a tube the wall curves round to meet the line.
    let outwards = local_from_own(shape, level).dot(direction);
    let run = (-from_axis + 1.0).mul_add(from_axis + 1.0, outwards * outwards).sqrt() - outwards;
    Vectors::select(is_inside, direction * run, offset) * size
}

/// In the shape's own axes and in units of its size.
#[inline(always)]
fn own_from_local<S: Simd>(shape: &LocalShape, at: Vectors<S>) -> Vectors<S> {
    let simd = at.x.simd;
    let mut offset = (at - Vectors::splat(simd, shape.at)) * splat(simd, shape.size.recip());
    if shape.form >= FORM_STRIP {
        offset.z = splat(simd, 0.0);
    }
    Vectors {
        x: offset.dot(Vectors::splat(simd, shape.width)),
        y: offset.dot(Vectors::splat(simd, shape.depth)),
        z: offset.dot(Vectors::splat(simd, shape.axis)),
    }
}

#[inline(always)]
fn local_from_own<S: Simd>(shape: &LocalShape, own: Vectors<S>) -> Vectors<S> {
    let simd = own.x.simd;
    let level =
        Vectors::splat(simd, shape.depth).mul_add(own.y, Vectors::splat(simd, shape.width) * own.x);
    Vectors::splat(simd, shape.axis).mul_add(own.z, level)
}

/// That of a unit charge on a shape of unit size.
#[inline(always)]
fn unit_field<S: Simd>(shape: &LocalShape, at: Vectors<S>) -> Vectors<S> {
    let (squared, limit) =
        (at.dot(at), if shape.form >= FORM_TUBE { 1.0 } else { POINTLIKE_BEYOND });
    let own = match shape.form {
        FORM_ROD => rod(at),
        FORM_RING => ring(at),
        FORM_DISC => disc(at),
        FORM_PLATE => plate(shape.half, at),
        FORM_STRIP => strip(at),
        FORM_TUBE => Vectors::zero(at.x.simd),
        _ => at,
    };
    let is_pointlike = squared.simd_ge(limit * limit);
    if !is_pointlike.any_true() {
        return own;
    }
    let falloff = if shape.form >= FORM_STRIP { squared } else { squared * squared.sqrt() };
    Vectors::select(is_pointlike, at * falloff.recip(), own)
}

/// |a||b| + a·b, for the offsets from the ends of a segment, which vanishes on it. `across` is the
/// squared distance from its line, and `along` is measured from its middle.
#[inline(always)]
fn excess<S: Simd>(
    product: Floats<S>,
    across: Floats<S>,
    along: Floats<S>,
    half: f32,
) -> Floats<S> {
    let dot = (along - half).mul_add(along + half, across);
    dot.simd_lt(0.0).select(across * (4.0 * half * half) / (product - dot), product + dot)
}

#[inline(always)]
fn rod<S: Simd>(at: Vectors<S>) -> Vectors<S> {
    let across = at.x.mul_add(at.x, at.y * at.y);
    let top = (at.z - 1.0).mul_add(at.z - 1.0, across).sqrt();
    let bottom = (at.z + 1.0).mul_add(at.z + 1.0, across).sqrt();
    let (sum, product) = (top + bottom, top * bottom);
    let radial = sum / (product * excess(product, across, at.z, 1.0));
    Vectors { x: at.x * radial, y: at.y * radial, z: at.z * 2.0 / (product * sum) }
}

/// Two of Bulirsch's general complete elliptic integrals with one modulus, each given by its √p, its a
/// and its b.
#[inline(always)]
fn elliptic<S: Simd>(kc: Floats<S>, mut both: [[Floats<S>; 3]; 2]) -> [Floats<S>; 2] {
    let (mut arithmetic, mut geometric) = (splat(kc.simd, 1.0), kc);
    for [pole, _, sin_weight] in &mut both {
        *sin_weight /= *pole;
    }
    for _ in 0..AGM_ROUNDS {
        let product = arithmetic * geometric;
        for [pole, cos_weight, sin_weight] in &mut both {
            let inverse = pole.recip();
            let (ratio, before) = (product * inverse, *cos_weight);
            *cos_weight = sin_weight.mul_add(inverse, before);
            *sin_weight = before.mul_add(ratio, *sin_weight) * 2.0;
            *pole += ratio;
        }
        (arithmetic, geometric) = (arithmetic + geometric, product.sqrt() * 2.0);
    }
    let mut integrals = [kc; 2];
    for (integral, [pole, cos_weight, sin_weight]) in integrals.iter_mut().zip(both) {
        *integral = cos_weight.mul_add(arithmetic, sin_weight) * FRAC_PI_2
            / (arithmetic * (arithmetic + pole));
    }
    integrals
}

/// The distances from the z axis and from the unit circle's furthest point, and that from its nearest
/// over the last.
#[inline(always)]
fn beside_circle<S: Simd>(at: Vectors<S>) -> [Floats<S>; 3] {
    let from_axis = at.x.mul_add(at.x, at.y * at.y).sqrt();
    let furthest = (from_axis + 1.0).mul_add(from_axis + 1.0, at.z * at.z).sqrt();
    [from_axis, furthest, (from_axis - 1.0).mul_add(from_axis - 1.0, at.z * at.z).sqrt() / furthest]
}

#[inline(always)]
fn from_cylindrical<S: Simd>(
    at: Vectors<S>,
    from_axis: Floats<S>,
    [radial, axial]: [Floats<S>; 2],
) -> Vectors<S> {
    let outward = from_axis.simd_gt(0.0).select(radial / from_axis, from_axis);
    Vectors { x: at.x * outward, y: at.y * outward, z: axial }
}

#[inline(always)]
fn ring<S: Simd>(at: Vectors<S>) -> Vectors<S> {
    let [from_axis, furthest, kc] = beside_circle(at);
    let integrals = elliptic(kc, [[kc, from_axis + 1.0, from_axis - 1.0], [kc, at.z, at.z]]);
    from_cylindrical(at, from_axis, integrals)
        * ((furthest * furthest * furthest).recip() * FRAC_2_PI)
}

#[inline(always)]
fn disc<S: Simd>(at: Vectors<S>) -> Vectors<S> {
    let ([from_axis, furthest, kc], one) = (beside_circle(at), splat(at.x.simd, 1.0));
    let inset = (one - from_axis) / (from_axis + 1.0);
    let inset = inset.abs().max(MIN_INSET).copysign(inset);
    let [radial, round_rim] = elliptic(kc, [[one, -one, one], [inset.abs(), one, inset]]);
    let is_overhead = inset.simd_gt(0.0) & at.z.simd_ne(0.0);
    let (overhead, scale) =
        (is_overhead.select((one * TAU).copysign(at.z), one * 0.0), furthest.recip() * 4.0);
    let solid_angle = overhead - at.z / (from_axis + 1.0) * scale * round_rim;
    let near = from_cylindrical(at, from_axis, [radial * scale, solid_angle]) * (one * FRAC_1_PI);

    // Further out the solid angle cancels, and the multipole series takes over.
    let inverse = at.length().recip();
    let (cosine, inversion) = (at.z * inverse, inverse * inverse);
    let (mut slopes, mut power, mut outward, mut axial) =
        ([one * 0.0, one], inversion, one * 0.0, one * 0.0);
    for (k, moment) in DISC_MOMENTS.into_iter().enumerate() {
        outward = (power * moment).mul_add(slopes[1], outward);
        axial = (power * moment).mul_add(slopes[0], axial);
        power *= inversion;
        for n in [2.0 * k as f32 + 1.0, 2.0 * k as f32 + 2.0] {
            slopes = [
                slopes[1],
                (cosine * slopes[1]).mul_sub((2.0 * n + 1.0) / n, slopes[0] * ((n + 1.0) / n)),
            ];
        }
    }
    let far = at * (outward * inverse);
    Vectors::select(
        inverse.simd_lt(DISC_SERIES_BEYOND.recip()),
        Vectors { z: far.z - axial, ..far },
        near,
    )
}

#[inline(always)]
fn plate<S: Simd>([width, depth, _]: [f32; 3], at: Vectors<S>) -> Vectors<S> {
    let (x, y, z) = (at.x.abs(), at.y.abs(), at.z.abs());
    let (xs, ys) = ([x - width, x + width], [y - depth, y + depth]);
    // The corners in order, from the nearest.
    let (a, b) = (Vectors { x: xs[0], y: ys[0], z }, Vectors { x: xs[1], y: ys[0], z });
    let (c, d) = (Vectors { x: xs[1], y: ys[1], z }, Vectors { x: xs[0], y: ys[1], z });
    let (ra, rb, rc, rd) = (a.length(), b.length(), c.length(), d.length());
    let along_x = across_edges([ra, rd, rb, rc], [xs[0], y, z], x * width, depth);
    let along_y = across_edges([ra, rb, rd, rc], [ys[0], x, z], y * depth, width);

    // The solid angle is that of two triangles (Van Oosterom and Strackee). Close by, where their
    // diagonal is singular, it is the difference of two half-infinite strips.
    let (area, diagonal) = (4.0 * width * depth, ra.mul_add(rc, a.dot(c)));
    let first = diagonal.mul_add(rb, a.dot(b).mul_add(rc, b.dot(c) * ra));
    let second = diagonal.mul_add(rd, a.dot(d).mul_add(rc, d.dot(c) * ra));
    let (is_close, height) = (at.dot(at).simd_lt(PLATE_CLOSE * PLATE_CLOSE), z * area);
    let [far_rise, far_run] = strip_angle(xs[1], ys, z, [rb, rc]);
    let [near_rise, near_run] = strip_angle(xs[0], ys, z, [ra, rd]);
    let sum = atan2(is_close.select(far_rise, height), is_close.select(far_run, first))
        + atan2(is_close.select(-near_rise, height), is_close.select(near_run, second));
    let solid_angle = z.simd_gt(0.0).select(is_close.select(sum, sum * 2.0), z);
    let field = Vectors {
        x: along_x.copysign(at.x),
        y: along_y.copysign(at.y),
        z: solid_angle.copysign(at.z),
    };
    field * splat(x.simd, area.recip())
}

/// The difference of the potentials of two opposite edges, each `2 half` long. The distances are those
/// of the nearer edge's ends and then of the other's, and `moment` is the offset times the other half side.
#[inline(always)]
fn across_edges<S: Simd>(
    [r0, r1, r2, r3]: [Floats<S>; 4],
    [beyond, along, z]: [Floats<S>; 3],
    moment: Floats<S>,
    half: f32,
) -> Floats<S> {
    let further = moment * 4.0 * ((r0 + r2).recip() + (r1 + r3).recip());
    let gap = excess(r0 * r1, beyond.mul_add(beyond, z * z), along, half);
    ln_1p(further * (2.0 * half) * (r0 + r1 + 2.0 * half) / (gap * (r2 + r3 + 2.0 * half)))
}

/// The rise and the run of the solid angle of the rectangle from the point's foot to an edge at `x`.
#[inline(always)]
fn strip_angle<S: Simd>(
    x: Floats<S>,
    ys: [Floats<S>; 2],
    z: Floats<S>,
    r: [Floats<S>; 2],
) -> [Floats<S>; 2] {
    [z * x * ys[1].mul_sub(r[0], ys[0] * r[1]), (z * z).mul_add(r[0] * r[1], x * x * ys[0] * ys[1])]
}

/// The strip lies along z, and x runs across it.
#[inline(always)]
fn strip<S: Simd>(at: Vectors<S>) -> Vectors<S> {
    let (z, across, zero) = (at.z.abs(), at.x * at.x, splat(at.x.simd, 0.0));
    let subtended =
        at.x.simd_ne(0.0).select(atan2(at.x * 2.0, (z - 1.0).mul_add(z + 1.0, across)), zero);
    let ends = ln_1p(z * 4.0 / (z - 1.0).mul_add(z - 1.0, across));
    Vectors { x: subtended * 0.5, y: zero, z: ends.copysign(at.z) * 0.25 }
}

#[cfg(test)]
mod tests {
    use bytemuck::Zeroable;
    use fearless_simd::dispatch;
    use glam::Vec3;

    use super::*;
    use crate::laws::closed_forms::shape_law;
    use crate::scene::{Form, Model};
    use crate::simd::simd_level;

    #[test]
    fn every_form_keeps_its_digits_from_its_surface_to_far_away() {
        let mut random = fastrand::Rng::with_seed(1);
        for (code, model, form) in [
            (FORM_ROD, Model::ThreeD, Form::Rod { length: 2.0 }),
            (FORM_RING, Model::ThreeD, Form::Ring { radius: 1.0 }),
            (FORM_DISC, Model::ThreeD, Form::Disc { radius: 1.0 }),
            (FORM_PLATE, Model::ThreeD, Form::Plate { width: 2.0, depth: 1.25 }),
            (FORM_PLATE, Model::ThreeD, Form::Plate { width: 0.125, depth: 2.0 }),
            (FORM_STRIP, Model::TwoD, Form::Rod { length: 2.0 }),
        ] {
            let half = form.half_size().as_vec3();
            let shape = LocalShape { form: code, half: half.into(), ..Zeroable::zeroed() };
            let mut point = || Vec3::from([(); 3].map(|()| random.f32() * 2.0 - 1.0));
            for distance in (0..3000).map(|k| 10f32.powf((k % 29) as f32 / 4.0 - 3.5)) {
                let on_shape = (point() * 1.5).clamp(-half, half);
                let on_shape =
                    if form.is_round() { on_shape.with_z(0.0).normalize() } else { on_shape };
                let at = on_shape + point().normalize() * distance;
                let at = if model == Model::TwoD { at.with_y(0.0) } else { at };
                let exact = shape_law(model, form, at.as_dvec3()).field.as_vec3();
                let found = dispatch!(simd_level(), simd => unit_field(&shape, Vectors::splat(simd, at.into())).lane(0));
                // Beside a circle, the distance from its axis is rounded.
                let allowed = 3e-5
                    + if form.is_round() {
                        3e-7 / (at.truncate().length() - 1.0).hypot(at.z)
                    } else {
                        0.0
                    };
                let size = exact.length().max(0.2 / (1.0 + at.length_squared()));
                assert!(
                    found.distance(exact) < allowed * size,
                    "{form:?} at {at}: {found}, not {exact}"
                );
            }
        }
    }
}
