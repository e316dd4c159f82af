//! Pictures of any size, for export.

use std::ops::Range;

use compute::lines::Batch;
use compute::scene::{Frame, Scene};
use compute::workload::Workload;
use glam::UVec2;
use shaders::layout::Uniforms;

use super::exposure::Exposure;
use super::gpu::{Gpu, RenderError};
use super::grain::Grain;
use super::page::{Charges, Page};
use super::picture::{Contents, Picture};
use super::rasteriser::{self, Rasteriser};
use crate::view::Colour;

/// A larger picture is drawn in tiles.
const MOST_PIXELS: u64 = 1 << 24;
/// With its apron, this fits in the 128 MiB that every device can bind.
const TILE: UVec2 = UVec2::new(4096, 1024);
/// Lines in one launch: few enough that a weak card ends it before its watchdog does.
const LINES_A_LAUNCH: u32 = 1 << 16;

/// Draws batches as they come, and then gives out the picture's rows.
///
/// A picture that fits one canvas keeps no lines, so its memory doesn't grow with their number. A
/// larger one keeps them in host memory and draws them again for each tile.
pub struct Offscreen {
    rasteriser: Box<dyn Rasteriser>,
    picture: Picture,
    contents: Contents,
    /// The size of a tile, if there is more than one.
    tile: Option<UVec2>,
    /// What is still to be drawn: on the one canvas, or on every tile.
    waiting: Vec<(Page<'static>, Frame)>,
    /// The words a pixel for which the one canvas was cleared.
    cleared_words: Option<u32>,
    exposure: Option<Exposure>,
    /// The finished rows that were last drawn.
    band: (Range<u32>, Vec<u32>),
}

impl Offscreen {
    /// For the lines of this job. With no device, or one that the CPU beats, the CPU draws.
    pub fn new(gpu: Option<&Gpu>, picture: Picture, workload: Workload) -> Self {
        let (rasteriser, size) = (rasteriser::best(gpu), picture.size());
        let fits = size.as_u64vec2().element_product() <= MOST_PIXELS && rasteriser.holds(size);
        Self::with(rasteriser, picture, workload, (!fits).then_some(TILE))
    }

    pub(super) fn with(
        rasteriser: Box<dyn Rasteriser>,
        picture: Picture,
        workload: Workload,
        tile: Option<UVec2>,
    ) -> Self {
        Self {
            rasteriser,
            picture,
            contents: Contents::of(workload),
            tile,
            waiting: Vec::new(),
            cleared_words: None,
            exposure: None,
            band: Default::default(),
        }
    }

    /// Adds the scene's charges as impostors. This comes before any batch.
    pub fn set_charges(&mut self, scene: &Scene) {
        let Charges { pages, frame, spacing } = Charges::new(scene);
        self.contents.charge_spacing = Some(spacing);
        self.waiting.extend(pages.into_iter().map(|page| (page, frame)));
    }

    /// Adds a batch's lines. Either every batch has a colour for each knot, or none has.
    pub fn push(&mut self, batch: &Batch, colours: Option<&[Colour]>) {
        for page in Page::of_batch(batch, colours, Grain::of(&self.contents.workload), |_| true) {
            self.push_page(&page, batch.frame);
        }
    }

    pub(super) fn push_page(&mut self, page: &Page<'_>, frame: Frame) {
        self.contents.coloured |= page.has_colours();
        if self.tile.is_some() {
            self.waiting.push((page.detached(), frame));
        } else {
            let u = self.one_canvas();
            draw(&mut *self.rasteriser, &self.picture, &u, UVec2::ZERO, page, frame);
        }
    }

    /// Those rows of the picture, as premultiplied sRGB with no padding, once everything is pushed.
    /// Asking from top to bottom draws each tile once.
    pub fn rows(&mut self, rows: Range<u32>) -> Result<Vec<u8>, RenderError> {
        let size = self.picture.size();
        let rows = rows.start..rows.end.min(size.y);
        let mut bytes = Vec::with_capacity(rows.len() * size.x as usize * size_of::<u32>());
        for row in rows {
            if !self.band.0.contains(&row) {
                self.band = self.draw_band(row)?;
            }
            let start = (row - self.band.0.start) as usize * size.x as usize;
            bytes.extend_from_slice(bytemuck::cast_slice(&self.band.1[start..][..size.x as usize]));
        }
        Ok(bytes)
    }

    /// Clears the canvas the first time, when it is known what a pixel must hold.
    fn one_canvas(&mut self) -> Uniforms {
        let u = self.picture.uniforms(self.contents, self.picture.size());
        if self.cleared_words.replace(u.words) != Some(u.words) {
            self.rasteriser.clear(&u, &self.picture.highlighted());
        }
        u
    }

    /// Draws what is waiting on the tile of `picture` that starts at `origin`.
    fn draw_waiting(&mut self, picture: &Picture, origin: UVec2, size: UVec2) -> Uniforms {
        let u = if self.tile.is_some() {
            let u = picture.uniforms(self.contents, size);
            self.rasteriser.clear(&u, &picture.highlighted());
            u
        } else {
            self.one_canvas()
        };
        for (page, frame) in &self.waiting {
            draw(&mut *self.rasteriser, picture, &u, origin, page, *frame);
        }
        u
    }

    /// One exposure for every tile, metered on a copy of the picture that fits in one.
    fn exposure(&mut self) -> Result<Exposure, RenderError> {
        if let Some(exposure) = self.exposure {
            return Ok(exposure);
        }
        let size = self.picture.size();
        let area = |size: UVec2| size.as_vec2().element_product();
        let reduction = (area(size) / area(self.tile.unwrap_or(size))).sqrt().max(1.0);
        let small = Picture { scale: self.picture.scale / reduction, ..self.picture.clone() };
        let mut u = small.uniforms(self.contents, small.size());
        if Exposure::matters(&u) {
            u = self.draw_waiting(&small, UVec2::ZERO, small.size());
        }
        let exposure = Exposure::metered(&mut *self.rasteriser, &u)?.enlarged(reduction);
        Ok(*self.exposure.insert(exposure))
    }

    /// The row of tiles that holds `row`.
    fn draw_band(&mut self, row: u32) -> Result<(Range<u32>, Vec<u32>), RenderError> {
        let (picture, exposure) = (self.picture.clone(), self.exposure()?);
        let (size, apron) = (picture.size(), UVec2::splat(picture.apron(self.contents)));
        let tile = self.tile.unwrap_or(size);
        let top = row - row % tile.y;
        let rows = top..(top + tile.y).min(size.y);
        let mut band = vec![0; rows.len() * size.x as usize];
        for left in (0..size.x).step_by(tile.x as usize) {
            let (first, last) = (UVec2::new(left, top), (UVec2::new(left, top) + tile).min(size));
            let origin = first.saturating_sub(apron);
            let u = self.draw_waiting(&picture, origin, (last + apron).min(size) - origin);
            let image = self.rasteriser.read(&exposure.applied_to(&u))?;
            let (inset, width) = ((first - origin).as_usizevec2(), (last.x - left) as usize);
            let drawn = image.chunks(u.image_stride as usize).skip(inset.y);
            for (to, from) in band.chunks_mut(size.x as usize).zip(drawn) {
                to[left as usize..][..width].copy_from_slice(&from[inset.x..][..width]);
            }
        }
        Ok((rows, band))
    }
}

fn draw(
    rasteriser: &mut dyn Rasteriser,
    picture: &Picture,
    u: &Uniforms,
    origin: UVec2,
    page: &Page<'_>,
    frame: Frame,
) {
    // At most one page waits on the device, however far the tracer runs ahead of it.
    rasteriser.wait();
    let (id, pixel_from_local) = (rasteriser.store(page), picture.pixel_from_local(frame, origin));
    for first in (0..page.items()).step_by(LINES_A_LAUNCH as usize) {
        let count = (page.items() - first).min(LINES_A_LAUNCH);
        rasteriser.draw(&Uniforms { pixel_from_local, first, count, ..*u }, id);
    }
    rasteriser.free(id);
}
