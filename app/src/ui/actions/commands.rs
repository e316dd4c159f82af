//! Everything that a menu, a button or a key can ask for, with its name and its keys.

use compute::platform::IS_BROWSER;
use document::view::{Orbit, Theme};
use egui::{Key, KeyboardShortcut, Modifiers};

use super::files::{choose_mesh, leave_for, save, save_as};
use super::{export, web_page};
use crate::editor::Editor;
use crate::ui::state::{AppState, Dialog, Next};

const PLAIN: Modifiers = Modifiers::NONE;
const COMMAND: Modifiers = Modifiers::COMMAND;
const SHIFT: Modifiers = Modifiers::SHIFT;
const COMMAND_SHIFT: Modifiers = Modifiers::COMMAND.plus(Modifiers::SHIFT);

type Keys = &'static [(Modifiers, Key)];

pub struct Command {
    pub name: &'static str,
    /// The first is the one that is shown.
    pub keys: Keys,
    run: fn(&mut AppState),
    pub enabled: fn(&Editor) -> bool,
    /// For a command that switches something on and off.
    pub is_on: Option<fn(&AppState) -> bool>,
}

const fn command(name: &'static str, keys: Keys, run: fn(&mut AppState)) -> Command {
    Command { name, keys, run, enabled: |_| true, is_on: None }
}

impl Command {
    /// Does nothing if it is disabled.
    pub fn run(&self, app: &mut AppState) {
        if (self.enabled)(&app.editor) {
            (self.run)(app);
            app.ctx.request_repaint();
        }
    }

    const fn when(self, enabled: fn(&Editor) -> bool) -> Self {
        Self { enabled, ..self }
    }

    const fn on_if(self, is_on: fn(&AppState) -> bool) -> Self {
        Self { is_on: Some(is_on), ..self }
    }

    /// Its keys as this system writes them, or nothing.
    pub fn keys_text(&self, ctx: &egui::Context) -> String {
        let Some(&(modifiers, key)) = self.keys.first() else { return String::new() };
        match key {
            Key::Plus | Key::Minus | Key::Questionmark | Key::OpenBracket | Key::CloseBracket => {
                key.symbol_or_name().into()
            }
            _ => ctx.format_shortcut(&KeyboardShortcut::new(modifiers, key)),
        }
    }
}

fn has_selection(editor: &Editor) -> bool {
    !editor.draft.selection().is_empty()
}

pub fn has_particles(editor: &Editor) -> bool {
    !editor.document().instruments.particles.is_empty()
}

fn not_lecturing(editor: &Editor) -> bool {
    !editor.lecture.is_running()
}

/// A browser keeps Ctrl+N for itself.
const NEW_KEYS: Keys = if IS_BROWSER { &[] } else { &[(COMMAND, Key::N)] };
pub const NEW: Command =
    command("New", NEW_KEYS, |app| leave_for(app, Next::Document(Box::default())));
pub const OPEN: Command =
    command("Open…", &[(COMMAND, Key::O)], |app| leave_for(app, Next::ChosenFile));
pub const IMPORT_MESH: Command = command("Import STL…", &[(COMMAND, Key::I)], choose_mesh);
pub const PRESETS: Command =
    command("Presets", &[(COMMAND, Key::P)], |app| app.dialog = Some(Dialog::Gallery));
pub const SAVE: Command = command("Save", &[(COMMAND, Key::S)], |app| save(app, None));
pub const SAVE_AS: Command =
    command("Save as…", &[(COMMAND_SHIFT, Key::S)], |app| save_as(app, None));
pub const EXPORT: Command = command("Export", &[(COMMAND, Key::E)], |app| app.panels.export = true);
pub const COPY_PICTURE: Command =
    command("Copy picture", &[(COMMAND_SHIFT, Key::C)], export::copy_picture);
const COPY_LINK: Command = command("Copy link", &[], web_page::copy_link);
const START_AGAIN: Command = command("Start again", &[], web_page::start_again);
pub const QUIT: Command = command("Quit", &[(COMMAND, Key::Q)], |app| leave_for(app, Next::Quit));

pub const UNDO: Command = command("Undo", &[(COMMAND, Key::Z)], |app| app.editor.draft.undo())
    .when(|editor| editor.draft.can_undo());
pub const REDO: Command =
    command("Redo", &[(COMMAND_SHIFT, Key::Z), (COMMAND, Key::Y)], |app| app.editor.draft.redo())
        .when(|editor| editor.draft.can_redo());
pub const CUT: Command = command("Cut", &[(COMMAND, Key::X)], |app| {
    if copy_selection(app) {
        app.editor.draft.delete_selection();
    }
})
.when(has_selection);
pub const COPY: Command =
    command("Copy", &[(COMMAND, Key::C)], |app| _ = copy_selection(app)).when(has_selection);
pub const PASTE: Command = command("Paste", &[(COMMAND, Key::V)], |app| {
    app.ctx.send_viewport_cmd(egui::ViewportCommand::RequestPaste);
});
pub const DUPLICATE: Command =
    command("Duplicate", &[(COMMAND, Key::D)], |app| app.editor.duplicate_selection())
        .when(has_selection);
pub const DELETE: Command =
    command("Delete", &[(PLAIN, Key::Delete), (PLAIN, Key::Backspace)], |app| {
        app.editor.draft.delete_selection()
    })
    .when(has_selection);
pub const SELECT_ALL: Command =
    command("Select all", &[(COMMAND, Key::A)], |app| app.editor.draft.select_all());
pub const FLIP: Command =
    command("Flip sign", &[(PLAIN, Key::X)], |app| app.editor.draft.flip_selection())
        .when(|editor| editor.draft.can_flip());
pub const ENLARGE: Command = command("Enlarge", &[(PLAIN, Key::CloseBracket)], |app| {
    app.editor.draft.resize_selection(1.25)
})
.when(|editor| editor.draft.can_resize());
pub const SHRINK: Command =
    command("Shrink", &[(PLAIN, Key::OpenBracket)], |app| app.editor.draft.resize_selection(0.8))
        .when(|editor| editor.draft.can_resize());
pub const SNAP: Command =
    command("Snap to grid", &[(PLAIN, Key::S)], |app| app.editor.viewport.snap ^= true)
        .on_if(|app| app.editor.viewport.snap);
pub const SELECT_TOOL: Command =
    command("Select tool", &[(PLAIN, Key::V)], |app| app.input.tool = None)
        .on_if(|app| app.input.tool.is_none());

pub const FIT: Command = command("Fit to view", &[(PLAIN, Key::F)], |app| {
    app.editor.viewport.fit(&mut app.editor.draft)
});
pub const ZOOM_IN: Command =
    command("Zoom in", &[(PLAIN, Key::Plus), (PLAIN, Key::Equals)], |app| {
        app.editor.viewport.zoom_smoothly(&mut app.editor.draft, 1.5)
    });
pub const ZOOM_OUT: Command = command("Zoom out", &[(PLAIN, Key::Minus)], |app| {
    app.editor.viewport.zoom_smoothly(&mut app.editor.draft, 1.0 / 1.5)
});
pub const ORBIT: Command = command("Orbit view", &[(PLAIN, Key::O)], |app| {
    let is_orbit = app.editor.viewport.is_orbit(&app.editor.draft);
    app.editor.viewport.set_orbit(&mut app.editor.draft, !is_orbit);
})
.on_if(|app| app.editor.viewport.is_orbit(&app.editor.draft));
pub const FROM_FRONT: Command =
    command("From the front", &[(PLAIN, Key::Num1)], |app| look_from(app, Orbit::STANDARD[0].1));
pub const FROM_RIGHT: Command =
    command("From the right", &[(PLAIN, Key::Num3)], |app| look_from(app, Orbit::STANDARD[1].1));
pub const FROM_TOP: Command =
    command("From the top", &[(PLAIN, Key::Num7)], |app| look_from(app, Orbit::STANDARD[2].1));
pub const FROM_CORNER: Command =
    command("From a corner", &[(PLAIN, Key::Num0)], |app| look_from(app, Orbit::default()));
pub const PARALLEL: Command = command("Parallel projection", &[(PLAIN, Key::Num5)], |app| {
    app.editor.viewport.toggle_parallel(&mut app.editor.draft)
})
.on_if(|app| app.editor.viewport.is_parallel(&app.editor.draft));
/// A clicker's "blank" button sends B or a full stop.
pub const LINES: Command =
    command("Show field lines", &[(PLAIN, Key::H), (PLAIN, Key::B), (PLAIN, Key::Period)], |app| {
        app.editor.lecture.toggle_hidden(&mut app.editor.draft)
    })
    .on_if(|app| app.editor.document().layers.lines);
pub const DARK: Command = command("Dark theme", &[(PLAIN, Key::D)], |app| {
    let Editor { draft, notices, .. } = &mut app.editor;
    app.theme.toggle_dark(draft).unwrap_or_else(|error| notices.error(error));
})
.on_if(|app| app.editor.draft.theme() == Theme::Dark);
pub const PROJECTOR: Command = command("Projector look", &[(PLAIN, Key::W)], |app| {
    app.theme.toggle_projector(&app.ctx, &mut app.editor.draft)
})
.on_if(|app| app.editor.draft.theme() == Theme::Projector);
pub const SIDEBAR: Command =
    command("Sidebar", &[(COMMAND, Key::B)], |app| app.panels.hide_sidebar ^= true)
        .when(not_lecturing)
        .on_if(|app| !app.panels.hide_sidebar);
pub const DIAGNOSTICS: Command =
    command("Diagnostics", &[(PLAIN, Key::F3)], |app| app.panels.diagnostics ^= true)
        .on_if(|app| app.panels.diagnostics);
pub const LECTURE: Command =
    command("Lecture", &[(PLAIN, Key::F5)], |app| toggle_lecture(app, Some(0)));
pub const RESUME: Command =
    command("Resume lecture", &[(SHIFT, Key::F5)], |app| toggle_lecture(app, None))
        .when(not_lecturing);
pub const FOLLOW: Command =
    command("Show where the flux goes", &[(PLAIN, Key::I)], |app| app.editor.draft.toggle_follow())
        .when(|editor| editor.draft.selected_source().or(editor.draft.followed_source()).is_some())
        .on_if(|app| app.editor.draft.followed_source().is_some());
pub const PLAY: Command = command("Play or pause the flight", &[(PLAIN, Key::K)], |app| {
    app.editor.instruments.play_or_pause(&mut app.editor.draft)
})
.when(has_particles);
pub const STEP_ON: Command = command("Step the flight on", &[(PLAIN, Key::J)], |app| {
    app.editor.instruments.step_flight(&mut app.editor.draft, 1.0)
})
.when(has_particles);
pub const STEP_BACK: Command = command("Step the flight back", &[(SHIFT, Key::J)], |app| {
    app.editor.instruments.step_flight(&mut app.editor.draft, -1.0)
})
.when(has_particles);
pub const SWEEP_ON: Command = command("Step the sweep on", &[(PLAIN, Key::U)], |app| {
    app.editor.instruments.sweep.step(&mut app.editor.draft, 1.0)
})
.when(|editor| editor.document().sweep.is_set());
pub const SWEEP_BACK: Command = command("Step the sweep back", &[(SHIFT, Key::U)], |app| {
    app.editor.instruments.sweep.step(&mut app.editor.draft, -1.0)
})
.when(|editor| editor.document().sweep.is_set());
pub const EXPORT_PARTICLES: Command =
    command("Export particle paths as CSV…", &[], export::particles).when(has_particles);
pub const EXPORT_RULER: Command = command("Export ruler as CSV…", &[], export::ruler)
    .when(|editor| !editor.document().instruments.rulers.is_empty());
pub const PLOT: Command = command("Plot", &[], |app| app.editor.instruments.plot.is_open ^= true)
    .on_if(|app| app.editor.instruments.plot.is_open);
pub const MANUAL: Command = command("Manual", &[(PLAIN, Key::F1)], |app| app.panels.manual ^= true)
    .on_if(|app| app.panels.manual);
pub const SHORTCUTS: Command =
    command("Keyboard shortcuts", &[(PLAIN, Key::Questionmark)], |app| {
        app.dialog = Some(Dialog::Shortcuts)
    });

/// Returns whether the selection is on the clipboard.
fn copy_selection(app: &mut AppState) -> bool {
    let copied = app.editor.copied_text().map(|text| app.ctx.copy_text(text));
    copied.map_err(|error| app.editor.notices.error(error)).is_ok()
}

fn look_from(app: &mut AppState, side: Orbit) {
    app.editor.viewport.look_from(&mut app.editor.draft, side);
}

fn toggle_lecture(app: &mut AppState, first_step: Option<usize>) {
    let Editor { lecture, draft, viewport, .. } = &mut app.editor;
    app.input.tool = None;
    if lecture.is_running() {
        lecture.end(draft)
    } else {
        lecture.start(draft, viewport, first_step)
    }
}

/// Each menu, as groups of commands.
pub const MENUS: [(&str, &[&[Command]]); 4] = [
    (
        "File",
        &[
            &[NEW, OPEN, IMPORT_MESH, PRESETS],
            &[SAVE, SAVE_AS],
            &[EXPORT, EXPORT_RULER, EXPORT_PARTICLES, COPY_PICTURE],
            if IS_BROWSER { &[COPY_LINK, START_AGAIN] } else { &[QUIT] },
        ],
    ),
    (
        "Edit",
        &[
            &[UNDO, REDO],
            &[CUT, COPY, PASTE, DUPLICATE, DELETE],
            &[SELECT_TOOL, SELECT_ALL],
            &[FLIP, ENLARGE, SHRINK, SNAP],
        ],
    ),
    (
        "View",
        &[
            &[FIT, ZOOM_IN, ZOOM_OUT, ORBIT],
            &[FROM_FRONT, FROM_RIGHT, FROM_TOP, FROM_CORNER, PARALLEL],
            &[LINES, DARK, PROJECTOR],
            &[FOLLOW, PLAY, STEP_ON, STEP_BACK, SWEEP_ON, SWEEP_BACK],
            &[SIDEBAR, PLOT, DIAGNOSTICS],
            &[LECTURE, RESUME],
        ],
    ),
    ("Help", &[&[MANUAL, SHORTCUTS]]),
];

/// The menu of a right click on the canvas.
pub fn context_menu(editor: &Editor) -> &'static [&'static [Command]] {
    if has_selection(editor) {
        &[&[FLIP, DUPLICATE, CUT, COPY], &[DELETE]]
    } else {
        &[&[PASTE, SELECT_ALL], &[FIT, COPY_PICTURE]]
    }
}
