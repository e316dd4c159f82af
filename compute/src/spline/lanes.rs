//! A spline's gradient at sixteen points at once, in f32, for the CPU's tracer.

use fearless_simd::prelude::*;
use fearless_simd::{f32x4, u32x16};

use super::scalar::{Axis, Spline};
use crate::scene::Frame;
use crate::simd::{Floats, LANES, Vectors, lanes_of, ln, splat, vectorized};

/// In each lane, the first of the four nodes that count along an axis, their weights, and those of
/// the derivative.
struct Weights<S: Simd> {
    first: u32x16<S>,
    values: [Floats<S>; 4],
    slopes: [Floats<S>; 4],
}

impl<S: Simd> Weights<S> {
    /// At so many of the axis's steps from its first evenly spaced node. The derivative is by those.
    #[inline(always)]
    fn new(axis: Axis, steps: Floats<S>) -> Self {
        let (zero, one) = (splat(steps.simd, 0.0), splat(steps.simd, 1.0));
        let (mut index, mut rate) = (steps, one * 0.5);
        if axis.margin > 0 {
            let (growth, in_core) =
                (axis.growth as f32, steps.max(zero).min((axis.core - 1) as f32));
            let beyond = (steps - in_core) * growth;
            let stretch = beyond.mul_add(beyond, one).sqrt();
            let asinh = ln(beyond.abs() + stretch).copysign(beyond);
            (index, rate) =
                (asinh.mul_add(growth.recip(), in_core) + axis.margin as f32, rate / stretch);
        }
        // NaN fails the comparison, and so reads the first cell.
        let last = (axis.len() - 2) as f32;
        let cell = index.simd_gt(zero).select(index.floor().min(last), zero);
        let t = (index - cell).max(zero).min(one);
        let s = one - t;
        let (t2, s2, sixth) = (t * t, s * s, 1.0 / 6.0);
        let mut values = [
            s2 * s * sixth,
            t.mul_sub(0.5, one).mul_add(t2, 4.0 * sixth),
            s.mul_sub(0.5, one).mul_add(s2, 4.0 * sixth),
            t2 * t * sixth,
        ];
        let mut slopes = [
            -s2 * rate,
            t.mul_sub(3.0, 4.0) * t * rate,
            s.mul_add(-3.0, 4.0) * s * rate,
            t2 * rate,
        ];
        let (is_first, is_last) = (cell.simd_eq(zero), cell.simd_eq(last));
        if (is_first | is_last).any_true() {
            // Past an end the coefficients continue in a straight line.
            for weights in [&mut values, &mut slopes] {
                let [a, b, c, d] = *weights;
                let (at_start, at_end) = ([b + a + a, c - a, d, zero], [zero, a, b - d, c + d + d]);
                for k in 0..4 {
                    weights[k] =
                        is_first.select(at_start[k], is_last.select(at_end[k], weights[k]));
                }
            }
        }
        Self { first: (cell - 1.0).max(zero).min(last - 2.0).to_int(), values, slopes }
    }
}

impl Spline {
    /// `factor` times the gradient in scene coordinates, at the `live` lanes' points in a frame. It is
    /// kept out of line, so that each SIMD level has one copy of it.
    #[inline(never)]
    pub fn gradients<S: Simd>(
        &self,
        at: &Vectors<S>,
        live: u64,
        frame: Frame,
        factor: f64,
    ) -> Vectors<S> {
        vectorized!(at.x.simd, {
            let (centre, [a, b, c]) = (frame.centre - self.origin, self.axes);
            let x = Weights::new(
                a,
                at.x.mul_add((frame.scale / a.step) as f32, (centre.x / a.step) as f32),
            );
            let y = Weights::new(
                b,
                at.y.mul_add((frame.scale / b.step) as f32, (centre.y / b.step) as f32),
            );
            let z = Weights::new(
                c,
                at.z.mul_add((frame.scale / c.step) as f32, (centre.z / c.step) as f32),
            );
            let first = x.first + (y.first + z.first * b.len() as u32) * a.len() as u32;
            let [values, along_y, along_z] = &self.rows(first, &y, &z, live);
            let factor = factor * self.unit;
            Vectors {
                x: weighted(values, &x.slopes) * (factor / a.step) as f32,
                y: weighted(along_y, &x.values) * (factor / b.step) as f32,
                z: weighted(along_z, &x.values) * (factor / c.step) as f32,
            }
        })
    }

    /// For each lane, its four nodes along x summed over y and z: the value, and its two derivatives.
    #[inline(always)]
    fn rows<S: Simd>(
        &self,
        first: u32x16<S>,
        y: &Weights<S>,
        z: &Weights<S>,
        live: u64,
    ) -> [[[f32; 4]; LANES]; 3] {
        let (simd, columns) = (first.simd, self.axes[0].len());
        let (coefficients, layer): (&[f32], _) = (&self.coefficients, columns * self.axes[1].len());
        let (mut rows, zero) = ([[[0.0; 4]; LANES]; 3], f32x4::splat(simd, 0.0));
        for lane in lanes_of(live) {
            let block = &coefficients[first[lane] as usize..][..3 * (layer + columns) + 4];
            // Without this offset, rounding would give a gradient to a large constant.
            let offset = block[1 + columns + layer];
            let [mut value, mut along_y, mut along_z] = [zero; 3];
            for k in 0..4 {
                let [mut in_layer, mut slope] = [zero; 2];
                for j in 0..4 {
                    let row =
                        f32x4::from_slice(simd, &block[j * columns + k * layer..][..4]) - offset;
                    in_layer = row.mul_add(y.values[j][lane], in_layer);
                    slope = row.mul_add(y.slopes[j][lane], slope);
                }
                value = in_layer.mul_add(z.values[k][lane], value);
                along_y = slope.mul_add(z.values[k][lane], along_y);
                along_z = in_layer.mul_add(z.slopes[k][lane], along_z);
            }
            [rows[0][lane], rows[1][lane], rows[2][lane]] =
                [value.to_array(), along_y.to_array(), along_z.to_array()];
        }
        rows
    }
}

/// Each lane's row times its weights.
#[inline(always)]
fn weighted<S: Simd>(rows: &[[f32; 4]; LANES], weights: &[Floats<S>; 4]) -> Floats<S> {
    let (simd, all) = (weights[0].simd, rows.as_flattened());
    let (even, odd) =
        Floats::from_slice(simd, &all[..16]).deinterleave(Floats::from_slice(simd, &all[16..32]));
    let (later_even, later_odd) =
        Floats::from_slice(simd, &all[32..48]).deinterleave(Floats::from_slice(simd, &all[48..]));
    let ((a, c), (b, d)) = (even.deinterleave(later_even), odd.deinterleave(later_odd));
    a.mul_add(weights[0], b * weights[1]) + c.mul_add(weights[2], d * weights[3])
}

#[test]
fn every_lane_has_the_scalar_gradient() {
    use glam::{DVec3, Vec3};

    let axes =
        [Axis::uniform(5, 0.5), Axis::uniform(4, 0.7).widened(9.0, 0.2), Axis::uniform(6, 1.0)];
    let mut random = fastrand::Rng::with_seed(1);
    let values: Vec<_> =
        (0..axes.map(Axis::len).iter().product()).map(|_: usize| random.f32()).collect();
    let spline = Spline::through(DVec3::ONE, axes, 2.0, crate::poisson::HugeVec::copy_of(&values));
    let (extent, frame) = (spline.extent(), Frame::around(spline.extent()));
    let half = ((extent.max - extent.min) / 2.0 / frame.scale).as_vec3();
    fearless_simd::dispatch!(crate::simd::simd_level(), simd => for _ in 0..20 {
        let mut at = Vectors::zero(simd);
        for lane in 0..LANES {
            at.set_lane(lane, half * Vec3::from([(); 3].map(|()| 2.2 * random.f32() - 1.1)));
        }
        let found = spline.gradients(&at, 0xffff, frame, -3.0);
        for lane in 0..LANES {
            let expected = -3.0 * spline.at(frame.scene_from_local(at.lane(lane))).1;
            assert!(found.lane(lane).as_dvec3().distance(expected) < 1e-3, "{expected}");
        }
    });
}
