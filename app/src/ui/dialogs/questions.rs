//! The two questions that keep work from being lost.

use super::{buttons, default_button, modal};
use crate::editor::numbers;
use crate::editor::recovery::Orphan;
use crate::ui::Window;
use crate::ui::files::Next;

pub fn about_unsaved_work(window: &mut Window, next: &Next) -> bool {
    modal(&window.ctx.clone(), "Save your changes?", 400.0, |ui| {
        ui.label(format!("“{}” has changes that are not saved.", window.editor.name()));
        buttons(ui, |ui| {
            let save = default_button(ui, "Save").clicked();
            let cancel = ui.button("Cancel").clicked();
            let discard = ui.button("Don’t save").clicked();
            if save {
                window.save(Some(next.clone()));
            } else if discard {
                window.proceed_to(next.clone());
            }
            if save || cancel || discard {
                ui.close();
            }
        });
    })
}

/// Closing this without an answer leaves the work for the next window to offer.
pub fn offer_orphan(window: &mut Window) {
    let Some(orphan) = window.dialogs.orphan.take() else { return };
    let (mut restore, mut discard) = (false, false);
    let stays_open = modal(&window.ctx.clone(), "Restore unsaved work?", 420.0, |ui| {
        ui.label(describe(&orphan));
        buttons(ui, |ui| {
            restore = default_button(ui, "Restore").clicked();
            if ui.button("Later").clicked() {
                ui.close();
            }
            discard = ui.button("Discard").clicked();
        });
    });
    if restore {
        let read = |_: &_| Ok((orphan.read()?, orphan));
        window.start_job("Restoring", read, |window, (document, orphan)| {
            window.editor.recover(document, orphan);
        });
    } else if discard {
        orphan.delete().unwrap_or_else(|error| window.editor.report(&error));
    } else if stays_open {
        window.dialogs.orphan = Some(orphan);
    }
}

fn describe(orphan: &Orphan) -> String {
    let name = orphan.file.as_deref().and_then(|file| file.file_name());
    let what = name.map_or("a new scene".into(), |name| format!("“{}”", name.display()));
    let minutes = orphan.saved_at.elapsed().unwrap_or_default().as_secs() as usize / 60;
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
