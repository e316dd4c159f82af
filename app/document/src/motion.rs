//! How a scene moves: the times of a lecture's steps, and the sweep of one number.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use compute::scene::SourceId;
use serde::{Deserialize, Deserializer, Serialize, de};

/// A scene file's `[timing]` table, in seconds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Timing {
    /// How long an animation stays on a step.
    #[serde(deserialize_with = "seconds")]
    pub hold: f64,
    /// How long the picture takes to reach a step from the one before.
    #[serde(deserialize_with = "seconds")]
    pub glide: f64,
}

impl Timing {
    pub const SECONDS: RangeInclusive<f64> = 0.0..=600.0;
}

impl Default for Timing {
    fn default() -> Self {
        Self { hold: 2.5, glide: 1.5 }
    }
}

fn seconds<'de, D: Deserializer<'de>>(from: D) -> Result<f64, D::Error> {
    let seconds = Some(f64::deserialize(from)?).filter(|it| Timing::SECONDS.contains(it));
    seconds.ok_or_else(|| de::Error::custom("expected from 0 to 600 seconds"))
}

/// A scene file's `[sweep]` table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sweep {
    /// The [path](crate::parameter) of the number that changes. Empty, nothing is swept.
    pub vary: String,
    /// What the slider and the plot call it, in markup. Empty, it is named after its path.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub label: String,
    pub from: f64,
    pub to: f64,
    /// What is plotted against it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reading: Option<Reading>,
    /// How many values the reading is taken at.
    #[serde(deserialize_with = "points")]
    pub points: u32,
}

impl Default for Sweep {
    fn default() -> Self {
        let (vary, label) = Default::default();
        Self { vary, label, from: 0.0, to: 0.0, reading: None, points: 41 }
    }
}

fn points<'de, D: Deserializer<'de>>(from: D) -> Result<u32, D::Error> {
    let points = Some(u32::deserialize(from)?).filter(|it| Sweep::POINTS.contains(it));
    points.ok_or_else(|| de::Error::custom("expected from 2 to 10000 points"))
}

impl Sweep {
    pub const POINTS: RangeInclusive<u32> = 2..=10_000;

    pub fn is_set(&self) -> bool {
        !self.vary.is_empty()
    }

    /// The value a fraction `t` of the way, without the stray digits of rounding.
    pub fn value(&self, t: f64) -> f64 {
        let value = self.from * (1.0 - t) + self.to * t;
        let is_noise = value.abs() < 1e-13 * self.from.abs().min(self.to.abs());
        if is_noise { 0.0 } else { crate::notation::rounded(value, 14) }
    }

    /// Follows the removal of the objects at the sorted indices `removed` from a scene file's
    /// `list`. If what is swept or read goes, so does the sweep or its reading.
    pub(crate) fn renumber(&mut self, list: &str, removed: &[usize]) {
        let renumbered = |number: &str| {
            let index = number.parse::<usize>().ok()?.checked_sub(1)?;
            Some(index + 1 - removed.binary_search(&index).err()?)
        };
        self.reading = self.reading.and_then(|reading| {
            let text = reading.to_string();
            let part = |part: &str| match part.parse::<usize>() {
                Ok(_) if reading.list() == list => Some(renumbered(part)?.to_string()),
                _ => Some(part.to_owned()),
            };
            text.split('.').map(part).collect::<Option<Vec<_>>>()?.join(".").parse().ok()
        });
        if let [key, number, rest] = self.vary.splitn(3, '.').collect::<Vec<_>>()[..]
            && key == list
        {
            match renumbered(number) {
                Some(number) => self.vary = format!("{key}.{number}.{rest}"),
                None => *self = Self::default(),
            }
        }
    }
}

/// What a sweep measures. Objects are given by their index, and written by their number from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Reading {
    /// Of the only conductor, or between the only two.
    Capacitance,
    /// An entry of the capacitance matrix.
    Coefficient(usize, usize),
    /// On a conductor.
    Charge(usize),
    /// Of a conductor.
    Voltage(usize),
    Force(SourceId),
    /// Through a Gaussian surface.
    Flux(usize),
    /// At a probe.
    Field(usize),
    /// At a probe.
    Potential(usize),
    Energy,
}

/// The scene file's list that holds a source, and its index there.
pub(crate) fn place_of(source: SourceId) -> (&'static str, usize) {
    let (list, index) = match source {
        SourceId::Charge(k) => ("charge", k),
        SourceId::Shape(k) => ("shape", k),
        SourceId::Conductor(k) => ("conductor", k),
        SourceId::Dielectric(k) => ("dielectric", k),
        SourceId::SpaceCharge(k) => ("space_charge", k),
    };
    (list, index as usize)
}

/// The source at an index of a scene file's list, if that list holds sources.
pub(crate) fn source_in(list: &str, index: usize) -> Option<SourceId> {
    use SourceId::{Charge, Conductor, Dielectric, Shape, SpaceCharge};
    let index = u32::try_from(index).ok()?;
    let all = [Charge, Shape, Conductor, Dielectric, SpaceCharge].map(|kind| kind(index));
    all.into_iter().find(|&source| place_of(source).0 == list)
}

impl Reading {
    /// The scene file's list that its numbers refer to.
    fn list(self) -> &'static str {
        match self {
            Self::Coefficient(..) | Self::Charge(_) | Self::Voltage(_) => "conductor",
            Self::Force(source) => place_of(source).0,
            Self::Flux(_) => "gauss",
            Self::Field(_) | Self::Potential(_) => "probes",
            Self::Capacitance | Self::Energy => "",
        }
    }
}

impl fmt::Display for Reading {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Capacitance => write!(out, "capacitance"),
            Self::Coefficient(i, j) => write!(out, "capacitance.{}.{}", i + 1, j + 1),
            Self::Charge(k) => write!(out, "charge.{}", k + 1),
            Self::Voltage(k) => write!(out, "voltage.{}", k + 1),
            Self::Force(source) => write!(out, "force.{}.{}", self.list(), place_of(source).1 + 1),
            Self::Flux(k) => write!(out, "flux.{}", k + 1),
            Self::Field(k) => write!(out, "field.{}", k + 1),
            Self::Potential(k) => write!(out, "potential.{}", k + 1),
            Self::Energy => write!(out, "energy"),
        }
    }
}

impl FromStr for Reading {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const EXPECTED: &str = "expected a reading: capacitance, capacitance.1.2, energy, charge.N or \
            voltage.N of a conductor, field.N or potential.N at a probe, flux.N through a Gaussian \
            surface, or a force such as force.charge.1 or force.dielectric.1";
        let index = |number: &str| {
            let number = number.parse::<u32>().ok().and_then(|number| number.checked_sub(1));
            number.map(|index| index as usize).ok_or(EXPECTED)
        };
        let of_one = |name, index| match name {
            "charge" => Ok(Self::Charge(index)),
            "voltage" => Ok(Self::Voltage(index)),
            "flux" => Ok(Self::Flux(index)),
            "field" => Ok(Self::Field(index)),
            "potential" => Ok(Self::Potential(index)),
            _ => Err(EXPECTED),
        };
        match text.trim().split('.').collect::<Vec<_>>()[..] {
            ["capacitance"] => Ok(Self::Capacitance),
            ["energy"] => Ok(Self::Energy),
            ["capacitance", i, j] => Ok(Self::Coefficient(index(i)?, index(j)?)),
            ["force", list, k] => source_in(list, index(k)?).map(Self::Force).ok_or(EXPECTED),
            [name] => of_one(name, 0),
            [name, k] => of_one(name, index(k)?),
            _ => Err(EXPECTED),
        }
    }
}

impl TryFrom<String> for Reading {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Reading> for String {
    fn from(reading: Reading) -> Self {
        reading.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sweep_stays_with_its_objects_when_others_are_deleted() {
        let sweep = |vary: &str, reading: &str| Sweep {
            vary: vary.into(),
            reading: reading.parse().ok(),
            ..Sweep::default()
        };
        for (list, removed, left) in [
            ("charge", 0, sweep("charge.1.at.x", "force.charge.2")),
            ("charge", 1, Sweep::default()),
            ("charge", 2, sweep("charge.2.at.x", "")),
            ("probes", 0, sweep("charge.2.at.x", "force.charge.3")),
        ] {
            let mut edited = sweep("charge.2.at.x", "force.charge.3");
            edited.renumber(list, &[removed]);
            assert_eq!(edited, left);
        }
    }
}
