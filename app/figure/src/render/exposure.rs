//! Automatic exposure for the density look.

use shaders::layout::{DENSITY_UNIT, LOOK_DENSITY, Uniforms};

use super::gpu::RenderError;
use super::rasteriser::Rasteriser;

/// The fraction of non-empty pixels below the knee, where the tone curve is still about linear.
const KNEE_QUANTILE: f32 = 0.3;
/// The fraction of non-empty pixels below the top of the ramp.
const WHITE_QUANTILE: f32 = 0.999;
/// An even field lies a third of the way up the ramp instead of filling the picture with its top.
const MIN_CONTRAST: f32 = 7.0;

/// The two densities that fix the tone curve: linear below `knee`, logarithmic up to `white`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Exposure {
    knee: f32,
    white: f32,
}

impl Exposure {
    fn is_needed(u: &Uniforms) -> bool {
        u.look == LOOK_DENSITY
    }

    /// Measures what has been drawn so far. Other looks need no exposure, and cost nothing here.
    pub(super) fn measure(
        rasteriser: &mut dyn Rasteriser,
        u: &Uniforms,
    ) -> Result<Self, RenderError> {
        Ok(Self::of(if Self::is_needed(u) { rasteriser.sample_density(u)? } else { Vec::new() }))
    }

    /// Uses quantiles, so the picture keeps its brightness however many of its lines are drawn.
    fn of(mut samples: Vec<u32>) -> Self {
        samples.retain(|&sample| sample != 0);
        let mut quantile = |fraction: f32| match samples.len().checked_sub(1) {
            Some(last) => *samples.select_nth_unstable((last as f32 * fraction) as usize).1 as f32,
            None => 0.0,
        };
        let knee = quantile(KNEE_QUANTILE).max(DENSITY_UNIT / 4.0);
        Self { knee, white: quantile(WHITE_QUANTILE).max(knee * MIN_CONTRAST) }
    }

    /// For the same lines drawn `factor` times larger, which spreads them thinner.
    pub fn enlarged(self, factor: f32) -> Self {
        Self { knee: self.knee / factor, white: self.white / factor }
    }

    pub(super) fn applied_to(self, u: &Uniforms) -> Uniforms {
        let tone_gain = (1.0 + self.white / self.knee).log2().recip();
        Uniforms { tone_knee: self.knee.recip(), tone_gain, ..*u }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tone(samples: &[u32], density: u32) -> f32 {
        let u = Exposure::of(samples.to_vec()).applied_to(&Uniforms::default());
        u.tone_gain * (1.0 + density as f32 * u.tone_knee).log2()
    }

    #[test]
    fn a_hundred_times_the_lines_give_the_same_tones() {
        let few: Vec<u32> = (0..2000).map(|index| index * index / 10).collect();
        let many: Vec<u32> = few.iter().map(|density| density * 100).collect();
        for index in [50, 700, 1999] {
            assert!((tone(&few, few[index]) - tone(&many, many[index])).abs() < 1e-4);
        }
    }

    #[test]
    fn even_and_empty_pictures_get_a_usable_curve() {
        assert!((tone(&[5000; 100], 5000) - 1.0 / 3.0).abs() < 1e-4);
        assert!((0.1..1.0).contains(&tone(&[0; 100], DENSITY_UNIT as u32)));
    }
}
