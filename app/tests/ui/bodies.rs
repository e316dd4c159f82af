//! Conductors and dielectrics in the window.

use compute::lines::End;
use compute::scene::{Geometry, SourceId};
use fluxline::editor::Progress;
use glam::DVec3;

use crate::user::{DIPOLE, User};

fn with_plate() -> User {
    let mut user = User::with_scene(&format!("model = \"2d\"\n{DIPOLE}"));
    user.click("Snap to grid");
    user.click("More tools");
    user.click("Metal plate");
    user.click_at(0.0, 1.0);
    user
}

#[test]
fn a_plate_is_placed_stretched_and_turned_and_its_lines_follow() {
    let mut user = with_plate();
    let (_, end) = user.editor().picker().grips()[0];
    user.drag((end.x, end.y), (0.5, 1.0));
    let (_, arm) = user.editor().picker().grips()[1];
    user.drag((arm.x, arm.y), (0.0, 0.5));
    let solid = &user.document().scene.bodies.conductors[0].solid;
    assert!(matches!(solid.geometry, Geometry::Plate { width: 1.0, .. }), "{solid:?}");
    assert_eq!((solid.at, solid.rotation), (DVec3::Y, DVec3::Z * 90.0));
    let tracing = &user.editor().tracing;
    assert!(!tracing.field().unwrap().response().unwrap().is_preview());
    assert!(
        tracing.lines()[0].lines().any(|line| line.sink == End::Source(SourceId::Conductor(0)))
    );
    assert!(user.sees("Charge on 1"));
}

#[test]
fn metal_over_a_charge_is_a_message_and_undo_brings_the_lines_back() {
    let mut user = with_plate();
    user.drag((0.0, 1.0), (1.0, 0.0));
    assert!(
        matches!(user.editor().tracing.progress(), Progress::Failed(why) if why.contains("buried"))
    );
    user.click("Undo");
    assert!(matches!(user.editor().tracing.progress(), Progress::Done { lines: 1.., .. }));
}

#[test]
fn a_lone_conductor_with_no_capacitance_says_so() {
    for scene in
        ["[[conductor]]\nshape = 'plane'\npotential = 0", "model = '2d'\n[[conductor]]\ncharge = 1"]
    {
        let mut user = User::with_scene(scene);
        user.click("Capacitance");
        assert!(user.sees("Undefined") && !user.sees("0 F"), "{scene}");
    }
}

#[test]
fn forces_and_peak_fields_are_found_once_they_are_unfolded() {
    let mut user = User::with_scene(
        "model = '2d'\nconductor = [{ at = [-2, 0], charge = 1 }, { shape = 'plate', charge = -1 }]",
    );
    user.click("Peak fields");
    assert!(user.sees("V/m at") && user.sees("sharp edge"));
    user.click("Peak fields");
    user.click("Forces and energy");
    assert!(user.sees("Force on conductor 2") && user.sees("J/m"));
}
