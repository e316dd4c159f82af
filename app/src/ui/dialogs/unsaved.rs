//! The two questions that keep work from being lost.

use super::modal::{buttons, close_button, default_button, modal};
use crate::editor::recovery::Backup;
use crate::numbers;
use crate::ui::actions::files;
use crate::ui::state::{AppState, Next};

pub fn ask_to_save(app: &mut AppState, next: &Next) -> bool {
    modal(&app.ctx.clone(), "Save your changes?", 400.0, |ui| {
        let state = match app.editor.has_edits() {
            true => "has changes that are not saved",
            false => "has been moved or deleted, so this may be the only copy",
        };
        ui.label(format!("“{}” {state}.", app.editor.name()));
        buttons(ui, |ui| {
            if default_button(ui, "Save").clicked() {
                files::save(app, Some(next.clone()));
                ui.close();
            }
            close_button(ui, "Cancel");
            if close_button(ui, "Don’t save") {
                files::proceed_to(app, next.clone());
            }
        });
    })
}

/// Closing this without an answer leaves the work for the next window to offer. Returns the backup
/// for as long as the question stays open.
pub fn offer_backup(app: &mut AppState, backup: Backup) -> Option<Backup> {
    let (mut restore, mut discard) = (false, false);
    let stays_open = modal(&app.ctx.clone(), "Restore unsaved work?", 420.0, |ui| {
        ui.label(describe(&backup));
        buttons(ui, |ui| {
            restore = default_button(ui, "Restore").clicked();
            close_button(ui, "Later");
            discard = ui.button("Discard").clicked();
        });
    });
    if restore {
        let read = |_: &_| Ok((backup.read()?, backup));
        app.start_job("Restoring", read, |app, (work, backup)| app.editor.recover(work, backup));
    } else if discard {
        backup.delete().unwrap_or_else(|error| app.editor.notices.error(error));
    } else if stays_open {
        return Some(backup);
    }
    None
}

fn describe(backup: &Backup) -> String {
    let name = backup.file.as_deref().and_then(|file| file.file_name());
    let what = name.map_or("a new scene".into(), |name| format!("“{}”", name.display()));
    let minutes = backup.saved_at.elapsed().unwrap_or_default().as_secs() as usize / 60;
    let age = match minutes {
        0..2 => "a moment".into(),
        2..120 => numbers::count(minutes, "minute"),
        120..2880 => numbers::count(minutes / 60, "hour"),
        _ => numbers::count(minutes / 1440, "day"),
    };
    format!(
        "A window closed before its changes to {what} were saved. They were last made {age} ago."
    )
}
