//! Editing with the pointer and the forms.

use compute::lines::End;
use compute::scene::{Charge, Form, Model, Scene, SourceId};
use document::Document;
use document::view::Map;
use egui::{Event, Key, Modifiers, vec2};
use egui_kittest::kittest::Queryable;
use figure::canvas::Layer;
use fluxline::editor::{Grip, Progress};
use glam::DVec3;

use crate::user::{DIPOLE, User};

const DIPOLE_CHARGES: [(f64, f64, f64); 2] = [(-1.0, 0.0, 1.0), (1.0, 0.0, -1.0)];

fn snapping_dipole() -> User {
    let mut user = User::with_scene(DIPOLE);
    user.click("Snap to grid");
    user
}

#[test]
fn clicks_place_charges_of_either_sign_and_each_is_undone_alone() {
    let mut user = snapping_dipole();
    user.click("Positive charge");
    user.click_at(0.02, 1.01);
    user.click("Negative charge");
    user.click_at(0.0, -1.0);
    assert_eq!(user.charges()[2..], [(0.0, 1.0, 1.0), (0.0, -1.0, -1.0)]);
    user.click("Undo");
    assert_eq!(user.charges().len(), 3);
    user.click("Undo");
    assert_eq!(user.charges(), DIPOLE_CHARGES);
    assert!(!user.editor().has_unsaved_work());
    user.click("Redo");
    assert_eq!(user.charges().len(), 3);
}

#[test]
fn edits_are_undone_alone_after_shift_is_let_go_before_its_key() {
    let mut user = User::with_scene(DIPOLE);
    for (key, pressed, modifiers) in
        [(Key::Plus, true, Modifiers::SHIFT), (Key::Equals, false, Modifiers::NONE)]
    {
        let physical_key = Some(Key::Equals);
        user.event(Event::Key { key, physical_key, pressed, repeat: false, modifiers });
        user.settle();
    }
    ["Layers", "Null points", "Arrow grid", "Undo"].into_iter().for_each(|it| user.click(it));
    assert!(user.document().layers.nulls && !user.document().layers.arrow_grid);
}

fn drag_tool(user: &mut User, tool: &str, to: egui::Pos2) {
    let from = user.get_by_label(tool).rect().center();
    user.drag_with(Modifiers::NONE, from, to);
}

#[test]
fn a_tool_dragged_onto_the_picture_places_its_object_as_one_step() {
    let mut user = snapping_dipole();
    for (tool, y) in [("Positive charge", 1.0), ("Negative charge", -1.0)] {
        let to = user.spot(0.02, y);
        drag_tool(&mut user, tool, to);
    }
    assert_eq!(user.charges()[2..], [(0.0, 1.0, 1.0), (0.0, -1.0, -1.0)]);
    assert!(user.state().app.input.tool.is_none() && user.selected() == ["Charge 4"]);

    user.click("More tools");
    let on_charge = user.spot(1.0, 0.0) + vec2(4.0, 4.0);
    drag_tool(&mut user, "Gaussian surface", on_charge);
    assert_eq!(user.document().instruments.surfaces[0].0.centre(), DVec3::X);
    (0..3).for_each(|_| user.click("Undo"));
    assert!(user.charges() == DIPOLE_CHARGES && !user.editor().draft.can_undo());
}

#[test]
fn a_tool_that_is_let_go_off_the_picture_or_escaped_places_nothing() {
    let mut user = snapping_dipole();
    drag_tool(&mut user, "Positive charge", egui::pos2(1200.0, 700.0));
    let (from, to) = (user.get_by_label("Positive charge").rect().center(), user.spot(0.0, 1.0));
    user.button(from, true, Modifiers::NONE);
    user.hover_at(to);
    user.step();
    user.press(&[Key::Escape]);
    user.button(to, false, Modifiers::NONE);
    assert_eq!(user.charges(), DIPOLE_CHARGES);
}

#[test]
fn a_drag_moves_the_lines_too_and_is_one_step_of_the_history() {
    let mut user = snapping_dipole();
    let camera = user.editor().view().camera;
    user.drag((-1.0, 0.0), (0.0, 1.0));
    assert_eq!(user.charges()[0], (0.0, 1.0, 1.0));
    assert_eq!(user.editor().view().camera, camera);

    let batch = &user.editor().tracing.lines()[0];
    let line = batch.lines().find(|line| line.source == End::Source(SourceId::Charge(0))).unwrap();
    assert!(batch.frame.scene_from_local(line.knots[0].position).distance(DVec3::Y) < 0.1);

    user.chord(Modifiers::COMMAND, Key::Z);
    assert_eq!(user.charges(), DIPOLE_CHARGES);
    assert!(!user.editor().draft.can_undo());
}

#[test]
fn escape_puts_a_dragged_charge_back() {
    let mut user = User::with_scene(DIPOLE);
    let (from, to) = (user.spot(-1.0, 0.0), user.spot(0.0, 1.0));
    user.button(from, true, Modifiers::NONE);
    user.hover_at(to);
    user.press(&[Key::Escape]);
    user.button(to + vec2(30.0, 0.0), false, Modifiers::NONE);
    assert_eq!(user.charges(), DIPOLE_CHARGES);
}

#[test]
fn several_charges_are_selected_moved_duplicated_and_deleted_together() {
    let mut user = snapping_dipole();
    let (corner, opposite) = (user.spot(-1.3, 0.5), user.spot(1.3, -0.5));
    user.drag_with(Modifiers::SHIFT, corner, opposite);
    assert_eq!(user.selected(), ["Charge 1", "Charge 2"]);
    user.drag((1.0, 0.0), (1.0, 1.0));
    assert_eq!(user.charges(), [(-1.0, 1.0, 1.0), (1.0, 1.0, -1.0)]);
    user.click("Duplicate");
    assert_eq!(user.selected(), ["Charge 3", "Charge 4"]);
    user.click("Delete");
    assert_eq!(user.charges().len(), 2);
}

#[test]
fn moving_the_camera_is_not_an_edit() {
    let mut user = User::with_scene(DIPOLE);
    let before = user.spot(0.0, 0.0);
    user.drag_with(Modifiers::NONE, before, before + vec2(90.0, 40.0));
    assert!(user.spot(0.0, 0.0).distance(before + vec2(90.0, 40.0)) < 0.1);
    user.press(&[Key::Plus, Key::O, Key::D]);
    assert!(user.editor().view().is_orbit());
    assert!(!user.editor().has_unsaved_work() && !user.editor().draft.can_undo());
}

#[test]
fn typed_values_are_exact_and_nonsense_changes_nothing() {
    let mut user = User::with_scene(DIPOLE);
    user.click_at(-1.0, 0.0);
    user.fill("Position x", "−0,123456789");
    user.fill("Charge", "5/2");
    for nonsense in ["nan", "1e999", "", "two"] {
        user.fill("Position y", nonsense);
    }
    assert_eq!(user.charges()[0], (-0.123456789, 0.0, 2.5));
}

#[test]
fn in_an_orbit_a_charge_moves_in_depth() {
    let mut user = User::with_scene(DIPOLE);
    user.click("3D");
    assert!(user.editor().view().is_orbit());
    user.click_at(1.0, 0.0);
    let (_, arm) =
        user.editor().picker().grips().into_iter().find(|grip| grip.0 == Grip::Axis(2)).unwrap();
    let (from, to) = (user.spot_of(arm), user.spot_of(arm + DVec3::Z * 0.4));
    user.drag_with(Modifiers::NONE, from, to);
    let at = user.document().scene.charges[1].at;
    assert!((at.x, at.y) == (1.0, 0.0) && (0.3..0.6).contains(&at.z), "{at}");
}

#[test]
fn the_plane_of_the_maps_slides_by_its_grip() {
    let mut user =
        User::with_scene(&format!("model = '3d'\n[layers]\nmap = 'potential'\n{DIPOLE}"));
    let (_, grip) =
        user.editor().picker().grips().into_iter().find(|grip| grip.0 == Grip::Plane(0)).unwrap();
    let (from, to) = (user.spot_of(grip), user.spot_of(grip - DVec3::Z * 0.4));
    user.drag_with(Modifiers::NONE, from, to);
    assert!((user.document().layers.plane.offset + 0.4).abs() < 0.1);
}

#[test]
fn a_rod_is_placed_stretched_and_moved_as_one_object() {
    let mut user = snapping_dipole();
    user.click("More tools");
    user.click("Rod");
    user.click_at(0.0, 0.0);
    let (_, end) = user.editor().picker().grips()[0];
    user.drag((end.x, end.y), (0.0, 1.0));
    user.drag((0.0, 0.5), (0.5, 0.5));
    let rod = user.document().scene.shapes[0];
    assert_eq!((rod.form, rod.axis, rod.at), (Form::Rod { length: 2.0 }, DVec3::Y, DVec3::X / 2.0));
}

#[test]
fn a_pinned_line_survives_a_drag() {
    let mut user = snapping_dipole();
    user.click("Pin a line");
    user.click_at(0.0, 1.0);
    user.drag((1.0, 0.0), (1.0, -1.0));
    let mut lines = user.editor().tracing.lines().iter().flat_map(|batch| batch.lines());
    assert!(lines.any(|line| line.seed.at == DVec3::Y));
}

#[test]
fn a_probe_reads_the_field_where_it_is_dragged() {
    let mut user = snapping_dipole();
    user.click("Probe");
    user.click_at(0.0, 1.0);
    user.drag((0.0, 1.0), (0.0, 0.0));
    // Two nanocoulombs, each a metre away.
    assert!(user.sees("17.98 V/m"));
    user.drag((0.0, 0.0), (1.0, 0.0));
    assert!(user.sees("undefined"));
}

#[test]
fn a_map_is_switched_on_in_the_layers() {
    let mut user = User::with_scene(DIPOLE);
    user.click("Layers");
    user.click("Potential");
    assert_eq!(user.document().layers.map, Map::Potential);
    let (list, _) = user.editor().picture.sampled.as_ref().unwrap();
    assert!(list.items(Layer::Map).next().is_some());
}

#[test]
fn pasted_cells_join_the_scene_in_its_units() {
    let mut user = User::with_scene(DIPOLE);
    user.event(Event::Paste("x (cm)\ty (cm)\tq (µC)\n50\t25\t0,002\n".into()));
    user.settle();
    let (x, y, q) = user.charges()[2];
    assert!(DVec3::new(x, y, q).abs_diff_eq(DVec3::new(0.5, 0.25, 2.0), 1e-12));

    user.event(Event::Paste(user.editor().copied_text().unwrap()));
    user.settle();
    assert_eq!(user.charges()[3], user.charges()[2]);

    user.event(Event::Paste("Dear class,\nsee you on Monday".into()));
    user.settle();
    assert!(user.sees("pasted cells") && user.charges().len() == 4);
}

#[test]
fn a_great_many_charges_are_listed_by_a_few_widgets_and_can_be_picked() {
    let charge =
        |k: u32| Charge { at: DVec3::new((k % 300).into(), (k / 300).into(), 0.0), q: 1.0 };
    let mut document = Document::new(Scene::new(Model::TwoD, (0..90_000).map(charge).collect()));
    document.seeding.total = Some(0);
    let mut user = User::with_document(document);
    user.click_at(150.0, 200.0);
    assert_eq!(user.selected(), ["Charge 60151"]);
    assert!(user.sees("Charge 60152") && !user.sees("Charge 61000"));
}

#[test]
fn a_window_with_no_area_loses_nothing() {
    let mut user = snapping_dipole();
    user.drag((-1.0, 0.0), (0.0, 1.0));
    let before = user.document().clone();
    for size in [vec2(0.0, 0.0), vec2(1.0, 900.0), vec2(310.0, 60.0), vec2(1280.0, 800.0)] {
        user.set_size(size);
        user.settle();
    }
    assert_eq!(user.document(), &before);
}

#[test]
fn a_request_that_cannot_be_traced_says_why_and_the_next_one_works() {
    let mut user = User::with_scene(&format!("[lines]\nper_unit_charge = 16\n{DIPOLE}"));
    user.click_at(-1.0, 0.0);
    user.fill("Charge", "1e30");
    assert!(
        matches!(user.editor().tracing.progress(), Progress::Failed(cause) if cause.contains("limit"))
    );
    assert!(user.editor().tracing.lines().is_empty());
    user.click("Undo");
    assert!(matches!(user.editor().tracing.progress(), Progress::Done { lines: 16, .. }));
}

#[test]
fn an_idle_window_asks_for_no_frames() {
    let mut user = User::with_scene(DIPOLE);
    user.drag((-1.0, 0.0), (0.0, 1.0));
    user.run_steps(20);
    assert!(!user.ctx.has_requested_repaint(), "{:?}", user.ctx.repaint_causes());
}

#[test]
fn a_right_click_offers_what_can_be_done_to_a_charge() {
    let mut user = User::with_scene(&DIPOLE.replace("q = 1", "q = 1\nlabel = '+q'"));
    user.click("Layers");
    let (pos, button, modifiers) =
        (user.spot(-1.0, 0.0), egui::PointerButton::Secondary, Modifiers::NONE);
    user.hover_at(pos);
    [true, false]
        .into_iter()
        .for_each(|pressed| user.event(Event::PointerButton { pos, button, pressed, modifiers }));
    user.settle();
    user.click("Flip sign");
    assert_eq!((user.charges()[0].2, user.document().labels.get(0)), (-1.0, Some("−q")));
}

#[test]
fn a_drag_always_has_lines_and_gets_them_all_when_it_pauses() {
    let mut user = User::with_scene(&format!("model = '3d'\n[lines]\ntotal = 40000\n{DIPOLE}"));
    let start = user.spot(-1.0, 0.0);
    user.button(start, true, Modifiers::NONE);
    for step in 1..=10 {
        user.hover_at(start + vec2(5.0, 5.0) * step as f32);
        user.step();
        assert!(!user.editor().tracing.lines().is_empty());
    }
    user.settle();
    assert!(user.editor().draft.in_gesture());
    assert!(matches!(user.editor().tracing.progress(), Progress::Done { lines: 39_000.., .. }));
}
