//! The tools, floating at the left of the picture, and the hint that goes with the active one.

use egui::{
    Align2, Area, Id, Margin, Popup, Pos2, Rect, RectAlign, Response, Sense, Ui, Vec2, vec2,
};

use super::menus::command_button;
use crate::ui::actions::commands;
use crate::ui::objects::{self, Tool};
use crate::ui::state::AppState;
use crate::ui::widgets::{self, IconButton};
use crate::ui::{icons, theme};

const BUTTON: f32 = 36.0;
const LESSON_HINT: &str = "This scene is a lesson. Press F5 to walk through it.";

/// Returns where the tools are.
pub fn show(app: &mut AppState, canvas: Rect) -> Rect {
    let ctx = app.ctx.clone();
    let frame = theme::floating(&ctx.global_style());
    let area = Area::new(Id::unique("toolbar")).pivot(Align2::LEFT_CENTER).fade_in(false);
    let shown = area.fixed_pos(canvas.left_center() + vec2(12.0, 0.0)).show(&ctx, |ui| {
        frame.show(ui, |ui| tools(app, ui));
    });
    if let Some(hint) = hint(app) {
        let is_lesson = hint == LESSON_HINT;
        let id = Id::unique("hint");
        let size = ctx.memory(|memory| memory.area_rect(id)).map_or(Vec2::ZERO, |it| it.size());
        let area = Area::new(id).pivot(Align2::CENTER_TOP).interactable(is_lesson);
        area.fixed_pos(hint_position(app, canvas, size)).show(&ctx, |ui| {
            frame.corner_radius(16).inner_margin(Margin::symmetric(14, 7)).show(ui, |ui| {
                ui.spacing_mut().interact_size.y = 0.0;
                ui.horizontal(|ui| {
                    ui.add(egui::Label::new(hint).extend());
                    // A tablet has no F5.
                    if is_lesson && ui.link("Start").clicked() {
                        commands::LECTURE.run(app);
                    }
                });
            });
        });
    }
    shown.response.rect
}

/// The middle of its top edge. It gives way to legends and cards, which then stay where a figure has them.
fn hint_position(app: &AppState, canvas: Rect, size: Vec2) -> Pos2 {
    let panels = app.editor.viewport.placed.iter().filter(|it| it.placing.is_panel());
    let panels = panels.map(|it| it.bounds.map(|at| canvas.min + vec2(at.x, at.y)));
    let panels: Vec<_> = panels.map(|[min, max]| Rect { min, max }).collect();
    let usual = canvas.center_top() + vec2(0.0, 12.0);
    let mut hint = Align2::CENTER_TOP.anchor_size(usual, size);
    while let Some(panel) = panels.iter().find(|panel| panel.intersects(hint)) {
        hint = hint.translate(vec2(0.0, panel.bottom() + 8.0 - hint.top()));
    }
    if hint.bottom() < canvas.center().y { hint.center_top() } else { usual }
}

fn hint(app: &AppState) -> Option<&'static str> {
    let document = app.editor.document();
    match app.input.tool {
        Some(tool) => Some(tool.explanation),
        None if app.input.touched => None,
        None if !document.steps.is_empty() => Some(LESSON_HINT),
        None if document.scene.is_on_grid() => {
            Some("Drag to turn the view. Red is negative, and blue is positive.")
        }
        None if document.scene.charges.is_empty() => {
            Some("Drag an object to move it. Drag in + or − from the left to add a charge.")
        }
        None => Some("Drag a charge to move it. Drag in + or − from the left to add one."),
    }
}

fn tools(app: &mut AppState, ui: &mut Ui) {
    ui.spacing_mut().item_spacing.y = 2.0;
    let selecting = "Drag an object to move it. Hold Shift to select several.";
    let select = (&commands::SELECT_TOOL, icons::SELECT);
    command_button(app, ui, select, selecting, |button| button.height(BUTTON));
    for tool in objects::tools().filter(|tool| tool.group.is_none()) {
        let button = IconButton::new(tool.icon, tool.name)
            .explained(tool.explanation, keys_of(tool))
            .tint(objects::sign_tint(&app.editor, tool.sign))
            .selected(is_active(app, tool));
        respond(app, &ui.add(button.height(BUTTON).draggable()), tool);
    }
    let chosen = app.input.tool.filter(|tool| tool.group.is_some());
    let more = IconButton::new(chosen.map_or(icons::MORE, |tool| tool.icon), "More tools")
        .explained("Charged shapes, conductors, Gaussian surfaces and more.", String::new())
        .selected(chosen.is_some());
    let response = ui.add(more.height(BUTTON));
    Popup::menu(&response).align(RectAlign::RIGHT).gap(12.0).show(|ui| more_tools(app, ui));
}

fn more_tools(app: &mut AppState, ui: &mut Ui) {
    let grouped: Vec<_> = objects::tools().filter(|tool| tool.group.is_some()).collect();
    ui.set_width(350.0);
    ui.spacing_mut().item_spacing.y = 2.0;
    ui.add_space(-6.0);
    for group in grouped.chunk_by(|a, b| a.group == b.group) {
        ui.horizontal(|ui| {
            ui.add_space(6.0);
            ui.vertical(|ui| widgets::section(ui, group[0].group.unwrap_or_default()));
        });
        for pair in group.chunks(2) {
            ui.columns(2, |columns| {
                for (ui, &tool) in columns.iter_mut().zip(pair) {
                    let (icon, keys) = ((tool.icon, None), keys_of(tool));
                    let row = widgets::list_row(ui, icon, tool.name, &keys, is_active(app, tool));
                    let row = row.interact(Sense::drag());
                    let row = widgets::tooltip(row, tool.name, tool.explanation, "");
                    // The menu gets out of the way of a tool that is dragged from it.
                    if respond(app, &row, tool) || (row.dragged() && !row.contains_pointer()) {
                        ui.close();
                    }
                }
            });
        }
    }
}

/// A click picks the tool, and a drag carries it to the canvas. Returns whether it was picked.
fn respond(app: &mut AppState, button: &Response, tool: &'static Tool) -> bool {
    if button.dragged_by(egui::PointerButton::Primary) {
        button.dnd_set_drag_payload(tool);
    }
    // A slow or shaky click counts as a drag that ends where it began.
    let is_picked = button.clicked() || (button.drag_stopped() && button.contains_pointer());
    if is_picked {
        // The focus goes back to the canvas, where Enter places the object.
        (app.input.tool, app.input.wants_focus) = (Some(tool), true);
    }
    is_picked
}

fn is_active(app: &AppState, tool: &Tool) -> bool {
    app.input.tool.is_some_and(|active| active.name == tool.name)
}

fn keys_of(tool: &Tool) -> String {
    tool.key.map(|key| key.name().into()).unwrap_or_default()
}
