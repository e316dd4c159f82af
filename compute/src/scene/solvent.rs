//! The salt water round a molecule.

use std::fmt;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::units::{ChargeUnit, EPSILON_0};

/// In J/K.
const BOLTZMANN: f64 = 1.380_649e-23;
/// The molecules in a mole.
pub const AVOGADRO: f64 = 6.022_140_76e23;

/// What surrounds a molecule.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Medium {
    /// Nothing: the field is Coulomb's.
    #[default]
    Vacuum,
    /// A dielectric with dissolved salt, outside the solvent-excluded surface of the atoms.
    Water,
}

/// A molecule's surroundings. The numbers have no effect in a vacuum.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default = "Solvent::saline", deny_unknown_fields)]
pub struct Solvent {
    /// Whether there is any solvent.
    pub medium: Medium,
    /// The concentration of a 1:1 salt, in mol/L.
    pub salt: f64,
    /// In kelvins.
    pub temperature: f64,
    /// The solvent's relative permittivity.
    pub permittivity: f64,
    /// The molecule's.
    pub solute_permittivity: f64,
    /// Whether the ions follow Boltzmann's distribution itself, and not its linear term.
    pub nonlinear: bool,
}

impl Default for Solvent {
    fn default() -> Self {
        Self { medium: Medium::Vacuum, ..Self::SALINE }
    }
}

/// Why a scene can't be put in its solvent.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum SolventError {
    /// One of the solvent's numbers is outside its range.
    #[error("the {name} must be from {} to {}, and is {value}", range.start(), range.end())]
    OutOfRange {
        /// With its unit.
        name: &'static str,
        /// What was given.
        value: f64,
        /// What is allowed.
        range: RangeInclusive<f64>,
    },
    /// The charge with this number, counted from 1, has a radius that is negative or not finite.
    #[error("charge {0} needs a radius of zero or more")]
    BadRadius(usize),
    /// There are more radii than charges.
    #[error("there are {radii} radii for {charges} charges")]
    RadiusCount {
        /// How many radii there are.
        radii: usize,
        /// How many charges there are.
        charges: usize,
    },
    /// No charge has a radius.
    #[error("a molecule in water needs its atoms' radii, and this has none; use a PQR file")]
    NoRadii,
    /// The scene has something other than atoms, as named.
    #[error("a molecule in water can't have {0}; make its medium a vacuum")]
    NotAtoms(&'static str),
    /// The same, in a scene whose potential is given.
    #[error("a potential from a grid is the whole field, so its scene can't have {0}")]
    BesideGrid(&'static str),
}

impl Solvent {
    /// Water at 25 °C with 0.15 M salt, round a molecule of permittivity 2.
    pub const SALINE: Self = Self {
        medium: Medium::Water,
        salt: 0.15,
        temperature: 298.15,
        permittivity: 78.54,
        solute_permittivity: 2.0,
        nonlinear: false,
    };
    /// The concentrations allowed, in mol/L.
    pub const SALTS: RangeInclusive<f64> = 0.0..=5.0;
    /// The temperatures allowed, in kelvins.
    pub const TEMPERATURES: RangeInclusive<f64> = 200.0..=500.0;
    /// The permittivities allowed. The solute's may not exceed the solvent's.
    pub const PERMITTIVITIES: RangeInclusive<f64> = 1.0..=200.0;

    /// A file that describes a solvent means water, unless it says otherwise.
    fn saline() -> Self {
        Self::SALINE
    }

    /// kT/e in volts.
    pub fn thermal_voltage(&self) -> f64 {
        BOLTZMANN * self.temperature / ChargeUnit::Elementary.coulombs()
    }

    /// The distance in metres over which the salt screens a charge. With no salt it is infinite.
    pub fn debye_length(&self) -> f64 {
        let ions = 2.0 * self.salt * 1e3 * AVOGADRO * ChargeUnit::Elementary.coulombs();
        (self.permittivity * EPSILON_0 * self.thermal_voltage() / ions).sqrt()
    }

    pub(super) fn validate(&self) -> Result<(), SolventError> {
        let solute = *Self::PERMITTIVITIES.start()..=self.permittivity;
        [
            ("salt in mol/L", self.salt, Self::SALTS),
            ("temperature in K", self.temperature, Self::TEMPERATURES),
            ("solvent's permittivity", self.permittivity, Self::PERMITTIVITIES),
            ("solute's permittivity", self.solute_permittivity, solute),
        ]
        .into_iter()
        .find(|(_, value, range)| !range.contains(value))
        .map_or(Ok(()), |(name, value, range)| Err(SolventError::OutOfRange { name, value, range }))
    }
}

/// Names the medium, as "water with 0.15 M salt".
impl fmt::Display for Solvent {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let usual = Self::SALINE;
        match self.medium {
            Medium::Vacuum => return write!(out, "vacuum"),
            Medium::Water if self.permittivity == usual.permittivity => write!(out, "water")?,
            Medium::Water => write!(out, "a solvent of permittivity {}", self.permittivity)?,
        }
        match self.salt {
            0.0 => write!(out, " with no salt")?,
            salt => write!(out, " with {salt} M salt")?,
        }
        if self.temperature != usual.temperature {
            write!(out, " at {} K", self.temperature)?;
        }
        if self.solute_permittivity != usual.solute_permittivity {
            write!(out, ", solute permittivity {}", self.solute_permittivity)?;
        }
        write!(out, "{}", if self.nonlinear { ", nonlinear" } else { "" })
    }
}
