use std::sync::Arc;

use glam::{DMat3, DVec3, Vec2, Vec3};

use super::*;

const SIDE: usize = 100;
const RED: Rgba = [255, 0, 0, 255];
const BLUE: Rgba = [0, 0, 255, 255];

/// Looks down z at the square from −1 to 1.
fn camera() -> Camera {
    Camera {
        view_from_scene: DMat3::IDENTITY,
        target: DVec3::ZERO,
        half_span: 1.0,
        perspective: 0.0,
        size: Vec2::splat(SIDE as f32),
        scale: 1.0,
        background: [255; 4],
        cue: DepthCue { start: 0.0, rate: 0.0, max: 0.0 },
    }
}

fn frame(primitives: &Primitives, paths: bool) -> Frame {
    Frame::new(&[primitives], camera(), 0..SIDE as u32, 1, paths)
}

fn pixels(primitives: &Primitives) -> Vec<Rgba> {
    frame(primitives, true).pixels().into_iter().map(u32::to_le_bytes).collect()
}

/// A sheet across the view, whose height is `slope` times x.
fn sheet(slope: f64, colour: Rgba) -> Mesh {
    let vertex = |k: u32| {
        let [x, y] = [k % 8, k / 8].map(|it| f64::from(it) / 3.0 - 1.17);
        Vertex { at: DVec3::new(x, y, slope * x), normal: Vec3::Z, colour }
    };
    Mesh { material: Material::Unlit, ..Mesh::grid((0..64).map(vertex).collect(), 8) }
}

fn of_meshes(meshes: impl IntoIterator<Item = Mesh>) -> Primitives {
    Primitives { meshes: meshes.into_iter().map(Arc::new).collect(), ..Primitives::default() }
}

fn line(from: DVec3, colour: Rgba) -> Tube {
    let ends = [from, from * DVec3::new(-1.0, -1.0, 1.0)];
    let points = (0..=10).map(|k| (ends[0].lerp(ends[1], f64::from(k) / 10.0), colour)).collect();
    Tube { points, radius: 0.03, kind: TubeKind::FieldLine }
}

#[test]
fn crossing_translucent_sheets_blend_by_depth_in_any_order_and_have_no_seams() {
    let sheets = [sheet(0.5, [255, 0, 0, 128]), sheet(-0.5, [0, 0, 255, 128])];
    let drawn = pixels(&of_meshes(sheets.clone()));
    assert!(drawn == pixels(&of_meshes(sheets.into_iter().rev())));
    for (index, pixel) in drawn.into_iter().enumerate() {
        let expected = if index % SIDE < SIDE / 2 { [64, 0, 128, 192] } else { [128, 0, 64, 192] };
        assert_eq!(pixel, expected, "pixel {index}");
    }
}

#[test]
fn a_ball_covers_its_area_and_a_sheet_hides_the_part_behind_it() {
    let ball = Ball { centre: DVec3::ZERO, radius: 0.613, colour: RED, sign: None };
    let mut primitives = Primitives { balls: vec![ball], ..Primitives::default() };
    let area: f32 = pixels(&primitives).iter().map(|it| f32::from(it[3]) / 255.0).sum();
    assert!((area / (std::f32::consts::PI * 30.65 * 30.65) - 1.0).abs() < 2e-3, "{area}");

    primitives.meshes.push(Arc::new(sheet(1.0, BLUE)));
    let row = &pixels(&primitives)[50 * SIDE..51 * SIDE];
    // The sheet leaves the ball at x = 0.613 / √2.
    assert!(row[20..71].iter().all(|it| it[0] > it[2]) && row[73..].iter().all(|it| *it == BLUE));
}

#[test]
fn a_line_is_even_across_its_joints_and_interrupts_only_lines_behind_it() {
    let near = line(DVec3::new(0.0, 0.9, 0.5), RED);
    let tubes = vec![near, line(DVec3::new(0.9, 0.0, -0.5), BLUE)];
    let mut primitives = Primitives { tubes, ..Primitives::default() };
    let drawn = pixels(&primitives);
    assert!((10..45).all(|row| drawn[row * SIDE..][..SIDE] == drawn[10 * SIDE..][..SIDE]));
    assert_eq!([52, 56].map(|column| drawn[50 * SIDE + column][3]), [0, 255]);

    primitives.meshes.push(Arc::new(sheet(0.0, BLUE)));
    assert_eq!(pixels(&primitives)[20 * SIDE + 52], BLUE);
}

#[test]
fn a_path_is_hidden_where_the_pixels_hide_it() {
    let tube = line(DVec3::new(0.9, 0.0, 0.0), RED);
    let points: Vec<_> = tube.points.iter().map(|it| (it.0, tube.kind, tube.radius)).collect();
    for (alpha, behind) in [(255, None), (128, Some(128))] {
        let sheet = of_meshes([sheet(1.0, [0, 0, 255, alpha])]);
        let veils = frame(&Primitives { tubes: vec![tube.clone()], ..sheet }, false).veils(&points);
        let opacity = |k: usize| veils[k].map(|veil| (veil.w * 255.0).round() as u8);
        assert_eq!([opacity(1), opacity(9)], [behind, Some(0)]);
    }
}

#[test]
fn clipping_and_subdividing_keep_the_right_area() {
    let area = |mesh: &Mesh| -> f64 {
        let corners = mesh.triangles.iter().map(|it| it.map(|k| mesh.vertices[k as usize].at));
        corners.map(|[a, b, c]| (b - a).cross(c - a).z / 2.0).sum()
    };
    let mut half = sheet(0.0, RED).clipped(&|at| at.x - 0.1, true);
    assert!((area(&half) - 1.27 * 7.0 / 3.0).abs() < 1e-9);
    let (before, count) = (area(&half), half.triangles.len());
    half.subdivide(&|a, b| (a + 2 * b) % 3 != 0);
    assert!((area(&half) - before).abs() < 1e-9 && half.triangles.len() > 2 * count);
}
