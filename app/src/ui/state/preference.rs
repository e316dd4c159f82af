//! Light or dark: as the user last chose, or else as the desktop is.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use document::output;
use document::view::Theme;
use egui::Context;

use crate::editor::Draft;

#[derive(Default)]
pub struct ThemePreference {
    is_dark: Option<bool>,
    file: Option<PathBuf>,
}

pub fn default_file() -> Option<PathBuf> {
    Some(dirs::config_dir()?.join("fluxline").join("theme"))
}

impl ThemePreference {
    /// Takes the user's choice from `file`, and keeps later ones there.
    pub fn load(file: PathBuf) -> Self {
        let is_dark = fs::read_to_string(&file).ok().map(|text| text.trim() == "dark");
        Self { is_dark, file: Some(file) }
    }

    fn preferred(&self, ctx: &Context) -> Theme {
        let of_desktop = ctx.system_theme() == Some(egui::Theme::Dark);
        if self.is_dark.unwrap_or(of_desktop) { Theme::Dark } else { Theme::Light }
    }

    /// A scene that names a theme keeps it.
    pub fn apply(&self, ctx: &Context, draft: &mut Draft) {
        if draft.theme() == Theme::default() && self.preferred(ctx) != Theme::default() {
            draft.set_theme(self.preferred(ctx));
        }
    }

    /// If the choice can't be stored, that is an error once, and is not tried again.
    pub fn toggle_dark(&mut self, draft: &mut Draft) -> Result<()> {
        let is_dark = *self.is_dark.insert(draft.theme() != Theme::Dark);
        draft.set_theme(if is_dark { Theme::Dark } else { Theme::Light });
        let Some(file) = self.file.take() else { return Ok(()) };
        const FAILED: &str = "the theme will not be remembered";
        fs::create_dir_all(output::folder_of(&file)).context(FAILED)?;
        output::write_bytes(&file, if is_dark { b"dark\n" } else { b"light\n" }).context(FAILED)?;
        self.file = Some(file);
        Ok(())
    }

    pub fn toggle_projector(&self, ctx: &Context, draft: &mut Draft) {
        let is_on = draft.theme() == Theme::Projector;
        draft.set_theme(if is_on { self.preferred(ctx) } else { Theme::Projector });
    }
}
