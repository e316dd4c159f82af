//! Finds a table's header among any titles above it, and what its columns and units are.

use anyhow::{Context, Result, bail, ensure};
use compute::scene::{Charge, ChargeUnit, LengthUnit};
use glam::DVec3;

use super::candidate::{Candidate, line_spans};
use super::cells::{Delimiter, split};
use super::names::{Role, charge_unit, heading, length_unit};
use crate::import::text::quoted;

/// Semicolons and tabs come first, since their tables may hold decimal commas.
const DELIMITERS: [Delimiter; 5] = [
    Delimiter::Byte(b'\t'),
    Delimiter::Byte(b';'),
    Delimiter::Byte(b','),
    Delimiter::Byte(b'|'),
    Delimiter::Whitespace,
];
const MAX_TITLE_LINES: usize = 1000;
const MAX_HEADER_BYTES: usize = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contents {
    Charges,
    Points,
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
        let mut above: Vec<Candidate> = Vec::new();
        for (number, span) in (1..=MAX_TITLE_LINES).zip(line_spans(text)) {
            ensure!(span.len() <= MAX_HEADER_BYTES, "line {number} is too long for a table");
            let candidates =
                DELIMITERS.map(|delimiter| Candidate::new(text, span.clone(), number, delimiter));
            if let Some(header) = Candidate::best_header(&above, needed) {
                if candidates
                    .iter()
                    .any(|row| row.delimiter == header.delimiter && row.numbers >= 2)
                {
                    break;
                }
            } else if let Some(row) = candidates.iter().find(|row| row.is_numeric(text)) {
                Candidate::reject_partial_header(&above, text, needed)?;
                return Self::unnamed(span.start, row.delimiter, &row.cells, contents, warnings)
                    .with_context(|| format!("line {number}"));
            }
            above.extend(
                candidates.into_iter().filter(|candidate| candidate.could_be_header(text, needed)),
            );
        }
        let Some(header) = Candidate::best_header(&above, needed) else {
            Candidate::reject_partial_header(&above, text, needed)?;
            let names: Vec<_> = needed.iter().map(|role| role.name()).collect();
            bail!("no line names the columns {}", names.join(", "));
        };
        Self::named(text, header.span.end, header.delimiter, header.cells.clone(), warnings)
            .with_context(|| format!("line {}", header.line))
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
