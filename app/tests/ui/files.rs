//! Opening, saving and exporting, and that no work is lost on the way.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use egui::{Key, Modifiers, ViewportCommand, ViewportEvent, ViewportId};
use fluxline::import;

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
    assert_eq!(user.editor().file(), None);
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
        user.state_mut().keep_work_safe_in(folder.path().to_owned());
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
fn an_exported_figure_holds_the_scene_on_screen() {
    let (folder, mut user) = (tempfile::tempdir().unwrap(), edited_dipole());
    for format in ["SVG", "PDF", "PNG"] {
        let path = folder.path().join("figure").with_extension(format.to_lowercase());
        user.will_choose(Some(path.clone()));
        user.click("Export");
        user.click(format);
        user.click("Export…");
        let reopened = import::open(path).unwrap().document;
        assert_eq!(
            (reopened.scene, reopened.camera),
            (user.document().scene.clone(), user.document().camera)
        );
    }
}

#[test]
fn an_orbit_is_exported_as_frames() {
    let (folder, mut user) = (tempfile::tempdir().unwrap(), User::with_scene(DIPOLE));
    user.will_choose(Some(folder.path().to_owned()));
    for label in ["Export", "Animation", "Frames"] {
        user.click(label);
    }
    user.fill("Frame count", "3");
    user.click("Export…");
    let frames = std::fs::read_dir(folder.path()).unwrap().flatten();
    assert_eq!(
        frames.filter(|frame| frame.path().extension().is_some_and(|kind| kind == "png")).count(),
        3
    );
}
