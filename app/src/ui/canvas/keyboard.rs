//! The canvas without a pointer: objects that Tab reaches and screen readers name, and the arrows.

use egui::{FocusDirection, Id, Key, Modifiers, Rect, Role, Sense, Ui, WidgetInfo};
use glam::{DVec3, Vec2};

use super::Canvas;
use crate::editor::{Editor, ObjectId, numbers};
use crate::ui::Window;

/// Only so many objects either side of the selected one are offered at a time.
const NEIGHBOURS: usize = 40;
/// How many points an arrow key moves the view.
const PAN_STEP: f32 = 40.0;

#[derive(Default)]
pub struct Keyboard {
    /// The object that has the keyboard.
    focused: Option<ObjectId>,
    /// Whether the selection was last made from the keyboard.
    selecting: bool,
    /// Whether to take the keyboard from the panels in the next frame.
    wanted: bool,
    /// Whether a control of the panels had the keyboard when the last frame ended.
    elsewhere: bool,
}

impl Keyboard {
    pub fn pointer_acted(&mut self) {
        self.selecting = false;
    }
}

fn widget_id(object: ObjectId) -> Id {
    Id::unique(("canvas object", object))
}

impl Canvas {
    pub fn take_keyboard(&mut self) {
        self.keyboard.wanted = true;
    }

    /// Gives objects a place in the Tab order and in the accessibility tree.
    pub fn offer_objects(&mut self, ui: &mut Ui, editor: &mut Editor) {
        if std::mem::take(&mut self.keyboard.wanted) {
            ui.memory_mut(|memory| memory.stop_text_input());
        }
        let (document, view) = (editor.document(), editor.view());
        let anchor = editor.selection().first().map_or(0, |object| object.place(document));
        let offered = ObjectId::all_from(document, anchor.saturating_sub(NEIGHBOURS));
        let (mut focused, mut reached) = (None, None);
        for object in offered.take(2 * NEIGHBOURS + 1) {
            let position = object.position(document);
            let centre = view.project(position).map_or(Vec2::ZERO, |seen| seen.at);
            let rect = Rect::from_center_size(self.on_screen(centre), egui::Vec2::splat(24.0));
            let response = ui.interact(rect, widget_id(object), Sense::focusable_noninteractive());
            response.widget_info(|| {
                let name = spoken_name(editor, object, position);
                WidgetInfo::selected(Role::ListBoxOption, true, editor.is_selected(object), name)
            });
            if response.has_focus() {
                focused = Some(object);
                reached = focused.filter(|_| self.keyboard.focused != focused);
            }
        }
        if let Some(object) = reached {
            let position = object.position(document);
            editor.select([object]);
            editor.reveal(position);
            (self.keyboard.selecting, self.touched) = (true, true);
        }
        self.keyboard.focused = focused;
        self.follow_selection(ui, editor);
    }

    /// However the selection changed, Tab goes on from there.
    fn follow_selection(&mut self, ui: &Ui, editor: &Editor) {
        let tabbing = ui.input(|input| input.key_pressed(Key::Tab));
        let in_panels =
            self.keyboard.focused.is_none() && ui.memory(|memory| memory.focused().is_some());
        let in_step = self.keyboard.focused.is_some_and(|object| editor.is_selected(object));
        if !(tabbing || in_panels || in_step) {
            self.keyboard.focused = editor.selection().first().copied();
            ui.memory_mut(|memory| match self.keyboard.focused {
                Some(object) => memory.request_focus(widget_id(object)),
                None => memory.stop_text_input(),
            });
        }
    }

    /// Notes who has the keyboard now that the panels have had their turn. egui takes it from
    /// them before a frame sees Escape, which must not then reach the canvas too.
    pub fn note_focus(&mut self, ctx: &egui::Context) {
        let focus = ctx.memory(|memory| memory.focused());
        self.keyboard.elsewhere = focus.is_some() && focus != self.keyboard.focused.map(widget_id);
    }
}

fn spoken_name(editor: &Editor, object: ObjectId, position: DVec3) -> String {
    let document = editor.document();
    let (detail, place) = (object.detail(document), numbers::point(position));
    let detail =
        if detail.is_empty() || detail == place { String::new() } else { format!(", {detail}") };
    format!(
        "{}{detail}, at {place} {}",
        object.name(document),
        document.scene.units.length.symbol()
    )
}

impl Window {
    /// Acts on a key that steers the canvas or the lecture. Returns whether it was one.
    pub(in crate::ui) fn steer(&mut self, modifiers: Modifiers, key: Key) -> bool {
        let in_panels = self.canvas.keyboard.elsewhere;
        let clicker = matches!(key, Key::PageUp | Key::PageDown) && self.editor.is_lecturing();
        if (in_panels && !clicker) || modifiers.command || modifiers.alt {
            return false;
        }
        if !self.walk_lecture(key) && !self.move_with(key, modifiers.shift) {
            match key {
                Key::Escape => self.step_back(),
                Key::Enter => self.enter(),
                _ => return false,
            }
        }
        // egui would also move the focus with the arrows.
        self.ctx.memory_mut(|memory| memory.move_focus(FocusDirection::None));
        true
    }

    fn walk_lecture(&mut self, key: Key) -> bool {
        let editor = &mut self.editor;
        if editor.current_step().is_none() {
            return false;
        }
        // A charge that was only dragged with the pointer must not catch the arrows.
        let arrows_walk = editor.selection().is_empty() || !self.canvas.keyboard.selecting;
        match key {
            Key::PageDown | Key::Space => editor.walk(1),
            Key::PageUp | Key::Backspace => editor.walk(-1),
            Key::ArrowRight | Key::ArrowDown if arrows_walk => editor.walk(1),
            Key::ArrowLeft | Key::ArrowUp if arrows_walk => editor.walk(-1),
            Key::Home => editor.go_to_step(0),
            Key::End => editor.go_to_step(usize::MAX),
            _ => return false,
        }
        true
    }

    /// Moves the selection, or with none the view.
    fn move_with(&mut self, key: Key, fine: bool) -> bool {
        let steps = match key {
            Key::ArrowRight => DVec3::X,
            Key::ArrowLeft => DVec3::NEG_X,
            Key::ArrowUp => DVec3::Y,
            Key::ArrowDown => DVec3::NEG_Y,
            Key::PageUp if self.editor.is_orbit() => DVec3::NEG_Z,
            Key::PageDown if self.editor.is_orbit() => DVec3::Z,
            _ => return false,
        };
        if self.editor.selection().is_empty() {
            let reach = if fine { PAN_STEP / 5.0 } else { PAN_STEP };
            self.editor.look_round(Vec2::new(-steps.x as f32, steps.y as f32) * reach);
        } else {
            self.editor.nudge(steps, fine);
        }
        true
    }

    /// Places an object with the tool in hand, or else goes to the selection's form.
    fn enter(&mut self) {
        if let Some(tool) = self.tool.take() {
            self.editor.place_in_view(tool.place);
            (self.canvas.keyboard.selecting, self.canvas.touched) = (true, true);
        } else if !self.editor.selection().is_empty() && !self.editor.is_lecturing() {
            self.sidebar.focus_selection();
            // The field that gets the keyboard would take this Enter as the end of its editing.
            self.ctx.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Enter));
        }
    }

    /// Undoes the innermost thing that is going on.
    fn step_back(&mut self) {
        let editor = &mut self.editor;
        if editor.cancel_gesture() || self.tool.take().is_some() || self.toasts.dismiss() {
            return;
        }
        if editor.selection().is_empty() {
            editor.end_lecture();
        }
        editor.select([]);
    }
}
