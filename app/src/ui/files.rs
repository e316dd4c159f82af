//! Opening and saving, and the one long job that runs behind the window at a time.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use egui::ViewportCommand;

use super::Window;
use crate::document::Document;
use crate::editor::background::{Control, Task};
use crate::editor::recovery::Orphan;
use crate::editor::{Tone, numbers};
use crate::import::{self, Format, Opened};

/// A job that ends sooner than this many seconds shows nothing.
const QUIET_SECONDS: f64 = 0.25;

/// What to do once the present work is saved or let go.
#[derive(Clone, Debug)]
pub enum Next {
    Empty,
    ChosenFile,
    File(PathBuf),
    Preset(assets::Preset),
    Quit,
}

/// A question for the system's file dialog.
#[derive(Clone, Debug)]
pub enum FileRequest {
    Open,
    Save { suggestion: PathBuf, extension: &'static str },
    Folder,
}

/// Asks the user for a path, and blocks until they answer.
pub type ChooseFile = Arc<dyn Fn(FileRequest) -> Option<PathBuf> + Send + Sync>;

/// What a finished job does to the window.
type Sequel = Box<dyn FnOnce(&mut Window) + Send>;

struct Job {
    title: String,
    task: Task<Sequel>,
    started: f64,
}

pub struct Files {
    choose: ChooseFile,
    job: Option<Job>,
}

impl Default for Files {
    fn default() -> Self {
        Self { choose: Arc::new(system_dialog), job: None }
    }
}

impl Files {
    pub fn is_busy(&self) -> bool {
        self.job.is_some()
    }
}

fn system_dialog(request: FileRequest) -> Option<PathBuf> {
    let dialog = rfd::FileDialog::new();
    match request {
        FileRequest::Open => dialog
            .add_filter("Scenes, charge files and figures", import::EXTENSIONS)
            .add_filter("All files", &["*"])
            .pick_file(),
        FileRequest::Save { suggestion, extension } => dialog
            .add_filter(extension.to_uppercase(), &[extension])
            .set_directory(suggestion.parent()?)
            .set_file_name(suggestion.file_name()?.to_string_lossy())
            .save_file(),
        FileRequest::Folder => dialog.pick_folder(),
    }
}

impl Window {
    /// Replaces the system's file dialog.
    pub fn choose_files_with(&mut self, choose: ChooseFile) {
        self.files.choose = choose;
    }

    /// Autosaves under `folder`, and offers back whatever a crashed window left there.
    pub fn keep_work_safe_in(&mut self, folder: PathBuf) {
        self.dialogs.orphan = Orphan::newest_in(&folder);
        self.editor.autosave_in(folder);
    }

    /// Runs `work` behind the window, and then `sequel` on what it gave.
    pub(super) fn start_job<T: Send + 'static>(
        &mut self,
        title: impl Into<String>,
        work: impl FnOnce(&Control) -> Result<T> + Send + 'static,
        sequel: impl FnOnce(&mut Self, T) + Send + 'static,
    ) {
        let task = Task::spawn(self.editor.wake(), |control| {
            let output = work(control)?;
            Ok(Box::new(|window: &mut Self| sequel(window, output)) as Sequel)
        });
        self.files.job = Some(Job { title: title.into(), task, started: self.ctx.time() });
    }

    pub(super) fn finish_job(&mut self) {
        if let Some(outcome) = self.files.job.as_ref().and_then(|job| job.task.take()) {
            self.files.job = None;
            outcome.map(|sequel| sequel(self)).unwrap_or_else(|error| self.editor.report(&error));
        }
    }

    pub(super) fn show_job(&mut self) {
        let Some(job) = &self.files.job else { return };
        let quiet = job.started + QUIET_SECONDS - self.ctx.time();
        if quiet > 0.0 {
            self.ctx.request_repaint_after_secs(quiet as f32);
        } else if super::dialogs::progress(&self.ctx, &job.title, job.task.progress()) {
            self.files.job = None;
        }
    }

    pub(super) fn choose_file(
        &mut self,
        request: FileRequest,
        sequel: impl FnOnce(&mut Self, PathBuf) + Send + 'static,
    ) {
        let choose = Arc::clone(&self.files.choose);
        let chosen = |window: &mut Self, path: Option<PathBuf>| {
            if let Some(path) = path {
                sequel(window, path);
            }
        };
        self.start_job("Choose a file", move |_| Ok(choose(request)), chosen);
    }

    /// Asks where to write a file of one kind, which gets its extension if the user gave another.
    pub(super) fn choose_new_file(
        &mut self,
        extension: &'static str,
        sequel: impl FnOnce(&mut Self, PathBuf) + Send + 'static,
    ) {
        let name = format!("{}.{extension}", self.editor.file_stem());
        let suggestion = self
            .editor
            .file()
            .map_or_else(|| name.clone().into(), |file| file.with_file_name(&name));
        self.choose_file(FileRequest::Save { suggestion, extension }, move |window, path| {
            if path.extension().is_some_and(|given| given.eq_ignore_ascii_case(extension)) {
                return sequel(window, path);
            }
            // The dialog asked about replacing the name as typed, but not about this one.
            let path = path.with_added_extension(extension);
            if path.exists() {
                let text =
                    format!("{} exists. Choose it by its full name to replace it.", path.display());
                return window.editor.tell(Tone::Error, text);
            }
            sequel(window, path);
        });
    }

    /// Moves on to `next`, after asking about any unsaved work.
    pub(super) fn leave_for(&mut self, next: Next) {
        self.editor.commit();
        if self.editor.has_unsaved_work() {
            self.dialogs.ask_about_unsaved_work(next);
        } else {
            self.proceed_to(next);
        }
    }

    /// Unsaved work stays on screen, and autosaved, until its replacement has been read.
    pub(super) fn proceed_to(&mut self, next: Next) {
        match next {
            Next::Empty => self.start_on(Opened::new(Document::default()), None),
            Next::ChosenFile => self.choose_file(FileRequest::Open, Self::read),
            Next::File(path) => self.read(path),
            Next::Preset(preset) => match import::read(preset.toml.as_bytes(), Format::Scene) {
                Ok(opened) => self.start_on(opened, None),
                Err(error) => self.editor.report(&error),
            },
            Next::Quit => {
                self.editor.abandon_work();
                self.ctx.send_viewport_cmd(ViewportCommand::Close);
            }
        }
    }

    fn read(&mut self, path: PathBuf) {
        let title = format!("Opening {}", path.file_name().unwrap_or_default().display());
        let work = move |_: &Control| Ok((import::open(&path)?, path));
        self.start_job(title, work, |window, (opened, path)| window.start_on(opened, Some(path)));
    }

    fn start_on(&mut self, opened: Opened, path: Option<PathBuf>) {
        // A lesson gets its hint even from a user who has been at work.
        self.canvas.touched &= opened.document.steps.is_empty();
        self.tool = None;
        self.editor.open(opened, path);
    }

    pub(super) fn save(&mut self, next: Option<Next>) {
        match self.editor.file() {
            Some(file) => self.write(file.to_owned(), next),
            None => self.save_as(next),
        }
    }

    pub(super) fn save_as(&mut self, next: Option<Next>) {
        self.choose_new_file("toml", |window, path| window.write(path, next));
    }

    fn write(&mut self, path: PathBuf, next: Option<Next>) {
        let document = self.editor.work().clone();
        let title = format!("Saving {}", numbers::count(document.scene.charges.len(), "charge"));
        let work = move |_: &Control| document.save(&path).map(|()| (document, path));
        self.start_job(title, work, |window, (document, path)| {
            window.editor.tell(Tone::Plain, format!("Saved {}", path.display()));
            window.editor.mark_saved(&document, path);
            next.into_iter().for_each(|next| window.leave_for(next));
        });
    }

    pub(super) fn take_dropped_file(&mut self) {
        let dropped = self.ctx.input(|input| input.raw.dropped_files.clone());
        if let [first, others @ ..] = &dropped[..] {
            if !others.is_empty() {
                self.editor.tell(
                    Tone::Warning,
                    "A window holds one scene, so only the first file was opened.",
                );
            }
            self.leave_for(Next::File(first.path().to_owned()));
        }
    }
}
