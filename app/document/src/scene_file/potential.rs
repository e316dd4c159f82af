//! The `[potential]` table, in which a saved scene keeps the grid that it was given.

use std::sync::Arc;

use anyhow::{Context, Result};
use compute::scene::{Lattice, PotentialGrid, PotentialUnit};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// `potential = false` in a step takes away that of the step before.
#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "a table of name, unit, origin, steps, counts and values")]
pub(super) enum SavedPotential {
    None(bool),
    Grid(GridTable),
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct GridTable {
    name: String,
    unit: PotentialUnit,
    origin: [f64; 3],
    steps: [f64; 3],
    counts: [usize; 3],
    /// A line for each row along x, which is read many times faster than TOML's arrays.
    values: String,
}

impl SavedPotential {
    pub fn of(grid: Option<Arc<PotentialGrid>>) -> Self {
        let Some(grid) = grid else { return Self::None(false) };
        let Lattice { origin, steps, counts } = grid.lattice();
        let line = |row: &[f32]| {
            let (mut line, mut digits) = (String::new(), ryu::Buffer::new());
            row.iter().for_each(|value| line.extend([digits.format(*value), " "]));
            line.pop();
            line + "\n"
        };
        Self::Grid(GridTable {
            name: grid.name().into(),
            unit: grid.unit(),
            origin: origin.into(),
            steps: steps.into(),
            counts,
            values: grid.values().par_chunks(counts[0]).map(line).collect(),
        })
    }

    pub fn read(self) -> Result<Option<Arc<PotentialGrid>>> {
        let Self::Grid(GridTable { name, unit, origin, steps, counts, values }) = self else {
            return Ok(None);
        };
        let lattice = Lattice { origin: origin.into(), steps: steps.into(), counts };
        lattice.validate()?;
        let values: Option<_> =
            values.par_split_ascii_whitespace().map(|word| word.parse().ok()).collect();
        let values = values.context("the `values` of `potential` are damaged")?;
        Ok(Some(Arc::new(PotentialGrid::new(&name, lattice, unit, values)?)))
    }
}
