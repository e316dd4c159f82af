//! Turns the pointer's events into the editor's gestures.

use egui::{CursorIcon, Event, PointerButton, Response};

use super::Canvas;
use crate::editor::{Editor, Hit, Intent};
use crate::ui::objects::Tool;

/// With more charges than this there is one under every pixel, and only a press looks for it.
const MOST_CHARGES_TO_HOVER: usize = 100_000;

impl Canvas {
    pub(super) fn follow_pointer(
        &mut self,
        response: &Response,
        editor: &mut Editor,
        tool: &mut Option<&'static Tool>,
    ) {
        let ctx = &response.ctx;
        // Events are taken one by one, so that a whole quick drag within a slow frame is not lost.
        for event in ctx.input(|input| input.events.clone()) {
            match event {
                Event::PointerButton { pos, button, pressed: true, modifiers } => {
                    let on_top =
                        ctx.layer_id_at(pos).is_none_or(|layer| layer == response.layer_id);
                    let free = !egui::Popup::is_any_open(ctx)
                        && ctx.memory(|memory| memory.top_modal_layer().is_none());
                    if self.rect.shrink(3.0).contains(pos) && on_top && free && !editor.is_holding()
                    {
                        editor.press(self.on_canvas(pos), intent(button, modifiers, *tool));
                        tool.take_if(|tool| tool.sign == 0.0 && button == PointerButton::Primary);
                        self.touched = true;
                        self.keyboard.pointer_acted();
                    }
                }
                Event::PointerMoved(pos) => {
                    self.pointer_is_parked = false;
                    editor.drag(self.on_canvas(pos));
                }
                Event::Key { pressed: true, .. } => self.pointer_is_parked = true,
                Event::PointerButton { pos, pressed: false, .. } => {
                    editor.drag(self.on_canvas(pos));
                    editor.release();
                }
                _ => {}
            }
        }
        if !ctx.input(|input| input.pointer.any_down()) {
            editor.release();
        }
        self.pointer = response.hover_pos().map(|pos| self.on_canvas(pos));
        if let Some(at) = self.pointer.filter(|_| response.secondary_clicked()) {
            editor.select_for_menu(at);
        }
        self.zoom(response, editor);
        self.hover(ctx, editor, tool.is_some());
    }

    fn zoom(&self, response: &Response, editor: &mut Editor) {
        let (scroll, pinch) =
            response.ctx.input(|input| (input.smooth_scroll_delta.y, input.zoom_delta()));
        let factor = f64::from(pinch * (scroll / 260.0).exp());
        if let Some(anchor) = self.pointer.filter(|_| factor != 1.0 && !editor.is_holding()) {
            editor.zoom(anchor, factor);
        }
    }

    fn hover(&mut self, ctx: &egui::Context, editor: &Editor, placing: bool) {
        let looking =
            !editor.is_holding() && editor.document().scene.charges.len() <= MOST_CHARGES_TO_HOVER;
        self.hovered = self
            .pointer
            .filter(|_| looking && !self.pointer_is_parked)
            .and_then(|at| editor.hit(at));
        self.hovered.take_if(|hit| placing && matches!(hit, Hit::Outline(_)));
        if editor.is_holding() && editor.selection_rectangle().is_none() {
            ctx.set_cursor_icon(CursorIcon::Grabbing);
        } else if self.hovered.is_some() {
            ctx.set_cursor_icon(CursorIcon::Grab);
        } else if placing && self.pointer.is_some() {
            ctx.set_cursor_icon(CursorIcon::Crosshair);
        }
    }
}

fn intent(button: PointerButton, modifiers: egui::Modifiers, tool: Option<&Tool>) -> Intent {
    match tool {
        _ if button != PointerButton::Primary => Intent::Pan,
        _ if modifiers.shift || modifiers.command => Intent::Extend,
        Some(tool) if tool.group.is_some() => Intent::PlaceOver(tool.place),
        Some(tool) => Intent::Place(tool.place),
        None => Intent::Select,
    }
}
