//! The Dormand–Prince 5(4) embedded Runge–Kutta method, in f64.
//!
//! It assumes an autonomous system whose state is a few vectors. The last stage of a step is the
//! first of the next (FSAL), so a state carries its derivative.

use glam::DVec3;

/// The Butcher tableau. The last row is the fifth-order solution.
const STAGES: [&[f64]; 6] = [
    &[1. / 5.],
    &[3. / 40., 9. / 40.],
    &[44. / 45., -56. / 15., 32. / 9.],
    &[19372. / 6561., -25360. / 2187., 64448. / 6561., -212. / 729.],
    &[9017. / 3168., -355. / 33., 46732. / 5247., 49. / 176., -5103. / 18656.],
    &[35. / 384., 0., 500. / 1113., 125. / 192., -2187. / 6784., 11. / 84.],
];
/// The weights of the difference between the fifth- and fourth-order solutions.
const ERROR: [f64; 7] =
    [71. / 57600., 0., -71. / 16695., 71. / 1920., -17253. / 339_200., 22. / 525., -1. / 40.];

/// A state and its rate of change.
#[derive(Clone, Copy, Debug)]
pub(crate) struct OdeState<const N: usize> {
    pub value: [DVec3; N],
    pub rate: [DVec3; N],
}

#[derive(Clone, Copy)]
pub(crate) struct Step<const N: usize> {
    pub next: OdeState<N>,
    /// The length of the local error estimate of each vector.
    pub error: [f64; N],
}

impl<const N: usize> OdeState<N> {
    /// One step. None if `rate` fails at any stage.
    pub fn advance(
        &self,
        step: f64,
        rate: impl Fn([DVec3; N]) -> Option<[DVec3; N]>,
    ) -> Option<Step<N>> {
        let (mut rates, mut value) = ([self.rate; 7], self.value);
        let blend = |rates: &[[DVec3; N]], weights: &[f64], part: usize| {
            weights.iter().zip(rates).map(|(w, rate)| rate[part] * *w).sum::<DVec3>() * step
        };
        for (stage, weights) in STAGES.iter().enumerate() {
            value = std::array::from_fn(|part| self.value[part] + blend(&rates, weights, part));
            rates[stage + 1] = rate(value)?;
        }
        let error = std::array::from_fn(|part| blend(&rates, &ERROR, part).length());
        Some(Step { next: Self { value, rate: rates[6] }, error })
    }
}

/// What to multiply the step size by, given the ratio of its error to the tolerance.
pub(crate) fn step_factor(error_ratio: f64) -> f64 {
    if error_ratio.is_nan() { 0.2 } else { (0.85 * error_ratio.powf(-0.2)).clamp(0.2, 5.0) }
}

/// The cubic Hermite curve between two points with the given slopes, at `t` from 0 to 1.
pub(crate) fn hermite([from, to]: [DVec3; 2], slopes: [DVec3; 2], t: f64) -> DVec3 {
    let (chord, s) = (to - from, 1.0 - t);
    from + chord * t + ((slopes[0] - chord) * s - (slopes[1] - chord) * t) * (s * t)
}
