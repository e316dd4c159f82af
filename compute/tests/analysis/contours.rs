use fluxline_compute::analysis::{Grid, MapSampler, Plane, equipotential_through, equipotentials};

use super::*;

/// A square of side 8 about the origin, shifted by part of a cell.
fn plane(cells: usize, shift: f64) -> Plane {
    let step = 8.0 / cells as f64;
    let origin = DVec3::new(-4.0 + shift * step, -4.0 + 0.6 * shift * step, 0.0);
    Plane {
        origin,
        step_u: DVec3::X * step,
        step_v: DVec3::Y * step,
        columns: cells + 1,
        rows: cells + 1,
    }
}

#[test]
fn unequal_charges_have_one_circle_at_zero() {
    let field = field(Model::Slice, &[(-1.0, 0.0, 2.0), (1.0, 0.0, -1.0)]);
    for shift in [0.0, 0.37] {
        let contours = equipotentials(
            &MapSampler::new(&field, 0),
            &Grid::sample(&field, plane(80, shift)),
            &[0.0],
        );
        assert!(contours.len() == 1 && contours[0].closed, "{} contours", contours.len());
        for point in &contours[0].points {
            assert_close(point.distance(DVec3::X * 5.0 / 3.0), 4.0 / 3.0, 1e-4);
        }
    }
}

#[test]
fn a_quadrupole_has_both_axes_at_zero_and_they_meet() {
    for (model, shift) in [(Model::Slice, 0.0), (Model::Slice, 0.37), (Model::TwoD, 0.5)] {
        let field = field(model, &QUADRUPOLE);
        let contours = equipotentials(
            &MapSampler::new(&field, 0),
            &Grid::sample(&field, plane(80, shift)),
            &[0.0],
        );
        let points = || contours.iter().flat_map(|contour| &contour.points);
        assert!(points().all(|at| at.x.abs().min(at.y.abs()) < 0.01), "a point is off the axes");
        for end in [DVec3::X, DVec3::Y, DVec3::NEG_X, DVec3::NEG_Y] {
            assert!(points().any(|at| at.distance(end * 4.0) < 0.11), "{end} is missing");
        }
        for contour in &contours {
            let gap = contour.points.iter().map(|at| at.length()).fold(f64::MAX, f64::min);
            assert!(gap < 0.015, "{model:?}, {shift}: a branch stays {gap} from the centre");
        }
    }
}

#[test]
fn contours_close_or_leave_the_plane() {
    let field = field_of(random_scene(Model::Slice, 20, 3));
    let grid = Grid::sample(&field, plane(120, 0.0));
    let levels = grid.levels(16);
    assert!((10..40).contains(&levels.len()), "{levels:?}");
    let contours = equipotentials(&MapSampler::new(&field, 0), &grid, &levels);
    assert!(contours.iter().any(|contour| !contour.closed));
    for contour in contours.iter().filter(|contour| !contour.closed) {
        for end in [contour.points[0], contour.points[contour.points.len() - 1]] {
            assert_close(end.abs().max_element(), 4.0, 0.02);
        }
    }
}

#[test]
fn a_plane_that_is_an_equipotential_has_no_levels() {
    let field = field(Model::ThreeD, &[(-1.0, 0.3, 1.0), (1.0, 0.3, -1.0)]);
    let across =
        Plane { origin: DVec3::new(0.0, -4.0, -4.0), step_u: DVec3::Z * 0.05, ..plane(160, 0.0) };
    assert_eq!(Grid::sample(&field, across).levels(16), []);
}

#[test]
fn an_equipotential_far_smaller_than_a_cell_closes() {
    let field = field(Model::Slice, &[(0.0, 0.0, 1.0)]);
    let contour = equipotential_through(&field, &plane(80, 0.0), DVec3::X * 0.01).unwrap();
    assert!(contour.closed && (60..600).contains(&contour.points.len()), "{contour:?}");
    contour.points.iter().for_each(|point| assert_close(point.length(), 0.01, 1e-7));
    assert_close(contour.potential, 100.0 * VOLTS, 1e-9);
}

#[test]
fn an_endless_equipotential_runs_both_ways() {
    let field = field(Model::Slice, &[(-1.0, 0.0, 1.0), (1.0, 0.0, -1.0)]);
    let contour = equipotential_through(&field, &plane(80, 0.0), DVec3::Y).unwrap();
    let [first, last] = [0, contour.points.len() - 1].map(|k| contour.points[k].y);
    assert!(!contour.closed && first.min(last) < -4.0 && first.max(last) > 4.0);
}
