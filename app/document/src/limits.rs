//! The largest inputs that are accepted. Past one, the refusal comes before the work.

use anyhow::{Result, ensure};
use bytesize::ByteSize;
use compute::platform::{LIMIT_NOTE, limit};
use compute::scene::{Bodies, Extent, Scene};

use crate::document::Document;

/// The size of an input file, and of what a gzipped one inflates to.
pub const MAX_FILE_BYTES: u64 = limit(2 << 30, 64 << 20) as u64;
/// What a workbook inflates to: a full sheet of a million rows, with room to spare.
pub(crate) const MAX_WORKBOOK_BYTES: u64 = limit(1 << 30, 128 << 20) as u64;
/// In all sheets, with the blanks before and between those that are filled.
const MAX_WORKBOOK_CELLS: u64 = 20_000_000;
const MAX_SHEETS: usize = 1000;
/// Compressed input may inflate to this size, plus `MAX_INFLATION` times its own.
const FREE_INFLATED_BYTES: u64 = 64 << 20;
/// Tables shrink to a tenth or a fiftieth, and the files made to exhaust memory to a thousandth.
const MAX_INFLATION: u64 = 200;
pub const MAX_CHARGES: usize = compute::run::MAX_CHARGES;
/// Keys, values, punctuation and blanks in a scene file: about 300,000 `[[charge]]` entries.
pub(crate) const MAX_SCENE_TOKENS: usize = 8_000_000;
/// In all the different meshes of a scene, so that a figure can hold them.
const MAX_SCENE_TRIANGLES: usize = 500_000;
/// The steps of a lecture.
pub const MAX_STEPS: usize = 1000;
const MAX_STEP_CHARGES: usize = 40_000_000;
/// Of each kind: probes, pinned lines, Gaussian surfaces, particles, rulers and annotations.
const MAX_INSTRUMENTS: usize = 1000;
/// In a title, a description, a caption or an annotation.
const MAX_CHARACTERS: usize = 10_000;

fn check(count: usize, limit: usize, what: &str) -> Result<()> {
    ensure!(count <= limit, "there are more than the limit of {limit} {what}");
    Ok(())
}

pub(crate) fn check_charge_count(count: usize) -> Result<()> {
    check(count, MAX_CHARGES, &format!("charges{LIMIT_NOTE}"))
}

pub(crate) fn check_triangle_count(count: usize) -> Result<()> {
    check(count, MAX_SCENE_TRIANGLES, "triangles in all meshes")
}

/// The ratio stops a decompression bomb long before `limit` would.
pub(crate) fn check_inflated(inflated: u64, compressed: u64, limit: u64) -> Result<()> {
    ensure!(inflated <= limit, "it inflates to more than the limit of {}", ByteSize(limit));
    ensure!(
        inflated <= FREE_INFLATED_BYTES + MAX_INFLATION * compressed,
        "it inflates to more than the limit of {MAX_INFLATION} times its size"
    );
    Ok(())
}

/// A running count of what a workbook's cells come to, once shared and repeated ones are copied.
pub(crate) struct WorkbookSize {
    file_bytes: u64,
    cells: u64,
    text_bytes: u64,
}

impl WorkbookSize {
    pub fn of_file(bytes: &[u8]) -> Self {
        Self { file_bytes: bytes.len() as u64, cells: 0, text_bytes: 0 }
    }

    pub fn add(&mut self, cells: u64, text_bytes: u64) -> Result<()> {
        self.cells = self.cells.saturating_add(cells);
        self.text_bytes = self.text_bytes.saturating_add(text_bytes);
        ensure!(
            self.cells <= MAX_WORKBOOK_CELLS,
            "there are more than the limit of {MAX_WORKBOOK_CELLS} cells"
        );
        check_inflated(self.text_bytes, self.file_bytes, MAX_WORKBOOK_BYTES)
    }
}

pub(crate) fn check_sheet_count(count: usize) -> Result<()> {
    check(count, MAX_SHEETS, "sheets")
}

/// Every step is a whole document, so its charges count again even if it inherits them.
pub(crate) fn check_steps(steps: usize, charges_in_each: usize) -> Result<()> {
    check(steps, MAX_STEPS, "steps")?;
    check(
        steps.saturating_mul(charges_in_each),
        MAX_STEP_CHARGES,
        "charges, counted over all steps",
    )
}

pub(crate) fn check_text(text: &str) -> Result<()> {
    let letters = text.chars().count() - text.matches(r"\$").count();
    check(letters, MAX_CHARACTERS, "letters in a title, description, caption or annotation")
}

/// Checks all but the document's steps.
pub(crate) fn check_document(document: &Document) -> Result<()> {
    let Document { title, description, probes, seeding, instruments, scene, .. } = document;
    check_text(title).and(check_text(description)).and(check_text(&document.sweep.label))?;
    check_triangle_count(document.meshes().iter().map(|mesh| mesh.triangles().len()).sum())?;
    let annotations = &document.annotations;
    annotations.texts().try_for_each(|text| check_text(text))?;
    for (count, what) in [
        (annotations.notes.len(), "notes"),
        (annotations.dimensions.len(), "dimensions"),
        (annotations.axes.len(), "sets of axes"),
        (annotations.line_styles.len(), "line styles"),
        (probes.len(), "probes"),
        (seeding.pinned.len(), "pinned lines"),
        (seeding.rakes.len(), "rakes"),
        (instruments.surfaces.len(), "Gaussian surfaces"),
        (instruments.particles.len(), "particles"),
        (instruments.rulers.len(), "rulers"),
    ] {
        check(count, MAX_INSTRUMENTS, what)?;
    }
    seeding.validate_rakes()?;
    // Format 1 puts no bounds on bodies or on the sizes of shapes, so those are checked only when the
    // field is computed.
    let sources = Scene { bodies: Bodies::default(), ..scene.clone() };
    Ok(sources.check_magnitudes(Extent::of(scene.sources().map(|source| source.at)))?)
}

#[test]
fn whatever_format_1_allowed_still_opens() {
    for text in [
        "shape = [{ kind = 'rod', q = 1, length = 1e60, at = [0, 0] }]",
        "conductor = [{ potential = 1e160 }]",
    ] {
        let scene = Document::from_toml(text).unwrap().scene;
        assert!(scene.check_magnitudes(scene.extent()).is_err(), "{text}");
    }
}
