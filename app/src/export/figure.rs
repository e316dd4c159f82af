//! One picture, from a request for lines to something that a writer can take.

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result};
use compute::field::Field;
use compute::lines::Batch;
use compute::run::{Event, Request};
use glam::{UVec2, Vec2};

use super::raster::{Raster, unmultiply};
use super::{Exporter, Format, Options, Progress};
use crate::document::Document;
use crate::render::{DENSE_LINES, Gpu, Look, Offscreen};
use crate::view::{Bitmap, Camera, Colour, DisplayList, Group, Item, Layer, LineColours, MOST_GLYPHS, View, compose};

/// The longest side of an image of dense lines inside a vector figure, in pixels.
const LARGEST_INSET: f32 = 4096.0;
/// Fewer lines than this are drawn on the CPU before a graphics device would have opened.
const WORTH_OPENING_GPU: usize = 100_000;

pub(super) struct Figure {
    pub view: View,
    pub list: DisplayList,
    pub background: Colour,
    size: UVec2,
    /// Lines and charges that are too many for the list, or have a look that it cannot give.
    dense: Option<Offscreen>,
}

/// Where a run's batches go.
#[derive(Default)]
struct Catch {
    field: Option<Arc<Field>>,
    few: bool,
    kept: Vec<Batch>,
    dense: Option<Offscreen>,
}

impl Exporter<'_> {
    pub(super) fn figure(&mut self, document: &Document, request: &Request, options: &Options, format: Format) -> Result<Figure> {
        let canvas = options.canvas();
        let view = document.camera.unwrap_or_else(|| Camera::framing(&document.scene, canvas)).view(canvas);
        let mut size = options.pixels();
        if format != Format::Png {
            let scale = (size.x as f32 / canvas.x).max(2.5).min(LARGEST_INSET / canvas.max_element());
            size = (canvas * scale).round().as_uvec2();
        }
        let (field, batches, dense) = self.trace(document, request, &view, size)?;

        // Maps are smooth, and need far fewer samples than a large figure has pixels.
        let step = (3.0 * canvas.x / size.x as f32).clamp(1.0, 2.5).max(canvas.max_element() / 1200.0);
        let mut list = compose::of_field_at(document, &view, &field, step);
        list.append(compose::quick(document, &view));
        list.append(compose::of_lines(document, &view, &field, &batches));
        if dense.is_none() {
            list.append(compose::strokes(document, &view, &field, &batches));
        }
        let background = if options.transparent { Colour::CLEAR } else { document.style.palette().background };
        Ok(Figure { view, list, background, size, dense })
    }

    /// Keeps few lines, and streams many into an image, so that any number fits in memory.
    fn trace(&mut self, document: &Document, request: &Request, view: &View, size: UVec2) -> Result<(Arc<Field>, Arc<[Batch]>, Option<Offscreen>)> {
        let listed = matches!(document.style.look, Look::Auto | Look::Ink) && document.scene.charges.len() <= MOST_GLYPHS;
        let mut request = request.clone();
        if !document.layers.lines {
            request.seeds = compute::run::Seeds::Given(Arc::new([]));
        }
        if let Some((_, field, batches)) = self.kept.as_ref().filter(|kept| listed && kept.0 == request) {
            return Ok((Arc::clone(field), Arc::clone(batches), None));
        }
        let (mut catch, mut colours) = (Catch::default(), None);
        self.runner.run(&request, self.cancel, |event| {
            (self.progress)(Progress::Tracing(&event));
            match event {
                Event::Started(started) => {
                    let lines = started.seeds.len();
                    catch.few = lines <= DENSE_LINES;
                    if !(listed && catch.few) {
                        let gpu = (lines >= WORTH_OPENING_GPU).then(|| self.gpu.get_or_insert_with(|| Gpu::headless().ok()).as_ref());
                        catch.dense = Some(offscreen(gpu.flatten(), document, &started.field, view, size, lines));
                        colours = Some(LineColours::new(document, &started.field));
                    }
                    catch.field = Some(Arc::clone(&started.field));
                }
                Event::Batch(batch) => {
                    if let Some((dense, colours)) = catch.dense.as_mut().zip(colours.as_ref()) {
                        dense.push(&batch, colours.of_knots(&batch).as_deref());
                    }
                    catch.kept.extend(catch.few.then(|| batch.detached()));
                }
                _ => {}
            }
        })?;
        let (field, batches) = (catch.field.context("tracing never started")?, Arc::from(catch.kept));
        self.kept = catch.few.then(|| (request, Arc::clone(&field), Arc::clone(&batches)));
        Ok((field, batches, catch.dense))
    }
}

fn offscreen(gpu: Option<&Gpu>, document: &Document, field: &Field, view: &View, size: UVec2, lines: usize) -> Offscreen {
    let pen = document.style.pen(lines, size.x as f32 / view.size.x);
    let mut offscreen = Offscreen::new(gpu, view.lens(size), pen, lines);
    if document.layers.charges && document.scene.charges.len() > MOST_GLYPHS {
        offscreen.set_charges(field.scene());
    }
    offscreen
}

impl Figure {
    pub fn groups(&self) -> Vec<Group<'_>> {
        self.list.groups(self.view.is_orbit())
    }

    pub fn is_dense(&self) -> bool {
        self.dense.is_some()
    }

    pub fn raster(&self) -> Raster {
        Raster::new(&self.groups(), self.view.size, self.size, self.background)
    }

    /// Straight RGBA.
    pub fn rows(&mut self, raster: &Raster, rows: Range<u32>) -> Result<Vec<u8>> {
        let lines = self.dense.as_mut().map(|dense| dense.rows(rows.clone())).transpose()?;
        Ok(raster.rows(rows, lines.as_deref()))
    }

    pub fn whole(&mut self) -> Result<Vec<u8>> {
        self.rows(&self.raster(), 0..self.size.y)
    }

    /// Puts dense lines into the list as an image, and says so.
    pub fn flatten_dense_lines(&mut self) -> Result<Option<String>> {
        let Some(mut dense) = self.dense.take() else { return Ok(None) };
        let UVec2 { x: width, y: height } = self.size;
        let mut rgba = dense.rows(0..height)?;
        unmultiply(&mut rgba);
        let bitmap = Arc::new(Bitmap { width, height, pixels: bytemuck::pod_collect_to_vec(&rgba) });
        self.list.push_at_depth(Layer::Lines, f32::INFINITY, Item::Image { bitmap, min: Vec2::ZERO, max: self.view.size });
        Ok(Some(format!(
            "the lines are a {width}×{height} image inside the figure: they are vectors up to {DENSE_LINES} lines and {MOST_GLYPHS} charges, in the `auto` and `ink` looks"
        )))
    }
}
