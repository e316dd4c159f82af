//! A scene file that another program changes while the window has it open.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use egui::{Key, Modifiers, ViewportCommand, ViewportId};
use tempfile::TempDir;

use crate::user::User;

const QUESTION: &str = "The file has changed";

/// One charge at (`x`, 0), and a second.
fn scene(x: u8) -> String {
    format!("[[charge]]\nq = 1\nat = [{x}, 0]\n[[charge]]\nq = -1\nat = [-1, 0]\n")
}

fn opened(text: &str) -> (TempDir, PathBuf, User) {
    let (folder, mut user) = (tempfile::tempdir().unwrap(), User::with_scene(""));
    let path = folder.path().join("scene.toml");
    fs::write(&path, text).unwrap();
    user.will_choose(Some(path.clone()));
    user.chord(Modifiers::COMMAND, Key::O);
    (folder, path, user)
}

/// The window has flipped the first charge, and the file has moved it from 1 to 2.
fn in_conflict() -> (TempDir, PathBuf, User) {
    let (folder, path, mut user) = opened(&scene(1));
    user.press(&[Key::Tab, Key::X]);
    fs::write(&path, scene(2)).unwrap();
    user.wait_until(|user| user.sees(QUESTION));
    (folder, path, user)
}

const MINE: (f64, f64, f64) = (1.0, 0.0, -1.0);
const THEIRS: (f64, f64, f64) = (2.0, 0.0, 1.0);

fn first_charge_in(path: &Path) -> (f64, f64, f64) {
    let charge = document::import::open(path).unwrap().document.scene.charges[0];
    (charge.at.x, charge.at.y, charge.q)
}

#[test]
fn an_unedited_window_follows_its_file_keeps_its_view_and_can_undo() {
    let (_folder, path, mut user) = opened(&scene(1));
    user.chord(Modifiers::COMMAND, Key::S);
    user.press(&[Key::Plus, Key::D]);
    let view = (user.document().camera, user.editor().draft.theme());
    let moved = fs::read_to_string(&path).unwrap().replacen("[1.0, 0.0", "[2.0, 0.0", 1);
    fs::write(path.with_extension("new"), moved).unwrap();
    fs::rename(path.with_extension("new"), &path).unwrap();
    user.wait_until(|user| user.charges()[0] == THEIRS);
    assert_eq!((user.document().camera, user.editor().draft.theme()), view);
    assert!(!user.editor().has_unsaved_work());

    fs::write(&path, scene(3) + "[camera]\nhalf_span = 7").unwrap();
    user.wait_until(|user| user.charges()[0].0 == 3.0);
    assert_eq!(user.document().camera.unwrap().half_span, 7.0);
    user.chord(Modifiers::COMMAND, Key::Z);
    assert!(user.charges()[0] == THEIRS && user.editor().has_unsaved_work());
}

#[test]
fn a_broken_or_missing_file_leaves_the_last_good_scene() {
    let (_folder, path, mut user) = opened(&scene(1));
    fs::write(&path, "modle = '3d'").unwrap();
    user.wait_until(|user| user.sees("modle"));
    assert!(user.charges().len() == 2 && !user.editor().has_unsaved_work());
    user.chord(Modifiers::COMMAND, Key::S);
    assert!(user.sees(QUESTION) && !user.sees("Take the file’s"));
    user.click("Cancel");
    assert_eq!(fs::read_to_string(&path).unwrap(), "modle = '3d'");

    fs::remove_file(&path).unwrap();
    user.wait_until(|user| user.sees("moved or deleted"));
    assert!(user.editor().has_unsaved_work(), "the window has the only copy");
    fs::write(&path, scene(2)).unwrap();
    user.wait_until(|user| user.charges()[0] == THEIRS);
    assert!(!user.sees("moved or deleted") && !user.editor().has_unsaved_work());
}

#[test]
fn either_choice_leaves_the_other_scene_one_undo_away() {
    for (choice, shown, other) in [("Keep mine", MINE, THEIRS), ("Take the file’s", THEIRS, MINE)]
    {
        let (_folder, path, mut user) = in_conflict();
        user.click(choice);
        assert_eq!((user.charges()[0], first_charge_in(&path)), (shown, THEIRS));
        user.chord(Modifiers::COMMAND, Key::S);
        assert_eq!(first_charge_in(&path), shown);
        user.chord(Modifiers::COMMAND, Key::Z);
        assert_eq!(user.charges()[0], other);
    }
}

#[test]
fn a_question_put_off_is_asked_by_every_way_of_saving() {
    let (folder, path, mut user) = in_conflict();
    user.click("Later");
    for modifiers in [Modifiers::COMMAND, Modifiers::COMMAND | Modifiers::SHIFT] {
        user.chord(modifiers, Key::S);
        user.click("Cancel");
    }
    user.chord(Modifiers::COMMAND, Key::Q);
    user.click("Save");
    let copy = folder.path().join("copy.toml");
    user.will_choose(Some(copy.clone()));
    user.key_press(Key::Enter);
    user.wait_until(|user| {
        user.output().viewport_output[&ViewportId::ROOT].commands.contains(&ViewportCommand::Close)
    });
    assert_eq!([first_charge_in(&path), first_charge_in(&copy)], [THEIRS, MINE]);
}

#[test]
fn saving_compares_contents_and_not_times() {
    let (_folder, path, mut user) = opened(&scene(1));
    user.press(&[Key::Tab, Key::X]);
    let modified = fs::metadata(&path).unwrap().modified().unwrap();
    fs::write(&path, scene(2)).unwrap();
    File::options().write(true).open(&path).unwrap().set_modified(modified).unwrap();
    user.chord(Modifiers::COMMAND, Key::S);
    assert!(user.sees(QUESTION) && first_charge_in(&path) == THEIRS);

    fs::write(&path, scene(1)).unwrap();
    user.wait_until(|user| !user.sees(QUESTION));
    user.chord(Modifiers::COMMAND, Key::S);
    assert_eq!(first_charge_in(&path), MINE);
}

#[test]
fn a_comment_added_beside_an_edit_is_no_conflict_and_is_kept() {
    let (_folder, path, mut user) = opened(&scene(1));
    user.press(&[Key::Tab, Key::X]);
    fs::write(&path, format!("# For Monday\n\n{}", scene(1))).unwrap();
    user.chord(Modifiers::COMMAND, Key::S);
    assert!(fs::read_to_string(&path).unwrap().starts_with("# For Monday"));
    assert_eq!(first_charge_in(&path), MINE);
}

#[test]
fn a_change_waits_for_a_lecture_or_a_drag_to_end() {
    const STEP: &str = "[[step]]\ncaption = 'One'\n";
    let (_folder, path, mut user) = opened(&(scene(1) + STEP));
    user.press(&[Key::F5]);
    fs::write(&path, scene(2) + STEP).unwrap();
    user.wait_until(|user| user.editor().file.has_changed());
    assert!(user.charges()[0].0 == 1.0 && !user.sees(QUESTION));
    user.press(&[Key::Escape]);
    assert_eq!(user.charges()[0], THEIRS);

    let (from, to) = (user.spot(-1.0, 0.0), user.spot(-1.0, 0.5));
    user.button(from, true, Modifiers::NONE);
    fs::write(&path, scene(3)).unwrap();
    user.wait_until(|user| user.editor().file.has_changed());
    assert!(user.charges()[0] == THEIRS && !user.sees(QUESTION));
    user.button(to, false, Modifiers::NONE);
    user.settle();
    assert!(user.charges()[1].1 > 0.4 && user.sees(QUESTION));
}

#[test]
fn restored_work_is_questioned_only_if_its_file_changed_after_the_crash() {
    for x in [1, 2] {
        let (folder, path, mut user) = opened(&scene(1));
        user.state_mut().autosave_in(folder.path().join("recovery"));
        user.press(&[Key::Tab, Key::X]);
        drop(user);
        fs::write(&path, scene(x)).unwrap();
        let mut next = User::with_scene("");
        next.state_mut().autosave_in(folder.path().join("recovery"));
        next.settle();
        next.click("Restore");
        next.chord(Modifiers::COMMAND, Key::S);
        let expected = if x == 1 { (false, MINE) } else { (true, THEIRS) };
        assert_eq!((next.sees(QUESTION), first_charge_in(&path)), expected);
    }
}

#[test]
fn a_reloaded_lesson_shows_its_first_step_and_saves_as_it_was() {
    let lesson = |x: u8| format!("{}[[step]]\ncharge = [{{ q = 1, at = [{x}, 0] }}]\n", scene(9));
    let (_folder, path, mut user) = opened(&lesson(1));
    for x in [2, 3] {
        fs::write(&path, lesson(x)).unwrap();
        user.wait_until(|user| user.charges() == [(f64::from(x), 0.0, 1.0)]);
        assert!(!user.editor().has_unsaved_work());
        assert_eq!(user.editor().main_document().scene.charges[0].at.x, 9.0);
    }
}
