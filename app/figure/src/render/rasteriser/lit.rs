//! Draws lit pictures with the compute shaders. The geometry stays on the device while the view turns.
//!
//! Nobody knows how many fragments a picture has until it is drawn. So rows that wanted more than
//! there was room for are drawn again, with a larger buffer or else in smaller bands.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::cast_slice;
use shaders::Stage;
use shaders::layout::WORKGROUP;
use shaders::lit::records::{
    Anchor, Fragment, LitUniforms, PIECES, Point, Records, SAMPLE_WORDS, STATUS_FRAGMENTS,
    STATUS_QUEUES, STATUS_TOO_DEEP, Shape,
};
use shaders::lit::{Camera, Corner, Primitives};
use wgpu::Buffer;

use crate::render::device::{Device, WORD, image_stride};
use crate::render::solids::{Drawing, Solids};

pub const STAGES: [Stage; 4] =
    [Stage::LitVertices, Stage::LitShapes, Stage::LitQueued, Stage::LitBlend];
/// The budget over this is the most for a band's samples, and again for its fragments. The geometry
/// may have what is left.
const BAND_DIVISOR: u64 = 6;
/// Enough to fill the largest GPUs.
const QUEUE_WORKGROUPS: u32 = 4096;
/// The buffer of fragments grows by this much more than was wanted, since the view will turn.
const HEADROOM: f64 = 1.3;
const FRAGMENT: u64 = size_of::<Fragment>() as u64;

pub struct LitShaders {
    budget_bytes: u64,
    parts: Vec<Part>,
    queue: Buffer,
    samples: Buffer,
    fragments: Buffer,
    status: Buffer,
    /// Premultiplied sRGB, and [`shaders::layout::Uniforms::has_occluders`]'s words.
    pub image: Buffer,
    pub occluders: Buffer,
    /// What those two were last asked to hold, and whether they do.
    drawn: Option<(Drawing, bool)>,
    /// The fragments for each sample, in the last picture's fullest band.
    depth_complexity: f64,
}

struct Part {
    source: Arc<Primitives>,
    anchor: Anchor,
    points: Buffer,
    styles: Buffer,
    corners: Buffer,
    shapes: Buffer,
    /// Of points, styles and shapes.
    counts: [u32; 3],
}

impl Part {
    fn new(device: &Device, source: &Arc<Primitives>, anchor: Anchor) -> Self {
        let Records { points, shapes, styles } = Records::new(source, anchor);
        let counts = [points.len(), styles.len(), shapes.len()].map(|count| count as u32);
        let corners = device.storage("corners", (points.len() * size_of::<Corner>()) as u64);
        let [points, styles, shapes] = device.upload([
            ("points", cast_slice(&points)),
            ("styles", cast_slice(&styles)),
            ("shapes", cast_slice(&shapes)),
        ]);
        Self { source: Arc::clone(source), anchor, points, styles, corners, shapes, counts }
    }

    /// Its points, corners, shapes and share of the queue, before it is made.
    fn buffer_bytes(source: &Primitives) -> [u64; 4] {
        let [points, shapes] = Records::counts(source).map(|count| count as u64);
        let [point, corner, shape] =
            [size_of::<Point>(), size_of::<Corner>(), size_of::<Shape>()].map(|it| it as u64);
        [points * point, points * corner, shapes * shape, shapes * u64::from(PIECES) * WORD]
    }
}

impl LitShaders {
    pub fn new(device: &Device, budget_bytes: u64) -> Self {
        let [queue, samples, status, image, occluders] =
            std::array::from_fn(|_| device.storage("empty", 0));
        Self {
            budget_bytes,
            parts: Vec::new(),
            queue,
            samples,
            fragments: device.storage("fragments", FRAGMENT),
            status,
            image,
            occluders,
            drawn: None,
            depth_complexity: 0.0,
        }
    }

    pub fn bytes(&self) -> u64 {
        let Self { queue, samples, fragments, status, image, occluders, .. } = self;
        let parts =
            self.parts.iter().flat_map(|it| [&it.points, &it.styles, &it.corners, &it.shapes]);
        parts.chain([queue, samples, fragments, status, image, occluders]).map(Buffer::size).sum()
    }

    /// Fills the image and the occluders. Returns `false` if the picture is beyond the budget or the
    /// device, which leaves it to the CPU.
    pub fn draw(&mut self, device: &Device, drawing: &Drawing) -> bool {
        if self.drawn.as_ref().is_none_or(|(drawn, _)| drawn != drawing) {
            let is_drawn = !device.has_failed()
                && self.store(device, &drawing.solids, &drawing.camera)
                && self.draw_bands(device, drawing).is_some();
            self.drawn = Some((drawing.clone(), is_drawn));
        }
        self.drawn.as_ref().is_some_and(|(_, is_drawn)| *is_drawn)
    }

    fn band_bytes(&self, device: &Device) -> u64 {
        (self.budget_bytes / BAND_DIVISOR).min(device.max_buffer_bytes())
    }

    /// Uploads the parts that are new, and drops those that are gone. Returns whether all fit.
    fn store(&mut self, device: &Device, solids: &Solids, camera: &Camera) -> bool {
        let is_of = |part: &Part, source| Arc::ptr_eq(&part.source, source);
        let mut old = std::mem::take(&mut self.parts);
        old.retain(|part| part.anchor.serves(camera) && solids.0.iter().any(|it| is_of(part, it)));

        let pixels = camera.pixels();
        let image = u64::from(image_stride(pixels.x)) * u64::from(pixels.y) * WORD;
        let parts: Vec<_> = solids.0.iter().map(|source| Part::buffer_bytes(source)).collect();
        let buffers = || parts.iter().flatten().copied().chain([image; 2]);
        if buffers().any(|bytes| bytes > device.max_buffer_bytes())
            || buffers().sum::<u64>() + 2 * self.band_bytes(device) > self.budget_bytes
        {
            return false;
        }
        for source in &solids.0 {
            let kept = old.iter().position(|part| is_of(part, source)).map(|k| old.swap_remove(k));
            self.parts.push(kept.unwrap_or_else(|| Part::new(device, source, Anchor::of(camera))));
        }
        let queue = parts.iter().map(|[.., queue]| *queue).max().unwrap_or(0);
        let status = u64::from(STATUS_QUEUES) + 4 * parts.len() as u64;
        device.resize(&mut self.queue, "queue", queue);
        device.resize(&mut self.status, "status", status * WORD);
        device.resize(&mut self.image, "lit image", image);
        device.resize(
            &mut self.occluders,
            "occluders",
            pixels.as_u64vec2().element_product() * WORD,
        );
        true
    }

    fn draw_bands(&mut self, device: &Device, drawing: &Drawing) -> Option<()> {
        let (size, band_bytes) = (drawing.camera.pixels(), self.band_bytes(device));
        let row_samples = u64::from(size.x * drawing.samples.pow(2));
        let (mut top, mut fullest) = (0, 0.0);
        while top < size.y {
            let sample_bytes = (self.depth_complexity * HEADROOM * FRAGMENT as f64)
                .max((u64::from(SAMPLE_WORDS) * WORD) as f64);
            let max_rows = (band_bytes as f64 / sample_bytes) as u64 / row_samples;
            let Some(max_rows) = Some(max_rows).filter(|rows| *rows > 0) else {
                self.depth_complexity = 0.0;
                return None;
            };
            let rows = top..top + max_rows.min((size.y - top).into()) as u32;
            let samples = row_samples * rows.len() as u64;
            if self.samples.size() < samples * u64::from(SAMPLE_WORDS) * WORD {
                self.samples = device.storage("samples", samples * u64::from(SAMPLE_WORDS) * WORD);
            }
            // The first is the end of every list.
            let wanted = u64::from(self.draw_band(device, drawing, rows.clone())?) + 1;
            fullest = f64::max(fullest, wanted as f64 / samples as f64);
            self.depth_complexity = self.depth_complexity.max(fullest);
            if wanted * FRAGMENT <= self.fragments.size() {
                top = rows.end;
            } else {
                let room = ((wanted as f64 * HEADROOM) as u64).min(band_bytes / FRAGMENT);
                device.resize(&mut self.fragments, "fragments", room * FRAGMENT);
            }
        }
        self.depth_complexity = fullest;
        Some(())
    }

    /// Returns how many fragments it wanted, unless a list was too long to sort.
    fn draw_band(&self, device: &Device, drawing: &Drawing, rows: Range<u32>) -> Option<u32> {
        let Self { queue, samples, fragments, status, image, occluders, .. } = self;
        let (camera, width) = (&drawing.camera, drawing.camera.pixels().x);
        let (pixels, image_stride) = (width * rows.len() as u32, image_stride(width));
        let u = LitUniforms::new(&drawing.solids.parts(), camera, rows, drawing.samples);
        let sample_bytes = u64::from(u.size.element_product() * SAMPLE_WORDS) * WORD;
        let mut commands = device.commands();
        commands.encoder().clear_buffer(samples, 0, Some(sample_bytes));
        commands.encoder().clear_buffer(status, 0, None);
        let mut queues = 0..;
        for is_depth_pass in [1, 0] {
            let mut first_line = 0;
            let parts = self.parts.iter().filter(|part| part.counts[2] > 0);
            for (part, index) in parts.zip(&mut queues) {
                let Part { points, styles, corners, shapes, counts, .. } = part;
                let u = LitUniforms { is_depth_pass, queue: index, ..u };
                let u = u.for_part(camera, part.anchor, first_line);
                if is_depth_pass == 1 {
                    commands.dispatch(
                        Stage::LitVertices,
                        &u,
                        &[points, styles, corners],
                        counts[0],
                    );
                }
                let buffers = [points, styles, corners, shapes, queue, samples, fragments, status];
                commands.dispatch(Stage::LitShapes, &u, &buffers, counts[2]);
                commands.dispatch(Stage::LitQueued, &u, &buffers, QUEUE_WORKGROUPS * WORKGROUP);
                first_line += counts[1];
            }
        }
        let buffers = [samples, fragments, status, image, occluders];
        commands.dispatch(Stage::LitBlend, &LitUniforms { image_stride, ..u }, &buffers, pixels);
        drop(commands);
        let status = device.download(status).ok()?;
        (status[STATUS_TOO_DEEP as usize] == 0).then_some(status[STATUS_FRAGMENTS as usize])
    }
}
