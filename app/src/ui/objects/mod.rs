//! The tools that place each kind of object, and the form that edits one.
//!
//! A new kind adds a module here with an [`Entry`], and a line to [`ENTRIES`].

mod annotations;
mod bodies;
mod charges;
mod entry;
mod fields;
mod instruments;
mod markers;
mod rakes;
mod shapes;
mod solids;

use document::objects::ObjectId;
use document::view::Theme;
use egui::Color32;
use figure::layers::DrawContext;

pub use annotations::NEW_NOTE;
pub use bodies::sketch_subject;
pub use entry::Tool;
pub use fields::Fields;

use super::icons::Icon;
use super::paint::colour32;
use crate::editor::Editor;
use entry::Entry;

const ENTRIES: &[Entry] = &[
    charges::ENTRY,
    markers::PINS,
    markers::PROBES,
    instruments::SURFACES,
    instruments::PARTICLES,
    instruments::RULERS,
    rakes::ENTRY,
    annotations::NOTES,
    annotations::DIMENSIONS,
    annotations::AXIS_SETS,
    annotations::LINE_STYLES,
    shapes::ENTRY,
    bodies::CONDUCTORS,
    bodies::DIELECTRICS,
    bodies::SPACE_CHARGES,
    bodies::CUTS,
];

pub fn tools() -> impl Iterator<Item = &'static Tool> {
    ENTRIES.iter().flat_map(|entry| entry.tools)
}

pub fn entry_of(object: ObjectId) -> &'static Entry {
    let entry = ENTRIES.iter().find(|entry| (entry.index_of)(object).is_some());
    entry.expect("every kind of object is listed in ENTRIES")
}

/// An object's icon, in its sign's colour if it has one.
pub fn icon_of(editor: &Editor, object: ObjectId) -> (Icon, Option<Color32>) {
    let (icon, sign) = (entry_of(object).icon)(editor.document(), object.index);
    (icon, sign_tint(editor, sign))
}

pub fn sign_tint(editor: &Editor, sign: f64) -> Option<Color32> {
    let view = editor.view();
    let ctx = DrawContext::new(editor.document(), &view);
    // Thin strokes need more contrast on a dark panel than a filled disc does.
    let lift = if ctx.style.theme == Theme::Dark { 0.22 } else { 0.0 };
    (sign != 0.0).then(|| colour32(ctx.sign_colour(sign).mix(ctx.palette().foreground, lift)))
}
