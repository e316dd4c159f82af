//! Opening, saving and quitting, and asking for paths.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use document::formats::{FileFormat, InputFormat};
use document::import::{self, Opened};

use crate::editor::Source;
use crate::numbers;
use crate::ui::state::file_dialog::{FileAnswer, FileRequest};
use crate::ui::state::{AppState, Dialog, Next, Saving};

/// Moves on to `next`, after asking about any unsaved work.
pub fn leave_for(app: &mut AppState, next: Next) {
    app.editor.commit();
    if app.editor.has_unsaved_work() {
        app.dialog = Some(Dialog::Unsaved(next));
    } else {
        proceed_to(app, next);
    }
}

/// Unsaved work stays on screen, and autosaved, until its replacement has been read.
pub fn proceed_to(app: &mut AppState, next: Next) {
    match next {
        Next::Document(document) => open(app, Opened::new(*document), None),
        Next::ChosenFile => choose(app, FileRequest::Open, read),
        Next::File(path) => read(app, path),
        Next::Preset(preset) => match import::read(preset.toml.as_bytes(), InputFormat::Scene) {
            Ok(opened) => open(app, opened, None),
            Err(error) => app.editor.notices.error(error),
        },
        Next::Quit => {
            app.editor.discard_unsaved_work();
            app.ctx.send_viewport_cmd(egui::ViewportCommand::Close);
        }
    }
}

fn read(app: &mut AppState, path: PathBuf) {
    let title = format!("Opening {}", path.file_name().unwrap_or_default().display());
    let work = move |_: &_| Source::open(&path, Source::plain_reader());
    app.start_job(title, work, |app, (opened, source)| open(app, opened, source));
}

fn open(app: &mut AppState, opened: Opened, source: Option<Source>) {
    // A lesson gets its hint even from a user who has been at work.
    app.input.touched &= opened.document.steps.is_empty();
    app.input.tool = None;
    app.editor.open(opened, source);
}

pub fn save(app: &mut AppState, next: Option<Next>) {
    match app.editor.file.path() {
        Some(path) => write(app, Saving { path: path.to_owned(), next }),
        None => save_as(app, next),
    }
}

pub fn save_as(app: &mut AppState, next: Option<Next>) {
    choose_new(app, InputFormat::Scene.extension(), |app, path| write(app, Saving { path, next }));
}

/// Saves under another name, and leaves the changed file as it is.
pub fn save_beside(app: &mut AppState, saving: Option<&Saving>) {
    let (extension, next) = (InputFormat::Scene.extension(), saving.and_then(|it| it.next.clone()));
    let mut suggestion = app.editor.file.suggest_path(app.editor.main_document(), extension);
    let stem = suggestion.file_stem().unwrap_or_default().display();
    suggestion.set_file_name(format!("{stem}-mine.{extension}"));
    choose_new_from(app, suggestion, extension, |app, path| write(app, Saving { path, next }));
}

/// Overrules the change to the file, and goes on with any save.
pub fn keep_own_scene(app: &mut AppState, saving: Option<&Saving>) {
    app.editor.keep_own_scene();
    saving.into_iter().for_each(|saving| write(app, saving.clone()));
}

/// Writes nothing over a change that the user has not decided about.
fn write(app: &mut AppState, saving: Saving) {
    let document = app.editor.file.to_save(app.editor.main_document());
    let title = format!("Saving {}", numbers::count(document.scene.charges.len(), "charge"));
    let (source, path, saved) =
        (app.editor.file.source().cloned(), saving.path.clone(), document.clone());
    let work = move |_: &_| match source.and_then(|source| source.change_at(&path)) {
        Some(change) => Ok(Err(change)),
        None => Source::save(path, document).map(Ok),
    };
    app.start_job(title, work, move |app, outcome| match outcome {
        Ok(source) => {
            app.editor.notices.info(format!("Saved {}", saving.path.display()));
            app.editor.mark_saved(Some(source), Some(&saved));
            saving.next.into_iter().for_each(|next| leave_for(app, next));
        }
        Err(change) => {
            app.editor.file.note_change(change, &app.editor.wake);
            app.editor.reload_unless_edited();
            if app.editor.file.has_changed() {
                app.dialog = Some(Dialog::FileChanged(Some(saving)));
            } else {
                write(app, saving);
            }
        }
    });
}

/// Reloads the file if another program has changed it, or else asks once the user's hands are free.
pub fn follow_file(app: &mut AppState) {
    // A job may be writing the file, or replacing the document.
    if app.job.is_some() || !app.editor.reload_unless_edited() {
        return;
    }
    let is_pressing = app.ctx.input(|input| input.pointer.any_down());
    if app.dialog.is_none() && !is_pressing && !egui::Popup::is_any_open(&app.ctx) {
        app.dialog = Some(Dialog::FileChanged(None));
        app.ctx.request_repaint();
    }
}

pub fn open_dropped(app: &mut AppState) {
    let dropped = app.ctx.input(|input| input.raw.dropped_files.clone());
    if let Some(path) = scene_among(app, dropped.iter().map(|it| it.path().to_owned()).collect()) {
        open_or_import(app, path);
    }
}

fn is_mesh(path: &Path) -> bool {
    matches!(InputFormat::of_contents(path), Ok((InputFormat::Stl, _)))
}

/// The one to open of several files. Meshes that come with a scene are taken to be its own.
pub fn scene_among(app: &mut AppState, mut paths: Vec<PathBuf>) -> Option<PathBuf> {
    if !paths.iter().all(|path| is_mesh(path)) {
        paths.retain(|path| !is_mesh(path));
    }
    let warning = "A window holds one scene, so only the first file was opened.";
    app.editor.notices.warn((paths.len() > 1).then(|| warning.into()));
    paths.into_iter().next()
}

pub fn open_or_import(app: &mut AppState, path: PathBuf) {
    if is_mesh(&path) { import_mesh(app, path) } else { leave_for(app, Next::File(path)) }
}

pub fn choose_mesh(app: &mut AppState) {
    choose(app, FileRequest::Mesh, import_mesh);
}

/// Adds the mesh to the scene that is open.
fn import_mesh(app: &mut AppState, path: PathBuf) {
    let title = format!("Importing {}", path.file_name().unwrap_or_default().display());
    app.start_job(
        title,
        move |_| import::open_mesh(&path),
        |app, mesh| {
            app.input.touched = true;
            app.editor.import_mesh(mesh).unwrap_or_else(|error| app.editor.notices.error(error));
        },
    );
}

/// What to do with a path, unless the user cancels.
pub trait OnPath: FnOnce(&mut AppState, PathBuf) + Send + 'static {}
impl<F: FnOnce(&mut AppState, PathBuf) + Send + 'static> OnPath for F {}

/// Asks for a path with the system's dialog, or with a text field if there is none.
pub fn choose(app: &mut AppState, request: FileRequest, then: impl OnPath) {
    let dialog = Arc::clone(&app.file_dialog);
    let answered = |app: &mut AppState, (answer, request): (_, FileRequest)| match answer {
        FileAnswer::Chosen(path) => then(app, path),
        FileAnswer::Cancelled => {}
        FileAnswer::Later => app.awaited_file = Some(Box::new(then)),
        FileAnswer::NoDialog => {
            let start = match &request {
                FileRequest::Save { suggestion, .. } => suggestion.clone(),
                _ => std::env::current_dir().unwrap_or_default().join(""),
            };
            let text = start.display().to_string();
            app.dialog = Some(Dialog::Path(request, text, Some(Box::new(then))));
        }
    };
    app.start_job("Choose a file", move |_| Ok((dialog(&request), request)), answered);
}

/// Asks where to write a file of one kind, which gets its extension if the user gave another.
pub fn choose_new(app: &mut AppState, extension: &'static str, then: impl OnPath) {
    let suggestion = app.editor.file.suggest_path(app.editor.main_document(), extension);
    choose_new_from(app, suggestion, extension, then);
}

fn choose_new_from(
    app: &mut AppState,
    suggestion: PathBuf,
    extension: &'static str,
    then: impl OnPath,
) {
    choose(app, FileRequest::Save { suggestion, extension }, move |app, path| {
        with_extension(app, path, extension, then);
    });
}

/// Goes on with a path that was typed, once it has this extension.
pub fn with_extension(app: &mut AppState, path: PathBuf, extension: &str, then: impl OnPath) {
    if path.extension().is_some_and(|given| given.eq_ignore_ascii_case(extension)) {
        return then(app, path);
    }
    // The dialog asked about replacing the name as typed, but not about this one.
    let path = path.with_added_extension(extension);
    if path.exists() {
        let advice = "Choose it by its full name to replace it.";
        return app.editor.notices.error(format!("{} exists. {advice}", path.display()));
    }
    then(app, path);
}
