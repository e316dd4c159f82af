//! What a table's columns are, and their units.

use anyhow::{Context, Result, bail};
use compute::scene::{Charge, ChargeUnit, LengthUnit};
use glam::DVec3;

use super::cells::{Delimiter, MAX_HEADER_BYTES, split};
use super::names::{Role, heading};
use super::source::Table;
use super::top::Top;
use crate::import::text::quoted;
use crate::import::unit_names::{charge_symbols, charge_unit, length_symbols, length_unit};
use crate::stated_units::StatedUnits;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contents {
    Charges,
    Points,
}

impl Contents {
    pub(super) fn needed(self) -> &'static [Role] {
        match self {
            Self::Charges => &[Role::X, Role::Y, Role::Q],
            Self::Points => &[Role::X, Role::Y],
        }
    }
}

#[derive(Debug)]
pub struct Header {
    pub delimiter: Delimiter,
    /// The header's own cells, or none if the table has no header.
    pub cells: Vec<String>,
    /// The byte at which the header's line begins.
    pub line_start: Option<usize>,
    pub width: usize,
    /// Whether cells may lie beyond `width`, as notes do beside a table in a sheet.
    pub has_margin: bool,
    /// With no header, the columns that the first row leaves empty, as every row then must.
    pub gaps: Vec<usize>,
    /// The byte at which the rows begin.
    pub body_start: usize,
    /// The column of each [`Role`].
    pub columns: [Option<usize>; 5],
    length_units: [Option<LengthUnit>; 3],
    /// With whether it is for each metre of a line charge.
    charge_unit: Option<(ChargeUnit, bool)>,
}

impl Header {
    pub fn new(
        table: &Table,
        top: Top,
        contents: Contents,
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        let Top { delimiter, header: line, cells, body_start } = top;
        let line_start = line.map(|line| line.start);
        let mut header = Self {
            delimiter,
            cells: Vec::new(),
            line_start,
            width: cells.len(),
            has_margin: table.is_sheet && line_start.is_some(),
            gaps: Vec::new(),
            body_start,
            columns: Default::default(),
            length_units: Default::default(),
            charge_unit: None,
        };
        let assigned = match line_start {
            Some(_) => header.assign_by_name(table, cells, warnings),
            None => header.assign_by_position(&cells, contents, warnings),
        };
        assigned.with_context(|| table.place(line_start.unwrap_or(body_start)))?;
        Ok(header)
    }

    pub fn is_named(&self) -> bool {
        self.line_start.is_some()
    }

    /// The first unit of length that it names, and that of charge.
    pub fn units(&self) -> StatedUnits {
        let length = self.length_units.into_iter().flatten().next();
        StatedUnits { length, charge: self.charge_unit.map(|(unit, _)| unit) }
    }

    pub fn is_per_metre(&self) -> bool {
        self.charge_unit.is_some_and(|(_, per_metre)| per_metre)
    }

    fn assign_by_name(
        &mut self,
        table: &Table,
        cells: Vec<String>,
        warnings: &mut Vec<String>,
    ) -> Result<()> {
        let mut ignored = Vec::new();
        for (column, cell) in cells.iter().enumerate().filter(|(_, cell)| !cell.is_empty()) {
            match heading(cell) {
                Some((Role::Label, _)) if self.columns[Role::Label as usize].is_some() => {}
                Some((role, unit)) => {
                    if let Some(other) = self.columns[role as usize].replace(column) {
                        let (first, second) = (quoted(&cells[other]), quoted(cell));
                        bail!("both {first} and {second} name the column {}", role.name());
                    }
                    self.set_unit(role, &unit)?;
                }
                None => ignored.push(quoted(cell)),
            }
        }
        if !ignored.is_empty() {
            warnings.push(format!("these columns are not used: {}", ignored.join(", ")));
        }
        self.cells = cells;
        self.take_units_row(table)
    }

    fn assign_by_position(
        &mut self,
        cells: &[String],
        contents: Contents,
        warnings: &mut Vec<String>,
    ) -> Result<()> {
        let filled: Vec<_>;
        (self.gaps, filled) = (0..cells.len()).partition(|&column| cells[column].is_empty());
        let roles = match (contents, filled.len()) {
            (Contents::Charges, 3) => &[Role::X, Role::Y, Role::Q],
            (Contents::Charges, 4) | (Contents::Points, 2 | 3) => &Role::NUMBERS[..filled.len()],
            (_, count) => bail!("{count} columns need a header to say which is which: x, y, z, q"),
        };
        for (&role, column) in roles.iter().zip(filled) {
            self.columns[role as usize] = Some(column);
        }
        // Points come in no other order.
        if contents == Contents::Charges {
            let names = roles.iter().map(|role| role.name()).collect::<Vec<_>>().join(", ");
            warnings.push(format!("there is no header, so the columns are read as {names}"));
        }
        Ok(())
    }

    /// Instruments and plotting programs put the units on a row of their own, under the names.
    fn take_units_row(&mut self, table: &Table) -> Result<()> {
        let line = table.line_from(self.body_start);
        let cells =
            if line.len() <= MAX_HEADER_BYTES { split(line, self.delimiter) } else { vec![] };
        let columns = self.columns;
        let unit_of = |role: Role| {
            let cell = columns[role as usize].and_then(|column| cells.get(column));
            cell.map_or("", |cell| cell.trim_matches(['(', ')', '[', ']']))
        };
        let (x, q) = (unit_of(Role::X), unit_of(Role::Q));
        if x == "-" || length_unit(x).is_some() || (x.is_empty() && charge_unit(q).is_some()) {
            self.body_start += line.len();
            Role::NUMBERS.into_iter().try_for_each(|role| self.set_unit(role, unit_of(role)))?;
        }
        Ok(())
    }

    fn set_unit(&mut self, role: Role, unit: &str) -> Result<()> {
        let unknown = |known: String| {
            format!("the unit {} of {} is unknown; use one of {known}", quoted(unit), role.name())
        };
        match role {
            _ if unit.is_empty() || unit == "-" => {}
            Role::Label => {}
            Role::Q => {
                let known = || unknown(charge_symbols());
                self.charge_unit = Some(charge_unit(unit).with_context(known)?);
            }
            Role::X | Role::Y | Role::Z => {
                let known = || unknown(length_symbols());
                self.length_units[role as usize] = Some(length_unit(unit).with_context(known)?);
            }
        }
        Ok(())
    }

    /// Brings every coordinate to `wanted`. A column that names no unit is in `unit`.
    pub fn convert_lengths(
        &self,
        rows: &mut [Charge],
        unit: LengthUnit,
        wanted: LengthUnit,
        warnings: &mut Vec<String>,
    ) {
        for role in
            [Role::X, Role::Y, Role::Z].into_iter().filter(|_| self.units().length.is_some())
        {
            if self.columns[role as usize].is_some() && self.length_units[role as usize].is_none() {
                let (column, symbol) = (role.name(), unit.symbol());
                warnings.push(format!("{column} names no unit, so it is read in {symbol} too"));
            }
        }
        let scale = self.length_units.map(|own| own.unwrap_or(unit).metres() / wanted.metres());
        if scale != [1.0; 3] {
            rows.iter_mut().for_each(|row| row.at *= DVec3::from_array(scale));
        }
    }
}
