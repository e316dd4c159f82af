//! The strip under a lecture's picture: its caption, and the controls that move between steps.

use egui::{
    Align, Frame, Label, Layout, Margin, Panel, RichText, Role, Sense, Ui, Vec2, WidgetInfo, vec2,
};
use figure::canvas::text::Paragraph;
use figure::canvas::{self, Text};

use crate::editor::Editor;
use crate::editor::lecture::Hiding;
use crate::ui::icons;
use crate::ui::paint::{colour32, text_shape};
use crate::ui::state::AppState;
use crate::ui::theme::Palette;
use crate::ui::widgets::IconButton;

const CONTROLS_HEIGHT: f32 = 30.0;

pub fn show(app: &mut AppState, ui: &mut Ui) {
    let colours = canvas::Palette::of(app.editor.draft.theme());
    let caption = app.editor.lecture.caption(&app.editor.draft).map(str::to_owned);
    // The type grows with the screen, and the strip keeps one height so that the picture holds still.
    let size = (ui.available_height() / 30.0).min(ui.available_width() / 48.0).clamp(14.0, 44.0);
    let caption_height = if caption.is_some() { size * 3.3 } else { 0.0 };
    let frame =
        Frame::new().fill(colour32(colours.background)).inner_margin(Margin::symmetric(12, 4));
    let panel = Panel::bottom("lecture").exact_size(caption_height + CONTROLS_HEIGHT + 14.0);
    panel.frame(frame).show_separator_line(caption.is_some()).show(ui, |ui| {
        if let Some(caption) = caption {
            let (rect, response) =
                ui.allocate_exact_size(vec2(ui.available_width(), caption_height), Sense::hover());
            response.widget_info(|| {
                WidgetInfo::labeled(Role::Label, true, document::markup::readable(&caption))
            });
            let (style, space) =
                (&app.editor.document().style, rect.shrink2(vec2(size, 0.0)).size());
            let model = Text::styled("", glam::Vec2::ZERO, size, colours.foreground, style);
            for line in fitted(&caption, model, space).lines {
                ui.painter().add(text_shape(ui.ctx(), rect.center(), &line));
            }
        }
        ui.horizontal(|ui| controls(app, ui));
    });
}

/// Centred rows of about equal length, in smaller type if they would not fit `space` otherwise.
fn fitted(text: &str, model: Text, space: Vec2) -> Paragraph {
    let paragraph = Paragraph::balanced(text, &model, space.x);
    if paragraph.size.y > space.y && model.size > 9.0 {
        return fitted(text, Text { size: model.size * 0.85, ..model }, space);
    }
    paragraph
}

fn controls(app: &mut AppState, ui: &mut Ui) {
    let count = app.editor.main_document().steps.len();
    let Editor { lecture, draft, viewport, .. } = &mut app.editor;
    if let Some((current, _)) = lecture.current_step(draft) {
        for (icon, name, keys, steps) in
            [(icons::LEFT, "Previous step", "←", -1), (icons::RIGHT, "Next step", "→", 1)]
        {
            let possible = lecture.neighbour(draft, steps).is_some();
            let button = IconButton::new(icon, name).explained("", keys.into());
            if ui.add_enabled(possible, button).clicked() {
                lecture.advance(draft, viewport, steps);
            }
        }
        ui.weak(format!("Step {} of {count}", current + 1));
        if count <= 24 {
            dots(&mut app.editor, ui, current, count);
        }
    }
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        let leave = IconButton::new(icons::CLOSE, "End lecture").explained("", "Esc".into());
        if ui.add(leave).clicked() {
            app.editor.lecture.end(&mut app.editor.draft);
        }
        let Editor { lecture, draft, .. } = &mut app.editor;
        let (name, hint) = match lecture.hiding(draft) {
            Hiding::HideAnswer => ("Hide the answer", "H hides the answer"),
            Hiding::ShowAnswer => ("Show the answer", "The answer is hidden: H shows it"),
            Hiding::ToggleLines => ("Show the lines", "H shows the lines"),
        };
        let explanation = "Let the class predict the lines and the readings first.";
        let eye = IconButton::new(icons::EYE, name).explained(explanation, "H".into());
        if ui.add(eye.selected(draft.hides_answer())).clicked() {
            lecture.toggle_hidden(draft);
        }
        ui.add_space(6.0);
        ui.add(Label::new(RichText::new(format!("{hint}  ·  Esc ends")).weak()).truncate());
    });
}

fn dots(editor: &mut Editor, ui: &mut Ui, current: usize, count: usize) {
    let palette = Palette::of(ui);
    ui.spacing_mut().item_spacing.x = 0.0;
    for number in 0..count {
        let (rect, response) = ui.allocate_exact_size(vec2(15.0, 20.0), Sense::CLICK);
        response.widget_info(|| {
            WidgetInfo::labeled(Role::Button, true, format!("Go to step {}", number + 1))
        });
        let fill = if number <= current { palette.accent } else { palette.hover };
        ui.painter().circle_filled(rect.center(), if number == current { 4.5 } else { 3.0 }, fill);
        if response.clicked() {
            editor.lecture.go_to(&mut editor.draft, &editor.viewport, number);
        }
    }
}
