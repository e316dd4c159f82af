//! The parts of one window, and the order in which a frame is made.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use compute::run::Resources;
use document::Document;
use egui::{CentralPanel, Context, Id, Ui, ViewportCommand};

use super::actions::{commands, files, keys};
use super::canvas::Canvas;
use super::diagnostics::Diagnostics;
use super::dialogs::{self, Dialogs};
use super::manual::Manual;
use super::native::NativeWindow;
use super::panels::export::ExportPanel;
use super::panels::relaxation::Relaxation;
use super::panels::{lecture, menus, plot, sidebar, status_bar, toolbar, top_bar, transport};
use super::state::held_keys::HeldKeys;
use super::state::preference::ThemePreference;
use super::state::{AppState, Next};
use super::theme;
use crate::editor::recovery::{Autosave, Backup};
use crate::editor::{Editor, Source};

/// The shared state, and the parts that draw it and keep state of their own.
pub struct Window {
    pub app: AppState,
    canvas: Canvas,
    diagnostics: Diagnostics,
    relaxation: Option<Relaxation>,
    export: ExportPanel,
    manual: Manual,
    dialogs: Dialogs,
    native: NativeWindow,
    /// What had the keyboard focus when the last frame ended.
    focus: Option<Id>,
    held_keys: HeldKeys,
    /// Tells whoever opened the window why it closed.
    pub(super) device_lost: Arc<AtomicBool>,
}

impl Window {
    pub fn new(
        context: &eframe::CreationContext,
        document: Document,
        source: Option<Source>,
        resources: Resources,
    ) -> Self {
        let (ctx, canvas) = (context.egui_ctx.clone(), Canvas::new(context));
        theme::install(&ctx);
        let editor =
            Editor::new(document, source, resources, Arc::new(move || ctx.request_repaint()));
        let app = AppState::new(editor, context.egui_ctx.clone());
        let (diagnostics, relaxation, dialogs, native, focus, device_lost) = Default::default();
        let (manual, export, held_keys) = Default::default();
        Self {
            app,
            canvas,
            diagnostics,
            relaxation,
            export,
            manual,
            dialogs,
            native,
            focus,
            held_keys,
            device_lost,
        }
    }

    /// Autosaves under `folder`, and offers back whatever a crashed window left there.
    pub fn autosave_in(&mut self, folder: PathBuf) {
        self.dialogs.backup = Backup::newest_in(&folder);
        self.app.editor.file.autosave = Some(Autosave::new(folder, self.app.editor.wake.clone()));
    }

    /// Takes the user's choice of theme from `file`, and keeps later ones there.
    pub fn remember_theme_in(&mut self, file: PathBuf) {
        self.app.theme = ThemePreference::load(file);
        self.app.theme.apply(&self.app.ctx, &mut self.app.editor.draft);
    }

    /// Where the picture is in the window.
    pub fn canvas_rect(&self) -> egui::Rect {
        self.canvas.rect
    }

    /// Whether the picture is complete and no job runs.
    pub fn is_idle(&self) -> bool {
        self.app.editor.is_idle()
            && self.app.job.is_none()
            && !self.export.is_busy()
            && !self.canvas.lines.unfinished
    }

    /// Edits join into one undo step for as long as a button or key is held, or a text is typed.
    fn commit_when_input_ends(&mut self) {
        let AppState { ctx, editor, input, .. } = &mut self.app;
        let focus = ctx.memory(|memory| memory.focused());
        // egui clears the focus before a frame sees Escape, which must not then reach the canvas.
        input.focus_in_panels = self.canvas.focus.is_elsewhere(focus);
        let focus_moved = std::mem::replace(&mut self.focus, focus) != focus;
        ctx.input(|it| self.held_keys.update(&it.raw.events));
        let (pressing, keying) = (ctx.input(|it| it.pointer.any_down()), self.held_keys.any());
        if !pressing && (focus_moved || !(keying || ctx.text_edit_focused())) {
            editor.commit();
        }
    }
}

impl Drop for Window {
    /// However the window ends, an edit that was under way reaches the autosaved copy.
    fn drop(&mut self) {
        self.app.editor.gesture.release(&mut self.app.editor.draft);
        self.app.editor.commit();
    }
}

impl eframe::App for Window {
    /// Runs even while the window is hidden, so that a save completes and a quit is questioned.
    fn logic(&mut self, ctx: &Context, _: &mut eframe::Frame) {
        self.app.finish_job();
        let closing = ctx.input(|input| input.viewport().close_requested());
        if self.canvas.lines.device_is_lost() {
            // Not even a question can be drawn, so the autosaved copy is left for the next window.
            self.device_lost.store(true, Ordering::Relaxed);
            ctx.send_viewport_cmd(ViewportCommand::Close);
        } else if closing && self.app.editor.has_unsaved_work() {
            ctx.send_viewport_cmd(ViewportCommand::CancelClose);
            ctx.send_viewport_cmd(ViewportCommand::Minimized(false));
            files::leave_for(&mut self.app, Next::Quit);
        }
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        let Self { app, canvas, .. } = self;
        // The objects come first, so that Tab reaches them before the panels.
        canvas.focus.offer_objects(ui, canvas.rect.min, app);
        if app.dialog.is_none() && self.dialogs.backup.is_none() && app.job.is_none() {
            keys::handle(app);
            files::open_dropped(app);
        }
        if app.editor.lecture.is_running() {
            lecture::show(app, ui);
        } else {
            top_bar::show(app, ui);
            status_bar::show(app, ui, canvas.pointer.position);
            sidebar::show(app, ui, &mut self.relaxation);
        }
        self.export.show(app, ui);
        if app.panels.diagnostics {
            self.diagnostics.show(ui, app, canvas.lines.recording.as_ref(), canvas.lines.stats());
        }
        plot::show(app, ui);
        let picture = CentralPanel::no_frame().show(ui, |ui| canvas.show(ui, app)).inner;
        self.export.show_crop(app, ui, canvas.rect);
        picture.context_menu(|ui| menus::menu(app, ui, commands::context_menu(&app.editor)));
        let mut controls = Vec::new();
        if !app.editor.lecture.is_running() {
            controls.push(toolbar::show(app, canvas.rect));
            dialogs::changed::banner(app, canvas.rect);
        }
        self.relaxation.take_if(|panel| !panel.show(&app.ctx, &app.editor));
        controls.extend(transport::show(app, canvas.rect));
        let corners = |rect: egui::Rect| {
            [rect.min, rect.max]
                .map(|at| at - canvas.rect.min)
                .map(|at| glam::Vec2::new(at.x, at.y))
        };
        if app.editor.picture.keep_clear_of(controls.into_iter().map(corners).collect()) {
            ui.request_repaint();
        }
        self.manual.show(&app.ctx, &mut app.panels.manual);
        self.dialogs.show(app);
        dialogs::progress::show(app);
        let toast_area = transport::clear_of(app, canvas.rect);
        app.toasts.show(&app.ctx, toast_area, app.editor.notices.take());
        self.commit_when_input_ends();
        files::follow_file(&mut self.app);
        self.native.sync(&mut self.app);
        // A dialog may have edited after the canvas was drawn.
        if self.app.editor.needs_update() {
            ui.request_repaint();
        }
    }

    fn clear_color(&self, visuals: &egui::Visuals) -> [f32; 4] {
        visuals.panel_fill.to_normalized_gamma_f32()
    }
}
