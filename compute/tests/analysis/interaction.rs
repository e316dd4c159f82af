use fluxline_compute::analysis::{energy, field_contributions, flux_fractions, force_on, profile};
use fluxline_compute::lines::End;
use fluxline_compute::run::Cancel;
use fluxline_compute::scene::{Form, Geometry, Shape, Solid, SpaceCharge};

use super::*;

fn ends(field: &Field, source: SourceId) -> Vec<(End, f64)> {
    flux_fractions(field, source, &Cancel::new()).iter().map(|it| (it.end, it.fraction)).collect()
}

#[test]
fn flux_fractions_are_true_in_every_model() {
    for model in [Model::ThreeD, Model::Slice, Model::TwoD] {
        let field = field(model, &[(-1.0, 0.0, 4.0), (0.3, 1.0, -1.0), (5.0, 5.0, 0.0)]);
        let fractions = ends(&field, SourceId::Charge(0));
        assert_eq!(
            fractions.iter().map(|fraction| fraction.0).collect::<Vec<_>>(),
            [End::Infinity, End::Source(SourceId::Charge(1))]
        );
        assert_close(fractions[1].1, 0.25, 0.01);
        assert_eq!(ends(&field, SourceId::Charge(1)), [(End::Source(SourceId::Charge(0)), 1.0)]);
        assert_eq!(ends(&field, SourceId::Charge(2)), []);
        assert_eq!(ends(&field, SourceId::Charge(3)), []);
    }
}

#[test]
fn space_charge_takes_its_share_of_the_flux() {
    for (at, charge, share) in [(2.0, -2.0, 1.0), (0.0, -0.4, 0.4)] {
        let mut scene = scene(Model::TwoD, &[(0.0, 0.0, 1.0)]);
        let solid = Solid::new(Geometry::Sphere { radius: 0.5 }, DVec3::X * at);
        scene.bodies.space_charges.push(SpaceCharge { solid, charge });
        let fractions = ends(&field_of(scene), SourceId::Charge(0));
        let to = |end| fractions.iter().find(|it| it.0 == end).map_or(0.0, |it| it.1);
        assert_close(to(End::Source(SourceId::SpaceCharge(0))), share, 0.01);
        assert_close(to(End::Infinity), 1.0 - share, 0.01);
    }
}

#[test]
fn force_and_energy_follow_coulomb() {
    let two = scene(Model::Slice, &[(-1.0, 0.0, 2.0), (1.0, 0.0, -3.0)]);
    let field = field_of(two.clone());
    assert_close(force_on(&field, SourceId::Charge(0)).unwrap().x, 1.5e-9 * VOLTS, 1e-20);
    assert_close(energy(&field, &Cancel::new()).unwrap(), -3e-9 * VOLTS, 1e-20);

    let pushed = field_of(Scene { background_field: DVec3::X * 10.0, ..two });
    assert_close(energy(&pushed, &Cancel::new()).unwrap(), -3e-9 * VOLTS + 50e-9, 1e-20);
    let stacked = field_of(scene(Model::Slice, &[(0.0, 0.0, 1.0), (0.0, 0.0, 1.0)]));
    assert_eq!(
        (force_on(&stacked, SourceId::Charge(0)), energy(&stacked, &Cancel::new())),
        (None, None)
    );
}

#[test]
fn a_shape_and_a_point_pull_each_other_equally() {
    for form in [
        Form::Rod { length: 1.0 },
        Form::Disc { radius: 0.5 },
        Form::Plate { width: 1.0, depth: 2.0 },
    ] {
        let shapes = vec![Shape { form, q: 2.0, at: DVec3::ZERO, axis: DVec3::X }];
        let field = field_of(Scene { shapes, ..scene(Model::ThreeD, &[(1.5, 0.4, -1.0)]) });
        let [on_point, on_shape] = [SourceId::Charge(0), SourceId::Shape(0)]
            .map(|source| force_on(&field, source).unwrap());
        assert_close((on_point + on_shape).length() / on_point.length(), 0.0, 1e-3);
        assert_eq!(ends(&field, SourceId::Charge(0)), [(End::Source(SourceId::Shape(0)), 1.0)]);
        assert_close(ends(&field, SourceId::Shape(0))[0].1, 0.5, 0.015);
    }
}

#[test]
fn a_profile_runs_from_end_to_end() {
    let samples = profile(&field(Model::Slice, &[(0.0, 0.0, 1.0)]), DVec3::ZERO, DVec3::Y * 4.0, 8);
    assert_eq!((samples.len(), samples[0].sample, samples[8].distance), (9, None, 4.0));
    assert_close(samples[4].sample.unwrap().potential, VOLTS / 2.0, 1e-12);
}

#[test]
fn a_cancelled_reading_gives_nothing_rather_than_a_part() {
    let (field, cancel) = (field(Model::Slice, &QUADRUPOLE), Cancel::new());
    cancel.cancel();
    assert_eq!(
        (flux_fractions(&field, SourceId::Charge(0), &cancel), energy(&field, &cancel)),
        (vec![], None)
    );
}

#[test]
fn the_sources_own_fields_add_up() {
    let (field, at) = (field(Model::Slice, &[(-1.0, 0.0, 1.0), (1.0, 0.0, -2.0)]), DVec3::Y);
    let parts: Vec<DVec3> = field_contributions(&field, at).collect();
    assert_close(parts[1].length(), VOLTS, 1e-12);
    assert_close(
        (parts[0] + parts[1]).distance(field.sampler(Accuracy::Exact).at(at).unwrap().field),
        0.0,
        1e-12,
    );
}
