//! Reads whatever a user names as input: a scene, a charge file, a grid, an exported figure or a preset.

mod atoms;
pub mod embedded;
mod grid;
mod inflate;
mod keys;
mod lookalikes;
mod mol2;
mod npy;
mod number;
mod opened;
mod pc;
mod pqr;
mod stl;
mod table;
#[cfg(test)]
pub(crate) mod tests;
mod text;
mod truncation;
mod unit_names;
mod unit_notes;
mod workbook;
mod xyz;

use std::borrow::Cow;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use bytesize::ByteSize;
use compute::platform::LIMIT_NOTE;
use compute::scene::{LengthUnit, Mesh};
use glam::DVec3;

use self::grid::GridFile;
use self::table::{Contents, Table};
use crate::document::Document;
use crate::formats::InputFormat;
use crate::limits::MAX_FILE_BYTES;
use crate::scene_file::meshes::no_files;
use crate::storage::{self, Stream};
use crate::web_page;

pub use self::keys::with_keys;
pub use self::number::parse_number;
pub use self::opened::Opened;
pub use self::unit_names::{parse_charge_unit, parse_length_unit};
pub use crate::stated_units::StatedUnits;

/// Opens the file at `input`, or else the preset of that name.
pub fn open(input: impl AsRef<Path>) -> Result<Opened> {
    open_in_units(input.as_ref(), StatedUnits::default())
}

/// As [`open`], with the units of an input that states none. One that states others is refused.
pub fn open_in_units(path: &Path, given: StatedUnits) -> Result<Opened> {
    let cannot_open = || format!("cannot open {}", path.display());
    if let Some(preset) = path.to_str().and_then(assets::preset).filter(|_| !path.is_file()) {
        let document = Document::from_toml_in_units(preset.toml, given);
        return Ok(Opened::new(document.with_context(cannot_open)?));
    }
    if path.extension().is_none() && storage::size(path).is_err() {
        bail!("there is no file or preset named {}; `fluxline presets` lists them", path.display());
    }
    let (format, name) = InputFormat::of_contents(path).with_context(cannot_open)?;
    let read = || read_in_units(&read_file(path)?, format, given, Some(&name));
    let mut opened = read().with_context(cannot_open)?;
    opened.is_scene_file &= name == path;
    if !matches!(format, InputFormat::Scene | InputFormat::Figure | InputFormat::WebPage) {
        // A name that is not Unicode gives no title, rather than a garbled one.
        opened.document.title = name.file_stem().unwrap_or_default().to_str().unwrap_or("").into();
    }
    Ok(opened)
}

/// Reads a file's contents, which may be gzipped.
pub fn read(bytes: &[u8], format: InputFormat) -> Result<Opened> {
    read_in_units(bytes, format, StatedUnits::default(), None)
}

/// Makes the potential in a `.dx` or `.cube` file the field round a document's atoms, and gives any
/// warnings.
pub fn add_potential(document: &mut Document, path: &Path) -> Result<Vec<String>> {
    let mut add = || {
        let (format, name) = InputFormat::of_contents(path)?;
        GridFile::read(&contents(&read_file(path)?)?, format)?
            .add_to(document, &file_name(Some(&name)))
    };
    add().with_context(|| format!("cannot use the potential in {}", path.display()))
}

fn file_name(path: Option<&Path>) -> String {
    path.map_or("a grid".into(), stl::file_name)
}

/// Reads an STL file, which may be gzipped.
pub fn open_mesh(path: &Path) -> Result<Mesh> {
    read_mesh(path, &stl::file_name(path))
        .with_context(|| format!("cannot open {}", path.display()))
}

fn read_mesh(path: &Path, name: &str) -> Result<Mesh> {
    // A scene from elsewhere may name a device or a pipe, which would never end.
    let size = storage::size(path)?.context("it is not a file")?;
    ensure!(size <= stl::MAX_BYTES, "it is larger than the limit of {}", ByteSize(stl::MAX_BYTES));
    stl::mesh(&contents(&read_file(path)?)?, name)
}

/// Reads a scene whose meshes' files are named from this folder.
fn read_scene(text: &str, given: StatedUnits, folder: Option<&Path>) -> Result<Opened> {
    let fresh = std::cell::RefCell::new(Vec::new());
    let read =
        |name: &str| folder.map_or_else(|| no_files(name), |it| read_mesh(&it.join(name), name));
    let document = Document::from_scene_file(text, given, &|name| {
        read(name).inspect(|mesh| fresh.borrow_mut().push(mesh.digest()))
    })?;
    let copies =
        document.meshes().into_iter().filter(|mesh| !fresh.borrow().contains(&mesh.digest()));
    let stale = copies.filter(|&copy| read(copy.name()).is_ok_and(|file| file != **copy));
    let advice = "which is used; to use the file, delete the body's `copy` key or import it again";
    let warnings = stale
        .map(|it| format!("{} differs from the scene's copy of it, {advice}", it.name()))
        .collect();
    Ok(Opened { warnings, ..Opened::new(document) })
}

fn read_in_units(
    file: &[u8],
    format: InputFormat,
    given: StatedUnits,
    path: Option<&Path>,
) -> Result<Opened> {
    let bytes = &*contents(file)?;
    let molecule = |read: fn(&str, StatedUnits) -> Result<Opened>| {
        let text = text::decode_numbers(bytes)?;
        truncation::check_last_number(&text)?;
        read(&text, given)
    };
    match format {
        InputFormat::Scene => {
            let text = text::decode(bytes, "save the scene as UTF-8")?;
            let opened = read_scene(&text, given, path.and_then(Path::parent))?;
            Ok(Opened { is_scene_file: !inflate::is_gzip(file), ..opened })
        }
        InputFormat::Table | InputFormat::Gzip | InputFormat::Xlsx | InputFormat::Ods => {
            let read = |table: &Table, warnings: &mut _| table::charges(table, given, warnings);
            let (opened, mut warnings) = read_table(bytes, format, Contents::Charges, read)?;
            warnings.extend(opened.warnings);
            Ok(Opened { warnings, ..opened })
        }
        InputFormat::Npy => npy::charges(bytes, given),
        InputFormat::Pqr => molecule(pqr::read),
        InputFormat::Mol2 => molecule(mol2::read),
        InputFormat::Xyz => molecule(xyz::read),
        InputFormat::Pc => molecule(pc::read),
        InputFormat::Dx | InputFormat::Cube => {
            GridFile::read(bytes, format)?.alone(&file_name(path), given)
        }
        InputFormat::Stl => stl::read(bytes, path.unwrap_or("".as_ref()), given),
        InputFormat::WebPage => {
            let scene = web_page::scene(&String::from_utf8_lossy(bytes))?;
            Ok(Opened::new(Document::from_toml_in_units(&scene, given)?))
        }
        InputFormat::Figure => {
            let scene = embedded::scene(bytes)?.context(
                "it holds no scene: Fluxline did not export it, another program has rewritten it, \
                 or its scene was too large to go in",
            )?;
            let warnings = Vec::from_iter(embedded::lost_flags_warning(&scene));
            Ok(Opened { warnings, ..Opened::new(Document::from_toml_in_units(&scene, given)?) })
        }
    }
}

/// Reads cells copied from a spreadsheet, with or without their header.
pub fn read_pasted(text: &str) -> Result<Opened> {
    // Some clipboards have already put this in the place of bytes that were not UTF-8.
    let spoilt = text.lines().position(|line| line.contains(char::REPLACEMENT_CHARACTER));
    let opened = match spoilt {
        Some(index) => Err(anyhow::anyhow!("line {} is not UTF-8", index + 1)),
        // Copied cells have no last line end, and are whole without one.
        None => read(format!("{text}\n").as_bytes(), InputFormat::Table),
    };
    opened.context("cannot read the pasted cells as charges")
}

/// Reads a list of points from a table, a workbook or an m×3 array, and gives them with any
/// warnings. They are in `unit` unless the file says otherwise, and come back in it.
pub fn open_points(path: &Path, unit: LengthUnit) -> Result<(Vec<DVec3>, Vec<String>)> {
    let read = || read_points(&read_file(path)?, InputFormat::of_contents(path)?.0, unit);
    read().with_context(|| format!("cannot open {}", path.display()))
}

/// As [`open_points`], from a file's contents.
pub fn read_points(
    file: &[u8],
    format: InputFormat,
    unit: LengthUnit,
) -> Result<(Vec<DVec3>, Vec<String>)> {
    let bytes = &*contents(file)?;
    match format {
        InputFormat::Npy => Ok((npy::points(bytes)?, Vec::new())),
        InputFormat::Table | InputFormat::Gzip | InputFormat::Xlsx | InputFormat::Ods => {
            let read = |table: &Table, warnings: &mut _| table::points(table, unit, warnings);
            read_table(bytes, format, Contents::Points, read)
        }
        _ => bail!("points must be in a table, a workbook or a .npy file"),
    }
}

/// Hands `read` the table of a text file or a workbook, and gives its result with any warnings.
fn read_table<T>(
    bytes: &[u8],
    format: InputFormat,
    contents: Contents,
    read: impl Fn(&Table, &mut Vec<String>) -> Result<T>,
) -> Result<(T, Vec<String>)> {
    let mut warnings = Vec::new();
    let sheets = match format {
        InputFormat::Xlsx => workbook::xlsx::sheets(bytes)?,
        InputFormat::Ods => workbook::ods::sheets(bytes)?,
        _ => {
            ensure!(
                !bytes.starts_with(b"PK\x03\x04"),
                "a workbook's name must end in .xlsx or .ods"
            );
            let advice = "save the table as \"CSV UTF-8\", or open the .xlsx or .ods file itself";
            let text = text::decode(bytes, advice)?;
            truncation::check_last_number(&text)?;
            return Ok((read(&Table::of_text(&text), &mut warnings)?, warnings));
        }
    };
    let sheet = workbook::choose(&sheets, contents, &mut warnings)?;
    Ok((read(&sheet.table(), &mut warnings).with_context(|| sheet.place())?, warnings))
}

/// Gzip is known by its first bytes, since a pipe has no name and a browser may unpack a download
/// without renaming it.
fn contents(file: &[u8]) -> Result<Cow<'_, [u8]>> {
    if !inflate::is_gzip(file) {
        return Ok(file.into());
    }
    let bytes = inflate::gunzip(file)?;
    ensure!(!bytes.is_empty(), "the file is empty");
    Ok(bytes.into())
}

fn read_file(path: &Path) -> Result<Vec<u8>> {
    let too_large =
        || format!("it is larger than the limit of {}{LIMIT_NOTE}", ByteSize(MAX_FILE_BYTES));
    let (file, size) = (Stream::open(path)?, storage::size(path)?.unwrap_or(0));
    ensure!(size <= MAX_FILE_BYTES, too_large());
    // A pipe has no size until it ends.
    let mut bytes = Vec::with_capacity(size as usize + 1);
    file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_FILE_BYTES, too_large());
    ensure!(!bytes.is_empty(), "the file is empty");
    Ok(bytes)
}
