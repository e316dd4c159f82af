//! Working with no pointer.

use egui::{Key, Modifiers};
use egui_kittest::kittest::Queryable;

use crate::user::{DIPOLE, User};

#[test]
fn tab_goes_through_the_objects_by_name_and_then_on_to_the_menus() {
    let mut user = User::with_scene(&format!("probes = [[0, 1]]\n{DIPOLE}"));
    for name in [
        "Charge 1, +1 nC, at (−1, 0) m",
        "Charge 2, −1 nC, at (1, 0) m",
        "Probe 1, at (0, 1) m",
        "File",
    ] {
        user.press(&[Key::Tab]);
        assert!(user.get_by_label(name).is_focused(), "{name}");
    }
    user.chord(Modifiers::SHIFT, Key::Tab);
    user.chord(Modifiers::SHIFT, Key::Tab);
    assert_eq!(user.selected(), ["Charge 2"]);
}

#[test]
fn arrows_move_in_coarse_and_fine_steps() {
    let mut user = User::with_scene(DIPOLE);
    let step = fluxline::editor::snap_step(&user.editor().view());
    user.press(&[Key::Tab, Key::ArrowUp, Key::ArrowUp]);
    user.chord(Modifiers::SHIFT, Key::ArrowRight);
    let (x, y, _) = user.charges()[0];
    assert!((x + 1.0 - step / 10.0).abs() < 1e-12 && (y - 2.0 * step).abs() < 1e-12);
    assert_eq!(user.selected(), ["Charge 1"]);
}

#[test]
fn a_charge_is_placed_given_exact_values_flipped_and_deleted() {
    let mut user = User::with_scene(DIPOLE);
    user.press(&[Key::P, Key::Enter]);
    assert_eq!(user.charges()[2], (0.0, 0.0, 1.0));
    user.press(&[Key::Enter]);
    user.type_in("0.25");
    user.press(&[Key::X]);
    assert_eq!(user.charges()[2], (0.25, 0.0, -1.0));
    user.press(&[Key::Delete]);
    assert_eq!(user.charges().len(), 2);
}

#[test]
fn passing_through_a_field_does_not_round_its_value() {
    let mut user = User::with_scene("[[charge]]\nq = 1.23456789012\nat = [0.123456789012, 0]");
    user.press(&[Key::Tab, Key::Enter, Key::Tab, Key::Tab, Key::Tab, Key::Tab]);
    assert_eq!(user.charges(), [(0.123456789012, 0.0, 1.23456789012)]);
}

#[test]
fn letters_typed_into_a_label_are_not_shortcuts() {
    let mut user = User::with_scene(DIPOLE);
    user.press(&[Key::Tab]);
    user.get_by_role_and_label(egui::Role::TextInput, "Label").focus();
    user.settle();
    user.press(&[Key::X, Key::Backspace, Key::Delete]);
    user.type_in("q₁");
    assert_eq!(user.charges()[0].2, 1.0);
    assert_eq!(user.document().labels.get(0), Some("q₁"));
}

#[test]
fn the_shortcut_list_opens_and_closes() {
    let mut user = User::with_scene(DIPOLE);
    user.chord(Modifiers::SHIFT, Key::Questionmark);
    assert!(user.sees("Move in fine steps"));
    user.press(&[Key::Escape]);
    assert!(!user.sees("Move in fine steps"));
}

#[test]
fn a_preset_is_chosen_from_the_gallery() {
    let mut user = User::with_scene("");
    user.chord(Modifiers::COMMAND, Key::P);
    user.press(&[Key::ArrowRight, Key::Enter]);
    let second = document::import::open(assets::PRESETS[1].name).unwrap().document;
    assert_eq!(user.document().scene, second.scene);
}

#[test]
fn menus_and_questions_are_answered_by_keyboard() {
    let mut user = User::with_scene(DIPOLE);
    user.press(&[Key::Tab, Key::X, Key::F10, Key::Enter, Key::ArrowDown]);
    assert!(user.get_by_label("New").is_focused());
    user.press(&[Key::Enter]);
    assert!(user.get_by_label("Save").is_focused());
    user.press(&[Key::ArrowLeft, Key::ArrowLeft, Key::Enter]);
    assert_eq!(user.charges(), []);
}
