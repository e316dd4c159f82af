//! Units that a file or a user has named, as against those that are merely the default.

use anyhow::{Result, bail};
use compute::scene::{ChargeUnit, LengthUnit, Units};
use serde::{Deserialize, Serialize};

/// A unit of length and one of charge, either of which may be left unsaid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StatedUnits {
    pub length: Option<LengthUnit>,
    pub charge: Option<ChargeUnit>,
}

impl StatedUnits {
    /// A file's units, completed by those that the user has `given`. The two must not disagree.
    pub(crate) fn completed_by(self, given: Self) -> Result<Self> {
        let lengths = [self.length, given.length].map(|unit| unit.map(LengthUnit::symbol));
        let charges = [self.charge, given.charge].map(|unit| unit.map(ChargeUnit::symbol));
        for (what, symbols) in [("length", lengths), ("charge", charges)] {
            if let [Some(own), Some(given)] = symbols
                && own != given
            {
                bail!(
                    "its {what}s are in {own}, not {given}; --{what}-unit is for an input that \
                     states no unit"
                );
            }
        }
        Ok(self.or(given))
    }

    /// Takes from `other` what is unsaid here.
    pub(crate) fn or(self, other: Self) -> Self {
        Self { length: self.length.or(other.length), charge: self.charge.or(other.charge) }
    }
}

impl From<Units> for StatedUnits {
    fn from(Units { length, charge }: Units) -> Self {
        Self { length: Some(length), charge: Some(charge) }
    }
}

impl From<StatedUnits> for Units {
    fn from(StatedUnits { length, charge }: StatedUnits) -> Self {
        Self { length: length.unwrap_or_default(), charge: charge.unwrap_or_default() }
    }
}
