//! One error-estimating step of an ordinary differential equation, in f64.

use glam::DVec3;

/// Dormand and Prince's 5(4) pair. The last row is the step itself.
const STAGES: [&[f64]; 6] = [
    &[1. / 5.],
    &[3. / 40., 9. / 40.],
    &[44. / 45., -56. / 15., 32. / 9.],
    &[19372. / 6561., -25360. / 2187., 64448. / 6561., -212. / 729.],
    &[9017. / 3168., -355. / 33., 46732. / 5247., 49. / 176., -5103. / 18656.],
    &[35. / 384., 0., 500. / 1113., 125. / 192., -2187. / 6784., 11. / 84.],
];
const ERROR: [f64; 7] =
    [71. / 57600., 0., -71. / 16695., 71. / 1920., -17253. / 339_200., 22. / 525., -1. / 40.];

/// A state and its rate of change.
#[derive(Clone, Copy)]
pub(super) struct Phase<const N: usize> {
    pub state: [DVec3; N],
    pub rate: [DVec3; N],
}

impl<const N: usize> Phase<N> {
    /// The phase after `step`, and the error of each part of it. None if `rate` fails on the way.
    pub fn advance(
        &self,
        step: f64,
        rate: impl Fn([DVec3; N]) -> Option<[DVec3; N]>,
    ) -> Option<(Self, [f64; N])> {
        let (mut rates, mut state) = ([self.rate; 7], self.state);
        let blend = |rates: &[[DVec3; N]], weights: &[f64], part: usize| {
            weights.iter().zip(rates).map(|(weight, rate)| rate[part] * *weight).sum::<DVec3>()
                * step
        };
        for (stage, weights) in STAGES.iter().enumerate() {
            state = std::array::from_fn(|part| self.state[part] + blend(&rates, weights, part));
            rates[stage + 1] = rate(state)?;
        }
        let errors = std::array::from_fn(|part| blend(&rates, &ERROR, part).length());
        Some((Self { state, rate: rates[6] }, errors))
    }
}

/// What to multiply a step by, given its error as a share of what is allowed.
pub(super) fn growth(error_share: f64) -> f64 {
    if error_share.is_nan() { 0.2 } else { (0.85 * error_share.powf(-0.2)).clamp(0.2, 5.0) }
}

/// The cubic through two points with the given slopes, at `t` from 0 to 1.
pub(super) fn hermite(from: (DVec3, DVec3), to: (DVec3, DVec3), t: f64) -> DVec3 {
    let (chord, s) = (to.0 - from.0, 1.0 - t);
    from.0 + chord * t + ((from.1 - chord) * s - (to.1 - chord) * t) * (s * t)
}
