//! The values along a ruler, as a table.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use compute::analysis::{ProfileSample, profile};
use compute::field::Field;

use crate::instruments::Ruler;
use crate::output;

const STEPS: usize = 1000;

/// Writes a CSV with a row for each point. The values on a charge are left empty.
pub fn export_profile(path: &Path, field: &Field, ruler: &Ruler) -> Result<()> {
    let samples = profile(field, ruler.from, ruler.to, STEPS);
    let (scene, unit) = (field.scene(), field.scene().units.length.symbol());
    let along = scene.place(ruler.to - ruler.from).normalize_or_zero();
    output::write(path, |out| {
        // Without a byte-order mark, Excel garbles µm and Å.
        if !unit.is_ascii() {
            out.write_all("\u{feff}".as_bytes())?;
        }
        let mut table = csv::Writer::from_writer(out);
        let lengths = ["distance", "x", "y", "z"].map(|name| format!("{name} ({unit})"));
        let fields = ["E", "E along", "Ex", "Ey", "Ez"].map(|name| format!("{name} (V/m)"));
        table.write_record(lengths.into_iter().chain(["V (V)".into()]).chain(fields))?;
        for ProfileSample { distance, at, sample, .. } in samples {
            let values = sample.map_or([None; 6], |sample| {
                let field = sample.field;
                [sample.potential, field.length(), field.dot(along), field.x, field.y, field.z]
                    .map(Some)
            });
            table.serialize(([distance, at.x, at.y, at.z], values))?;
        }
        Ok(table.flush()?)
    })
}
