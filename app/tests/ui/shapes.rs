//! Cuts, drawn outlines and meshes in the window.

use compute::scene::{Geometry, LengthUnit, Profile, Solid};
use document::Document;
use egui::{Key, Modifiers};
use glam::{DVec2, DVec3};

use crate::user::User;

const EMPTY: &str = "model = '2d'\nprobes = [[-3, -2]]\ncharge = [{ q = 1, at = [3, 2] }, { q = -1, at = [-3, -2.5] }]\n";

fn snapping(scene: &str) -> User {
    let mut user = User::with_scene(&format!("{EMPTY}{scene}"));
    user.click("Snap to grid");
    user
}

fn solid(user: &User) -> &Solid {
    &user.document().scene.bodies.conductors[0].solid
}

fn profile(user: &User) -> &Profile {
    match &solid(user).geometry {
        Geometry::Polygon { corners: profile, .. } | Geometry::Revolved { profile } => profile,
        other => panic!("{other:?}"),
    }
}

fn points(user: &User) -> Vec<(f64, f64)> {
    profile(user).iter().map(|at| (at + solid(user).at.truncate()).into()).collect()
}

fn draw(user: &mut User, tool: &str, points: &[(f64, f64)]) {
    user.click("More tools");
    user.click(tool);
    points.iter().for_each(|&(x, y)| user.click_at(x, y));
}

#[test]
fn a_cut_is_added_moved_resized_copied_and_undone() {
    let mut user = snapping("[[conductor]]\nradius = 1.5\nrotation = 90");
    user.click_at(0.0, 1.0);
    user.click("Add a cut");
    assert_eq!(user.selected(), ["Cut 1"]);
    user.drag((0.0, 0.0), (0.5, 0.0));
    let (_, handle) = user.editor().picker().grips()[0];
    user.drag((handle.x, handle.y), (1.0, 0.0));
    let cut = &solid(&user).cuts[0];
    assert_eq!((cut.at, &cut.geometry), (DVec3::NEG_Y * 0.5, &Geometry::Sphere { radius: 0.5 }));
    let with_one = user.document().clone();
    assert_eq!(Document::from_toml(&with_one.to_toml()).unwrap().scene, with_one.scene);

    user.chord(Modifiers::COMMAND, Key::D);
    assert_eq!((user.selected(), solid(&user).cuts.len()), (vec!["Cut 2".into()], 2));
    user.press(&[Key::Delete]);
    assert_eq!(user.document().scene, with_one.scene);

    // With its body selected too, it moves once.
    user.chord(Modifiers::COMMAND, Key::A);
    user.press(&[Key::ArrowUp]);
    assert_eq!(solid(&user).cuts, with_one.scene.bodies.conductors[0].solid.cuts);
    (0..6).for_each(|_| user.click("Undo"));
    assert!(solid(&user).cuts.is_empty());
}

#[test]
fn a_polygon_is_drawn_bent_and_given_other_points() {
    let mut user = snapping("");
    draw(&mut user, "Metal polygon", &[(-1.0, 0.0), (1.0, 0.0), (2.0, -1.0)]);
    user.press(&[Key::Backspace]);
    [(1.0, 1.0), (-1.0, 1.0), (-1.0, 0.0)].into_iter().for_each(|(x, y)| user.click_at(x, y));
    assert_eq!(points(&user), [(-1.0, 0.0), (1.0, 0.0), (1.0, 1.0), (-1.0, 1.0)]);
    assert!(user.state().app.input.tool.is_none());

    user.drag((1.0, 0.5), (1.5, 0.5));
    assert_eq!(profile(&user).corners[1].arc, 180.0);
    user.click("Add a point");
    assert_eq!(points(&user)[..2], [(-1.0, 0.0), (0.0, 0.0)]);
    user.fill("Point y", "-1");
    assert_eq!(profile(&user).corners[1].at, DVec2::NEG_Y);
    user.click("Remove the point");
    assert_eq!(points(&user).len(), 4);
    (0..5).for_each(|_| user.click("Undo"));
    assert!(user.document().scene.bodies.is_empty());
}

#[test]
fn a_round_body_is_drawn_along_either_side_and_a_crossed_outline_waits() {
    let mut user = snapping("");
    draw(&mut user, "Revolved metal", &[(1.0, -1.0), (0.0, 0.5), (0.0, -0.5), (0.5, 1.0)]);
    user.press(&[Key::Enter]);
    assert!(user.document().scene.bodies.is_empty() && user.sees("sides cross"));
    user.press(&[Key::Backspace, Key::Backspace, Key::Enter]);
    assert_eq!(points(&user), [(1.0, -1.0), (2.0, 0.5), (1.0, 0.5)]);
}

#[test]
fn a_mesh_is_imported_into_an_empty_scene_in_millimetres() {
    let corners = ["0 0 0", "9 0 0", "0 9 0", "0 0 9"];
    let facet = |triangle: [usize; 3]| {
        let vertices = triangle.map(|k| format!("vertex {}\n", corners[k])).concat();
        format!("facet normal 0 0 0\nouter loop\n{vertices}endloop\nendfacet\n")
    };
    let facets = [[0, 1, 2], [0, 1, 3], [0, 2, 3], [1, 2, 3]].map(facet);
    let (folder, mut user) = (tempfile::tempdir().unwrap(), User::with_scene(""));
    let path = folder.path().join("tip.stl");
    let import = |user: &mut User, count: usize| {
        std::fs::write(&path, format!("solid\n{}endsolid\n", facets[..count].concat())).unwrap();
        user.will_choose(Some(path.clone()));
        user.chord(Modifiers::COMMAND, Key::I);
    };
    import(&mut user, 3);
    user.wait_until(|user| user.sees("mesh is open"));
    import(&mut user, 4);
    user.wait_until(|user| !user.document().scene.bodies.is_empty());
    assert_eq!(user.document().scene.units.length, LengthUnit::Millimetre);
    user.fill("Width", "18");
    assert!(matches!(solid(&user).geometry, Geometry::Mesh { scale: 2.0, .. }));
    assert_eq!(solid(&user).at, DVec3::splat(-4.5));
}
