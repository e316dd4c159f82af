//! The lit renderer's shaders against its CPU version.

use glam::DMat3;
use shaders::lit::{self, Ball, Cone, Material, Mesh, Outline, Sign, Tube, TubeKind, Vertex};

use super::super::device::{Device, image_layout, image_stride};
use super::*;

/// Every kind of primitive, crossing one another, round `middle`.
fn solids(middle: DVec3) -> Solids {
    let outline = Some(Outline { colour: [20, 20, 60, 170], width: 1.2 });
    let sphere = |at: DVec3, radius, colour, material| {
        let mesh = Ball { centre: middle + at, radius, colour, sign: None }.mesh(16);
        Arc::new(Mesh { material, outline, is_one_sided: colour[3] == 255, ..mesh })
    };
    let corner = |k: u8| Vertex {
        at: middle + DVec3::new(f64::from(k % 2) - 0.5, -0.015, f64::from(k / 2) - 0.5) * 60.0,
        normal: Vec3::Y,
        colour: [60 * k, 200, 90, 100],
    };
    let creases = vec![[middle + DVec3::NEG_ONE, middle + DVec3::new(1.0, -0.5, 40.0)]];
    let floor = Mesh::grid((0..4).map(corner).collect(), 2);
    let meshes = vec![
        sphere(DVec3::X, 0.5, [200, 170, 60, 255], Material::Plain),
        sphere(DVec3::ZERO, 1.2, [255, 90, 40, 50], Material::Glass),
        sphere(DVec3::Y * 0.4, 0.9, [40, 90, 255, 80], Material::Plain),
        Arc::new(Mesh { creases, outline, material: Material::Unlit, ..floor }),
    ];
    let ball = |k: u8| Ball {
        centre: middle + DVec3::new(-1.0, f64::from(k) * 0.5 - 0.4, f64::from(k) * 0.3),
        radius: 0.3,
        colour: [220, 40, 100 * k, if k == 2 { 0 } else { 255 }],
        sign: Some(Sign { is_plus: k != 1, colour: [250, 250, 250, 255] }),
    };
    let tube = |k: u8| {
        let point = |step: u8| {
            let (turn, along) =
                (f64::from(step) * 0.2 + f64::from(k), f64::from(step) / 20.0 - 1.5);
            (middle + DVec3::new(along, turn.sin(), turn.cos()), [4 * step, 25 * k, 90, 255])
        };
        let kind = [TubeKind::FieldLine, TubeKind::Stroke, TubeKind::FieldLine, TubeKind::Solid];
        Tube { points: (0..60).map(point).collect(), radius: 0.03, kind: kind[usize::from(k % 4)] }
    };
    let cone = |axis: DVec3| {
        let base = middle + axis * 1.3;
        Cone { base, tip: base + axis * 0.4, radius: 0.15, colour: [0, 120, 0, 255] }
    };
    let (tubes, cones) = ((0..8).map(tube).collect(), DVec3::AXES.map(cone).into());
    let parts = [
        Primitives { meshes, balls: (0..3).map(ball).collect(), ..Primitives::default() },
        Primitives { tubes, cones, ..Primitives::default() },
    ];
    Solids::new(parts.map(Arc::new))
}

fn turned(target: DVec3, half_span: f64, turn: f64) -> lit::Camera {
    let view_from_scene = DMat3::from_rotation_x(0.3) * DMat3::from_rotation_y(turn);
    let usual = settings(Look::Auto, Some(Orbit::default()), 1.5).camera();
    lit::Camera { view_from_scene, target, half_span, ..usual }
}

pub(super) fn read(gpu: &Gpu, view: &wgpu::TextureView) -> Pixels {
    let (device, texture) = (Device::new(gpu), view.texture());
    let stride = image_stride(texture.width());
    let buffer = device.storage("texels", u64::from(stride * texture.height()) * 4);
    let target = wgpu::TexelCopyBufferInfo { buffer: &buffer, layout: image_layout(texture) };
    let (source, size) = (texture.as_image_copy(), texture.size());
    device.commands().encoder().copy_texture_to_buffer(source, target, size);
    let words = device.download(&buffer).unwrap();
    let rows = words.chunks(stride as usize).flat_map(|row| &row[..size.width as usize]);
    rows.map(|word| word.to_le_bytes()).collect()
}

fn by_shaders(gpu: &Gpu, renderer: &mut Renderer, drawing: &Drawing) -> Pixels {
    renderer.compile_lit();
    assert!(renderer.draw_lit(drawing), "{:?}", gpu.take_error());
    read(gpu, renderer.lit_texture().unwrap())
}

#[test]
#[ignore = "needs a graphics adapter"]
fn the_shaders_and_the_cpu_give_the_same_picture_from_anywhere() {
    let (gpu, middle) = (shaders(), DVec3::splat(1e7));
    let (mut renderer, solids) = (Renderer::new(&gpu), solids(middle));
    let inside = turned(middle + DVec3::Z * 0.3, 0.2, 3.0);
    let on_a_rim = turned(middle + DVec3::new(1.0, 0.5, 0.0), 1e-5, 0.2);
    let parallel = lit::Camera { perspective: 0.0, ..turned(middle, 2.0, 4.0) };
    for (camera, samples) in [
        (turned(middle, 1.6, 0.5), 1),
        (turned(middle, 1.6, 2.0), 2),
        (parallel, 1),
        (inside, 1),
        (on_a_rim, 1),
        (turned(middle, 40.0, 1.0), 1),
    ] {
        let by_cpu = solids.frame(camera, 0..camera.pixels().y, samples, true).pixels();
        let drawing = Drawing { solids: solids.clone(), camera, samples };
        let (mean, plain) = difference(
            &by_shaders(&gpu, &mut renderer, &drawing),
            &bytemuck::pod_collect_to_vec(&by_cpu),
        );
        assert!(mean < 0.15 && plain < 0.001, "{camera:?} differs by {mean}, plainly at {plain}");
    }
    assert_eq!(gpu.take_error(), None);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn dense_lines_are_hidden_alike() {
    let (gpu, batches) = (shaders(), traced(2000));
    for look in [Look::Solid, Look::Density] {
        let solids = Some(solids(DVec3::ZERO));
        let settings = RenderSettings { solids, ..settings(look, Some(Orbit::default()), 1.5) };
        // With no budget, the CPU draws the occluders.
        let [a, b] = [1 << 28, 0].map(|budget| {
            let mut renderer =
                Renderer::with(&gpu, rasteriser::with_lit_budget(&gpu, budget), u64::MAX);
            renderer.compile_lit();
            renderer.begin(Workload::new(2, 2000));
            feed(&mut renderer, &settings, &batches);
            read(&gpu, renderer.texture().unwrap())
        });
        let (mean, plain) = difference(&a, &b);
        assert!(mean < 0.1 && plain < 0.001, "{look:?} differs by {mean}, plainly at {plain}");
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_small_budget_holds_and_changes_no_pixel() {
    const BUDGET: u64 = 3 << 20;
    let gpu = shaders();
    let camera = turned(DVec3::ZERO, 1.6, 0.5);
    let drawing = Drawing { solids: solids(DVec3::ZERO), camera, samples: 2 };
    let mut roomy = Renderer::new(&gpu);
    let mut tight = Renderer::with(&gpu, rasteriser::with_lit_budget(&gpu, BUDGET), 0);
    let pictures = [&mut roomy, &mut tight].map(|renderer| by_shaders(&gpu, renderer, &drawing));
    assert_eq!(difference(&pictures[0], &pictures[1]).0, 0.0);
    assert!(roomy.stats().lit_bytes > 4 * BUDGET && tight.stats().lit_bytes <= BUDGET);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn what_the_shaders_cannot_hold_is_left_to_the_cpu() {
    let (gpu, camera) = (shaders(), turned(DVec3::ZERO, 1.6, 0.5));
    let usual = Drawing { solids: solids(DVec3::ZERO), camera, samples: 1 };
    let mut tight = Renderer::with(&gpu, rasteriser::with_lit_budget(&gpu, 1 << 16), 0);
    tight.compile_lit();
    assert!(!tight.draw_lit(&usual));

    let ball = Ball { centre: DVec3::ZERO, radius: 0.02, colour: [9; 4], sign: None };
    let balls = vec![ball; lit::records::MAX_LAYERS as usize + 1];
    let solids = Solids::new([Arc::new(Primitives { balls, ..Primitives::default() })]);
    let mut renderer = Renderer::new(&gpu);
    let before = by_shaders(&gpu, &mut renderer, &usual);
    assert!(!renderer.draw_lit(&Drawing { solids, ..usual }) && renderer.lit_texture().is_none());
    assert!(by_shaders(&gpu, &mut renderer, &usual) == before);
    assert_eq!(gpu.take_error(), None);
}
