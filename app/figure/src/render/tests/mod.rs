//! One body for each check, run on the CPU twins always and on the shaders where there is an
//! adapter.

mod lit;

use std::ops::Range;
use std::sync::Arc;

use compute::lines::{Batch, Knot};
use compute::run::{Backend, Cancel, Event, Request, Runner, Seeds};
use compute::scene::{Charge, Frame, Model, Scene};
use compute::seed::Seeding;
use compute::workload::Workload;
use document::view::{Camera, Look, Orbit, Style};
use glam::{DVec3, UVec2, Vec2, Vec3};
use shaders::layout::LineRecord;

use super::page::Page;
use super::rasteriser;
use super::*;
use crate::canvas::{Colour, View};

const SIZE: Vec2 = Vec2::new(200.0, 150.0);
const LOOKS: [Look; 3] = [Look::Auto, Look::Solid, Look::Density];

type Pixels = Vec<[u8; 4]>;

macro_rules! on_both {
    ($($check:ident),* $(,)?) => {
        mod on_the_cpu {
            $(#[test] fn $check() { super::$check(None) })*
        }
        mod in_shaders {
            $(#[test]
            #[ignore = "needs a graphics adapter"]
            fn $check() {
                let gpu = super::shaders();
                super::$check(Some(&gpu));
                assert_eq!(gpu.take_error(), None);
            })*
        }
    };
}

on_both!(
    a_circle_has_the_right_place_and_amount_of_ink,
    the_order_of_batches_changes_nothing,
    bands_leave_no_seams,
    the_nearer_solid_line_wins_and_casts_a_halo,
    highlighting_dims_the_other_lines,
    impostors_show_sign_and_place,
    lines_round_the_eye_and_far_outside_do_no_harm,
);

fn settings(look: Look, orbit: Option<Orbit>, scale: f32) -> RenderSettings {
    RenderSettings::new(
        View::new(Camera { orbit, ..Camera::default() }, SIZE),
        scale,
        Style { look, ..Style::default() },
    )
}

fn dipole() -> Scene {
    Scene::new(Model::ThreeD, [1.0, -1.0].map(|q| Charge { at: DVec3::X * q, q }).into())
}

/// At least four batches.
fn traced(lines: usize) -> Vec<Batch> {
    let mut request = Request::new(dipole());
    request.seeds = Seeds::Automatic(Seeding::with_total(lines));
    request.resources.backend = Backend::Cpu;
    let mut batches = Vec::new();
    for number in 1..=4 {
        request.shard = compute::run::Shard::new(number, 4);
        let keep = |event| {
            batches.extend(if let Event::Batch(batch) = event {
                Some(batch.detached())
            } else {
                None
            })
        };
        Runner::new().run(&request, &Cancel::new(), keep).unwrap();
    }
    batches
}

fn rainbow(batch: &Batch) -> Vec<Colour> {
    let colour = |knot: &Knot| {
        Colour::hex(0xff2000).mix(Colour::hex(0x0040ff), knot.position.x.abs().min(1.0))
    };
    batch.knots().iter().map(colour).collect()
}

fn shaders() -> Gpu {
    Gpu::headless().unwrap().preferring_shaders()
}

fn begin(
    gpu: Option<&Gpu>,
    settings: &RenderSettings,
    rows: Range<u32>,
    charges: Option<&Scene>,
) -> Offscreen {
    let input = OffscreenInput {
        workload: Workload::new(2, charges.map_or(1, |_| 100)),
        coloured: true,
        charges,
    };
    Offscreen::new(gpu, settings.clone(), rows, input)
}

fn finish(offscreen: Offscreen) -> Pixels {
    bytemuck::pod_collect_to_vec(&offscreen.finish(None).unwrap().0)
}

fn drawn<'a>(
    gpu: Option<&Gpu>,
    settings: &RenderSettings,
    batches: impl Iterator<Item = &'a Batch>,
) -> Pixels {
    let mut offscreen = begin(gpu, settings, 0..settings.size().y, Some(&dipole()));
    batches.for_each(|batch| offscreen.push(batch, Some(&rainbow(batch))));
    finish(offscreen)
}

/// Line `k` leaves charge `k`.
fn drawn_knots(
    gpu: Option<&Gpu>,
    settings: &RenderSettings,
    lines: &[(Vec<Knot>, Colour)],
) -> Pixels {
    let mut offscreen = begin(gpu, settings, 0..settings.size().y, None);
    for (source, (knots, colour)) in (0..).zip(lines) {
        let lines = vec![LineRecord {
            first_knot: 0,
            knots: knots.len() as u32,
            source,
            sink: u32::MAX,
            weight: 1.0,
        }];
        let colours = vec![u32::from_le_bytes(colour.0); knots.len()].into();
        let page = Page::Lines { lines, knots: knots.into(), colours };
        offscreen.draw(&page, Frame { centre: DVec3::ZERO, scale: 1.0 });
    }
    finish(offscreen)
}

fn straight(from: Vec3, to: Vec3, colour: u32) -> (Vec<Knot>, Colour) {
    ([from, to].map(|at| Knot::new(at, to - from)).into(), Colour::hex(colour))
}

fn at(pixels: &Pixels, x: usize, y: usize) -> [u8; 4] {
    pixels[y * SIZE.x as usize + x]
}

/// The mean difference of a channel, and the fraction of pixels that differ plainly.
fn difference(a: &Pixels, b: &Pixels) -> (f64, f64) {
    assert_eq!(a.len(), b.len());
    assert!(a.iter().filter(|pixel| pixel[3] > 0).count() > a.len() / 50, "the picture is blank");
    let max =
        |(a, b): (&[u8; 4], &[u8; 4])| (0..4).map(|channel| a[channel].abs_diff(b[channel])).max();
    let each: Vec<u8> = a.iter().zip(b).filter_map(max).collect();
    let mean = each.iter().map(|&step| f64::from(step)).sum::<f64>() / each.len() as f64;
    (mean, each.iter().filter(|&&step| step > 32).count() as f64 / each.len() as f64)
}

fn a_circle_has_the_right_place_and_amount_of_ink(gpu: Option<&Gpu>) {
    let knot = |step: i32| {
        let out = Vec2::from_angle(step as f32 * std::f32::consts::TAU / 24.0);
        Knot::new((out * 1.5).extend(0.0), out.perp().extend(0.0))
    };
    for scale in [0.5, 1.0, 2.0] {
        let settings = settings(Look::Auto, None, scale);
        let pixels = drawn_knots(gpu, &settings, &[((0..=24).map(knot).collect(), Colour::WHITE)]);
        let (size, width) = (settings.size(), settings.style.stroke_width(1) * scale);
        let radius = 1.5 * settings.view.points_per_length() as f32 * scale;
        let mut ink = 0.0;
        for (index, pixel) in (0..).zip(&pixels).filter(|(_, pixel)| pixel[3] > 0) {
            let place = UVec2::new(index % size.x, index / size.x).as_vec2() + 0.5;
            let off = (place.distance(size.as_vec2() / 2.0) - radius).abs();
            assert!(off < width.max(1.0) / 2.0 + 0.65, "ink lies {off} pixels off the circle");
            assert_eq!(pixel[0], pixel[3], "white must be premultiplied");
            ink += f32::from(pixel[3]) / 255.0;
        }
        let expected = std::f32::consts::TAU * radius * width;
        assert!((ink / expected - 1.0).abs() < 0.02, "{ink} pixels of ink, not {expected}");
    }
}

fn the_order_of_batches_changes_nothing(gpu: Option<&Gpu>) {
    let batches = traced(200);
    for look in LOOKS {
        let settings = settings(look, Some(Orbit::default()), 1.0);
        let forwards = drawn(gpu, &settings, batches.iter());
        assert_eq!(difference(&forwards, &drawn(gpu, &settings, batches.iter().rev())).0, 0.0);
    }
}

fn bands_leave_no_seams(gpu: Option<&Gpu>) {
    let batches = traced(2000);
    for look in LOOKS {
        let settings = settings(look, Some(Orbit::default()), 1.0);
        let band = |rows, exposure| {
            let mut offscreen = begin(gpu, &settings, rows, Some(&dipole()));
            batches.iter().for_each(|batch| offscreen.push(batch, Some(&rainbow(batch))));
            offscreen.finish(exposure).unwrap()
        };
        let (whole, exposure) = band(0..150, None);
        let banded = [0..70, 70..140, 140..150].map(|rows| band(rows, Some(exposure)).0).concat();
        let [whole, banded] = [whole, banded].map(|bytes| bytemuck::pod_collect_to_vec(&bytes));
        let (mean, plain) = difference(&whole, &banded);
        assert!(mean < 0.5 && plain < 0.004, "{look:?} differs by {mean}, plainly at {plain}");
    }
}

fn the_nearer_solid_line_wins_and_casts_a_halo(gpu: Option<&Gpu>) {
    let near = straight(Vec3::new(0.0, -1.0, 1.0), Vec3::new(0.0, 1.0, 1.0), 0x0000ff);
    let far = straight(Vec3::NEG_X, Vec3::X, 0xff0000);
    let pixels = drawn_knots(gpu, &settings(Look::Solid, None, 1.0), &[near, far]);
    let [red, _, blue, _] = at(&pixels, 100, 75);
    assert!(blue > 100 && red < 60);
    assert!(at(&pixels, 102, 75)[3] < 128, "the far line must fade beside the near one");
    assert_eq!(at(&pixels, 125, 75)[3], 255);
}

fn highlighting_dims_the_other_lines(gpu: Option<&Gpu>) {
    let row = |y: f32| straight(Vec3::new(-1.0, y, 0.0), Vec3::new(1.0, y, 0.0), 0x000000);
    for look in LOOKS {
        let highlight = vec![1, 7, 1 << 31];
        let pixels = drawn_knots(
            gpu,
            &RenderSettings { highlight, ..settings(look, None, 1.0) },
            &[row(1.0), row(-1.0)],
        );
        let (dimmed, lit) = (at(&pixels, 100, 37)[3], at(&pixels, 100, 112)[3]);
        assert!(dimmed > 0 && dimmed < lit / 2, "{look:?} gave {dimmed} beside {lit}");
    }
}

fn impostors_show_sign_and_place(gpu: Option<&Gpu>) {
    let pixels = drawn(gpu, &settings(Look::Auto, None, 1.0), [].into_iter());
    let (positive, negative) = (at(&pixels, 137, 75), at(&pixels, 62, 75));
    assert!(positive[0] > positive[2] && negative[2] > negative[0]);
    assert_eq!([positive[3], negative[3], at(&pixels, 100, 75)[3]], [255, 255, 0]);
}

fn lines_round_the_eye_and_far_outside_do_no_harm(gpu: Option<&Gpu>) {
    let past_the_eye = straight(Vec3::new(0.2, 0.0, -1.0), Vec3::new(0.2, 0.0, 50.0), 0);
    let huge = straight(Vec3::new(-1e5, 1.0, 0.0), Vec3::new(1e5, 1.0, 0.0), 0);
    let broken = straight(Vec3::NAN, Vec3::INFINITY, 0);
    let lines = [past_the_eye, huge, broken, straight(Vec3::ZERO, Vec3::ZERO, 0)];
    for look in LOOKS {
        let level = Some(Orbit::new(0.0, 0.0));
        let pixels = drawn_knots(gpu, &settings(look, level, 1.0), &lines);
        assert!(at(&pixels, 130, 75)[3] > 0 && at(&pixels, 20, 37)[3] > 0, "{look:?} lost a line");
        assert_eq!(at(&pixels, 60, 75)[3], 0, "{look:?} drew what is behind the eye");
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn the_shaders_and_their_twins_give_the_same_picture() {
    let (gpu, batches) = (shaders(), traced(500));
    for look in LOOKS {
        for orbit in [None, Some(Orbit::default())] {
            let settings = settings(look, orbit, 2.0);
            let by_shaders = drawn(Some(&gpu), &settings, batches.iter());
            let (mean, plain) = difference(&by_shaders, &drawn(None, &settings, batches.iter()));
            assert!(mean < 0.3 && plain < 0.002, "{look:?} differs by {mean}, plainly at {plain}");
        }
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_batch_drawn_as_it_arrives_still_reaches_the_texture() {
    let (gpu, batches) = (shaders(), traced(4000));
    let mut renderer = Renderer::new(&gpu);
    let settings = settings(Look::Density, None, 1.0);
    feed(&mut renderer, &settings, &batches[..batches.len() - 1]);
    let before = renderer.stats();
    renderer.push(&batches[batches.len() - 1].detached_prefix(1), None);
    assert!(!settle(&mut renderer, &settings));
    assert_eq!(renderer.stats().lines_drawn, before.lines_drawn + 1);
    assert_ne!(renderer.stats().frame_time, before.frame_time, "no frame was made");
}

/// Draws until there is nothing more to do, and returns whether that ended in a call for a retrace.
fn settle(renderer: &mut Renderer, settings: &RenderSettings) -> bool {
    loop {
        let drawn = renderer.draw(settings);
        if drawn.retrace || !drawn.unfinished {
            return drawn.retrace;
        }
    }
}

fn feed(renderer: &mut Renderer, settings: &RenderSettings, batches: &[Batch]) {
    for batch in batches {
        renderer.push(batch, None);
        assert!(!settle(renderer, settings));
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn lines_past_the_budget_are_dropped_and_traced_again_once_each() {
    let (gpu, batches) = (shaders(), traced(8000));
    let lines: usize = batches.iter().map(Batch::line_count).sum();
    let budget = batches.iter().map(|batch| size_of_val(batch.knots())).sum::<usize>() as u64 / 2;
    let mut renderer = Renderer::with(&gpu, rasteriser::best(Some(&gpu)), budget);
    let mut settings = settings(Look::Density, None, 1.0);
    renderer.begin(Workload::new(2, lines as u64));
    feed(&mut renderer, &settings, &batches);
    let usage = renderer.stats();
    assert!(usage.line_bytes <= budget && usage.lines_kept < lines);
    assert_eq!(usage.lines_drawn, lines);

    settings.scale = 1.5;
    assert!(settle(&mut renderer, &settings));
    assert_eq!(renderer.stats().lines_drawn, usage.lines_kept);
    feed(&mut renderer, &settings, &batches);
    assert_eq!(renderer.stats().lines_drawn, lines);
    assert_eq!(renderer.draw(&settings), DrawStatus::default());
    assert_eq!(gpu.take_error(), None);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn an_error_moves_drawing_to_the_cpu_and_a_lost_device_ends_it_quietly() {
    let (gpu, batches) = (shaders(), traced(100));
    let mut renderer = Renderer::new(&gpu);
    let settings = settings(Look::Density, None, 1.0);
    renderer.set_charges(Some(&Arc::new(dipole())), false);
    feed(&mut renderer, &settings, &batches);
    let mut offscreen = begin(Some(&gpu), &settings, 0..1, None);

    let (size, usage) = (u64::MAX, wgpu::BufferUsages::STORAGE);
    let _too_large = gpu.device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size,
        usage,
        mapped_at_creation: false,
    });
    assert!(settle(&mut renderer, &settings));
    feed(&mut renderer, &settings, &batches);
    assert_eq!(renderer.stats().drawn_by, "CPU");
    assert!(renderer.stats().lines_drawn > 90 && renderer.stats().charge_bytes > 0);
    assert!(gpu.take_error().is_some());

    gpu.lose();
    assert!(gpu.is_lost());
    renderer.push(&batches[0], None);
    assert_eq!(renderer.draw(&settings), DrawStatus::default());
    offscreen.push(&batches[0], None);
    assert!(offscreen.finish(None).is_err());
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_charge_that_is_dragged_out_of_a_cloud_ends_as_in_a_fresh_picture() {
    let (gpu, settings) = (shaders(), settings(Look::Density, None, 1.0));
    let picture = |renderer: &mut Renderer, scene: &Arc<Scene>, is_moving| {
        renderer.set_charges(Some(scene), is_moving);
        settle(renderer, &settings);
        lit::read(&gpu, renderer.texture().unwrap())
    };
    let cloud = |x: f64| {
        let corner = |k: u32| DVec3::from([0, 1, 2].map(|axis| f64::from(k >> axis & 1))) * 0.1;
        let places = (0..8).map(corner).chain([DVec3::new(x, 0.05, 0.05)]);
        Arc::new(Scene::new(Model::ThreeD, places.map(|at| Charge { at, q: 1.0 }).collect()))
    };
    let (mut renderer, inside, outside) = (Renderer::new(&gpu), cloud(0.05), cloud(1.5));
    let before = picture(&mut renderer, &inside, false);
    let moving = picture(&mut renderer, &outside, true);
    let fresh = picture(&mut Renderer::new(&gpu), &outside, false);
    assert!(moving != before && moving != fresh);
    assert!(picture(&mut renderer, &outside, false) == fresh);
}
