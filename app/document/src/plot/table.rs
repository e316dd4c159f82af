//! A plot's numbers, and their CSV.

use std::io::Write;
use std::ops::RangeInclusive;
use std::path::Path;

use anyhow::Result;

use crate::output;

/// A table whose first column is the x axis, and which of the others are drawn against it.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Plot {
    pub title: String,
    /// The markup that names the x axis, in place of its column's name.
    pub x_label: Option<String>,
    /// All of one length.
    pub columns: Vec<Column>,
    pub graphs: Vec<Graph>,
    /// Values of x that are named above the graphs, such as a ruler's ends.
    pub marks: Vec<(f64, String)>,
    /// Ranges of x that lie in metal, and are shaded.
    pub shaded: Vec<RangeInclusive<f64>>,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Column {
    pub name: String,
    pub unit: String,
    /// Whether an axis may put a prefix before the unit.
    pub takes_prefix: bool,
    /// One that is not finite breaks a curve, and is an empty cell.
    pub values: Vec<f64>,
}

/// One y axis, and the curves on it.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Graph {
    pub name: String,
    /// Indices of columns that share a unit.
    pub curves: Vec<usize>,
    /// Whether the values can grow without bound, as at a charge or an edge. The axis then leaves
    /// such spikes out.
    pub has_poles: bool,
}

impl Column {
    /// Values in an SI unit with no prefix.
    pub fn si(name: &str, unit: &str, values: impl IntoIterator<Item = f64>) -> Self {
        Self { takes_prefix: true, ..Self::plain(name, unit, values) }
    }

    /// Values in a unit that is shown as it is, or in none.
    pub fn plain(name: &str, unit: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let values = values.into_iter().collect();
        Self { name: name.into(), unit: unit.into(), takes_prefix: false, values }
    }
}

/// A quantity with its unit, such as "V (kV)".
pub fn heading(name: &str, unit: &str) -> String {
    if unit.is_empty() { name.into() } else { format!("{name} ({unit})") }
}

impl Plot {
    /// A graph of each of `readings` against `x`.
    pub fn new(title: &str, x: Column, readings: impl IntoIterator<Item = Column>) -> Self {
        let columns: Vec<Column> = [x].into_iter().chain(readings).collect();
        let graph =
            |k: usize| Graph { name: columns[k].name.clone(), curves: vec![k], has_poles: false };
        let graphs = (1..columns.len()).map(graph).collect();
        Self { title: title.into(), columns, graphs, ..Self::default() }
    }

    /// The values along the x axis.
    pub fn x(&self) -> &[f64] {
        self.columns.first().map_or(&[], |column| &column.values)
    }

    /// The row whose x is nearest to this one.
    pub fn row_near(&self, x: f64) -> Option<usize> {
        let gaps = self.x().iter().map(|value| (value - x).abs()).zip(0..);
        gaps.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, row)| row)
    }

    /// Writes every column, drawn or not.
    pub fn save_csv(&self, path: &Path) -> Result<()> {
        let header: Vec<_> = self.columns.iter().map(|it| heading(&it.name, &it.unit)).collect();
        output::write(path, |out| {
            // Without a byte-order mark, Excel garbles µm and Å.
            if !header.iter().all(|name| name.is_ascii()) {
                out.write_all("\u{feff}".as_bytes())?;
            }
            let mut table = csv::Writer::from_writer(out);
            table.write_record(&header)?;
            for row in 0..self.x().len() {
                let cell = |column: &Column| Some(column.values[row]).filter(|it| it.is_finite());
                table.serialize(self.columns.iter().map(cell).collect::<Vec<_>>())?;
            }
            Ok(table.flush()?)
        })
    }
}
