//! What the panels, the canvas and the commands all share.

pub mod file_dialog;
pub mod held_keys;
pub mod preference;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use document::Document;
use egui::Context;

use super::objects::Tool;
use super::toasts::Toasts;
use crate::editor::Editor;
use crate::editor::background::{Portable, Task, TaskContext};
use file_dialog::{ChooseFile, FileAnswer, FileRequest};
use preference::ThemePreference;

pub struct AppState {
    pub editor: Editor,
    pub ctx: Context,
    pub input: CanvasInput,
    pub panels: Panels,
    pub toasts: Toasts,
    /// The dialog that covers the window.
    pub dialog: Option<Dialog>,
    /// The one long job that runs in the background at a time.
    pub job: Option<Job>,
    /// The system's file dialog, or what a test puts in its place.
    pub file_dialog: ChooseFile,
    /// What to do with the file from a dialog that answers later.
    pub awaited_file: Option<OnChosen>,
    pub theme: ThemePreference,
    /// There is one in a browser.
    pub page: Option<HostPage>,
}

/// The web page that the window is in.
pub struct HostPage {
    /// The scene that it or its link holds.
    pub document: Document,
    /// Its URL, without the fragment.
    pub address: String,
    pub html: fn() -> String,
}

/// What presses and keys mean on the canvas.
#[derive(Default)]
pub struct CanvasInput {
    /// The active tool. With none, a press selects.
    pub tool: Option<&'static Tool>,
    /// Whether the user has done anything on the canvas yet.
    pub touched: bool,
    /// Whether the selection was last made from the keyboard.
    pub selected_by_keyboard: bool,
    /// Whether to take the keyboard focus from the panels in the next frame.
    pub wants_focus: bool,
    /// Whether a control of the panels had the focus when the last frame ended.
    pub focus_in_panels: bool,
}

/// Which of the optional panels are on show.
#[derive(Default)]
pub struct Panels {
    pub hide_sidebar: bool,
    pub sidebar_tab: SidebarTab,
    /// Whether the selection's first field should take the keyboard focus.
    pub focus_selection: bool,
    pub export: bool,
    pub diagnostics: bool,
    pub manual: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum SidebarTab {
    #[default]
    Scene,
    Layers,
    Steps,
}

pub enum Dialog {
    /// Another program has changed the file, and a save may be waiting on the answer.
    FileChanged(Option<Saving>),
    Gallery,
    /// A path to type, with the text so far.
    Path(FileRequest, String, Option<OnChosen>),
    Shortcuts,
    Unsaved(Next),
}

/// A save that is under way.
#[derive(Clone)]
pub struct Saving {
    pub path: PathBuf,
    pub next: Option<Next>,
}

/// A long job, such as a save or an export. Dropping it cancels it.
pub struct Job {
    pub title: String,
    pub task: Task<Continuation>,
    /// In egui's seconds.
    pub started: f64,
}

type Continuation = Box<dyn FnOnce(&mut AppState) + Send>;
pub type OnChosen = Box<dyn FnOnce(&mut AppState, PathBuf)>;

/// What to do once the present work is saved or discarded.
#[derive(Clone, Debug)]
pub enum Next {
    Document(Box<Document>),
    ChosenFile,
    File(PathBuf),
    Preset(assets::Preset),
    Quit,
}

impl AppState {
    pub(super) fn new(editor: Editor, ctx: Context) -> Self {
        let (input, panels, toasts, dialog, job, awaited_file, theme, page) = Default::default();
        let file_dialog = Arc::new(|_: &_| FileAnswer::NoDialog);
        Self {
            editor,
            ctx,
            input,
            panels,
            toasts,
            dialog,
            job,
            file_dialog,
            awaited_file,
            theme,
            page,
        }
    }

    /// Runs `work` in the background, and `then` on what it gave.
    pub(super) fn start_job<T: Send + 'static>(
        &mut self,
        title: impl Into<String>,
        work: impl FnOnce(&TaskContext) -> Result<T> + Send + 'static,
        then: impl FnOnce(&mut Self, T) + Send + 'static,
    ) {
        let task = Task::spawn(Arc::clone(&self.editor.wake), |task| {
            let output = work(task)?;
            Ok(Box::new(|app: &mut Self| then(app, output)) as Continuation)
        });
        self.job = Some(Job { title: title.into(), task, started: self.ctx.time() });
    }

    /// As [`Self::start_job`], for work that is too slow to do between a page's frames.
    pub(super) fn start_portable_job<P: Portable>(
        &mut self,
        title: impl Into<String>,
        job: P,
        then: impl FnOnce(&mut Self, P::Output) + Send + 'static,
    ) {
        let task = Task::portable(Arc::clone(&self.editor.wake), job, |output| {
            Box::new(|app: &mut Self| then(app, output)) as Continuation
        });
        self.job = Some(Job { title: title.into(), task, started: self.ctx.time() });
    }

    pub(super) fn finish_job(&mut self) {
        if let Some(outcome) = self.job.as_ref().and_then(|job| job.task.take()) {
            self.job = None;
            outcome.map(|then| then(self)).unwrap_or_else(|error| self.editor.notices.error(error));
        }
    }
}
