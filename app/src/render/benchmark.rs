//! Times the window's path from an edit to pixels, with no window and so no wait for a display.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use compute::engine::Engine;
use compute::lines::Knot;
use compute::run::{Event, Request};
use compute::scene::Frame;
use compute::workload::Workload;
use crossbeam_channel::Receiver;
use glam::{DVec3, Vec2};
use serde::Serialize;
use shaders::layout::LineRecord;

use super::gpu_rasteriser::GpuRasteriser;
use super::page::Page;
use super::picture::Contents;
use super::pile::Pile;
use super::rasteriser::{self, Rasteriser};
use super::{Gpu, Picture, Renderer};
use crate::document::Document;
use crate::view::{Camera, LineColours, Look, MOST_GLYPHS, Style};

const SIZE: Vec2 = Vec2::new(1920.0, 1080.0);
/// Each figure is the median of so many tries, after one that starts the devices.
const TRIES: usize = 5;
/// The most that a frame spends on taking batches, as in the window.
const TAKING: Duration = Duration::from_millis(10);

#[derive(Debug, Serialize)]
pub struct Report {
    pub drawn_by: String,
    pub lines: usize,
    pub edit_to_preview_seconds: f64,
    pub edit_to_finished_seconds: f64,
    pub upload_seconds: f64,
    pub drawing_seconds: f64,
    pub moving_frame_seconds: f64,
    pub moving_frame_lines: usize,
    pub rest_to_finished_seconds: f64,
    pub density_segments_per_second: f64,
    pub solid_segments_per_second: f64,
}

pub fn measure(gpu: &Gpu, document: &Document, request: &Request, shaders: bool) -> Result<Report> {
    let rasteriser = || -> Box<dyn Rasteriser> {
        if shaders { Box::new(GpuRasteriser::new(gpu)) } else { rasteriser::best(Some(gpu)) }
    };
    let camera = document.camera.unwrap_or_else(|| Camera::framing(&document.scene, SIZE));
    let (ring, bell) = crossbeam_channel::bounded(1);
    let mut session = Session {
        engine: Engine::new(move || ring.try_send(()).unwrap_or(())),
        bell,
        renderer: Renderer::with(gpu, rasteriser(), u64::MAX),
        gpu,
        document,
        picture: Picture::new(camera.view(SIZE), 1.0, document.style),
    };
    let edits = (0..=TRIES).map(|step| session.edit(nudged(request, step)));
    let [preview, finished, upload, drawing] = medians(edits.collect::<Result<_>>()?);
    let [moving, moving_lines, rest] =
        medians((0..=TRIES).map(|_| session.move_camera()).collect());
    let usage = session.renderer.usage();
    let report = Report {
        drawn_by: usage.drawn_by,
        lines: usage.lines_drawn,
        edit_to_preview_seconds: preview,
        edit_to_finished_seconds: finished,
        upload_seconds: upload,
        drawing_seconds: drawing,
        moving_frame_seconds: moving,
        moving_frame_lines: moving_lines as usize,
        rest_to_finished_seconds: rest,
        density_segments_per_second: segment_rate(&mut *rasteriser(), Look::Density),
        solid_segments_per_second: segment_rate(&mut *rasteriser(), Look::Solid),
    };
    gpu.take_fault().map_or(Ok(report), |fault| Err(anyhow::anyhow!(fault)))
}

/// Of all tries but the first.
fn medians<const N: usize>(mut tries: Vec<[f64; N]>) -> [f64; N] {
    std::array::from_fn(|figure| {
        let later = &mut tries[1..];
        later.sort_by(|a, b| a[figure].total_cmp(&b[figure]));
        later[later.len() / 2][figure]
    })
}

/// The request after its first charge has been dragged a little.
fn nudged(request: &Request, step: usize) -> Request {
    let mut request = request.clone();
    let distance = request.scene.extent().radius() * 1e-6 * step as f64;
    let scene = Arc::make_mut(&mut request.scene);
    if let Some(charge) = Arc::make_mut(&mut scene.charges).first_mut() {
        charge.at.x += distance;
    }
    request
}

struct Session<'a> {
    engine: Engine,
    bell: Receiver<()>,
    renderer: Renderer,
    gpu: &'a Gpu,
    document: &'a Document,
    picture: Picture,
}

impl Session<'_> {
    /// Returns whether there is more to draw.
    fn frame(&mut self) -> bool {
        let unfinished = self.renderer.draw(&self.picture).unfinished;
        self.gpu.queue.submit([]);
        self.gpu.wait();
        unfinished
    }

    /// Seconds to the first frame with new lines and to the last, and those spent uploading and drawing.
    fn edit(&mut self, request: Request) -> Result<[f64; 4]> {
        let began = Instant::now();
        let crowded = self.document.layers.charges && request.scene.charges.len() > MOST_GLYPHS;
        let scene = Arc::clone(&request.scene);
        self.engine.submit(request);
        self.renderer.set_charges(crowded.then_some(&scene));

        let (mut upload, mut drawing) = (Duration::ZERO, Duration::ZERO);
        let (mut colours, mut preview, mut traced, mut unfinished) = (None, None, false, false);
        while !traced || unfinished {
            let taking = Instant::now();
            while let Some((_, event)) = self.engine.poll() {
                match event? {
                    Event::Started(started) => {
                        colours = Some(LineColours::new(self.document, &started.field));
                        self.renderer.begin(started.workload);
                    }
                    Event::Batch(batch) => {
                        let pushing = Instant::now();
                        let colours = colours.as_ref().and_then(|colours| colours.of_knots(&batch));
                        self.renderer.push(&batch, colours.as_deref());
                        (upload, unfinished) = (upload + pushing.elapsed(), true);
                    }
                    Event::Finished(_) => traced = true,
                    _ => {}
                }
                if unfinished && taking.elapsed() > TAKING {
                    break;
                }
            }
            if unfinished {
                let started = Instant::now();
                unfinished = self.frame();
                drawing += started.elapsed();
                preview.get_or_insert(began.elapsed());
            } else if !traced {
                self.bell.recv()?;
            }
        }
        let finished = began.elapsed();
        Ok([preview.unwrap_or(finished), finished, upload, drawing].map(|time| time.as_secs_f64()))
    }

    /// The seconds and lines of the frame that moves, and the seconds until all lines are drawn.
    fn move_camera(&mut self) -> [f64; 3] {
        let mut camera = self.picture.view.camera;
        camera.pan(SIZE, Vec2::X);
        self.picture.view = camera.view(SIZE);
        let began = Instant::now();
        let mut unfinished = self.frame();
        let (moving, lines) = (began.elapsed(), self.renderer.usage().lines_drawn);
        while unfinished {
            unfinished = self.frame();
        }
        [moving.as_secs_f64(), lines as f64, began.elapsed().as_secs_f64()]
    }
}

/// Segments a second, when each is a whole cubic span, three pixels long, and in view. That is the
/// measure by which a card's own line drawing is quoted.
fn segment_rate(rasteriser: &mut dyn Rasteriser, look: Look) -> f64 {
    const SPANS: u32 = 16;
    const LINES: u32 = 120_000;
    const DRAWS: usize = 4;
    let camera = Camera { half_span: f64::from(SIZE.y) / 2.0, ..Camera::default() };
    let picture = Picture::new(camera.view(SIZE), 1.0, Style { look, ..Style::default() });
    let u = picture.uniforms(Contents::of(Workload::new(0, LINES.into())), picture.size());

    let knots = (0..LINES).flat_map(|line| {
        // Multiples of irrational numbers scatter neighbouring lines all over the picture.
        let scattered =
            (DVec3::new(2.0, 3.0, 5.0).map(f64::sqrt) * f64::from(line)).fract().as_vec3();
        let start = ((scattered.truncate() - 0.5) * (SIZE - 6.0 * SPANS as f32)).extend(0.0);
        let heading = Vec2::from_angle(scattered.z * std::f32::consts::TAU).extend(0.0);
        (0..=SPANS).map(move |knot| Knot::new(start + heading * (3 * knot) as f32, heading))
    });
    let record = |line| LineRecord {
        first_knot: line * (SPANS + 1),
        knots: SPANS + 1,
        source: 0,
        sink: 0,
        weight: 1.0,
    };
    let lines = (0..LINES).map(record).collect();
    let page = Page::Lines { lines, knots: knots.collect(), colours: Vec::new().into() };
    let mut pile = Pile::default();
    (0..DRAWS).for_each(|_| {
        pile.add(rasteriser, &page, Frame { centre: DVec3::ZERO, scale: 1.0 }, false)
    });

    let mut one_try = |_| {
        pile.rewind(rasteriser);
        rasteriser.clear(&u, &[]);
        rasteriser.wait();
        let began = Instant::now();
        pile.draw(rasteriser, &picture, &u, None);
        rasteriser.wait();
        [f64::from(LINES * SPANS) * DRAWS as f64 / began.elapsed().as_secs_f64()]
    };
    medians((0..=TRIES).map(&mut one_try).collect())[0]
}
