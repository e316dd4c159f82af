//! Turning, picking and cutting in space.

use compute::scene::{Charge, Model, Scene};
use document::Document;
use document::view::{Camera, Orbit};
use egui::{Key, Modifiers, vec2};
use fluxline::editor::Grip;
use glam::DVec3;

use crate::user::{DIPOLE, User};

fn dipole(layers: &str) -> User {
    User::with_scene(&format!("model = '3d'\nlayers = {{ {layers} }}\n{DIPOLE}"))
}

fn mesh_names(user: &User) -> Vec<String> {
    let solids = user.editor().picture.space.solids();
    solids.0.iter().flat_map(|part| &part.meshes).map(|mesh| mesh.name.clone()).collect()
}

#[test]
fn among_many_charges_a_drag_turns_and_a_click_picks_the_one_in_front() {
    let atom = |k: u32| {
        let at = DVec3::new((k % 9).into(), (k / 9 % 9).into(), (k / 81).into()) - 4.0;
        Charge { at, q: if k < 648 { 1.0 } else { 0.01 } }
    };
    let mut document = Document::new(Scene::new(Model::ThreeD, (0..729).map(atom).collect()));
    document.camera =
        Some(Camera { half_span: 12.0, orbit: Some(Orbit::new(0.0, 0.0)), ..Camera::default() });
    document.layers.lines = false;
    let mut user = User::with_document(document.clone());
    user.click_at(0.1, 0.1);
    assert_eq!(user.selected(), ["Charge 689"]);
    user.press(&[Key::Escape]);

    let from = user.spot(0.0, 0.0);
    user.drag_with(Modifiers::NONE, from, from + vec2(10.0, 0.0));
    assert!(user.document().scene == document.scene && user.selected().is_empty());
    assert!(user.editor().view().camera.orbit.unwrap().yaw < -1.0);

    let front = user.spot_of(DVec3::Z * 4.0);
    user.drag_with(Modifiers::NONE, front, front);
    user.drag_with(Modifiers::NONE, front, front + vec2(0.0, 40.0));
    assert!(user.document().scene.charges[688].at.y < -0.5);
}

#[test]
fn keys_give_the_standard_views_and_keep_the_projection() {
    let mut user = dipole("");
    user.press(&[Key::Num5, Key::Num7]);
    let orbit = user.editor().view().camera.orbit;
    assert_eq!(orbit, Some(Orbit { parallel: true, ..Orbit::new(0.0, 90.0) }));
}

#[test]
fn the_second_face_of_a_wedge_slides_by_its_own_grip() {
    let mut user = dipole("cut = 'wedge'");
    let grips = user.editor().picker().grips();
    let (_, grip) = grips.into_iter().find(|grip| grip.0 == Grip::Plane(1)).unwrap();
    user.drag_with(Modifiers::NONE, user.spot_of(grip), user.spot_of(grip + DVec3::Y * 0.4));
    let plane = user.document().layers.plane;
    assert!(plane.offset == 0.0 && (0.3..0.5).contains(&plane.wedge_offset), "{plane:?}");
}

#[test]
fn surfaces_follow_a_drag_and_pass_through_a_probe() {
    let layers = "layers = { equipotential_surfaces = true, levels = [4] }";
    let mut user =
        User::with_scene(&format!("model = '3d'\nprobes = [[0.5, 0]]\n{layers}\n{DIPOLE}"));
    assert_eq!(mesh_names(&user), ["equipotential 4 V", "equipotential -11.9834 V"]);
    user.drag((1.0, 0.0), (1.4, 0.0));
    let names = mesh_names(&user);
    assert!(names.len() == 2 && !names[1].contains("11.98"), "{names:?}");
}

#[test]
fn a_closed_rake_shows_its_flux_tube_and_is_dragged_by_its_rim() {
    let rake = "[[lines.rake]]\nkind = 'ring'\naxis = [1, 0, 0]\nradius = 0.5";
    let mut user = User::with_scene(&format!("model = '3d'\n{DIPOLE}\n{rake}"));
    assert_eq!(mesh_names(&user), ["flux tube"]);
    user.drag((0.0, 0.5), (0.0, 1.2));
    assert!(user.document().seeding.rakes[0].at.y > 0.5);
}
