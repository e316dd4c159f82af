//! Typing into number fields, and their fit in the sidebar.

use egui::{Event, Key, Modifiers, Role};
use egui_kittest::kittest::{NodeT, Queryable};

use crate::user::{DIPOLE, User};

fn on_first_object(scene: &str) -> User {
    let mut user = User::with_scene(scene);
    user.press(&[Key::Tab]);
    user
}

/// Clicks so many times, each within one frame.
fn tap(user: &mut User, pos: egui::Pos2, times: usize) {
    let (button, modifiers) = (egui::PointerButton::Primary, Modifiers::NONE);
    let click =
        [true, false].map(|pressed| Event::PointerButton { pos, button, pressed, modifiers });
    user.hover_at(pos);
    user.step();
    for _ in 0..times {
        user.input_mut().events.extend(click.clone());
        user.step();
    }
    user.settle();
}

#[test]
fn a_value_is_typed_in_any_unit_of_its_kind() {
    let mut user = on_first_object(DIPOLE);
    for (text, q) in [("3 nC", 3.0), ("500 pC", 0.5)] {
        user.fill("Charge", text);
        assert_eq!(user.charges()[0].2, q);
    }
    user.fill("Position y", "25 cm");
    assert_eq!(user.charges()[0], (-1.0, 0.25, 0.5));

    user.click("2D");
    user.fill("Charge", "20 pC/cm");
    user.fill("Lines per nC/m value", "2.5");
    assert_eq!((user.charges()[0].2, user.document().seeding.per_unit_charge), (2.0, Some(2.5)));
}

#[test]
fn a_refused_value_says_why_and_changes_nothing() {
    let mut user = on_first_object(DIPOLE);
    for (field, text, cause) in [
        ("Charge", "two", "is not a number"),
        ("Charge", "25 cm", "measures a length"),
        ("Position x", "1e60", "out of range"),
        ("Lines per nC value", "1000", "from 1 to 256"),
    ] {
        user.fill(field, text);
        assert!(user.sees(cause), "{text}");
        user.press(&[Key::Escape]);
        assert!(!user.sees(cause) && !user.editor().draft.can_undo(), "{text}");
    }
}

#[test]
fn a_dialog_refuses_a_value_and_stays_open_when_that_is_escaped() {
    let mut user = User::with_scene(DIPOLE);
    user.chord(Modifiers::COMMAND, Key::E);
    for _ in 0..2 {
        user.fill("Resolution", "0");
        assert!(user.sees("from 1 to 100000 dpi"));
        user.press(&[Key::Escape]);
        assert!(!user.sees("out of range") && user.sees("Transparent background"));
    }
}

#[test]
fn a_refused_text_stays_to_be_corrected() {
    let mut user = on_first_object(DIPOLE);
    user.fill("Charge", "3 n");
    user.event(Event::Text("C".into()));
    user.press(&[Key::Enter]);
    assert_eq!(user.charges()[0].2, 3.0);
    assert!(!user.sees("not a unit"));
}

#[test]
fn a_form_says_why_it_refuses_a_value_that_is_in_range() {
    let mut user = on_first_object("model = '2d'\n[[conductor]]\nshape = 'shell'\ncharge = 1");
    user.fill("Wall", "2 m");
    assert!(user.sees("wall thickness") && !user.editor().draft.can_undo());
    user.fill("Radius", "-1");
    assert!(user.sees("above zero") && !user.editor().draft.can_undo());

    let mut user = User::with_scene("");
    user.click("More tools");
    user.click("Rod");
    user.press(&[Key::Enter]);
    user.fill("Direction x", "0");
    assert!(user.sees("can't be zero"));
}

#[test]
fn a_press_on_another_object_keeps_what_was_typed() {
    let mut user = on_first_object(DIPOLE);
    user.get_by_role_and_label(Role::SpinButton, "Charge").focus();
    user.settle();
    user.event(Event::Text("4 nC".into()));
    user.step();
    user.click_at(1.0, 0.0);
    assert_eq!((user.charges()[0].2, user.selected()), (4.0, vec!["Charge 2".into()]));
}

#[test]
fn a_tap_on_the_list_or_a_tab_keeps_what_was_typed() {
    let mut user = on_first_object(DIPOLE);
    for (index, target) in [(0, "Charge 2"), (1, "Layers")] {
        user.get_by_role_and_label(Role::SpinButton, "Charge").focus();
        user.settle();
        user.event(Event::Text("4 nC".into()));
        user.step();
        let pos = user.get_by_label(target).rect().center();
        tap(&mut user, pos, 1);
        assert_eq!(user.charges()[index].2, 4.0);
    }
}

#[test]
fn a_tiny_value_is_dragged_like_any_other() {
    let mut user = on_first_object("[[particle]]\nq = 1\nmass = 2e-27\nat = [0, 0]");
    let from = user.get_by_role_and_label(Role::SpinButton, "Mass").rect().center();
    user.drag_with(Modifiers::NONE, from, from + egui::vec2(45.0, 0.0));
    let mass = user.document().instruments.particles[0].particle.mass;
    assert!((2.1e-27..4e-27).contains(&mass), "{mass:e}");
}

#[test]
fn fields_fit_whatever_they_hold() {
    let mut user = User::with_scene(&format!(
        "model = '3d'\nunits = {{ charge = 'µC' }}\nprobes = [[-1.2345e-11, -9.8765e-12, -5.5555e-13]]\n\
         [[charge]]\nq = -1.23456789e-5\nat = [-0.003235, -0.0009254, -12345678]\nlabel = '{}'\n\
         [[charge]]\nq = 1e-5\nat = [0.004, 0, 0]",
        "W".repeat(100)
    ));
    for _ in 0..3 {
        user.press(&[Key::Tab]);
        let sidebar = user.state().canvas_rect().right()..=1280.0;
        assert_eq!(*sidebar.start(), 1280.0 - 304.0);
        let fields: Vec<_> = user.query_all_by_role(Role::SpinButton).collect();
        assert!(fields.len() >= 4);
        for field in fields {
            let (rect, name) = (field.rect(), field.accesskit_node().label());
            assert!(sidebar.contains(&rect.left()) && rect.right() <= 1267.0, "{name:?}: {rect}");
        }
    }
}

#[test]
fn a_double_click_leads_to_an_objects_main_value() {
    let mut user = User::with_scene(&format!(
        "probes = [[0, -0.5]]\n{DIPOLE}[[gauss]]\nshape = 'sphere'\nat = [0, 0]\nradius = 0.3"
    ));
    for ((x, y), text) in [((-1.0, 0.0), "3 nC"), ((0.0, 0.3), "20 cm"), ((0.0, -0.5), "0.5")] {
        user.click("Layers");
        user.chord(Modifiers::COMMAND, Key::B);
        user.run_steps(10);
        let pos = user.spot(x, y);
        tap(&mut user, pos, 2);
        user.event(Event::Text(text.into()));
        user.press(&[Key::Enter]);
    }
    let document = user.document();
    assert_eq!(user.charges()[0], (-1.0, 0.0, 3.0));
    assert_eq!(
        (document.instruments.surfaces[0].0.half_size().x, document.probes[0].x),
        (0.2, 0.5)
    );
}
