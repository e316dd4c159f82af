//! How potentials and field strengths become colours.

use serde::{Deserialize, Serialize};

/// A scene file's `[layers.colours]` table. It serves the map and the lines alike.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Colours {
    pub ramp: ColourRamp,
    /// Whether equal steps of colour are equal steps of the value, and not equal ratios.
    pub linear: bool,
    /// The ends of the scale in volts. Left out, they suit the picture.
    pub potential: Option<[f64; 2]>,
    /// The same in V/m.
    pub strength: Option<[f64; 2]>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum ColourRamp {
    /// Blue-red for potential and heat for strength, or grey in the print theme.
    #[default]
    Auto,
    BlueRed,
    PurpleOrange,
    Heat,
    GreenBlue,
    Grey,
}

impl Colours {
    /// The largest size of a range's end. Colours are worked out in f32.
    pub const MAX_END: f64 = 1e30;

    /// What is wrong with its ranges, if anything.
    pub fn validation_error(&self) -> Option<&'static str> {
        let rises = |[low, high]: [f64; 2]| {
            let size = low.abs().max(high.abs());
            (1e-30..=Self::MAX_END).contains(&size) && high - low > 1e-5 * size
        };
        if ![self.potential, self.strength].into_iter().flatten().all(rises) {
            Some(
                "a colour range must rise, by more than 0.001%, with ends from 1e-30 to 1e30 in size",
            )
        } else if self.strength.is_some_and(|[low, _]| low < 0.0) {
            Some("a colour range of field strength cannot start below zero")
        } else {
            None
        }
    }

    /// The range of the potential, or else of the strength.
    pub fn range_mut(&mut self, of_potential: bool) -> &mut Option<[f64; 2]> {
        if of_potential { &mut self.potential } else { &mut self.strength }
    }
}
