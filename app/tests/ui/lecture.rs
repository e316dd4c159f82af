//! Writing steps, and presenting them.

use document::Document;
use document::import::{self, Opened};
use document::view::Theme;
use egui::{Key, Modifiers};
use egui_kittest::kittest::Queryable;
use figure::canvas::Layer;
use fluxline::editor::Progress;

use crate::user::{DIPOLE, User};

/// A dipole whose second step has the positive charge at (0, 1).
fn two_steps() -> User {
    let mut user = User::with_scene(DIPOLE);
    user.press(&[Key::S]);
    user.click("Steps");
    user.click("Add this picture as a step");
    user.drag((-1.0, 0.0), (0.0, 1.0));
    user.click("Add this picture as a step");
    user
}

#[test]
fn a_step_blends_into_the_next_with_lines_in_every_frame() {
    let mut user = two_steps();
    user.press(&[Key::F5]);
    assert_eq!(
        (user.charges()[0], user.editor().draft.theme()),
        ((-1.0, 0.0, 1.0), Theme::Projector)
    );
    user.key_press(Key::PageDown);
    let mut heights = Vec::new();
    for _ in 0..22 {
        user.step();
        assert!(!user.editor().tracing.lines().is_empty());
        heights.push(user.charges()[0].1);
    }
    heights.dedup();
    assert!(
        heights.is_sorted() && heights.len() > 5 && heights.last() == Some(&1.0),
        "{heights:?}"
    );
}

#[test]
fn a_demonstration_does_not_catch_the_arrows_or_change_the_lesson() {
    let mut user = two_steps();
    let lesson = user.document().clone();
    user.press(&[Key::F5]);
    user.drag((1.0, 0.0), (1.0, -1.0));
    assert_eq!(user.charges()[1], (1.0, -1.0, -1.0));
    user.press(&[Key::ArrowRight]);
    assert!(user.sees("Step 2 of 2") && user.charges()[1] == (1.0, 0.0, -1.0));
    user.press(&[Key::Escape]);
    assert_eq!(user.document(), &lesson);
    assert!(user.editor().draft.can_undo());
}

#[test]
fn every_lesson_is_walked_by_keyboard() {
    for name in ["lesson-superposition", "lesson-gauss", "lesson-conductors"] {
        let lesson = import::open(name).unwrap().document;
        let mut user = User::with_document(lesson.clone());
        user.press(&[Key::F5]);
        assert!(lesson.steps.len() >= 5);
        for step in &lesson.steps {
            assert!(user.sees(&step.caption), "{}", step.caption);
            assert_eq!(user.document().scene, step.document.scene);
            assert!(matches!(user.editor().tracing.progress(), Progress::Done { lines: 1.., .. }));
            user.press(&[Key::ArrowRight]);
        }
        user.press(&[Key::Escape]);
        assert!(!user.editor().lecture.is_running() && !user.editor().has_unsaved_work());
    }
}

#[test]
fn a_lecture_resumes_where_it_ended() {
    let mut user = two_steps();
    user.press(&[Key::F5, Key::PageDown, Key::Escape]);
    user.chord(Modifiers::SHIFT, Key::F5);
    assert!(user.sees("Step 2 of 2"));
}

/// How many items of the picture follow from the field.
fn answers(user: &User) -> usize {
    let picture = &user.editor().picture;
    let sharp = [Layer::Legend, Layer::Arrowheads, Layer::Highlights];
    let sharp = sharp.map(|layer| picture.sharp.items(layer).count());
    sharp.iter().sum::<usize>() + usize::from(picture.sampled.is_some())
}

#[test]
fn hiding_takes_away_the_whole_answer_until_it_is_undone() {
    let mut user = User::with_scene(&format!(
        "probes = [[0, 1]]\nfollow.charge = 1\nlayers = {{ map = 'potential', nulls = true }}\n{DIPOLE}\
         [[gauss]]\nshape = 'sphere'\nat = [-1, 0]\nradius = 0.5\n\
         [[ruler]]\nfrom = [0, 0]\nto = [0, 1]\n\
         [[particle]]\nq = 1\nmass = 1e-9\nat = [0, -1]\n\
         [[step]]\ncaption = 'What is the flux?'\n[[step]]\ncaption = 'It is 113 V m.'"
    ));
    user.press(&[Key::F5, Key::H]);
    assert!(answers(&user) == 0 && user.sees("What is the flux?"));
    assert!(user.editor().picture.sharp.items(Layer::GaussianSurfaces).next().is_some());
    user.press(&[Key::ArrowRight]);
    assert!(user.sees("Step 2 of 2") && answers(&user) == 0 && !user.sees("It is 113"));
    assert!(!user.editor().draft.shows_lines());
    user.press(&[Key::H]);
    assert!(answers(&user) > 10 && user.editor().draft.shows_lines() && user.sees("It is 113"));
    user.press(&[Key::H, Key::Escape]);
    assert!(answers(&user) > 10 && !user.editor().has_unsaved_work());
}

#[test]
fn with_nothing_to_hide_the_same_key_shows_the_lines() {
    let mut user = User::with_scene(&format!("layers.lines = false\n{DIPOLE}[[step]]"));
    user.press(&[Key::F5, Key::H]);
    assert!(user.editor().draft.shows_lines());
}

#[test]
fn steps_that_undo_brings_back_during_a_lecture_do_not_replace_the_scene() {
    let mut user = two_steps();
    user.drag((1.0, 0.0), (1.0, -1.0));
    let lesson = user.document().clone();
    for _ in 0..2 {
        user.get_all_by_label("Delete").next().unwrap().click();
        user.settle();
    }
    user.press(&[Key::F5]);
    (0..2).for_each(|_| user.chord(Modifiers::COMMAND, Key::Z));
    user.press(&[Key::Home, Key::End, Key::PageUp, Key::Escape]);
    assert_eq!(user.document(), &lesson);
}

/// Its steps have the charge at x = 1 and 2, and it was saved with the charge at `x`.
fn lesson_saved_at(x: f64) -> Document {
    let step = |x| format!("[[step]]\ncharge = [{{ q = 1, at = [{x}, 0] }}]\n");
    let top = format!("[[charge]]\nq = 1\nat = [{x}, 0]\n");
    Document::from_toml(&[top, step(1), step(2)].concat()).unwrap()
}

fn saved_x(user: &User) -> f64 {
    user.editor().main_document().scene.charges[0].at.x
}

#[test]
fn a_lesson_opens_on_its_first_step_and_saves_as_it_was() {
    let mut user = User::with_document(lesson_saved_at(2.0));
    for x in [2.0, 3.0] {
        assert_eq!((user.charges()[0].0, saved_x(&user)), (1.0, x));
        assert!(!user.editor().has_unsaved_work() && !user.editor().draft.can_undo());
        assert_eq!(user.sees("in no step"), x == 3.0);
        user.state_mut().app.editor.open(Opened::new(lesson_saved_at(3.0)), None);
        user.settle();
    }
}

#[test]
fn a_saved_picture_that_is_in_no_step_outlasts_work_on_the_steps() {
    let mut user = User::with_document(lesson_saved_at(3.0));
    user.click("Steps");
    user.press(&[Key::F5, Key::End, Key::Escape, Key::Tab, Key::X]);
    assert_eq!(user.editor().main_document().scene, user.document().scene);
    user.click("Add this picture as a step");
    assert_eq!((saved_x(&user), user.editor().main_document().steps.len()), (3.0, 3));
    assert!(user.editor().has_unsaved_work());
    user.click("Show the saved picture");
    assert_eq!((user.charges(), user.document().steps.len()), (vec![(3.0, 0.0, 1.0)], 3));
}
