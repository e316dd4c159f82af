//! Units that a title or a comment states, as in `# units: cm, µC` or `Positions in mm`.

use anyhow::{Result, bail};
use compute::scene::{ChargeUnit, LengthUnit, Units};

use super::number::parse_number;
use super::text::quoted;
use super::unit_names::{charge_symbols, charge_unit, length_symbols, length_unit};
use crate::stated_units::StatedUnits;

/// Of each line. A statement of units is short.
const MAX_WORDS: usize = 200;
const LENGTH_WORDS: &str = "x y z xyz pos position positions coord coords coordinate coordinates \
    length lengths distance distances geometry";
const CHARGE_WORDS: &str = "q charge charges";
/// Words that may stand between a quantity and its unit.
const FILLERS: &str = ", ; ) ] and are is of the all given measured values data";
/// Words that lead to a unit.
const LINKS: &str = "in : = ( [ /";
/// Units that are stated in real files, and that no scene can use.
const OTHER_LENGTHS: &str = "bohr bohrs inch inches ft feet foot mil mils dm fm";
const OTHER_CHARGES: &str = "esu statc statcoulomb statcoulombs fc";
const OTHER_SYSTEMS: &str = "au a.u atomic cgs gaussian";

#[derive(Clone, Copy, PartialEq)]
enum Quantity {
    Length,
    Charge,
    /// Whichever suits the unit.
    Either,
}

#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Length(LengthUnit),
    Charge(ChargeUnit, bool),
    Unknown(Quantity),
}

impl Unit {
    fn named(word: &str) -> Option<Self> {
        let known = length_unit(word).map(Self::Length);
        let known = known.or_else(|| charge_unit(word).map(|(unit, per)| Self::Charge(unit, per)));
        // In prose, the case of a single letter matters.
        let known = known.filter(|_| !["M", "c", "E"].contains(&word));
        let others = [
            (OTHER_LENGTHS, Quantity::Length),
            (OTHER_CHARGES, Quantity::Charge),
            (OTHER_SYSTEMS, Quantity::Either),
        ];
        // "Au" is gold.
        let other = others.into_iter().find(|(words, _)| is_among(word, words) && word != "Au");
        known.or(other.map(|(_, quantity)| Self::Unknown(quantity)))
    }

    fn measures(self, wanted: Quantity) -> bool {
        let own = match self {
            Self::Length(_) => Quantity::Length,
            Self::Charge(..) => Quantity::Charge,
            Self::Unknown(quantity) => quantity,
        };
        own == wanted || own == Quantity::Either || wanted == Quantity::Either
    }
}

struct Mention {
    place: String,
    word: String,
    unit: Unit,
    /// Whether it is said to be the unit of the file's numbers, and not of something else.
    is_stated: bool,
}

/// The units that the notes of one file mention.
#[derive(Default)]
pub struct UnitNotes(Vec<Mention>);

impl UnitNotes {
    /// Reads one line, which `place` names for a message.
    pub fn read(&mut self, line: &str, place: impl Fn() -> String) {
        let (words, first) = (words(line), self.0.len());
        let word_at = |at: usize| words.get(at).copied().unwrap_or_default();
        let (mut subject, mut is_linked) = (None, false);
        for (at, &word) in words.iter().enumerate() {
            let (before, after) = (word_at(at.wrapping_sub(1)), word_at(at + 1));
            let mut mention = |unit, is_stated| {
                self.0.push(Mention { place: place(), word: word.into(), unit, is_stated });
            };
            if word == "SI" && (subject.is_some() || is_among(after, "unit units")) {
                let si =
                    [Unit::Length(LengthUnit::Metre), Unit::Charge(ChargeUnit::Coulomb, false)];
                let suits = |unit: &Unit| subject.is_none_or(|subject| unit.measures(subject));
                si.into_iter().filter(suits).for_each(|unit| mention(unit, true));
            } else if let Some(unit) = Unit::named(word) {
                let is_announced = subject.is_some() && (is_linked || !is_among(before, FILLERS));
                let is_system = is_among(after, "unit units");
                let is_unit = match word {
                    // Not "charges A, B and C", "atomic charges" or "QM/MM".
                    _ if word.len() == 1 => is_linked && !words.contains(&"B"),
                    _ if is_among(word, "atomic gaussian") => {
                        is_system || subject == Some(Quantity::Either)
                    }
                    _ if word.bytes().all(|letter| letter.is_ascii_uppercase()) => {
                        is_announced && is_linked
                    }
                    _ => true,
                };
                // Not "5 cm apart" or "Coulomb force".
                let stands_alone = parse_number(before).is_err()
                    && (after.is_empty() || is_vocabulary(after) || (is_linked && word.len() <= 3));
                if is_unit && stands_alone {
                    let suits = subject.is_some_and(|subject| unit.measures(subject));
                    mention(unit, (is_announced && suits) || (is_system && at <= 1));
                } else {
                    subject = None;
                }
            } else if is_among(word, LENGTH_WORDS) {
                (subject, is_linked) = (Some(Quantity::Length), false);
            } else if is_among(word, CHARGE_WORDS) {
                (subject, is_linked) = (Some(Quantity::Charge), false);
            } else if is_among(word, "unit units") {
                // Not "energy units".
                let is_bare = at == 0 || is_vocabulary(before);
                (subject, is_linked) = (subject.or(is_bare.then_some(Quantity::Either)), true);
            } else if is_among(word, LINKS) {
                is_linked = true;
            } else if is_among(word, "all values data") && subject.is_none() && at == 0 {
                subject = Some(Quantity::Either);
            } else if !is_among(word, FILLERS) {
                (subject, is_linked) = (None, false);
            }
        }
        // A length beside a charge, as in "Lab 3 (cm, µC)", can mean little else.
        let line = &mut self.0[first..];
        if line.iter().any(|mention| matches!(mention.unit, Unit::Length(_)))
            && line.iter().any(|mention| matches!(mention.unit, Unit::Charge(..)))
            && line.iter().filter(|mention| !mention.is_stated).count() == line.len()
        {
            line.iter_mut().for_each(|mention| mention.is_stated = true);
        }
    }

    /// A file's units: those of its `header`, or else of these notes, those `given`, or the
    /// `usual` ones. With them comes whether the notes give charges for each metre.
    pub fn resolve(
        &self,
        header: StatedUnits,
        given: StatedUnits,
        usual: Units,
        warnings: &mut Vec<String>,
    ) -> Result<(Units, bool)> {
        let (mut stated, mut per_metre) = (header, false);
        if header.length.is_none()
            && let Some(Unit::Length(unit)) = self.stated(Quantity::Length)?
        {
            stated.length = Some(unit);
        }
        if header.charge.is_none()
            && let Some(Unit::Charge(unit, per)) = self.stated(Quantity::Charge)?
        {
            (stated.charge, per_metre) = (Some(unit), per);
        }
        let known = stated.completed_by(given)?;
        // A unit that is only mentioned may yet be the one that was meant.
        warnings.extend(self.0.iter().find_map(|Mention { place, word, unit, .. }| {
            let (what, symbol) = match *unit {
                Unit::Length(unit) if unit == usual.length => return None,
                Unit::Charge(unit, _) if unit == usual.charge => return None,
                Unit::Unknown(Quantity::Either) => return None,
                _ if unit.measures(Quantity::Length) => known.length.is_none().then(|| ("lengths", usual.length.symbol()))?,
                _ => known.charge.is_none().then(|| ("charges", usual.charge.symbol()))?,
            };
            Some(format!("{place} mentions {word} but not as the unit of the {what}, so they are read in {symbol}"))
        }));
        Ok((known.or(usual.into()).into(), per_metre))
    }

    fn stated(&self, quantity: Quantity) -> Result<Option<Unit>> {
        let (what, known) = match quantity {
            Quantity::Length => ("length", length_symbols()),
            _ => ("charge", charge_symbols()),
        };
        let mut stated =
            self.0.iter().filter(|mention| mention.is_stated && mention.unit.measures(quantity));
        let Some(Mention { place, word, unit, .. }) = stated.next() else { return Ok(None) };
        if let Unit::Unknown(_) = unit {
            bail!("{place}: the unit {} is unknown; give {what}s in one of {known}", quoted(word));
        }
        if let Some(other) = stated.find(|other| other.unit != *unit) {
            bail!(
                "{place} gives {what}s in {word}, and {} in {}; name each column's unit in the \
                 header, as in x (cm)",
                other.place,
                other.word
            );
        }
        Ok(Some(*unit))
    }
}

fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

fn is_vocabulary(word: &str) -> bool {
    let lists = [LENGTH_WORDS, CHARGE_WORDS, FILLERS, LINKS, "unit units for"];
    lists.iter().any(|words| is_among(word, words)) || Unit::named(word).is_some()
}

/// Words and punctuation marks. `nC/m` is one word.
fn words(line: &str) -> Vec<&str> {
    let is_mark = |c: char| ",;:=()[]/".contains(c);
    let mut words = Vec::new();
    for mut rest in line.split(|c: char| c.is_whitespace() || "#%!\"'_|".contains(c)) {
        while !rest.is_empty() && words.len() < MAX_WORDS {
            let whole = rest.find(|c| is_mark(c) && c != '/').unwrap_or(rest.len());
            let end = match rest.find(is_mark) {
                Some(0) => 1,
                Some(end) if charge_unit(&rest[..whole]).is_none() => end,
                _ => whole,
            };
            words.push(rest[..end].trim_end_matches('.'));
            rest = &rest[end..];
        }
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outcome(line: &str) -> String {
        let (mut notes, mut warnings, none) = (UnitNotes::default(), vec![], Default::default());
        let usual = Units { length: LengthUnit::Kilometre, charge: ChargeUnit::Millicoulomb };
        notes.read(line, || "line 1".into());
        match notes.resolve(none, none, usual, &mut warnings) {
            Ok((Units { length, charge }, per_metre)) => format!(
                "{} {}{}{}",
                if length == usual.length { "-" } else { length.symbol() },
                if charge == usual.charge { "-" } else { charge.symbol() },
                if per_metre { "/m" } else { "" },
                if warnings.is_empty() { "" } else { " warned" }
            ),
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn statements_of_units_are_told_from_other_prose() {
        for (line, expected) in [
            ("# units: cm, uC", "cm µC"),
            ("# Units are millimetres and picocoulombs.", "mm pC"),
            ("% length_unit=nm charge_unit=e", "nm e"),
            ("x, y in cm; q in C", "cm C"),
            ("Position (mm)\t\tCharge [nC/m]", "mm nC/m"),
            ("# all coordinates are in microns", "µm -"),
            ("Lab 3 (cm, µC)", "cm µC"),
            ("# cm cm uC", "cm µC"),
            ("# SI units", "m C"),
            ("# x/Å q/e", "Å e"),
            ("# wire radius in mm", "- - warned"),
            ("Two charges of 2 uC, 5 cm apart, at 3 pm", "- -"),
            ("Point charges: Coulomb force", "- -"),
            ("Positions: A, B and C", "- -"),
            ("water (bohr)", "- - warned"),
            ("Positions and atomic charges", "- -"),
            ("geometry: Gaussian", "- -"),
            ("Positions of MM charges for QM/MM", "- -"),
            ("UNITS: CM, UC", "cm µC"),
            ("coordinates nm", "nm -"),
            ("Charge C", "- -"),
            ("Au on silica, energy units: au", "- -"),
            ("charge=0 Properties=species:S:1:pos:R:3", "- -"),
        ] {
            assert_eq!(outcome(line), expected, "{line}");
        }
        for (line, cause) in [
            ("coordinates in bohr", "the unit \"bohr\" is unknown"),
            ("# atomic units", "the unit \"atomic\" is unknown"),
            ("x in cm, y in mm", "gives lengths in cm, and line 1 in mm"),
        ] {
            assert!(outcome(line).contains(cause), "{line}: {}", outcome(line));
        }
    }
}
