//! Pictures for export, drawn as their lines arrive. No line is kept.

use std::ops::Range;

use compute::lines::Batch;
use compute::scene::{Frame, Scene};
use compute::workload::Workload;
use glam::UVec2;
use shaders::layout::Uniforms;

use super::exposure::Exposure;
use super::gpu::{Gpu, RenderError};
use super::line_weights::LineWeights;
use super::page::{Charges, Page};
use super::rasteriser::{self, Rasteriser};
use super::settings::{Contents, RenderSettings};
use crate::canvas::Colour;

/// Few enough that a slow GPU finishes before its watchdog times out.
const LINES_PER_DISPATCH: u32 = 1 << 16;

/// What is going to be drawn.
#[derive(Clone, Copy)]
pub struct OffscreenInput<'a> {
    pub workload: Workload,
    /// Whether every batch comes with a colour for each knot.
    pub coloured: bool,
    /// The scene whose charges are drawn as impostors, if any are.
    pub charges: Option<&'a Scene>,
}

/// Some whole rows of a picture.
pub struct Offscreen {
    rasteriser: Box<dyn Rasteriser>,
    settings: RenderSettings,
    weights: LineWeights,
    u: Uniforms,
    rows: Range<u32>,
    /// The canvas's first row. It starts above `rows`, since halos and occlusion read neighbouring
    /// rows.
    top: u32,
}

impl Offscreen {
    /// With no device, or one that the CPU beats or that cannot hold the rows, the CPU draws.
    pub fn new(
        gpu: Option<&Gpu>,
        settings: RenderSettings,
        rows: Range<u32>,
        input: OffscreenInput,
    ) -> Self {
        let OffscreenInput { workload, coloured, charges } = input;
        let charges = charges.map(|scene| (scene, Charges::new(scene)));
        let charge_spacing = charges.as_ref().map(|(_, charges)| charges.spacing);
        let contents = Contents { workload, coloured, charge_spacing };
        let (size, apron) = (settings.size(), settings.apron(contents));
        let top = rows.start.saturating_sub(apron);
        let u = settings.uniforms(contents, size.with_y((rows.end + apron).min(size.y) - top));
        let mut rasteriser = Some(rasteriser::best(gpu))
            .filter(|best| best.can_hold(u.size))
            .unwrap_or_else(|| rasteriser::best(None));
        rasteriser.clear(&u, &settings.highlight);
        if settings.solids.is_some() {
            rasteriser.set_occluders(&u, &settings.occluders(top..top + u.size.y));
        }
        let weights = LineWeights::of(&workload);
        let mut offscreen = Self { rasteriser, settings, weights, u, rows, top };
        if let Some((scene, charges)) = charges {
            charges.pages(scene).iter().for_each(|page| offscreen.draw(page, charges.frame));
        }
        offscreen
    }

    pub fn push(&mut self, batch: &Batch, colours: Option<&[Colour]>) {
        for page in Page::of_batch(batch, colours, self.weights, |_| true) {
            self.draw(&page, batch.frame);
        }
    }

    pub(super) fn draw(&mut self, page: &Page<'_>, frame: Frame) {
        // At most one page waits on the device, however far the tracer runs ahead of it.
        self.rasteriser.wait();
        let id = self.rasteriser.store(page);
        let pixel_from_local = self.settings.pixel_from_local(frame, UVec2::new(0, self.top));
        for first in (0..page.items()).step_by(LINES_PER_DISPATCH as usize) {
            let count = (page.items() - first).min(LINES_PER_DISPATCH);
            self.rasteriser.draw(&Uniforms { pixel_from_local, first, count, ..self.u }, id);
        }
        self.rasteriser.free(id);
    }

    /// The rows as premultiplied sRGB, with the exposure that is given or else with their own.
    pub fn finish(mut self, given: Option<Exposure>) -> Result<(Vec<u8>, Exposure), RenderError> {
        let exposure =
            given.map_or_else(|| Exposure::measure(&mut *self.rasteriser, &self.u), Ok)?;
        let image = self.rasteriser.read(&exposure.applied_to(&self.u))?;
        let rows = image.chunks(self.u.image_stride as usize);
        let wanted = rows.skip((self.rows.start - self.top) as usize).take(self.rows.len());
        let bytes = wanted.map(|row| bytemuck::cast_slice(&row[..self.u.size.x as usize]));
        Ok((bytes.collect::<Vec<&[u8]>>().concat(), exposure))
    }
}
