//! Times the renderer alone, with no window and so no wait for a display.

use std::time::Duration;

use anyhow::Result;
use compute::lines::Knot;
use compute::platform::Instant;
use compute::run::{Cancel, Event, Request, Runner};
use compute::scene::Frame;
use compute::workload::Workload;
use document::Document;
use document::view::{Camera, Look, Style};
use glam::{DVec3, Vec2};
use serde::Serialize;
use shaders::layout::LineRecord;

use super::gpu::Gpu;
use super::page::Page;
use super::page_list::PageList;
use super::rasteriser::{self, Rasteriser};
use super::renderer::Renderer;
use super::settings::{Contents, RenderSettings, has_impostors};
use crate::canvas::View;
use crate::layers::LineColours;

const SIZE: Vec2 = Vec2::new(1920.0, 1080.0);
/// Each figure is the median of this many trials, after one that compiles the shaders.
const TRIALS: usize = 5;

/// The timings of one scene at 1920×1080.
#[derive(Debug, Serialize)]
pub struct Report {
    pub drawn_by: String,
    pub lines: usize,
    pub line_bytes: u64,
    /// Summed over the batches of one run.
    pub upload_seconds: f64,
    pub moving_frame_seconds: f64,
    pub moving_frame_lines: usize,
    /// From a move of the camera until every line is drawn again.
    pub redraw_seconds: f64,
    pub density_segments_per_second: f64,
    pub solid_segments_per_second: f64,
}

/// Traces `request`, then times the drawing of its lines.
pub fn measure(gpu: &Gpu, document: &Document, request: &Request) -> Result<Report> {
    let rasteriser = || rasteriser::best(Some(gpu));
    let mut renderer = Renderer::with(gpu, rasteriser(), u64::MAX);
    let upload = fill(&mut renderer, document, request)?;
    let mut camera = document.camera_for(SIZE);
    let [moving, moving_lines, redraw] = medians(|| {
        camera = View::new(camera, SIZE).panned(Vec2::X);
        let settings = RenderSettings::new(View::new(camera, SIZE), 1.0, document.style);
        redraw(gpu, &mut renderer, &settings)
    });
    let stats = renderer.stats();
    let report = Report {
        drawn_by: stats.drawn_by,
        lines: stats.lines_drawn,
        line_bytes: stats.line_bytes,
        upload_seconds: upload.as_secs_f64(),
        moving_frame_seconds: moving,
        moving_frame_lines: moving_lines as usize,
        redraw_seconds: redraw,
        density_segments_per_second: segment_rate(&mut *rasteriser(), Look::Density),
        solid_segments_per_second: segment_rate(&mut *rasteriser(), Look::Solid),
    };
    gpu.take_error().map_or(Ok(report), |error| Err(anyhow::anyhow!(error)))
}

fn medians<const N: usize>(trial: impl FnMut() -> [f64; N]) -> [f64; N] {
    let mut trials: Vec<_> = std::iter::repeat_with(trial).take(1 + TRIALS).collect();
    std::array::from_fn(|index| {
        let later = &mut trials[1..];
        later.sort_by(|a, b| a[index].total_cmp(&b[index]));
        later[TRIALS / 2][index]
    })
}

/// Traces the request into the renderer, and returns the time that it took to upload the lines.
fn fill(renderer: &mut Renderer, document: &Document, request: &Request) -> Result<Duration> {
    renderer.set_charges(Some(&request.scene).filter(|_| has_impostors(document)), false);
    let (mut colours, mut upload) = (None, Duration::ZERO);
    Runner::new().run(request, &Cancel::new(), |event| match event {
        Event::Started(started) => {
            colours = Some(LineColours::new(document, &started.field));
            renderer.begin(started.workload);
        }
        Event::Batch(batch) => {
            let colours = colours.as_ref().and_then(|colours| colours.of_knots(&batch));
            let began = Instant::now();
            renderer.push(&batch, colours.as_deref());
            upload += began.elapsed();
        }
        _ => {}
    })?;
    Ok(upload)
}

/// The seconds and the lines of a new picture's first frame, and the seconds to its last.
fn redraw(gpu: &Gpu, renderer: &mut Renderer, settings: &RenderSettings) -> [f64; 3] {
    let frame = |renderer: &mut Renderer| {
        let drawn = renderer.draw(settings);
        gpu.wait();
        drawn.unfinished
    };
    let began = Instant::now();
    let mut unfinished = frame(renderer);
    let (first, lines) = (began.elapsed(), renderer.stats().lines_drawn);
    while unfinished {
        unfinished = frame(renderer);
    }
    [first.as_secs_f64(), lines as f64, began.elapsed().as_secs_f64()]
}

/// Segments a second, when each is a whole cubic span, three pixels long, and in view. That is the
/// measure by which a GPU's own line drawing is quoted.
fn segment_rate(rasteriser: &mut dyn Rasteriser, look: Look) -> f64 {
    const SPANS: u32 = 16;
    const LINES: u32 = 120_000;
    const SECONDS_PER_TRIAL: f64 = 0.05;
    let camera = Camera { half_span: f64::from(SIZE.y) / 2.0, ..Camera::default() };
    let settings =
        RenderSettings::new(View::new(camera, SIZE), 1.0, Style { look, ..Style::default() });
    let u = settings.uniforms(Contents::of(Workload::new(0, LINES.into())), settings.size());

    let knots = (0..LINES).flat_map(|line| {
        // Multiples of irrational numbers scatter neighbouring lines all over the picture.
        let scattered =
            (DVec3::new(2.0, 3.0, 5.0).map(f64::sqrt) * f64::from(line)).fract().as_vec3();
        let start = ((scattered.truncate() - 0.5) * (SIZE - 6.0 * SPANS as f32)).extend(0.0);
        let heading = Vec2::from_angle(scattered.z * std::f32::consts::TAU).extend(0.0);
        (0..=SPANS).map(move |knot| Knot::new(start + heading * (3 * knot) as f32, heading))
    });
    let first = LineRecord { knots: SPANS + 1, weight: 1.0, ..LineRecord::default() };
    let record = |line| LineRecord { first_knot: line * first.knots, ..first };
    let lines = (0..LINES).map(record).collect();
    let page = Page::Lines { lines, knots: knots.collect(), colours: Vec::new().into() };
    let mut pages = PageList::default();
    pages.add(rasteriser, &page, Frame { centre: DVec3::ZERO, scale: 1.0 }, false);

    let mut draws = 1;
    let [rate] = medians(|| {
        rasteriser.clear(&u, &[]);
        rasteriser.wait();
        let began = Instant::now();
        for _ in 0..draws {
            pages.rewind(rasteriser);
            pages.draw(rasteriser, &settings, &u, None);
        }
        rasteriser.wait();
        let seconds_each = began.elapsed().as_secs_f64() / f64::from(draws);
        draws = (SECONDS_PER_TRIAL / seconds_each).ceil() as u32;
        [f64::from(LINES * SPANS) / seconds_each]
    });
    rate
}
