//! Typed numbers with units, such as "25 cm" or "3 kV/mm", read in the unit of their field.

use std::f64::consts::PI;
use std::ops::RangeInclusive;

use anyhow::{Context, Result, bail, ensure};
use compute::scene::MAGNITUDES;
use compute::scene::{ChargeUnit, EPSILON_0, LengthUnit};
use document::notation::{rounded, short};

use crate::numbers;

/// The powers of metres, kilograms, seconds, coulombs, degrees and pixels.
type Dimension = [i8; 6];

const NUMBER: Dimension = [0; 6];
const LENGTH: Dimension = [1, 0, 0, 0, 0, 0];
const MASS: Dimension = [0, 1, 0, 0, 0, 0];
const TIME: Dimension = [0, 0, 1, 0, 0, 0];
const CHARGE: Dimension = [0, 0, 0, 1, 0, 0];
const ANGLE: Dimension = [0, 0, 0, 0, 1, 0];
const PIXELS: Dimension = [0, 0, 0, 0, 0, 1];
const SPEED: Dimension = [1, 0, -1, 0, 0, 0];
const FORCE: Dimension = [1, 1, -2, 0, 0, 0];
const ENERGY: Dimension = [2, 1, -2, 0, 0, 0];
const POTENTIAL: Dimension = [2, 1, -2, -1, 0, 0];
const CAPACITANCE: Dimension = [-2, -1, 2, 2, 0, 0];
const PERMITTIVITY: Dimension = [-3, -1, 2, 2, 0, 0];
const RESOLUTION: Dimension = [-1, 0, 0, 0, 0, 1];

const KINDS: [(Dimension, &str); 16] = [
    (NUMBER, "a plain number"),
    (LENGTH, "a length"),
    (MASS, "a mass"),
    (TIME, "a time"),
    (CHARGE, "a charge"),
    ([-1, 0, 0, 1, 0, 0], "a charge per length"),
    (ANGLE, "an angle"),
    (PIXELS, "a number of pixels"),
    (SPEED, "a speed"),
    (FORCE, "a force"),
    (ENERGY, "an energy"),
    (POTENTIAL, "a potential"),
    ([1, 1, -2, -1, 0, 0], "a field strength"),
    (CAPACITANCE, "a capacitance"),
    (PERMITTIVITY, "a permittivity"),
    (RESOLUTION, "a resolution"),
];

const INCH: f64 = 0.0254;
const LIGHT_SPEED: f64 = 299_792_458.0;
const ELECTRONVOLT: f64 = 1.602_176_634e-19;
const DALTON: f64 = 1.660_539_068_92e-27;

/// A unit's spellings, its size and its dimension.
type Row = (&'static [&'static str], f64, Dimension);

const TAKE_PREFIXES: [Row; 12] = [
    (&["m"], 1.0, LENGTH),
    (&["g"], 1e-3, MASS),
    (&["Da"], DALTON, MASS),
    (&["eV/c²", "eV/c2", "eV/c^2"], ELECTRONVOLT / (LIGHT_SPEED * LIGHT_SPEED), MASS),
    (&["s"], 1.0, TIME),
    (&["C"], 1.0, CHARGE),
    (&["rad"], 180.0 / PI, ANGLE),
    (&["N"], 1.0, FORCE),
    (&["J"], 1.0, ENERGY),
    (&["eV"], ELECTRONVOLT, ENERGY),
    (&["V"], 1.0, POTENTIAL),
    (&["F"], 1.0, CAPACITANCE),
];

/// Besides the units that a scene can be in.
const OTHERS: [Row; 11] = [
    (&[""], 1.0, NUMBER),
    (&["in", "inch", "inches"], INCH, LENGTH),
    (&["pt"], INCH / 72.0, LENGTH),
    (&["u", "amu"], DALTON, MASS),
    (&["min"], 60.0, TIME),
    (&["h"], 3600.0, TIME),
    (&["°", "º", "deg", "degree", "degrees"], 1.0, ANGLE),
    (&["c"], LIGHT_SPEED, SPEED),
    (&["ε₀", "ε0", "eps0"], EPSILON_0, PERMITTIVITY),
    (&["px"], 1.0, PIXELS),
    (&["dpi", "ppi"], 1.0 / INCH, RESOLUTION),
];

#[rustfmt::skip]
const PREFIXES: [(&str, i32); 27] = [
    ("", 0), ("da", 1), ("h", 2), ("k", 3), ("M", 6), ("G", 9), ("T", 12), ("P", 15), ("E", 18),
    ("Z", 21), ("Y", 24), ("R", 27), ("Q", 30), ("d", -1), ("c", -2), ("m", -3), ("µ", -6),
    ("μ", -6), ("u", -6), ("n", -9), ("p", -12), ("f", -15), ("a", -18), ("z", -21), ("y", -24),
    ("r", -27), ("q", -30),
];

#[derive(Clone, Copy)]
struct Unit {
    size: f64,
    dimension: Dimension,
}

impl Unit {
    /// One unit, or one over another.
    fn parse(symbol: &str) -> Option<Self> {
        Self::simple(symbol).or_else(|| {
            let (above, below) = symbol.split_once('/').filter(|(_, below)| !below.is_empty())?;
            let (above, below) = (Self::simple(above)?, Self::simple(below)?);
            let dimension = std::array::from_fn(|k| above.dimension[k] - below.dimension[k]);
            Some(Self { size: above.size / below.size, dimension })
        })
    }

    fn simple(symbol: &str) -> Option<Self> {
        let find = |rows: &[Row], symbol| {
            let &(_, size, dimension) = rows.iter().find(|row| row.0.contains(&symbol))?;
            Some(Self { size, dimension })
        };
        let prefixed = |&(prefix, power): &(&str, i32)| {
            let unit = find(&TAKE_PREFIXES, symbol.strip_prefix(prefix)?)?;
            Some(Self { size: unit.size * 10f64.powi(power), ..unit })
        };
        let length = |unit: LengthUnit| Self { size: unit.metres(), dimension: LENGTH };
        let charge = |unit: ChargeUnit| Self { size: unit.coulombs(), dimension: CHARGE };
        (LengthUnit::from_symbol(symbol).map(length))
            .or_else(|| ChargeUnit::from_symbol(symbol).map(charge))
            .or_else(|| find(&OTHERS, symbol))
            .or_else(|| PREFIXES.iter().find_map(prefixed))
    }

    fn kind(self) -> Option<&'static str> {
        KINDS.iter().find(|(dimension, _)| *dimension == self.dimension).map(|(_, name)| *name)
    }
}

/// What one field accepts.
#[derive(Clone, Debug)]
pub struct Quantity<'a> {
    /// The unit of a bare number, of the range and of the result. It may be empty.
    pub unit: &'a str,
    pub range: RangeInclusive<f64>,
    /// Whether it is a count.
    pub is_whole: bool,
}

impl Quantity<'_> {
    /// The value of `text` in this unit, or a sentence on why it is refused.
    pub fn read(&self, text: &str) -> Result<f64> {
        let text = text.trim();
        ensure!(!text.is_empty(), "The box was empty. {}", self.advice());
        let (digits, symbol) = split(text)
            .with_context(|| format!("{} is not a number. {}", quoted(text), self.advice()))?;
        let value = self.convert(self.number(digits)?, &symbol)? + 0.0;
        self.check(value).map(|()| value)
    }

    fn number(&self, digits: &str) -> Result<f64> {
        let [fraction, thousands] = [".", ""].map(|comma| digits.trim().replace(',', comma));
        let commas = thousands_commas(digits);
        ensure!(
            commas != 1 || self.is_whole,
            "{} could mean {fraction} or {thousands}. Type one of those.",
            quoted(digits.trim())
        );
        numbers::parse(if commas > 0 { &thousands } else { digits }).context("Not a number.")
    }

    fn convert(&self, number: f64, symbol: &str) -> Result<f64> {
        if symbol.is_empty() || symbol == self.unit {
            return Ok(number);
        }
        let Some(typed) = Unit::parse(symbol) else {
            bail!("{} is not a unit that is known here. {}", quoted(symbol), self.advice());
        };
        match Unit::parse(self.unit) {
            // Rounding takes off what the powers of ten leave, so that 7 cm is exactly 0.07 m.
            Some(own) if own.dimension == typed.dimension => {
                Ok(rounded(number * (typed.size / own.size), 14))
            }
            _ => {
                let kind = typed.kind().unwrap_or("another kind of quantity");
                bail!("{} measures {kind}. {}", quoted(symbol), self.advice())
            }
        }
    }

    fn check(&self, value: f64) -> Result<()> {
        let (low, high) = (*self.range.start(), *self.range.end());
        let amount = |value| format!("{} {}", short(value, 6), self.unit).trim_end().to_owned();
        ensure!(value > 0.0 || low <= 0.0 || low >= 1e-3, "It must be above zero.");
        ensure!(
            self.range.contains(&value),
            "{} is out of range. It must be from {} to {}.",
            if value.is_finite() { amount(value) } else { "That".into() },
            short(low, 6),
            amount(high)
        );
        ensure!(
            value == 0.0 || value.abs() >= *MAGNITUDES.start(),
            "{} is too small. Type 0, or at least {}.",
            amount(value),
            amount(*MAGNITUDES.start())
        );
        ensure!(!self.is_whole || value.fract() == 0.0, "It must be a whole number.");
        Ok(())
    }

    fn advice(&self) -> String {
        match Unit::parse(self.unit).and_then(Unit::kind).filter(|_| !self.unit.is_empty()) {
            Some(kind) => format!("Type {kind}, such as 2 {}.", self.unit),
            None => "Type a number with no unit.".into(),
        }
    }
}

/// The longest start of `text` that is a number, and the unit after it without any spaces.
fn split(text: &str) -> Option<(&str, String)> {
    const MAX_CHARACTERS: usize = 100;
    let ends: Vec<_> =
        text.char_indices().map(|(at, _)| at).chain([text.len()]).take(MAX_CHARACTERS).collect();
    let is_number = |digits| numbers::parse(digits).is_some() || thousands_commas(digits) > 0;
    let (digits, rest) = text.split_at(ends.into_iter().rfind(|&end| is_number(&text[..end]))?);
    let symbol: String = rest.split_whitespace().collect();
    // What is left of "1.2.3", "1/0" or "1e999" is no unit.
    let is_unit = symbol.chars().next().is_none_or(|c| c.is_alphabetic() || "°%".contains(c));
    is_unit.then_some((digits, symbol))
}

/// How many commas a whole number has, if they could all separate thousands.
fn thousands_commas(digits: &str) -> usize {
    let groups: Vec<_> = digits.trim().trim_start_matches(['+', '-', '−']).split(',').collect();
    let is_grouped = groups.iter().all(|group| group.bytes().all(|byte| byte.is_ascii_digit()))
        && (1..=3).contains(&groups[0].len())
        && !groups[0].starts_with('0')
        && groups[1..].iter().all(|group| group.len() == 3);
    if is_grouped { groups.len() - 1 } else { 0 }
}

fn quoted(text: &str) -> String {
    const MAX_CHARACTERS: usize = 24;
    let start: String = text.chars().take(MAX_CHARACTERS).collect();
    format!("“{start}{}”", if start.len() < text.len() { "…" } else { "" })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn any(unit: &str) -> Quantity<'_> {
        Quantity { unit, range: -1e50..=1e50, is_whole: false }
    }

    #[test]
    fn units_of_one_kind_convert_exactly() {
        for (unit, text, value) in [
            ("nC", "3 nC", 3.0),
            ("nC", "500pC", 0.5),
            ("nC", "−1,5 uC", -1500.0),
            ("nC", "1/4 μC", 250.0),
            ("nC", "2e-9 C", 2.0),
            ("nC", "1e10e", 1.602176634),
            ("e", "2 e", 2.0),
            ("e", "1.602176634×10⁻¹⁹ C", 1.0),
            ("nC/m", "5 pC / cm", 0.5),
            ("e/m", "1 e/Å", 1e10),
            ("m", "7 cm", 0.07),
            ("m", "2 dam", 20.0),
            ("m", "1,200,000 mm", 1200.0),
            ("Å", "0,125 nm", 1.25),
            ("mm", "2 in", 50.8),
            ("V", "1.5 kV", 1500.0),
            ("V", "2 mV", 0.002),
            ("V", "2 MV", 2e6),
            ("V/m", "3 kV/mm", 3e6),
            ("V/m", "10 N/C", 10.0),
            ("°", "90deg", 90.0),
            ("kg", "5 mg", 5e-6),
            ("kg", "1 u", DALTON),
            ("m/s", "36 km/h", 10.0),
            ("m/s", "0.5c", LIGHT_SPEED / 2.0),
            ("s", "20 ms", 0.02),
            ("s", "2 min", 120.0),
            ("dpi", "100 px/cm", 254.0),
        ] {
            assert_eq!(any(unit).read(text).unwrap(), value, "{text} in {unit}");
        }
        for (unit, text, value) in
            [("°", "1 rad", 57.29578), ("kg", "511 keV/c²", 9.1094e-31), ("ε₀", "1 nF/m", 112.94)]
        {
            assert!((any(unit).read(text).unwrap() / value - 1.0).abs() < 1e-4, "{text}");
        }
    }

    #[test]
    fn a_refusal_names_its_cause() {
        for (unit, text, cause) in [
            ("nC", "two", "not a number"),
            ("nC", "nan", "not a number"),
            ("nC", "1.2.3", "not a number"),
            ("nC", "1/0", "not a number"),
            ("nC", "1e999", "not a number"),
            ("nC", " ", "empty"),
            ("nC", "25 cm", "“cm” measures a length. Type a charge, such as 2 nC."),
            ("nC", "3 nc", "not a unit"),
            ("nC/m", "3 nC", "measures a charge. Type a charge per length"),
            ("V/m", "3 V", "measures a potential"),
            ("", "3 m", "no unit"),
            ("V", "1,500 V", "could mean 1.500 or 1500"),
            ("nC", "1e45 C", "out of range"),
            ("nC", "1e-60", "too small"),
        ] {
            let refusal = any(unit).read(text).unwrap_err().to_string();
            assert!(refusal.contains(cause), "{text}: {refusal}");
        }
    }

    #[test]
    fn a_count_is_whole_and_within_its_range() {
        let lines = Quantity { unit: "", range: 10.0..=2e6, is_whole: true };
        assert_eq!(lines.read("10,000").unwrap(), 1e4);
        assert!(lines.read("12.5").unwrap_err().to_string().contains("whole"));
        assert!(lines.read("9").unwrap_err().to_string().contains("from 10 to 2000000"));
    }
}
