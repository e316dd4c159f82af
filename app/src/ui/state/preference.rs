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
    store: Option<Store>,
}

type Store = Box<dyn Fn(&str) -> Result<()>>;

impl ThemePreference {
    /// `stored` is what `store` was last given.
    pub fn new(stored: Option<String>, store: impl Fn(&str) -> Result<()> + 'static) -> Self {
        Self { is_dark: stored.map(|text| text.trim() == "dark"), store: Some(Box::new(store)) }
    }

    /// Takes the user's choice from `file`, and keeps later ones there.
    pub fn load(file: PathBuf) -> Self {
        Self::new(fs::read_to_string(&file).ok(), move |text| {
            fs::create_dir_all(output::folder_of(&file))?;
            output::write_bytes(&file, text.as_bytes())
        })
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
        let Some(store) = self.store.take() else { return Ok(()) };
        store(if is_dark { "dark\n" } else { "light\n" })
            .context("the theme will not be remembered")?;
        self.store = Some(store);
        Ok(())
    }

    pub fn toggle_projector(&self, ctx: &Context, draft: &mut Draft) {
        let is_on = draft.theme() == Theme::Projector;
        draft.set_theme(if is_on { self.preferred(ctx) } else { Theme::Projector });
    }
}
