//! One picture, from a request for lines to something that a writer can take.

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result};
use compute::field::Field;
use compute::lines::Batch;
use compute::run::{Event, Request, Seeds};
use glam::{UVec2, Vec2};

use super::raster::{Raster, unmultiply};
use super::{Exporter, Format, Options, Progress};
use crate::document::Document;
use crate::render::{Gpu, Offscreen, Picture, has_impostors, is_dense};
use crate::view::instruments::{self, Drawn, Readings};
use crate::view::{
    Bitmap, Camera, Colour, DisplayList, Group, Item, Layer, LineColours, Style, View, compose,
};

/// The longest side of an image of dense lines inside a vector figure, in pixels.
const LARGEST_INSET: f32 = 4096.0;
/// Fewer lines than this are drawn on the CPU before a graphics device would have opened.
const WORTH_OPENING_GPU: usize = 200_000;

pub(super) struct Figure {
    pub view: View,
    pub list: DisplayList,
    pub background: Colour,
    size: UVec2,
    /// Lines and charges that are too many for the list, or have a look that it cannot give.
    dense: Option<Offscreen>,
}

/// A run's field, and its lines if they are few.
#[derive(Clone)]
pub(super) struct Traced {
    field: Arc<Field>,
    batches: Arc<[Batch]>,
}

impl Exporter<'_> {
    pub(super) fn figure(
        &mut self,
        document: &Document,
        request: &Request,
        options: &Options,
        format: Format,
    ) -> Result<Figure> {
        let (mut canvas, pixels) = (options.canvas(), options.pixels().as_vec2());
        let mut scale = pixels.x / canvas.x;
        if format == Format::Png {
            canvas = pixels / scale;
        } else {
            scale = scale.max(2.5).min(LARGEST_INSET / canvas.max_element());
        }
        let view = document
            .camera
            .unwrap_or_else(|| Camera::framing(&document.scene, canvas))
            .view(canvas);
        let picture = Picture::new(view, scale, document.style);
        let (Traced { field, batches }, dense) = self.trace(document, request, &picture)?;

        // Maps are smooth, and need far fewer samples than a large figure has pixels.
        let step = (3.0 / scale).clamp(1.2, 2.5).max(canvas.max_element() / 1200.0);
        let mut list =
            compose::of_field_in(document, &view, &field, compose::Detail { step, fitted: true });
        list.append(compose::quick(document, &view));
        list.append(compose::of_lines(document, &view, &field, &batches));
        let lines =
            Drawn { batches: &batches, is_complete: dense.is_none() || !batches.is_empty() };
        let readings = Readings::take(&document.instruments, &field);
        list.append(instruments::draw(document, &view, &readings, lines));
        if dense.is_none() {
            list.append(compose::strokes(document, &view, &field, &batches));
        }
        let background =
            if options.transparent { Colour::CLEAR } else { document.style.palette().background };
        Ok(Figure { view, list, background, size: picture.size(), dense })
    }

    /// Keeps few lines, and streams many into an image, so that any number fits in memory.
    fn trace(
        &mut self,
        document: &Document,
        request: &Request,
        picture: &Picture,
    ) -> Result<(Traced, Option<Offscreen>)> {
        let crowded = has_impostors(document);
        let listed = |lines| !crowded && !is_dense(&picture.style, lines);
        let mut request = request.clone();
        if !document.layers.lines {
            request.seeds = Seeds::Given(Arc::new([]));
        }
        if let Some((_, traced)) = self.kept.as_ref().filter(|kept| listed(0) && kept.0 == request)
        {
            return Ok((traced.clone(), None));
        }
        let (mut field, mut kept, mut dense) = (None, None, None);
        self.runner.run(&request, self.cancel, |event| {
            (self.progress)(Progress::Tracing(&event));
            match event {
                Event::Started(started) => {
                    let lines = started.seeds.len();
                    kept = (!is_dense(&Style::default(), lines)).then(Vec::new);
                    if !listed(lines) {
                        let gpu = (lines >= WORTH_OPENING_GPU)
                            .then(|| self.gpu.get_or_insert_with(|| Gpu::headless().ok()).as_ref());
                        let mut picture = picture.clone();
                        picture.highlight_among(
                            lines,
                            document.instruments.follow.source(&document.scene),
                        );
                        let mut offscreen =
                            Offscreen::new(gpu.flatten(), picture, started.workload);
                        if crowded {
                            offscreen.set_charges(&document.scene);
                        }
                        dense = Some((offscreen, LineColours::new(document, &started.field)));
                    }
                    field = Some(Arc::clone(&started.field));
                }
                Event::Batch(batch) => {
                    if let Some((offscreen, colours)) = &mut dense {
                        offscreen.push(&batch, colours.of_knots(&batch).as_deref());
                    }
                    kept.iter_mut().for_each(|kept| kept.push(batch.detached()));
                }
                _ => {}
            }
        })?;
        let (field, few) = (field.context("tracing never started")?, kept.is_some());
        let traced = Traced { field, batches: kept.unwrap_or_default().into() };
        self.kept = few.then(|| (request, traced.clone()));
        Ok((traced, dense.map(|(offscreen, _)| offscreen)))
    }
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
        let bitmap =
            Arc::new(Bitmap { width, height, pixels: bytemuck::pod_collect_to_vec(&rgba) });
        self.list.push_at_depth(
            Layer::Lines,
            f32::INFINITY,
            Item::Image { bitmap, min: Vec2::ZERO, max: self.view.size },
        );
        Ok(Some(format!(
            "the lines are a {width}×{height} image inside the figure, since vectors cannot hold so many lines or charges, or that look"
        )))
    }
}
