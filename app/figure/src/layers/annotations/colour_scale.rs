//! From potentials and field strengths to colours.

use compute::scene::Scene;
use document::notation::round_step;
use document::view::{ColourRamp, Colours, Theme};

use crate::canvas::{Colour, Ramp, RampUse};
use crate::layers::context::thermal_voltage;

/// Both quantities grow without bound at a charge, so the top of a scale clips this fraction of the
/// values.
const CLIPPED_FRACTION: f32 = 0.006;

/// Strengths this far below the top are noise, such as the solver's residual inside a shield.
const NOISE: f32 = 3e-5;

#[derive(Clone, Copy, Debug)]
pub struct ColourScale {
    pub(super) ramp: &'static Ramp,
    pub(super) is_potential: bool,
    warp: Warp,
    pub low: f32,
    pub high: f32,
    /// Where the ramp starts, and its length, in warped values.
    start: f32,
    span: f32,
    /// The volts in kT/e, if that is the bar's unit.
    pub(super) thermal: Option<f32>,
}

/// The function of a value that goes evenly along the ramp.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Warp {
    Linear,
    Logarithm,
    /// About linear up to this size, and logarithmic beyond.
    Asinh(f32),
}

impl Warp {
    #[inline]
    fn of(self, value: f32) -> f32 {
        match self {
            Self::Linear => value,
            Self::Logarithm => value.ln(),
            Self::Asinh(knee) => (value / knee).asinh(),
        }
    }
}

impl ColourScale {
    /// One that uses the whole ramp.
    fn new(ramp: &'static Ramp, is_potential: bool, warp: Warp, [low, high]: [f32; 2]) -> Self {
        let (start, span) = (warp.of(low), warp.of(high) - warp.of(low));
        Self { ramp, is_potential, warp, low, high, start, span, thermal: None }
    }

    /// With zero in the middle of the ramp.
    fn centred(self) -> Self {
        let half_span = self.warp.of(self.high.max(-self.low));
        Self { start: -half_span, span: 2.0 * half_span, ..self }
    }

    fn reversed_if(self, reverse: bool) -> Self {
        if reverse {
            Self { start: self.start + self.span, span: -self.span, ..self }
        } else {
            self
        }
    }

    /// A logarithmic scale that suits these values in V/m, unless none is above zero.
    pub fn of_strength(ramp: &'static Ramp, values: impl Iterator<Item = f32>) -> Option<Self> {
        let values = sorted(values.filter(|&value| value > 0.0));
        let mut high = quantile(&values, 1.0 - CLIPPED_FRACTION)?;
        let above_noise = values.partition_point(|&value| value < high * NOISE);
        let mut low = quantile(&values[above_noise..], CLIPPED_FRACTION)?;
        if high < low * 2.0 {
            (low, high) = (low / 1.5, high * 1.5);
        }
        Some(Self::new(ramp, false, Warp::Logarithm, [low, high]))
    }

    /// A scale with zero volts in the middle of its ramp: linear there, and logarithmic far out. For a
    /// molecule red is negative, and in water the ends are the usual ±5 kT/e.
    pub fn of_potential(
        ramp: &'static Ramp,
        scene: &Scene,
        theme: Theme,
        values: impl Iterator<Item = f32>,
    ) -> Option<Self> {
        let scale = match thermal_voltage(scene).map(|volts| volts as f32) {
            Some(unit) => Self {
                thermal: Some(unit),
                ..Self::new(ramp, true, Warp::Asinh(1.5 * unit), [-5.0 * unit, 5.0 * unit])
            },
            None => Self::fitted(ramp, values)?,
        };
        Some(scale.reversed_if(scene.is_molecular() && theme != Theme::Print))
    }

    fn fitted(ramp: &'static Ramp, values: impl Iterator<Item = f32>) -> Option<Self> {
        let values = sorted(values);
        let low = quantile(&values, CLIPPED_FRACTION / 2.0)?;
        let high = quantile(&values, 1.0 - CLIPPED_FRACTION / 2.0)?;
        let top = high.max(-low);
        let typical = quantile(&sorted(values.iter().map(|value| value.abs())), 0.7)?;
        let warp = Warp::Asinh(typical.max(top * 1e-3));
        (top > 0.0).then(|| Self::new(ramp, true, warp, [low.min(0.0), high.max(0.0)]).centred())
    }

    /// With whatever the author has chosen in place of its own ramp, range and spacing. A chosen
    /// range gives the same colours in any picture.
    pub fn chosen(self, colours: &Colours, theme: Theme, usage: RampUse) -> Self {
        let given = if self.is_potential { colours.potential } else { colours.strength };
        let [low, high] = given.map_or([self.low, self.high], |ends| ends.map(|end| end as f32));
        let warp = match self.warp {
            _ if colours.linear => Warp::Linear,
            _ if given.is_none() => self.warp,
            Warp::Logarithm if low.is_normal() => Warp::Logarithm,
            _ => Warp::Asinh(high.max(-low) / 5.0),
        };
        let ramp = Ramp::chosen(colours.ramp, theme, usage).unwrap_or(self.ramp);
        let scale =
            Self { thermal: self.thermal, ..Self::new(ramp, self.is_potential, warp, [low, high]) };
        match colours.ramp {
            ColourRamp::Auto | ColourRamp::BlueRed | ColourRamp::PurpleOrange
                if self.is_potential =>
            {
                scale.centred().reversed_if(self.span < 0.0)
            }
            _ => scale,
        }
    }

    pub fn is_noise(&self, strength: f32) -> bool {
        strength < self.high * NOISE
    }

    /// How far along the ramp a value lies.
    #[inline]
    pub fn normalise(&self, value: f32) -> f32 {
        (self.warp.of(value.clamp(self.low, self.high)) - self.start) / self.span
    }

    #[inline]
    pub fn colour(&self, value: f32) -> Colour {
        self.ramp.at(self.normalise(value))
    }

    /// As [`Self::colour`], from so few that neighbouring strokes can often share one.
    pub fn coarse_colour(&self, value: f32) -> Colour {
        self.ramp.at((self.normalise(value) * 64.0).round() / 64.0)
    }

    /// Values that are round in the bar's unit, at least this fraction of the bar apart.
    pub(super) fn ticks(&self, gap: f32) -> Vec<f32> {
        let unit = self.thermal.unwrap_or(1.0);
        let (low, high) = (self.low / unit, self.high / unit);
        let least = if let Warp::Asinh(knee) = self.warp { 0.3 * knee / unit } else { low };
        let top = high.max(-low).log10().floor() as i32;
        let round = [1.0, 2.0, 5.0, 3.0, 1.5, 7.0].into_iter().flat_map(|lead| {
            let powers = (top - 6..=top).rev();
            powers.map(move |power| lead * 10f32.powi(power)).filter(move |&v| v >= least)
        });
        let step =
            round_step(f64::from((high - low) * gap * 2.6).min(f64::from(high - low) / 2.0)) as f32;
        let even =
            ((low / step).floor() as i64..=(high / step).ceil() as i64).map(|k| k as f32 * step);
        let is_narrow = low * high > 0.0 && (low / high).ln().abs() < 1.0;
        let candidates: Vec<f32> = match self.warp == Warp::Linear || is_narrow {
            true => even.collect(),
            false => [0.0].into_iter().chain(round.flat_map(|value| [value, -value])).collect(),
        };
        let gap = gap * (self.normalise(self.high) - self.normalise(self.low)).abs();
        let (slack, mut ticks) = (1e-6 * high.max(-low), Vec::new());
        for value in candidates.into_iter().filter(|it| (low - slack..=high + slack).contains(it)) {
            let place = self.normalise(value * unit);
            if ticks.iter().all(|&other| (self.normalise(other) - place).abs() >= gap) {
                ticks.push(value * unit);
            }
        }
        ticks
    }
}

fn sorted(values: impl Iterator<Item = f32>) -> Vec<f32> {
    let mut values: Vec<f32> = values.filter(|value| value.is_finite()).collect();
    values.sort_unstable_by(f32::total_cmp);
    values
}

/// Counted from the nearer end, so that opposite shares of opposite values agree exactly.
fn quantile(sorted: &[f32], t: f32) -> Option<f32> {
    let last = sorted.len().checked_sub(1)?;
    let inwards = (t.min(1.0 - t) * last as f32).round() as usize;
    Some(sorted[if t < 0.5 { inwards } else { last - inwards }])
}
