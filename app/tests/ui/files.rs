//! Opening, saving and exporting, and that no work is lost on the way.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use document::view::Theme;
use egui::{Key, Modifiers, ViewportCommand, ViewportEvent, ViewportId};
use fluxline::ui::FileAnswer;

use crate::user::{DIPOLE, User};

fn edited_dipole() -> User {
    let mut user = User::with_scene(DIPOLE);
    user.press(&[Key::Tab, Key::X]);
    user
}

/// Presses the window's close button. Returns whether the window refused.
fn refuses_to_close(user: &mut User) -> bool {
    user.input_mut()
        .viewports
        .entry(ViewportId::ROOT)
        .or_default()
        .events
        .push(ViewportEvent::Close);
    user.step();
    let refused = user.output().viewport_output[&ViewportId::ROOT]
        .commands
        .contains(&ViewportCommand::CancelClose);
    user.settle();
    refused
}

#[derive(Debug)]
struct Dropped(PathBuf);

impl egui::DroppedFile for Dropped {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        std::fs::read(&self.0).map_err(|error| error.to_string())
    }
}

fn drop_file(user: &mut User, path: PathBuf) {
    user.input_mut().dropped_files.push(Arc::new(Dropped(path)));
    user.settle();
}

#[test]
fn a_saved_scene_opens_again_as_it_was() {
    let (folder, mut user) = (tempfile::tempdir().unwrap(), edited_dipole());
    user.will_choose(Some(folder.path().join("mine")));
    user.chord(Modifiers::COMMAND, Key::S);
    assert!(!user.editor().has_unsaved_work());

    let mut other = User::with_scene("");
    other.will_choose(Some(folder.path().join("mine.toml")));
    other.chord(Modifiers::COMMAND, Key::O);
    assert_eq!(other.document(), user.document());
    assert_eq!(other.editor().name(), "mine.toml");
}

#[test]
fn quitting_asks_first_and_only_if_there_is_something_to_lose() {
    assert!(!refuses_to_close(&mut User::with_scene(DIPOLE)));
    let mut user = edited_dipole();
    assert!(refuses_to_close(&mut user));
    user.click("Cancel");
    assert!(refuses_to_close(&mut user));

    user.will_choose(None);
    user.click("Save");
    assert!(refuses_to_close(&mut user), "a cancelled file dialog saves nothing");
    user.click("Don’t save");
    assert!(!refuses_to_close(&mut user));
}

#[test]
fn a_failed_save_keeps_the_work_and_names_the_cause() {
    let (folder, mut user) = (tempfile::tempdir().unwrap(), edited_dipole());
    user.will_choose(Some(folder.path().join("nowhere/scene.toml")));
    user.chord(Modifiers::COMMAND, Key::N);
    user.press(&[Key::Enter]);
    assert!(user.sees("does not exist"));
    assert!(user.editor().has_unsaved_work() && user.charges().len() == 2);
}

#[test]
fn a_dropped_table_opens_and_is_never_saved_over() {
    let (folder, mut user) = (tempfile::tempdir().unwrap(), User::with_scene(DIPOLE));
    std::fs::write(folder.path().join("lab.csv"), "x;y;q\n0,5;2;3\n").unwrap();
    drop_file(&mut user, folder.path().join("lab.csv"));
    assert_eq!(user.charges(), [(0.5, 2.0, 3.0)]);
    assert_eq!(user.editor().file.path(), None);
}

#[test]
fn a_bad_file_costs_no_work() {
    let (folder, mut user) = (tempfile::tempdir().unwrap(), edited_dipole());
    std::fs::write(folder.path().join("bad.toml"), "modle = '3d'").unwrap();
    drop_file(&mut user, folder.path().join("bad.toml"));
    user.click("Don’t save");
    assert!(user.sees("modle"));
    assert!(user.editor().has_unsaved_work() && user.charges()[0].2 == -1.0);
}

#[test]
fn work_comes_back_after_a_crash_but_not_while_its_window_lives() {
    let folder = tempfile::tempdir().unwrap();
    let start = || {
        let mut user = User::with_scene(DIPOLE);
        user.state_mut().autosave_in(folder.path().to_owned());
        user.settle();
        user
    };
    let mut first = start();
    first.press(&[Key::Tab, Key::X]);
    assert!(!start().sees("Restore"));

    let work = first.document().clone();
    drop(first);
    let mut second = start();
    second.click("Restore");
    assert_eq!(second.document(), &work);

    assert!(refuses_to_close(&mut second));
    second.click("Don’t save");
    drop(second);
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn with_no_file_dialog_a_path_is_typed_and_replacing_takes_a_click() {
    let (folder, mut user) = (tempfile::tempdir().unwrap(), edited_dipole());
    let path = folder.path().join("typed.toml");
    std::fs::write(&path, "").unwrap();
    user.state_mut().app.file_dialog = Arc::new(|_| FileAnswer::NoDialog);
    user.chord(Modifiers::COMMAND, Key::S);
    user.type_in(path.to_str().unwrap());
    assert!(user.editor().has_unsaved_work() && user.sees("exists"));
    user.click("Replace");
    user.chord(Modifiers::COMMAND, Key::N);
    assert!(user.charges().is_empty());
    user.chord(Modifiers::COMMAND, Key::O);
    user.type_in(path.to_str().unwrap());
    assert_eq!(user.charges()[0].2, -1.0);
}

#[test]
fn a_drag_that_a_crash_cuts_short_is_offered_back() {
    let (folder, mut user) = (tempfile::tempdir().unwrap(), User::with_scene(DIPOLE));
    user.state_mut().autosave_in(folder.path().to_owned());
    let (from, to) = (user.spot(-1.0, 0.0), user.spot(-1.0, 1.0));
    user.button(from, true, Modifiers::NONE);
    user.hover_at(to);
    user.step();
    let charges = user.charges();
    drop(user);
    let mut next = User::with_scene("");
    next.state_mut().autosave_in(folder.path().to_owned());
    next.settle();
    next.click("Restore");
    assert!(next.charges() == charges && charges[0].1 > 0.9);
}

#[test]
fn the_next_window_has_the_theme_that_was_chosen() {
    let folder = tempfile::tempdir().unwrap();
    let start = || {
        let mut user = User::with_scene(DIPOLE);
        user.state_mut().remember_theme_in(folder.path().join("new/theme"));
        user
    };
    start().press(&[Key::D, Key::W]);
    let mut user = start();
    assert_eq!(user.editor().draft.theme(), Theme::Dark);
    user.press(&[Key::W, Key::W]);
    assert_eq!(user.editor().draft.theme(), Theme::Dark);
    user.press(&[Key::D]);
    assert_eq!(start().editor().draft.theme(), Theme::Light);
}
