//! Reads whatever a user names as input: a scene, a charge file, an exported figure or a preset.

mod atoms;
pub mod embedded;
mod mol2;
mod npy;
mod number;
mod opened;
mod pqr;
mod table;
#[cfg(test)]
pub(crate) mod tests;
mod text;
mod xyz;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use bytesize::ByteSize;
use compute::scene::LengthUnit;
use glam::DVec3;

use crate::document::Document;
use crate::formats::InputFormat;
use crate::limits::MAX_FILE_BYTES;

pub use self::number::parse_number;
pub use self::opened::Opened;

/// Opens the file at `input`, or else the preset of that name.
pub fn open(input: impl AsRef<Path>) -> Result<Opened> {
    let path = input.as_ref();
    if let Some(preset) = path.to_str().and_then(assets::preset).filter(|_| !path.is_file()) {
        return Ok(Opened::new(Document::from_toml(preset.toml)?));
    }
    if path.extension().is_none() && !path.exists() {
        bail!("there is no file or preset named {}; `fluxline presets` lists them", path.display());
    }
    let mut opened = InputFormat::of(path)
        .and_then(|format| read(&read_file(path)?, format))
        .with_context(|| format!("cannot open {}", path.display()))?;
    if !matches!(InputFormat::of(path)?, InputFormat::Scene | InputFormat::Figure) {
        opened.document.title = path.file_stem().unwrap_or_default().to_string_lossy().into();
    }
    Ok(opened)
}

/// Reads a file's contents.
pub fn read(bytes: &[u8], format: InputFormat) -> Result<Opened> {
    match format {
        InputFormat::Scene => {
            let document = Document::from_toml(&text::decode(bytes)?)?;
            Ok(Opened { is_scene_file: true, ..Opened::new(document) })
        }
        InputFormat::Table => table::charges(&text::decode(bytes)?),
        InputFormat::Npy => npy::charges(bytes),
        InputFormat::Pqr => pqr::read(&text::decode(bytes)?),
        InputFormat::Mol2 => mol2::read(&text::decode(bytes)?),
        InputFormat::Xyz => xyz::read(&text::decode(bytes)?),
        InputFormat::Figure => {
            let scene = embedded::scene(bytes)?.context(
                "it holds no scene: Fluxline did not export it, another program has rewritten it, \
                 or its scene was too large to go in",
            )?;
            Ok(Opened::new(Document::from_toml(&scene)?))
        }
    }
}

/// Reads cells copied from a spreadsheet, with or without their header.
pub fn read_pasted(text: &str) -> Result<Opened> {
    read(text.as_bytes(), InputFormat::Table).context("cannot read the pasted cells as charges")
}

/// Reads a list of points from a table or an m×3 array. They are in `unit` unless a header says
/// otherwise, and come back in it.
pub fn open_points(path: &Path, unit: LengthUnit) -> Result<Vec<DVec3>> {
    let read = || match InputFormat::of(path) {
        Ok(InputFormat::Npy) => npy::points(&read_file(path)?),
        Ok(InputFormat::Table) => table::points(&text::decode(&read_file(path)?)?, unit),
        _ => bail!("points must be in a .npy or .csv file"),
    };
    read().with_context(|| format!("cannot open {}", path.display()))
}

fn read_file(path: &Path) -> Result<Vec<u8>> {
    let too_large = || format!("it is larger than the limit of {}", ByteSize(MAX_FILE_BYTES));
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    ensure!(size <= MAX_FILE_BYTES, too_large());
    // A pipe has no size until it ends.
    let mut bytes = Vec::with_capacity(size as usize + 1);
    file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_FILE_BYTES, too_large());
    ensure!(!bytes.is_empty(), "the file is empty");
    Ok(bytes)
}
