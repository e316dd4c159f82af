//! A path to type, where the system has no file dialog.

use std::path::PathBuf;

use egui::{Key, Margin, TextEdit};

use super::modal::{accent_button, buttons, close_button, focus_if_unclaimed, modal};
use crate::editor::Severity;
use crate::ui::state::file_dialog::FileRequest;
use crate::ui::state::{AppState, OnChosen};
use crate::ui::widgets;

fn expand_home(text: &str) -> PathBuf {
    let in_home =
        text.trim().strip_prefix("~/").and_then(|rest| Some(dirs::home_dir()?.join(rest)));
    in_home.unwrap_or_else(|| text.trim().into())
}

/// Returns whether it stays open.
pub fn show(
    app: &mut AppState,
    request: &FileRequest,
    text: &mut String,
    then: &mut Option<OnChosen>,
) -> bool {
    let (title, verb) = match request {
        FileRequest::Open => ("Open a file", "Open"),
        FileRequest::Mesh => ("Import an STL file", "Import"),
        FileRequest::Save { .. } => ("Save a file", "Save"),
        FileRequest::Folder => ("Choose a folder", "Choose"),
    };
    let advice = match app.page {
        Some(_) => "The browser saves it among your downloads.",
        None => "No file dialog opened. Install xdg-desktop-portal or zenity to browse.",
    };
    let mut confirmed = false;
    let stays_open = modal(&app.ctx, title, 520.0, |ui| {
        let field = TextEdit::singleline(text).margin(Margin::symmetric(8, 5));
        let field = ui.add(field.desired_width(f32::INFINITY)).accessible_name("Path");
        focus_if_unclaimed(ui, &field);
        widgets::small_print(ui, advice);
        let replaces = matches!(request, FileRequest::Save { .. }) && expand_home(text).is_file();
        if replaces {
            widgets::note(ui, Severity::Warning, "A file of that name exists.");
        }
        // Replacing takes the button, so that no Enter typed ahead can do it.
        confirmed =
            field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter)) && !replaces;
        buttons(ui, |ui| {
            confirmed |= accent_button(ui, if replaces { "Replace" } else { verb }).clicked();
            close_button(ui, "Cancel");
        });
    });
    let confirmed = confirmed && !text.trim().is_empty();
    if let Some(then) = then.take_if(|_| confirmed) {
        then(app, expand_home(text));
    }
    stays_open && !confirmed
}
