//! Objects as text on the clipboard, and adding them to a document.
//!
//! Charges are a table, which spreadsheets read too. Objects of other kinds follow it as a scene
//! file, with each line made a comment. Labels in a table alone are plain text, and with a scene
//! file they are markup, so one follows if a label has maths.

use std::fmt::Write;

use anyhow::{Context, Result};
use compute::scene::Charge;

use crate::document::Document;
use crate::import::{self, Opened};
use crate::objects::{Charges, ObjectId, UnitRatios};
use crate::{limits, markup, notation};

const SCENE_HEADING: &str = "# Fluxline objects\n";
const SCENE_MARGIN: &str = "#  ";

/// The text for `objects`, which are sorted. It is an error if they could not be pasted again.
pub fn write(document: &Document, objects: &[ObjectId]) -> Result<String> {
    let charges: Vec<_> = objects.iter().map_while(|object| object.index_in::<Charges>()).collect();
    let (others, mut labels) =
        (&objects[charges.len()..], charges.iter().filter_map(|&index| document.labels.get(index)));
    let has_scene = !others.is_empty() || !labels.all(markup::is_plain);
    let cell = if has_scene { str::to_owned } else { markup::unescape };
    let mut text =
        if charges.is_empty() { String::new() } else { table(document, &charges, cell)? };
    if has_scene {
        let mut part = Document::default();
        (part.scene.model, part.scene.units) = (document.scene.model, document.scene.units);
        add_copies(document, others.iter().copied(), &mut part)
            .context("the selection cannot be copied until this is put right")?;
        text.push_str(SCENE_HEADING);
        part.to_toml().lines().try_for_each(|line| writeln!(text, "{SCENE_MARGIN}{line}"))?;
    }
    Ok(text)
}

fn table(document: &Document, charges: &[usize], cell: fn(&str) -> String) -> Result<String> {
    let Document { scene, labels, .. } = document;
    let (length, charge) = (scene.units.length.symbol(), notation::charge_unit(scene));
    let has_labels = charges.iter().any(|&index| labels.get(index).is_some());
    let label = if has_labels { "\tlabel" } else { "" };
    let mut table = format!("x ({length})\ty ({length})\tz ({length})\tq ({charge}){label}\n");
    for &index in charges {
        let Charge { at, q } = scene.charges[index];
        write!(table, "{}\t{}\t{}\t{q}", at.x, at.y, at.z)?;
        if has_labels {
            write!(table, "\t{}", text_cell(&cell(labels.get(index).unwrap_or_default())))?;
        }
        table.push('\n');
    }
    Ok(table)
}

/// Whether a spreadsheet might take it for a formula, a number or a date, as it would "+q" or "1/2".
fn needs_apostrophe(label: &str) -> bool {
    label.starts_with(|first: char| first.is_ascii() && !first.is_alphabetic())
}

fn text_cell(label: &str) -> String {
    let cell = if needs_apostrophe(label) { format!("'{label}") } else { label.to_owned() };
    let needs_quotes = cell.contains(['\t', '\n', '\r', '"']);
    if needs_quotes { format!("\"{}\"", cell.replace('"', "\"\"")) } else { cell }
}

/// Reads what [`write()`] gave, or any cells copied from a spreadsheet.
pub fn read(text: &str) -> Result<Opened> {
    let Some((cells, scene)) = split_off_scene(text) else { return read_cells(text) };
    let others = Document::from_toml(&scene).context("cannot read the pasted objects")?;
    if cells.is_empty() {
        return Ok(Opened::new(others));
    }
    let mut opened = read_cells(cells)?;
    opened.document.scene.model = others.scene.model;
    opened.document.labels = opened.document.labels.mapped(markup::unescape);
    add_copies(&others, ObjectId::all_from(&others, 0), &mut opened.document)?;
    Ok(opened)
}

fn split_off_scene(text: &str) -> Option<(&str, String)> {
    let starts_line = |(cells, _): &(&str, &str)| cells.is_empty() || cells.ends_with('\n');
    let (cells, comments) = text.rsplit_once(SCENE_HEADING).filter(starts_line)?;
    let lines = comments.lines().map(|line| line.strip_prefix(SCENE_MARGIN));
    Some((cells, lines.collect::<Option<Vec<_>>>()?.join("\n")))
}

fn read_cells(cells: &str) -> Result<Opened> {
    let mut opened = import::read_pasted(cells)?;
    opened.document.labels = opened.document.labels.mapped(|cell| {
        cell.strip_prefix('\'').filter(|rest| needs_apostrophe(rest)).unwrap_or(cell).to_owned()
    });
    Ok(opened)
}

/// Appends copies of `objects` to `to`, in its units, and returns them. If the result is not a
/// scene that could be saved, `to` stays as it was.
pub fn add_copies(
    from: &Document,
    objects: impl IntoIterator<Item = ObjectId>,
    to: &mut Document,
) -> Result<Vec<ObjectId>> {
    let (ratios, mut grown) = (UnitRatios::between(from.scene.units, to.scene.units), to.clone());
    let copies = ObjectId::copy_all(objects.into_iter().collect(), from, &mut grown, ratios)?;
    limits::check_charge_count(grown.scene.charges.len())?;
    grown.scene.validate()?;
    limits::check_document(&grown)?;
    *to = grown;
    Ok(copies)
}

#[cfg(test)]
mod tests {
    use glam::DVec3;

    use super::*;

    /// One object of each kind, with lengths in units of `l` and charges in units of `q`.
    fn every_kind(units: &str, l: f64, q: f64) -> Document {
        let (at, size) = (format!("at = [{l}, {}]", 2.0 * l), 4.0 * l);
        let text = format!(
            "units = {{ {units} }}\nprobes = [[{l}, 0]]\nlines = {{ pinned = [[0, {l}]] }}
             charge = [{{ q = {q}, {at}, label = 'A' }}]
             shape = [{{ kind = 'ring', radius = {size}, q = {q}, {at} }}]
             conductor = [{{ radius = {size}, thickness = {l}, charge = {q}, {at}, label = \"=a\\n\\tb\" }}]
             dielectric = [{{ shape = 'box', size = [{l}, {l}, {size}], permittivity = 3, {at} }}]
             space_charge = [{{ radius = {l}, charge = {q}, {at} }}]
             gauss = [{{ shape = 'sphere', radius = {size}, {at} }}]
             particle = [{{ q = {q}, mass = 2, velocity = [3, 0], arrow_scale = {l}, {at} }}]
             ruler = [{{ from = [{l}, 0], to = [0, {size}] }}]"
        );
        Document::from_toml(&text).unwrap()
    }

    fn all_of(document: &Document) -> Vec<ObjectId> {
        ObjectId::all_from(document, 0).collect()
    }

    fn paste(text: &str, into: &mut Document) -> Result<Vec<ObjectId>> {
        let pasted = read(text)?.document;
        add_copies(&pasted, all_of(&pasted), into)
    }

    #[test]
    fn every_kind_of_object_arrives_whole_in_other_units() {
        let source = every_kind("length = 'km', charge = 'C'", 1.0, 1.0);
        let expected = every_kind("length = 'm', charge = 'mC'", 1000.0, 1000.0);
        let mut target = Document::default();
        (target.scene.model, target.scene.units) = (expected.scene.model, expected.scene.units);
        let mut one_by_one = target.clone();
        paste(&write(&source, &all_of(&source)).unwrap(), &mut target).unwrap();
        assert_eq!(target, expected);
        for object in all_of(&source) {
            let pasted = paste(&write(&source, &[object]).unwrap(), &mut one_by_one);
            assert_eq!(pasted.unwrap(), [object]);
        }
        assert_eq!(one_by_one, expected);
    }

    #[test]
    fn labels_stay_text_in_a_spreadsheet_and_come_back_the_same() {
        let labels =
            ["=1+1", "+q", "-q", "@a", "1/2", "'a", " b", "\"c\"", "d\te\n=f", "", "−2", "g,h"];
        let mut source = every_kind("", 1.0, 1.0);
        for label in labels.into_iter().chain([SCENE_HEADING.trim(), "# i"]) {
            source.add_charge(Charge { at: DVec3::X, q: 1.234 }, label);
        }
        let text = write(&source, &all_of(&source)).unwrap();
        let mut sheet = csv::ReaderBuilder::new();
        let sheet = sheet.delimiter(b'\t').flexible(true).from_reader(text.as_bytes());
        let rows: Vec<_> = sheet.into_records().map(Result::unwrap).collect();
        let (charges, others) = rows.split_at(source.scene.charges.len());
        assert!(charges.iter().all(|row| row.len() == 5));
        assert!(charges.iter().all(|row| !row[4].starts_with(['=', '+', '-', '@', '1'])));
        assert!(others.iter().all(|row| row.len() == 1 && row[0].starts_with('#')));
        assert_eq!(read(&text).unwrap().document, source);

        let only_charges = write(&source, &all_of(&source)[..charges.len() - 1]).unwrap();
        let last = read(&only_charges).unwrap().document.labels;
        assert_eq!(last.get(charges.len() - 2), Some(SCENE_HEADING.trim()));
    }

    #[test]
    fn what_would_spoil_the_scene_is_refused_whole() {
        let text = "charge = [{ q = 1, at = [0, 1] }]\nconductor = [{ shape = 'plane' }]";
        let source = Document::from_toml(text).unwrap();
        let mut target = source.clone();
        let error = paste(&write(&source, &all_of(&source)).unwrap(), &mut target).unwrap_err();
        assert!(error.to_string().contains("second ground plane"));
        assert_eq!(target, source);
    }
}
