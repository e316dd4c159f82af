//! Keeps the title, the full screen and the panels' colours in step with the editor.

use document::view::Theme;
use egui::{Context, ViewportCommand};

use super::state::AppState;

/// A lecture is enlarged until the screen is this many points high, so that its lines and labels
/// look the same from the back row whatever the projector's resolution.
const SCREEN_HEIGHT: f32 = 760.0;

#[derive(Default)]
pub struct NativeWindow {
    /// Empty until the first frame.
    title: String,
    /// The zoom to go back to. It is set for as long as a lecture fills the screen.
    zoom_before: Option<f32>,
}

impl NativeWindow {
    pub fn sync(&mut self, AppState { ctx, editor, theme, .. }: &mut AppState) {
        if self.title.is_empty() {
            theme.apply(ctx, &mut editor.draft);
        }
        let mark = if editor.has_unsaved_work() { "• " } else { "" };
        let title = format!("{mark}{} – Fluxline", editor.name());
        if title != self.title {
            ctx.send_viewport_cmd(ViewportCommand::Title(title.clone()));
            self.title = title;
        }
        self.sync_fullscreen(ctx, editor.lecture.is_running());
        let theme = egui::Theme::from_dark_mode(editor.draft.theme() == Theme::Dark);
        if ctx.options(|options| options.theme_preference) != theme.into() {
            ctx.set_theme(theme);
            ctx.request_discard("the theme changed");
        }
    }

    fn sync_fullscreen(&mut self, ctx: &Context, lecturing: bool) {
        if lecturing != self.zoom_before.is_some() {
            ctx.send_viewport_cmd(ViewportCommand::Fullscreen(lecturing));
            match self.zoom_before.take() {
                Some(zoom) => ctx.set_zoom_factor(zoom),
                None => self.zoom_before = Some(ctx.zoom_factor()),
            }
        }
        if let Some(min_zoom) = self.zoom_before {
            // On an upright screen the width is what runs out.
            let height = ctx.content_rect().size().min_elem() * ctx.zoom_factor();
            let zoom = ((height.round() / SCREEN_HEIGHT * 8.0).floor() / 8.0).max(min_zoom);
            ctx.set_zoom_factor(zoom);
        }
    }
}
