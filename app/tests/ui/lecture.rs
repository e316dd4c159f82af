//! Writing steps, and presenting them.

use document::import;
use document::view::Theme;
use egui::Key;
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
    for _ in 0..12 {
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
    user.press(&[Key::F5, Key::H]);
    assert!(!user.document().layers.lines);
    user.drag((1.0, 0.0), (1.0, -1.0));
    assert_eq!(user.charges()[1], (1.0, -1.0, -1.0));
    user.press(&[Key::ArrowRight]);
    assert!(user.sees("Step 2 of 2") && user.document().layers.lines);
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
    user.chord(egui::Modifiers::SHIFT, Key::F5);
    assert!(user.sees("Step 2 of 2"));
}
