use fluxline_compute::analysis::Effort;
use fluxline_compute::analysis::Particle;
use fluxline_compute::lines::End;
use fluxline_compute::run::Cancel;

use super::*;

/// Its charge and mass make the acceleration at a metre from a nanocoulomb 1 m/s².
fn particle(at: DVec3, velocity: DVec3) -> Particle {
    Particle { at, velocity, q: 1.0, mass: 1e-9 * VOLTS }
}

#[test]
fn an_orbit_keeps_its_energy_for_a_hundred_turns() {
    let field = field(Model::Slice, &[(0.0, 0.0, -1.0)]);
    for speed in [1.0, 0.5] {
        let particle = particle(DVec3::X, DVec3::Y * speed);
        let period = 2.0 * PI * (2.0 - speed * speed).powf(-1.5);
        let path = particle.trajectory(&field, 100.0 * period, Effort::Full(&Cancel::new()));
        assert_eq!(path.stopped_by, None);
        let energy =
            |state| particle.energy(&field, state).map(|it| it.kinetic + it.potential).unwrap();
        let start = energy(&path.states()[0]);
        path.states().iter().for_each(|state| assert_close(energy(state) / start, 1.0, 1e-7));
        assert_close(path.last().at.distance(DVec3::X), 0.0, 1e-4);
        assert_close(path.at(period / 2.0).at.y, 0.0, 1e-6);
    }
}

#[test]
fn a_close_pass_gives_rutherfords_angle() {
    for (q, miss) in [(1.0, 2.0), (1.0, 0.1), (1.0, 1e-3), (-1.0, 0.5), (-1.0, 0.01)] {
        let particle = particle(DVec3::new(-1e7, miss, 0.0), DVec3::X);
        let path = particle.trajectory(
            &field(Model::ThreeD, &[(0.0, 0.0, q)]),
            2e7,
            Effort::Full(&Cancel::new()),
        );
        assert_close(path.last().velocity.truncate().to_angle(), 2.0 * (q / miss).atan(), 1e-5);
        assert_close(path.deflection(2e7).unwrap(), 2.0 * (1.0 / miss).atan(), 1e-5);
    }
}

#[test]
fn a_uniform_field_gives_a_parabola() {
    let field =
        field_of(Scene { background_field: DVec3::NEG_Y * VOLTS, ..scene(Model::TwoD, &[]) });
    let polyline = particle(DVec3::ZERO, DVec3::new(1.0, 2.0, 0.0))
        .trajectory(&field, 5.0, Effort::Full(&Cancel::new()))
        .polyline(4.0);
    assert!(polyline.len() > 30);
    polyline.iter().for_each(|at| assert_close(at.y, 2.0 * at.x - at.x * at.x / 2.0, 1e-9));
    assert_close(polyline[polyline.len() - 1].x, 4.0, 1e-9);
}

#[test]
fn a_fall_ends_on_the_charge_and_rest_lasts() {
    let path = particle(DVec3::X, DVec3::ZERO).trajectory(
        &field(Model::Slice, &[(0.0, 0.0, -1.0)]),
        5.0,
        Effort::Full(&Cancel::new()),
    );
    assert_eq!(path.stopped_by, Some(End::Source(SourceId::Charge(0))));
    assert_close(path.last().seconds, PI / 8f64.sqrt(), 1e-6);

    let (nothing, resting) = (field(Model::Slice, &[]), particle(DVec3::X, DVec3::ZERO));
    assert_eq!(
        (
            resting.trajectory(&nothing, 5.0, Effort::Full(&Cancel::new())).at(3.0).at,
            resting.crossing_time(&nothing)
        ),
        (DVec3::X, None)
    );
}

#[test]
fn a_particle_that_leaves_is_near_the_scene_for_three_radii() {
    let nothing = field(Model::Slice, &[]);
    assert_close(
        particle(DVec3::ZERO, DVec3::X * 2.0)
            .trajectory(&nothing, 50.0, Effort::Full(&Cancel::new()))
            .time_near_scene(&nothing),
        1.5,
        1e-9,
    );
}

#[test]
fn a_preview_is_near_the_trajectory_and_a_cancelled_one_gives_up() {
    let (field, cancel) = (field(Model::ThreeD, &[(0.0, 0.0, -1.0)]), Cancel::new());
    let trajectory = |effort| particle(DVec3::X, DVec3::Y).trajectory(&field, 2.0, effort);
    let (preview, full) = (trajectory(Effort::Preview), trajectory(Effort::Full(&cancel)));
    assert!(preview.last().at.distance(full.last().at) < 1e-2);
    assert!(4 * preview.states().len() < full.states().len());
    cancel.cancel();
    assert_eq!(
        trajectory(Effort::Full(&cancel)).stopped_by,
        Some(fluxline_compute::lines::End::GaveUp)
    );
}
