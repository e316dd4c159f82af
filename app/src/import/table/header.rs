//! Finds a table's header among any titles above it, and what its columns and units are.

use anyhow::{Context, Result, bail, ensure};
use compute::scene::{Charge, ChargeUnit, LengthUnit};
use glam::DVec3;

use super::{Delimiter, csv_reader};
use crate::import::number;
use crate::import::text::quoted;

/// Semicolons and tabs come first, since their tables may hold decimal commas.
const DELIMITERS: [Delimiter; 5] = [
    Delimiter::Byte(b'\t'),
    Delimiter::Byte(b';'),
    Delimiter::Byte(b','),
    Delimiter::Byte(b'|'),
    Delimiter::Blanks,
];
const MAX_TITLE_LINES: usize = 1000;
const MAX_HEADER_BYTES: usize = 1 << 16;
/// Words that add nothing to a column's name, as in "x position" and "charge in nC".
const FILLERS: [&str; 6] = ["pos", "position", "coord", "coordinate", "in", "value"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contents {
    Charges,
    Points,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    X,
    Y,
    Z,
    Q,
    Label,
}

impl Role {
    pub const NUMBERS: [Self; 4] = [Self::X, Self::Y, Self::Z, Self::Q];

    pub fn name(self) -> &'static str {
        ["x", "y", "z", "q", "label"][self as usize]
    }

    fn named(word: &str) -> Option<Self> {
        Some(match word.to_lowercase().as_str() {
            "x" | "xpos" | "posx" => Self::X,
            "y" | "ypos" | "posy" => Self::Y,
            "z" | "zpos" | "posz" => Self::Z,
            "q" | "charge" | "charges" | "λ" | "lambda" => Self::Q,
            "label" | "name" => Self::Label,
            _ => return None,
        })
    }
}

#[derive(Debug)]
pub struct Header {
    pub delimiter: Delimiter,
    /// The header's own cells, or none if the table has no header.
    pub cells: Vec<String>,
    pub width: usize,
    /// The byte at which the rows begin.
    pub body_start: usize,
    /// The column of each [`Role`].
    pub columns: [Option<usize>; 5],
    length_units: [Option<LengthUnit>; 3],
    /// With whether it is for each metre of a line charge.
    pub charge_unit: Option<(ChargeUnit, bool)>,
}

impl Header {
    pub fn find(text: &str, contents: Contents, warnings: &mut Vec<String>) -> Result<Self> {
        let needed = match contents {
            Contents::Charges => &[Role::X, Role::Y, Role::Q][..],
            Contents::Points => &[Role::X, Role::Y],
        };
        let (mut start, mut nearest_miss) = (0, None);
        for (line_number, line) in (1..=MAX_TITLE_LINES).zip(text.split_inclusive('\n')) {
            ensure!(line.len() <= MAX_HEADER_BYTES, "line {line_number} is too long for a table");
            let mut has_columns = false;
            for delimiter in DELIMITERS {
                let cells = split(line, delimiter);
                let roles: Vec<_> =
                    cells.iter().filter_map(|cell| Some(heading(cell)?.0)).collect();
                let Some(missing) = needed.iter().find(|role| !roles.contains(role)) else {
                    return Self::named(text, start + line.len(), delimiter, cells, warnings)
                        .with_context(|| format!("line {line_number}"));
                };
                if is_numeric(&cells) {
                    return match nearest_miss {
                        Some(message) => Err(anyhow::Error::msg(message)),
                        None => Self::unnamed(start, delimiter, &cells, contents, warnings)
                            .with_context(|| format!("line {line_number}")),
                    };
                }
                // Such a line may be a header with other names, so positions must not be assumed.
                let is_prose = delimiter == Delimiter::Blanks && roles.is_empty();
                let filled = cells.iter().filter(|cell| !cell.is_empty()).count();
                let is_comment = line.starts_with('#') && roles.is_empty();
                if filled >= needed.len() && !is_prose && !is_comment && !has_columns {
                    has_columns = true;
                    nearest_miss = Some(format!(
                        "line {line_number}: the header {} has no column {}",
                        quoted(line.trim()),
                        missing.name()
                    ));
                }
            }
            start += line.len();
        }
        let names: Vec<_> = needed.iter().map(|role| role.name()).collect();
        bail!(nearest_miss.unwrap_or(format!("no line names the columns {}", names.join(", "))))
    }

    fn blank(delimiter: Delimiter, width: usize, body_start: usize) -> Self {
        let (columns, length_units, charge_unit) = Default::default();
        Self { delimiter, cells: Vec::new(), width, body_start, columns, length_units, charge_unit }
    }

    fn named(
        text: &str,
        body_start: usize,
        delimiter: Delimiter,
        cells: Vec<String>,
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        let (mut header, mut ignored) =
            (Self::blank(delimiter, cells.len(), body_start), Vec::new());
        for (column, cell) in cells.iter().enumerate().filter(|(_, cell)| !cell.is_empty()) {
            match heading(cell) {
                Some((Role::Label, _)) if header.columns[Role::Label as usize].is_some() => {}
                Some((role, unit)) => {
                    if let Some(other) = header.columns[role as usize].replace(column) {
                        let (first, second) = (quoted(&cells[other]), quoted(cell));
                        bail!("both {first} and {second} name the column {}", role.name());
                    }
                    header.set_unit(role, &unit)?;
                }
                None => ignored.push(quoted(cell)),
            }
        }
        if !ignored.is_empty() {
            warnings.push(format!("these columns are not used: {}", ignored.join(", ")));
        }
        header.cells = cells;
        header.take_units_row(text)?;
        Ok(header)
    }

    fn unnamed(
        body_start: usize,
        delimiter: Delimiter,
        cells: &[String],
        contents: Contents,
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        let filled: Vec<_> = (0..cells.len()).filter(|&column| !cells[column].is_empty()).collect();
        let roles = match (contents, filled.len()) {
            (Contents::Charges, 3) => &[Role::X, Role::Y, Role::Q],
            (Contents::Charges, 4) | (Contents::Points, 2 | 3) => &Role::NUMBERS[..filled.len()],
            (_, count) => bail!("{count} columns need a header to say which is which: x, y, z, q"),
        };
        let mut header = Self::blank(delimiter, cells.len(), body_start);
        for (&role, column) in roles.iter().zip(filled) {
            header.columns[role as usize] = Some(column);
        }
        let names: Vec<_> = roles.iter().map(|role| role.name()).collect();
        warnings
            .push(format!("there is no header, so the columns are read as {}", names.join(", ")));
        Ok(header)
    }

    /// Instruments and plotting programs put the units on a row of their own, under the names.
    fn take_units_row(&mut self, text: &str) -> Result<()> {
        let line = text[self.body_start..].split_inclusive('\n').next().unwrap_or_default();
        let cells =
            if line.len() <= MAX_HEADER_BYTES { split(line, self.delimiter) } else { vec![] };
        let columns = self.columns;
        let unit_of = |role: Role| {
            let cell = columns[role as usize].and_then(|column| cells.get(column));
            cell.map_or("", |cell| cell.trim_matches(['(', ')', '[', ']']))
        };
        if unit_of(Role::X) == "-" || length_unit(unit_of(Role::X)).is_some() {
            self.body_start += line.len();
            Role::NUMBERS.into_iter().try_for_each(|role| self.set_unit(role, unit_of(role)))?;
        }
        Ok(())
    }

    fn set_unit(&mut self, role: Role, unit: &str) -> Result<()> {
        let unknown = |known: Vec<&str>| {
            let (column, known) = (role.name(), known.join(", "));
            let advice =
                if unit.contains('\u{fffd}') { ", and save the table as UTF-8" } else { "" };
            format!("the unit {} of {column} is unknown; use one of {known}{advice}", quoted(unit))
        };
        match role {
            _ if unit.is_empty() || unit == "-" => {}
            Role::Label => {}
            Role::Q => {
                let known = || unknown(ChargeUnit::ALL.iter().map(|unit| unit.symbol()).collect());
                self.charge_unit = Some(charge_unit(unit).with_context(known)?);
            }
            Role::X | Role::Y | Role::Z => {
                let known = || unknown(LengthUnit::ALL.iter().map(|unit| unit.symbol()).collect());
                self.length_units[role as usize] = Some(length_unit(unit).with_context(known)?);
            }
        }
        Ok(())
    }

    /// Brings every coordinate to one unit: `wanted`, or else the first that the header names.
    pub fn unify_lengths(
        &self,
        rows: &mut [Charge],
        wanted: Option<LengthUnit>,
        warnings: &mut Vec<String>,
    ) -> LengthUnit {
        let Some(stated) = self.length_units.into_iter().flatten().next() else {
            return wanted.unwrap_or_default();
        };
        let unit = wanted.unwrap_or(stated);
        for role in [Role::X, Role::Y, Role::Z] {
            if self.columns[role as usize].is_some() && self.length_units[role as usize].is_none() {
                let (column, symbol) = (role.name(), stated.symbol());
                warnings.push(format!("{column} names no unit, so it is read in {symbol} too"));
            }
        }
        let scale = self.length_units.map(|own| own.unwrap_or(stated).metres() / unit.metres());
        rows.iter_mut().for_each(|row| row.at *= DVec3::from_array(scale));
        unit
    }
}

/// The trimmed cells of one line.
fn split(line: &str, delimiter: Delimiter) -> Vec<String> {
    let Delimiter::Byte(byte) = delimiter else {
        let mut cells: Vec<String> = Vec::new();
        for word in line.split_whitespace() {
            match cells.last_mut() {
                Some(name) if word.starts_with(['(', '[']) && Role::named(name).is_some() => {
                    name.push_str(word);
                }
                _ => cells.push(word.to_owned()),
            }
        }
        // NumPy writes its header as a comment.
        cells.drain(..usize::from(cells.first().is_some_and(|first| first == "#")));
        let is_comment = line.trim_start().starts_with('#') && is_numeric(&cells);
        return if is_comment { Vec::new() } else { cells };
    };
    let record = csv_reader(line, byte).into_records().flatten().next().unwrap_or_default();
    record.iter().map(|cell| cell.trim().to_owned()).collect()
}

fn is_numeric(cells: &[String]) -> bool {
    let mut filled = cells.iter().filter(|cell| !cell.is_empty());
    filled.clone().count() >= 2 && filled.all(|cell| number::cell(cell).is_ok())
}

/// A column's role and unit, from a heading such as `x (cm)`, `Charge [µC]`, `x/mm` or `pos_x_m`.
fn heading(cell: &str) -> Option<(Role, String)> {
    let (name, bracketed) = cell.split_once(['(', '[', '/']).unwrap_or((cell, ""));
    let mut words = name
        .split(|c: char| c.is_whitespace() || "_-#\",.:".contains(c))
        .filter(|word| !word.is_empty() && !FILLERS.contains(&word.to_lowercase().as_str()))
        .peekable();
    let role = Role::named(words.next()?)?;
    words.next_if(|word| Role::named(word) == Some(role));
    let bracketed = bracketed.trim_matches(|c: char| c.is_whitespace() || "()[]\"".contains(c));
    let unit = match (words.next(), words.next()) {
        (None, _) => bracketed.to_owned(),
        // Any other word makes it another quantity, as in `x_error`.
        (Some(word), None) if length_unit(word).is_some() || charge_unit(word).is_some() => {
            if bracketed.is_empty() {
                word.to_owned()
            } else {
                format!("{word}/{bracketed}")
            }
        }
        _ => return None,
    };
    Some((role, unit))
}

/// A unit's name, in any letter case or spelt out, as its symbol in lower case.
fn shortened(unit: &str) -> String {
    const SPELLINGS: [(&str, &str); 11] = [
        ("kilo", "k"),
        ("centi", "c"),
        ("milli", "m"),
        ("micro", "u"),
        ("nano", "n"),
        ("pico", "p"),
        ("metre", "m"),
        ("meter", "m"),
        ("coulomb", "c"),
        ("ångström", "å"),
        ("angstrom", "å"),
    ];
    let unit = unit.trim().to_lowercase().replace(['µ', 'μ'], "u");
    let singular = unit.strip_suffix('s').filter(|word| word.len() > 3).unwrap_or(&unit);
    SPELLINGS.iter().fold(singular.to_owned(), |unit, (long, short)| unit.replace(long, short))
}

fn length_unit(name: &str) -> Option<LengthUnit> {
    let same = |unit: &&LengthUnit| shortened(unit.symbol()) == shortened(name);
    LengthUnit::from_symbol(name).or_else(|| LengthUnit::ALL.iter().find(same).copied())
}

fn charge_unit(name: &str) -> Option<(ChargeUnit, bool)> {
    let per_metre = name.strip_suffix("/m").or(name.strip_suffix("/M"));
    let same =
        |unit: &&ChargeUnit| shortened(unit.symbol()) == shortened(per_metre.unwrap_or(name));
    Some((*ChargeUnit::ALL.iter().find(same)?, per_metre.is_some()))
}
