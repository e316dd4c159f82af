//! What the window needs to know of a kind of object.

use document::Document;
use document::objects::ObjectId;
use egui::{Key, Ui};

use crate::editor::Editor;
use crate::editor::placement::PlaceFn;
use crate::ui::icons::Icon;

/// The window's side of one kind of object.
pub struct Entry {
    /// `ObjectId::index_in::<Kind>`.
    pub index_of: fn(ObjectId) -> Option<usize>,
    pub tools: &'static [Tool],
    /// The icon of the object at an index, and the sign that colours it, or 0.
    pub icon: fn(&Document, usize) -> (Icon, f64),
    /// The names that its main field may have. A double click goes to that field.
    pub main_value: &'static [&'static str],
    /// The controls for the object at an index, below those for its position.
    pub form: fn(&mut Ui, &mut Editor, usize),
}

/// Something to pick from the toolbar, that places an object wherever the user then presses. It
/// can also be dragged to that place.
pub struct Tool {
    pub name: &'static str,
    /// One sentence, for its tooltip and the status bar.
    pub explanation: &'static str,
    pub icon: Icon,
    /// The sign that colours its icon, or 0. A tool with a sign stays active after use.
    pub sign: f64,
    pub key: Option<Key>,
    /// Its heading under "More tools". With none it is on the toolbar itself.
    pub group: Option<&'static str>,
    pub place: PlaceFn,
}
