//! Finding a molecule's residues, and giving them lines of their own.

use document::objects::Charges;
use egui::{Key, Ui};

use crate::editor::{Editor, Severity};
use crate::ui::widgets;

/// What has been typed, and why it found nothing.
#[derive(Clone, Default)]
struct Search {
    query: String,
    error: Option<String>,
}

/// It shows nothing unless the scene has several residues.
pub fn show(ui: &mut Ui, editor: &mut Editor) {
    let document = editor.document();
    let has_site = !document.seeding.site.is_empty();
    if !has_site && document.residues().nth(1).is_none() {
        return;
    }
    widgets::section(ui, "Residues");
    let mut search: Search = ui.data(|data| data.get_temp(ui.scope_id())).unwrap_or_default();
    let field = widgets::text_box(ui, "Find", &mut search.query, "Such as K27, or A:102");
    if field.changed() {
        search.error = None;
    }
    if field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter)) {
        match editor.document().find_site(&search.query) {
            Ok(atoms) => editor.show_site(atoms),
            Err(error) => search.error = Some(widgets::sentence(&error.to_string())),
        }
    }
    if let Some(error) = &search.error {
        widgets::note(ui, Severity::Warning, error);
    }
    if has_site {
        widgets::small_print(ui, &format!("Lines of {} only.", editor.document().site_name()));
        if ui.button("Show the whole molecule").clicked() {
            search = Search::default();
            editor.show_site(Vec::new());
        }
    }
    let selected = editor.draft.selection().first().and_then(|it| it.index_in::<Charges>());
    if let Some(residue) = selected.and_then(|atom| editor.document().residue_of(atom))
        && !residue.atoms.clone().eq(editor.document().seeding.site.iter().copied())
        && ui.button(format!("Show the lines of {}", residue.name)).clicked()
    {
        let atoms = residue.atoms.collect();
        editor.show_site(atoms);
    }
    ui.data_mut(|data| data.insert_temp(ui.scope_id(), search));
}
