//! The dialogs that cover the window, one at a time.

pub mod changed;
mod gallery;
mod modal;
mod path;
pub mod progress;
mod shortcuts;
mod unsaved;

use super::state::{AppState, Dialog};
use crate::editor::recovery::Backup;
use gallery::Gallery;

/// What dialogs keep between visits. Which one is open is in [`AppState::dialog`].
#[derive(Default)]
pub struct Dialogs {
    /// Work from a crashed window, which is offered until the user has decided about it.
    pub backup: Option<Backup>,
    gallery: Option<Gallery>,
}

impl Dialogs {
    pub fn show(&mut self, app: &mut AppState) {
        let Some(mut dialog) = app.dialog.take() else {
            return self.backup = self.backup.take().and_then(|it| unsaved::offer_backup(app, it));
        };
        let stays_open = match &mut dialog {
            Dialog::FileChanged(saving) => changed::ask(app, saving.as_ref()),
            Dialog::Gallery => self.gallery.get_or_insert_with(|| Gallery::new(app)).show(app),
            Dialog::Path(request, text, then) => path::show(app, request, text, then),
            Dialog::Shortcuts => shortcuts::show(&app.ctx),
            Dialog::Unsaved(next) => unsaved::ask_to_save(app, next),
        };
        if stays_open {
            app.dialog.get_or_insert(dialog);
        } else {
            app.input.wants_focus = true;
            app.ctx.request_repaint();
        }
    }
}
