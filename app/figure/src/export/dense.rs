//! Lines that are too many for a display list, rasterised as they are traced.
//!
//! Memory does not grow with their number. What one pass over them cannot give, such as another
//! band of a very large picture, comes from the exporter's cache, or else from tracing again.

use std::ops::Range;

use anyhow::{Context, Result};
use compute::platform::IS_BROWSER;
use compute::run::{Request, Seeds};
use document::Document;

use super::exporter::{Exporter, Traced};
use super::writers::png;
use crate::layers::{LineColours, space};
use crate::render::{
    Exposure, Gpu, Offscreen, OffscreenInput, RenderSettings, Solids, has_impostors, is_dense,
};

/// The pixels that are drawn in one pass.
const MAX_PIXELS: u32 = 1 << 24;
/// A larger picture takes its exposure from a copy of this size.
const EXPOSURE_PIXELS: f32 = (1 << 22) as f32;
/// Fewer lines than this are drawn on the CPU before a graphics device would have opened.
pub(super) const MIN_LINES_FOR_GPU: usize = 200_000;

/// Lines and charges that are too many for a display list, or have a look that it cannot give.
pub(super) struct DenseLines {
    document: Document,
    request: Request,
    settings: RenderSettings,
    exposure: Option<Exposure>,
    /// The rows that were last drawn, as premultiplied sRGB.
    rows: Range<u32>,
    pixels: Vec<u8>,
}

impl DenseLines {
    /// Has the lines drawn again, if these solids hide any.
    pub fn hide_behind(&mut self, solids: &Solids) {
        if solids.hide_lines() {
            (self.settings.solids, self.rows) = (Some(solids.clone()), 0..0);
        }
    }

    /// The pixels from `row` on, which must have been drawn.
    pub fn pixels_from(&self, row: u32) -> &[u8] {
        &self.pixels[(row - self.rows.start) as usize * self.settings.size().x as usize * 4..]
    }
}

/// Some rows of a picture, and the exposure that they have.
type Band = (Vec<u8>, Exposure);

impl Exporter<'_> {
    pub(super) fn trace(
        &mut self,
        document: &Document,
        request: &Request,
        settings: &RenderSettings,
    ) -> Result<(Traced, Option<DenseLines>)> {
        let mut request = request.clone();
        if !document.layers.lines {
            request.seeds = Seeds::given([]);
        }
        let (document, size) = (document.clone(), settings.size());
        let (rows, pixels, settings) = (0..0, Vec::new(), settings.clone());
        let mut dense = DenseLines { document, request, settings, exposure: None, rows, pixels };
        let fits = size.element_product() <= MAX_PIXELS;
        // Solids follow from the field, so the lines that they hide take a second pass.
        self.will_reuse |= !fits || space::may_hide_lines(&dense.document, &dense.settings.view);

        let reduction =
            if fits { 1.0 } else { (size.element_product() as f32 / EXPOSURE_PIXELS).sqrt() };
        let first =
            RenderSettings { scale: dense.settings.scale / reduction, ..dense.settings.clone() };
        let (traced, band) = self.draw(&dense, &first, 0..first.size().y)?;
        let Some((pixels, exposure)) = band else { return Ok((traced, None)) };
        dense.exposure = Some(exposure.enlarged(reduction));
        if fits {
            (dense.rows, dense.pixels) = (0..size.y, pixels);
        }
        Ok((traced, Some(dense)))
    }

    /// Makes sure that these rows are drawn. Going from top to bottom draws each row once.
    pub(super) fn draw_rows(&mut self, dense: &mut DenseLines, rows: Range<u32>) -> Result<()> {
        if dense.rows.start <= rows.start && rows.end <= dense.rows.end {
            return Ok(());
        }
        let size = dense.settings.size();
        let at_once = (MAX_PIXELS / size.x / png::BAND).max(1) * png::BAND;
        (dense.rows, dense.pixels) = (rows.start..rows.start, Vec::new());
        while dense.rows.end < rows.end {
            let next = dense.rows.end..(dense.rows.end + at_once).min(size.y);
            dense.rows.end = next.end;
            let (mut pixels, _) = self.draw(dense, &dense.settings, next)?.1.context("no lines")?;
            dense.pixels.append(&mut pixels);
        }
        Ok(())
    }

    /// One pass over the lines, which draws them if they turn out to be dense.
    fn draw(
        &mut self,
        dense: &DenseLines,
        settings: &RenderSettings,
        rows: Range<u32>,
    ) -> Result<(Traced, Option<Band>)> {
        let (document, mut gpu, mut drawing) = (&dense.document, self.gpu.take(), None);
        let traced =
            self.each_batch(&dense.request, |traced, batch| match (batch, &mut drawing) {
                (None, _) if has_impostors(document) || is_dense(&settings.style, traced.seeds) => {
                    let gpu = (traced.seeds >= MIN_LINES_FOR_GPU && !IS_BROWSER)
                        .then(|| gpu.get_or_insert_with(|| Gpu::headless().ok()).as_ref());
                    drawing = Some(begin(gpu.flatten(), document, traced, settings, rows.clone()));
                }
                (Some(batch), Some((offscreen, colours))) => {
                    offscreen.push(batch, colours.of_knots(batch).as_deref());
                }
                _ => {}
            })?;
        self.gpu = gpu;
        match drawing.map(|(offscreen, _)| offscreen.finish(dense.exposure)).transpose() {
            Ok(band) => Ok((traced, band)),
            // Only a GPU can fail, so the second try is the last.
            Err(error) => {
                self.warnings.push(format!("the CPU drew the lines, since {error}"));
                self.gpu = Some(None);
                self.draw(dense, settings, rows)
            }
        }
    }
}

fn begin(
    gpu: Option<&Gpu>,
    document: &Document,
    traced: &Traced,
    settings: &RenderSettings,
    rows: Range<u32>,
) -> (Offscreen, LineColours) {
    let (mut settings, colours) = (settings.clone(), LineColours::new(document, &traced.field));
    let followed = document.instruments.follow.source(&document.scene);
    settings.highlight_sources(&document.scene, traced.seeds, followed);
    let input = OffscreenInput {
        workload: traced.workload,
        coloured: colours.vary(),
        charges: has_impostors(document).then_some(&document.scene),
    };
    (Offscreen::new(gpu, settings, rows, input), colours)
}
