//! Setting up a sweep, and sliding it in a lecture.

use egui::{Key, Modifiers, Role};
use egui_kittest::kittest::Queryable;
use figure::canvas::Layer;

use crate::user::{DIPOLE, User};

fn choose(user: &mut User, list: &str, option: &str) {
    user.get_by_role_and_label(Role::ComboBox, list).click_accesskit();
    user.settle();
    user.get_by_label(option).click_accesskit();
    user.settle();
}

#[test]
fn a_number_is_swept_plotted_and_slid_in_a_lecture() {
    let mut user = User::with_scene(DIPOLE);
    user.get_by_label("Sweep a number").click_accesskit();
    user.settle();
    choose(&mut user, "Number", "charge 1");
    choose(&mut user, "Plot", "Energy");
    let has_card = |user: &User| {
        user.editor().picture.sharp.texts(Layer::Legend).any(|it| it.text == "Energy")
    };
    assert!(has_card(&user) && user.document().sweep.to == 2.0);
    user.click("Steps");
    user.click("Add this picture as a step");

    user.press(&[Key::F5]);
    let (lines, slider) =
        (user.editor().tracing.line_count(), user.get_by_label("Swept charge 1").rect());
    user.drag_with(Modifiers::NONE, slider.center(), slider.right_center() + egui::vec2(9.0, 0.0));
    assert_eq!((user.charges()[0].2, user.editor().tracing.line_count() / 4), (2.0, 2 * lines / 4));
    user.chord(Modifiers::SHIFT, Key::U);
    assert!(user.charges()[0].2 == 1.95 && has_card(&user));
    user.press(&[Key::H]);
    assert!(!has_card(&user));
    user.press(&[Key::Escape]);
    assert_eq!(user.charges()[0].2, 1.0);

    user.click_at(-1.0, 0.0);
    user.press(&[Key::Delete]);
    assert!(!user.document().sweep.is_set() && !has_card(&user));
}
