//! Fitting a spline, and reading it at one point.

use glam::{DVec3, Vec4};
use rayon::prelude::*;

use crate::poisson::HugeVec;
use crate::scene::Extent;

/// Evenly spaced nodes, with a margin on each side in which the steps grow as a hyperbolic cosine.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Axis {
    /// The evenly spaced nodes, of which the first is at zero.
    pub core: usize,
    pub step: f64,
    pub margin: usize,
    /// The logarithm of the ratio that the margin's steps tend to.
    pub growth: f64,
}

impl Axis {
    pub fn uniform(core: usize, step: f64) -> Self {
        Self { core, step, margin: 0, growth: 0.0 }
    }

    /// With margins at least `width` wide.
    pub fn widened(self, width: f64, growth: f64) -> Self {
        let margin = ((width * growth / self.step).asinh() / growth).ceil() as usize;
        Self { margin, growth, ..self }
    }

    pub fn len(self) -> usize {
        self.core + 2 * self.margin
    }

    /// The coordinate at an index, which need not be whole.
    pub fn position(self, index: f64) -> f64 {
        let steps = index - self.margin as f64;
        let in_core = steps.clamp(0.0, (self.core - 1) as f64);
        let beyond = (self.growth * (steps - in_core)).sinh();
        self.step * if beyond == 0.0 { steps } else { in_core + beyond / self.growth }
    }

    /// The index at a coordinate, and its derivative.
    #[inline]
    fn index(self, at: f64) -> (f64, f64) {
        let rate = self.step.recip();
        let steps = at * rate;
        let in_core = steps.clamp(0.0, (self.core - 1) as f64);
        let beyond = self.growth * (steps - in_core);
        if beyond == 0.0 {
            return (self.margin as f64 + steps, rate);
        }
        let stretch = (1.0 + beyond * beyond).sqrt();
        let asinh = (beyond.abs() + stretch).ln().copysign(beyond);
        (self.margin as f64 + in_core + asinh / self.growth, rate / stretch)
    }

    /// The first of the four nodes that count at a coordinate, their weights, those of the derivative,
    /// and a factor on the latter. A coordinate off the axis counts as its end.
    #[inline(always)]
    fn weights(self, at: f64) -> (usize, Vec4, Vec4, f64) {
        let ((index, rate), last) = (self.index(at), self.len() - 2);
        let cell = (index as usize).min(last);
        let t = ((index - cell as f64) as f32).clamp(0.0, 1.0);
        let (s, t2) = (1.0 - t, t * t);
        let middle = |t: f32| (3.0 * t - 6.0) * t * t + 4.0;
        let values = Vec4::new(s * s * s, middle(t), middle(s), t2 * t) * (1.0 / 6.0);
        let slopes = Vec4::new(-s * s, 3.0 * t2 - 4.0 * t, (4.0 - 3.0 * s) * s, t2);
        // Past an end the coefficients continue in a straight line.
        let at_start = |w: Vec4| Vec4::new(w.y + 2.0 * w.x, w.z - w.x, w.w, 0.0);
        let at_end = |w: Vec4| Vec4::new(0.0, w.x, w.y - w.w, w.z + 2.0 * w.w);
        match cell {
            0 => (0, at_start(values), at_start(slopes), rate / 2.0),
            _ if cell == last => (cell - 2, at_end(values), at_end(slopes), rate / 2.0),
            _ => (cell - 1, values, slopes, rate / 2.0),
        }
    }
}

/// Each axis has at least four nodes, and x runs fastest.
#[derive(serde::Serialize, serde::Deserialize)]
pub(crate) struct Spline {
    /// The first evenly spaced node.
    pub origin: DVec3,
    pub axes: [Axis; 3],
    /// What a coefficient of 1 stands for.
    pub unit: f64,
    pub coefficients: HugeVec<f32>,
}

impl std::fmt::Debug for Spline {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Spline").field("axes", &self.axes).finish_non_exhaustive()
    }
}

impl Spline {
    /// The natural spline that has these values at the nodes.
    pub fn through(origin: DVec3, axes: [Axis; 3], unit: f64, mut values: HugeVec<f32>) -> Self {
        let [columns, rows, _] = axes.map(Axis::len);
        values.par_chunks_mut(columns * rows).for_each(|layer| {
            // The rows of a layer are filtered side by side, since each is one chain of dependence.
            prefilter(columns, |to, from, own, other| {
                let rows = layer.chunks_exact_mut(columns);
                rows.for_each(|row| row[to] = own * row[to] + other * row[from]);
            });
            prefilter_rows(layer.chunks_mut(columns).collect());
        });
        let mut sheets: Vec<Vec<_>> = (0..rows).map(|_| Vec::new()).collect();
        values.chunks_mut(columns).enumerate().for_each(|(k, row)| sheets[k % rows].push(row));
        sheets.into_par_iter().for_each(prefilter_rows);
        Self { origin, axes, unit, coefficients: values }
    }

    /// The box round its nodes.
    pub fn extent(&self) -> Extent {
        let [min, max] = [0.0, 1.0].map(|part| {
            let along = self.axes.map(|axis| axis.position(part * (axis.len() - 1) as f64));
            self.origin + DVec3::from(along)
        });
        Extent { min, max }
    }

    /// The value and the gradient at a point of the grid.
    #[inline]
    pub fn at(&self, at: DVec3) -> (f64, DVec3) {
        let at = at - self.origin;
        let (x, wx, dx, x_rate) = self.axes[0].weights(at.x);
        let (y, wy, dy, y_rate) = self.axes[1].weights(at.y);
        let (z, wz, dz, z_rate) = self.axes[2].weights(at.z);
        let coefficients: &[f32] = &self.coefficients;
        let (columns, rows) = (self.axes[0].len(), self.axes[1].len());
        let row = |j: usize, k: usize| {
            Vec4::from_slice(&coefficients[x + columns * (y + j + rows * (z + k))..])
        };
        // Without this offset, rounding would give a gradient to a large constant.
        let offset = row(1, 1).y;
        let [mut value, mut along_y, mut along_z] = [Vec4::ZERO; 3];
        for k in 0..4 {
            let [mut in_layer, mut slope] = [Vec4::ZERO; 2];
            for j in 0..4 {
                let row = row(j, k) - offset;
                (in_layer, slope) = (in_layer + row * wy[j], slope + row * dy[j]);
            }
            value += in_layer * wz[k];
            along_y += slope * wz[k];
            along_z += in_layer * dz[k];
        }
        let gradient = [value.dot(dx), along_y.dot(wx), along_z.dot(wx)].map(f64::from);
        let gradient = DVec3::from(gradient) * DVec3::new(x_rate, y_rate, z_rate);
        ((f64::from(offset) + f64::from(value.dot(wx))) * self.unit, gradient * self.unit)
    }
}

/// Turns `count` values into coefficients by solving c₋ + 4c + c₊ = 6f with the ends unchanged, by
/// Thomas's algorithm. `combine(to, from, a, b)` must set item `to` to a × itself + b × item `from`.
fn prefilter(count: usize, mut combine: impl FnMut(usize, usize, f32, f32)) {
    let mut factors = vec![0.0; count];
    for k in 1..count - 1 {
        factors[k] = 1.0 / (4.0 - factors[k - 1]);
        combine(k, k - 1, 6.0 * factors[k], -factors[k]);
    }
    (1..count - 1).rev().for_each(|k| combine(k, k + 1, 1.0, -factors[k]));
}

/// Filters across rows of one length.
fn prefilter_rows(mut rows: Vec<&mut [f32]>) {
    prefilter(rows.len(), |to, from, own, other| {
        let [to, from] = rows.get_disjoint_mut([to, from]).expect("the rows differ");
        to.iter_mut().zip(&**from).for_each(|(to, from)| *to = own * *to + other * *from);
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spline_of(axes: [Axis; 3], function: impl Fn(DVec3) -> f64) -> Spline {
        let [xs, ys, zs] = axes.map(|it| (0..it.len()).map(move |k| it.position(k as f64)));
        let rows = zs.flat_map(|z| ys.clone().map(move |y| (y, z)));
        let nodes = rows.flat_map(|(y, z)| xs.clone().map(move |x| DVec3::new(x, y, z)));
        let values: Vec<_> = nodes.map(|at| function(at) as f32).collect();
        Spline::through(DVec3::ZERO, axes, 1.0, HugeVec::copy_of(&values))
    }

    #[test]
    fn a_linear_function_is_exact_up_to_the_grids_faces() {
        let slope = DVec3::new(1.0, -2.0, 0.5);
        let axes = [Axis::uniform(4, 0.5), Axis::uniform(5, 1.0), Axis::uniform(7, 0.25)];
        let spline = spline_of(axes, |at| 3.0 + slope.dot(at));
        for at in [0.0, 0.1, 0.5, 0.93, 1.0].map(|t| spline.extent().max * t) {
            let (value, gradient) = spline.at(at);
            assert!((value - 3.0 - slope.dot(at)).abs() < 1e-5 && gradient.distance(slope) < 1e-5);
        }
    }

    #[test]
    fn a_smooth_function_is_followed_through_the_margins() {
        let centre = DVec3::new(2.0, 2.5, 1.0);
        let bump = |at: DVec3| (4.0 + at.distance_squared(centre)).powf(-0.5);
        let spline = spline_of([Axis::uniform(9, 0.5).widened(60.0, 0.2); 3], bump);
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let at = DVec3::from_array([(); 3].map(|()| (random.f64() - 0.5) * 40.0));
            let (value, gradient) = spline.at(at);
            let expected = (centre - at) * bump(at).powi(3);
            assert!((value / bump(at) - 1.0).abs() < 1e-3);
            assert!(gradient.distance(expected) < 5e-3 * expected.length());
        }
    }
}
