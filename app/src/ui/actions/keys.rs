//! Gives each key to the lecture, the canvas, a command or a tool, in that order.

use egui::{Event, FocusDirection, Key, Modifiers};
use glam::{DVec3, Vec2};

use super::commands::{COPY, CUT, MENUS};
use crate::editor::Editor;
use crate::ui::objects;
use crate::ui::state::{AppState, SidebarTab};

/// How many points an arrow key moves the view.
const PAN_STEP: f32 = 40.0;

/// Acts on the keys of this frame that no text field or open menu has a use for.
pub fn handle(app: &mut AppState) {
    if egui::Popup::is_any_open(&app.ctx) {
        return;
    }
    let typing = app.ctx.text_edit_focused();
    for event in app.ctx.input(|input| input.events.clone()) {
        match event {
            Event::Key { key, modifiers, pressed: true, .. } => on_key(app, modifiers, key, typing),
            Event::Cut if !typing => CUT.run(app),
            Event::Copy if !typing => COPY.run(app),
            Event::Paste(text) if !typing => {
                app.editor.paste(&text).unwrap_or_else(|error| app.editor.notices.error(error));
            }
            _ => {}
        }
    }
}

fn on_key(app: &mut AppState, modifiers: Modifiers, key: Key, typing: bool) {
    if !typing && canvas_key(app, modifiers, key) {
        // egui would also move the focus with the arrows.
        return app.ctx.memory_mut(|memory| memory.move_focus(FocusDirection::None));
    }
    // Symbols need Shift on some keyboards and not on others.
    let symbol = matches!(key, Key::Plus | Key::Equals | Key::Minus | Key::Questionmark);
    let modifiers = Modifiers { shift: modifiers.shift && !symbol, ..modifiers };
    // Only the File menu's keys mean nothing to a text field.
    let menus = MENUS.iter().take(if typing { 1 } else { MENUS.len() });
    let mut commands = menus.flat_map(|(_, groups)| groups.iter().copied().flatten());
    let matches = |&(wanted, by): &(Modifiers, Key)| by == key && modifiers.matches_exact(wanted);
    if let Some(command) = commands.find(|command| command.keys.iter().any(matches)) {
        command.run(app);
    } else if modifiers.is_none() && !typing {
        app.input.tool = objects::tools().find(|tool| tool.key == Some(key)).or(app.input.tool);
    }
}

/// Returns whether the canvas or the lecture had a use for the key.
fn canvas_key(app: &mut AppState, modifiers: Modifiers, key: Key) -> bool {
    let clicker = matches!(key, Key::PageUp | Key::PageDown) && app.editor.lecture.is_running();
    if (app.input.focus_in_panels && !clicker) || modifiers.command || modifiers.alt {
        return false;
    }
    match key {
        Key::Escape if app.editor.is_sketching() => {
            (app.editor.sketch, app.input.tool) = (None, None)
        }
        Key::Backspace | Key::Delete if app.editor.sketch.is_some() => app.editor.sketch_back(),
        Key::Enter if app.editor.is_sketching() => {
            app.editor.finish_sketch();
            app.input.tool.take_if(|_| app.editor.sketch.is_none());
        }
        Key::Escape => escape(app),
        Key::Enter => enter(app),
        _ => return lecture_key(app, key) || arrow_key(&mut app.editor, key, modifiers.shift),
    }
    true
}

fn lecture_key(app: &mut AppState, key: Key) -> bool {
    let Editor { lecture, draft, viewport, .. } = &mut app.editor;
    // A charge that was only dragged with the pointer must not catch the arrows.
    let arrows_step = draft.selection().is_empty() || !app.input.selected_by_keyboard;
    match key {
        _ if lecture.current_step(draft).is_none() => return false,
        Key::PageDown | Key::Space => lecture.advance(draft, viewport, 1),
        Key::PageUp | Key::Backspace => lecture.advance(draft, viewport, -1),
        Key::ArrowRight | Key::ArrowDown if arrows_step => lecture.advance(draft, viewport, 1),
        Key::ArrowLeft | Key::ArrowUp if arrows_step => lecture.advance(draft, viewport, -1),
        Key::Home => lecture.go_to(draft, viewport, 0),
        Key::End => lecture.go_to(draft, viewport, usize::MAX),
        _ => return false,
    }
    true
}

/// Moves the selection, or with none the view.
fn arrow_key(editor: &mut Editor, key: Key, fine: bool) -> bool {
    let steps = match key {
        Key::ArrowRight => DVec3::X,
        Key::ArrowLeft => DVec3::NEG_X,
        Key::ArrowUp => DVec3::Y,
        Key::ArrowDown => DVec3::NEG_Y,
        Key::PageUp if editor.viewport.is_orbit(&editor.draft) => DVec3::NEG_Z,
        Key::PageDown if editor.viewport.is_orbit(&editor.draft) => DVec3::Z,
        _ => return false,
    };
    if editor.draft.selection().is_empty() {
        let distance = if fine { PAN_STEP / 5.0 } else { PAN_STEP };
        let drag = Vec2::new(-steps.x as f32, steps.y as f32) * distance;
        editor.viewport.orbit_or_pan(&mut editor.draft, drag);
    } else {
        editor.nudge(steps, fine);
    }
    true
}

/// Places an object with the active tool, or else goes to the selection's form.
fn enter(AppState { editor, input, panels, ctx, .. }: &mut AppState) {
    if let Some(tool) = input.tool.take() {
        editor.place_in_view(tool.place);
        (input.selected_by_keyboard, input.touched) = (true, true);
    } else if !editor.draft.selection().is_empty() && !editor.lecture.is_running() {
        (panels.hide_sidebar, panels.export, panels.focus_selection) = (false, false, true);
        panels.sidebar_tab = SidebarTab::Scene;
        // The field that gets the focus would take this Enter as the end of its editing.
        ctx.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Enter));
    }
}

/// Cancels the innermost thing that is going on.
fn escape(AppState { editor, input, toasts, panels, .. }: &mut AppState) {
    if editor.draft.cancel_gesture() || input.tool.take().is_some() || toasts.dismiss() {
        return;
    }
    if editor.draft.selection().is_empty() && !std::mem::take(&mut panels.export) {
        editor.lecture.end(&mut editor.draft);
    }
    editor.draft.select([]);
}
