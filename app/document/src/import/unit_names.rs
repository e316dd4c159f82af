//! Units as people spell them.

use anyhow::{Context, Result};
use compute::scene::{ChargeUnit, LengthUnit};

use super::text::quoted;

fn folded(unit: &str) -> String {
    unit.to_lowercase().replace(['µ', 'μ'], "u")
}

/// A unit's name, in any letter case or spelt out, as its symbol in lower case.
fn shortened(unit: &str) -> String {
    const SPELLINGS: [(&str, &str); 12] = [
        ("kilo", "k"),
        ("centi", "c"),
        ("milli", "m"),
        ("micron", "um"),
        ("micro", "u"),
        ("nano", "n"),
        ("pico", "p"),
        ("metre", "m"),
        ("meter", "m"),
        ("coulomb", "c"),
        ("ångström", "å"),
        ("angstrom", "å"),
    ];
    let unit = folded(unit.trim());
    let singular = unit.strip_suffix('s').filter(|word| word.len() > 3).unwrap_or(&unit);
    SPELLINGS.iter().fold(singular.to_owned(), |unit, (long, short)| unit.replace(long, short))
}

pub fn length_unit(name: &str) -> Option<LengthUnit> {
    LengthUnit::from_symbol(name).or_else(|| {
        let short = shortened(name);
        LengthUnit::ALL.iter().copied().find(|unit| folded(unit.symbol()) == short)
    })
}

/// With whether it is for each metre of a line charge.
pub fn charge_unit(name: &str) -> Option<(ChargeUnit, bool)> {
    let per_metre = name.strip_suffix("/m").or(name.strip_suffix("/M"));
    let short = shortened(per_metre.unwrap_or(name));
    let same = |unit: &ChargeUnit| folded(unit.symbol()) == short;
    Some((ChargeUnit::ALL.iter().copied().find(same)?, per_metre.is_some()))
}

/// The symbols of every unit of length, for a message.
pub fn length_symbols() -> String {
    LengthUnit::ALL.iter().map(|unit| unit.symbol()).collect::<Vec<_>>().join(", ")
}

/// The symbols of every unit of charge, for a message.
pub fn charge_symbols() -> String {
    ChargeUnit::ALL.iter().map(|unit| unit.symbol()).collect::<Vec<_>>().join(", ")
}

/// A unit of length, by its symbol or spelt out.
pub fn parse_length_unit(name: &str) -> Result<LengthUnit> {
    length_unit(name).with_context(|| unknown(name, &length_symbols()))
}

/// A unit of charge, by its symbol or spelt out.
pub fn parse_charge_unit(name: &str) -> Result<ChargeUnit> {
    let unit = charge_unit(name).and_then(|(unit, per_metre)| (!per_metre).then_some(unit));
    unit.with_context(|| unknown(name, &charge_symbols()))
}

fn unknown(name: &str, known: &str) -> String {
    format!("the unit {} is unknown; use one of {known}", quoted(name))
}
