//! Turns the pointer's events into the editor's gestures.

use document::objects::ObjectId;
use egui::{CursorIcon, Event, PointerButton, Pos2, Rect, Response};
use glam::{DVec3, Vec2};

use crate::editor::annotating::keep_style_on_line;
use crate::editor::{Editor, Grip, Hit, Intent, Sketch, Subject};
use crate::ui::objects::{Tool, sketch_subject};
use crate::ui::state::CanvasInput;

/// With more charges than this there is one under every pixel, and only a press looks for it.
const MAX_CHARGES_TO_HOVER: usize = 100_000;

#[derive(Default)]
pub struct Pointer {
    /// Where it is on the canvas, if it is.
    pub position: Option<Vec2>,
    pub hovered: Option<Hit>,
    /// The tool that is being dragged over the canvas, and where its object would go.
    pub carried: Option<(&'static Tool, DVec3)>,
    /// Whether a key has been pressed since it last moved. It then hovers over nothing.
    is_parked: bool,
    /// How many more presses could be part of the double click that ended a sketch.
    sketch_presses: u8,
}

impl Pointer {
    pub fn handle(
        &mut self,
        response: &Response,
        rect: Rect,
        editor: &mut Editor,
        input: &mut CanvasInput,
    ) {
        let Response { ctx, layer_id, .. } = response;
        follow_tool(editor, input.tool);
        let on_canvas = |at: Pos2| Vec2::new(at.x - rect.min.x, at.y - rect.min.y);
        // Events are taken one by one, so that a whole quick drag within a slow frame is not lost.
        for event in ctx.input(|input| input.events.clone()) {
            let Editor { gesture, draft, viewport, sketch, .. } = editor;
            match event {
                Event::PointerButton { pos, button, pressed: true, modifiers } => {
                    let on_top = ctx.layer_id_at(pos).is_none_or(|layer| layer == *layer_id);
                    let free = !egui::Popup::is_any_open(ctx)
                        && ctx.memory(|memory| memory.top_modal_layer().is_none());
                    if rect.shrink(3.0).contains(pos) && on_top && free && !draft.in_gesture() {
                        self.sketch_presses = self.sketch_presses.saturating_sub(1);
                        if sketch.is_some() && button == PointerButton::Primary {
                            editor.sketch_click(on_canvas(pos));
                            input.tool.take_if(|_| editor.sketch.is_none());
                            (input.touched, input.wants_focus, self.sketch_presses) =
                                (true, true, 2);
                            continue;
                        }
                        let intent = intent(button, modifiers, input.tool);
                        gesture.press(draft, viewport, on_canvas(pos), intent);
                        keep_style_on_line(draft, viewport, editor.tracing.lines());
                        let is_primary = button == PointerButton::Primary;
                        input.tool.take_if(|tool| tool.sign == 0.0 && is_primary);
                        (input.touched, input.selected_by_keyboard) = (true, false);
                    }
                }
                Event::PointerMoved(pos) => {
                    self.is_parked = false;
                    gesture.drag(draft, viewport, on_canvas(pos));
                }
                Event::Key { pressed: true, .. } => self.is_parked = true,
                Event::PointerButton { pos, pressed: false, .. } => {
                    gesture.drag(draft, viewport, on_canvas(pos));
                    keep_style_on_line(draft, viewport, editor.tracing.lines());
                    gesture.release(draft);
                }
                _ => {}
            }
        }
        if !ctx.input(|input| input.pointer.any_down()) {
            editor.gesture.release(&mut editor.draft);
        }
        self.position = response.hover_pos().map(on_canvas);
        if let Some(at) = self.position.filter(|_| response.secondary_clicked()) {
            editor.select_for_menu(at);
        }
        let two_fingers = ctx.multi_touch().filter(|touch| {
            rect.contains(touch.start_pos)
                && ctx.layer_id_at(touch.start_pos).is_none_or(|layer| layer == *layer_id)
        });
        if let Some(touch) = two_fingers {
            // The first finger to land has begun a gesture of its own.
            editor.draft.cancel_gesture();
            let drag = Vec2::new(touch.translation_delta.x, touch.translation_delta.y);
            editor.viewport.pan(&mut editor.draft, drag);
        }
        let (scroll, pinch) = ctx.input(|input| (input.smooth_scroll_delta.y, input.zoom_delta()));
        let factor = f64::from(pinch * (scroll / 260.0).exp());
        let anchor = two_fingers.map(|touch| on_canvas(touch.center_pos)).or(self.position);
        if let Some(at) = anchor.filter(|_| factor != 1.0 && !editor.draft.in_gesture()) {
            editor.viewport.zoom(&mut editor.draft, at, factor);
        }
        self.hover(ctx, editor, input.tool.is_some() || editor.sketch.is_some());
        self.carry(response, editor, input);
    }

    /// Follows a tool that is dragged from the toolbar, and places its object where it is let go.
    fn carry(&mut self, response: &Response, editor: &mut Editor, input: &mut CanvasInput) {
        let Editor { draft, viewport, .. } = editor;
        self.carried = None;
        let tool = response.dnd_hover_payload::<&'static Tool>();
        let Some((tool, pos)) = tool.zip(response.ctx.pointer_interact_pos()) else { return };
        let (intent, at) = (placing(&tool), pos - response.rect.min);
        let at = Vec2::new(at.x, at.y);
        self.position = Some(at);
        if response.dnd_release_payload::<&'static Tool>().is_some() {
            intent.drop_at(draft, viewport, at);
            (input.tool, input.touched, input.selected_by_keyboard) = (None, true, false);
            input.wants_focus = true;
            // The panels were laid out before the object was there.
            response.ctx.request_repaint();
        } else {
            self.carried = Some((*tool, intent.drop_position(draft, viewport, at)));
        }
    }

    /// The object that was just double-clicked, unless that added or removed one of its points.
    pub fn double_clicked(&self, response: &Response, editor: &mut Editor) -> Option<ObjectId> {
        let is_plain = response.ctx.input(|input| input.modifiers.is_none());
        let is_double = response.double_clicked() || response.triple_clicked();
        let at = self.position.filter(|_| is_double && is_plain && self.sketch_presses == 0)?;
        if editor.add_or_remove_point(at) {
            return None;
        }
        match editor.picker().hit(at)? {
            Hit::Grip(Grip::Handle(object, _)) => Some(object),
            hit => hit.object(),
        }
    }

    fn hover(&mut self, ctx: &egui::Context, editor: &Editor, placing: bool) {
        let (draft, charges) = (&editor.draft, editor.document().scene.charges.len());
        let hovers = !draft.in_gesture() && !self.is_parked && charges <= MAX_CHARGES_TO_HOVER;
        self.hovered = self.position.filter(|_| hovers).and_then(|at| editor.picker().hit(at));
        self.hovered.take_if(|hit| {
            editor.sketch.is_some() || placing && matches!(hit, Hit::Outline(_) | Hit::Float(..))
        });
        if draft.in_gesture() && editor.gesture.selection_rectangle(draft).is_none() {
            ctx.set_cursor_icon(CursorIcon::Grabbing);
        } else if self.hovered.is_some() {
            ctx.set_cursor_icon(CursorIcon::Grab);
        } else if placing && self.position.is_some() {
            ctx.set_cursor_icon(CursorIcon::Crosshair);
        }
    }
}

/// A sketch lasts while its tool is chosen, or while the object that it redraws is selected.
fn follow_tool(editor: &mut Editor, tool: Option<&Tool>) {
    let (wanted, subject) =
        (tool.and_then(sketch_subject), editor.sketch.as_ref().map(|it| it.subject));
    let redraws =
        matches!(subject, Some(Subject::Redrawn(object)) if editor.draft.selection() == [object]);
    if subject != wanted && !(redraws && tool.is_none()) {
        editor.sketch = wanted.map(|subject| Sketch::new(subject, editor.document()));
    }
}

fn intent(button: PointerButton, modifiers: egui::Modifiers, tool: Option<&Tool>) -> Intent {
    match tool {
        _ if button != PointerButton::Primary => Intent::Pan,
        _ if modifiers.shift || modifiers.command => Intent::Extend,
        Some(tool) => placing(tool),
        None => Intent::Select,
    }
}

fn placing(tool: &Tool) -> Intent {
    if tool.group.is_some() { Intent::PlaceOver(tool.place) } else { Intent::Place(tool.place) }
}
