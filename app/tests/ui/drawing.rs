//! The whole window, drawn by a graphics adapter.

use std::path::PathBuf;

use compute::device::DeviceId;
use compute::run::{Backend, Budget, Resources};
use document::{Document, import};
use egui::{Key, Modifiers, Pos2, vec2};
use figure::canvas::Palette;
use fluxline::editor::Progress;

use crate::user::{DIPOLE, User, builder, on_cpu};

/// The share of the canvas, clear of the toolbar and the notes, that is not background.
fn coverage(user: &mut User) -> f64 {
    let (area, scale) = (user.state().canvas_rect().shrink(70.0), user.ctx.pixels_per_point());
    let background = Palette::of(user.document().style.theme).background.0;
    let image = user.render().unwrap();
    let inside = image
        .enumerate_pixels()
        .filter(|&(x, y, _)| area.contains(Pos2::new(x as f32, y as f32) / scale));
    let covered = inside.filter(|(.., pixel)| pixel.0[1].abs_diff(background[1]) > 40).count();
    covered as f64 / f64::from(area.area() * scale * scale)
}

fn colour_at(user: &mut User, at: Pos2) -> [u8; 4] {
    let at = at * user.ctx.pixels_per_point();
    user.render().unwrap().get_pixel(at.x as u32, at.y as u32).0
}

fn drawn_dipole(pixels_per_point: f32) -> User {
    let harness =
        builder().with_size([800.0, 500.0]).with_pixels_per_point(pixels_per_point).wgpu();
    User::of(harness, Document::from_toml(DIPOLE).unwrap(), on_cpu())
}

#[test]
#[ignore = "needs a graphics adapter"]
fn no_frame_of_a_drag_is_blank_and_the_glyph_keeps_up() {
    let mut user = drawn_dipole(1.0);
    let (idle, start) = (coverage(&mut user), user.spot(-1.0, 0.0));
    assert!(idle > 0.02, "{idle}");
    user.button(start, true, Modifiers::NONE);
    for step in 1..=6 {
        let pointer = start + vec2(4.0, -9.0) * step as f32;
        user.hover_at(pointer);
        user.step();
        assert!(coverage(&mut user) > idle * 0.7);
        let [red, _, blue, _] = colour_at(&mut user, pointer + vec2(5.0, 5.0));
        assert!(red > 200 && blue < 100, "the charge is not under the pointer");
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn lines_hide_and_return_and_show_in_every_theme_and_at_any_scale() {
    let usual = coverage(&mut drawn_dipole(1.0));
    let mut user = drawn_dipole(2.0);
    assert!((0.6..1.2).contains(&(coverage(&mut user) / usual)));
    user.press(&[Key::H]);
    assert!(coverage(&mut user) < usual / 3.0);
    user.press(&[Key::H, Key::D]);
    assert!((0.6..1.3).contains(&(coverage(&mut user) / usual)));
}

/// It too keeps frames, of the scenes that `FLUXLINE_TEST_INPUT` lists.
#[test]
#[ignore = "needs a graphics adapter"]
fn a_lit_picture_turns_with_no_blank_frame() {
    let inputs = std::env::var("FLUXLINE_TEST_INPUT").unwrap_or("dipole-3d".into());
    for (number, input) in inputs.split_whitespace().enumerate() {
        let mut document = import::open(input).unwrap().document;
        document.layers.equipotential_surfaces = true;
        let harness = builder().with_size([1280.0, 800.0]).wgpu();
        let mut user = User::of(harness, document, Resources::default());
        let (idle, start) = (coverage(&mut user), user.state().canvas_rect().left_center());
        user.button(start + vec2(80.0, 0.0), true, Modifiers::NONE);
        let mut frames = Vec::new();
        for step in 1..=3 {
            user.hover_at(start + vec2(80.0 + 10.0 * step as f32, 0.0));
            user.step();
            assert!((0.6..1.6).contains(&(coverage(&mut user) / idle)), "{input} at step {step}");
            frames.push(user.render().unwrap());
        }
        assert!(frames.array_windows().all(|[a, b]| a != b), "{input} did not turn");
        user.button(start + vec2(110.0, 0.0), false, Modifiers::NONE);
        user.settle();
        assert!((0.6..1.6).contains(&(coverage(&mut user) / idle)));
        keep_frame(&mut user, &format!("turned-{number}"));
    }
}

/// With `FLUXLINE_TEST_INPUT` naming a charge file and `FLUXLINE_TEST_FRAMES` a folder, this drags
/// in that file and keeps frames from the middle of the stream to look at.
#[test]
#[ignore = "needs CUDA and a graphics adapter"]
fn a_drag_streams_from_cuda() {
    let input = std::env::var_os("FLUXLINE_TEST_INPUT").unwrap_or("salt-crystal".into());
    let mut document = import::open(input).unwrap().document;
    document.seeding.total = Some(1_000_000);
    let mut resources = Resources::default();
    (resources.backend, resources.budget) = (Backend::Cuda, Budget::Bytes(192 << 20));
    let mut user = User::of(builder().with_size([1600.0, 1000.0]).wgpu(), document, resources);
    user.press(&[Key::D, Key::F3]);

    let before = user.document().scene.clone();
    let start = user.spot_of(before.charges[0].at);
    // Among many charges, only a selected one moves.
    user.drag_with(Modifiers::NONE, start, start);
    user.button(start, true, Modifiers::NONE);
    for step in 1..=8 {
        user.hover_at(start + vec2(12.0, -6.0) * step as f32);
        user.step();
        assert!(coverage(&mut user) > 0.02, "a blank frame at step {step}");
    }
    keep_frame(&mut user, "dragging");

    let mut thirds_seen = Vec::new();
    while !user.state().is_idle() {
        user.step();
        if let &Progress::Tracing { done, total } = user.editor().tracing.progress()
            && user.editor().tracing.is_current()
            && !thirds_seen.contains(&(3 * done / total))
        {
            thirds_seen.push(3 * done / total);
            keep_frame(&mut user, &format!("streaming-{}", 3 * done / total));
        }
    }
    user.settle();
    keep_frame(&mut user, "finished");
    assert!(matches!(user.editor().tracing.progress(), Progress::Done { lines: 500_000.., .. }));
    let run = user.editor().tracing.shown().unwrap();
    assert!(matches!(run.workers[0].device.id, DeviceId::Cuda(_)));
    assert!(run.workers[0].plan.segments > 1, "the lines came all at once");
    assert!(**run.field.scene() == user.document().scene && user.document().scene != before);
}

fn keep_frame(user: &mut User, name: &str) {
    if let Some(folder) = std::env::var_os("FLUXLINE_TEST_FRAMES").map(PathBuf::from) {
        let image = user.render().unwrap();
        let file = std::fs::File::create(folder.join(name).with_extension("png")).unwrap();
        let mut encoder = png::Encoder::new(file, image.width(), image.height());
        encoder.set_color(png::ColorType::Rgba);
        encoder.write_header().unwrap().write_image_data(&image).unwrap();
    }
}
