//! One picture, from a request for lines to something that a writer can take.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use compute::analysis::Effort;
use compute::run::{Cancel, Request, Runner, Seeds};
use document::formats::FigureFormat;
use document::plot::Plot;
use document::{Document, output};
use glam::{UVec2, Vec2};

use super::dense::DenseLines;
use super::exporter::Exporter;
use super::lit::Lit;
use super::options::Options;
use super::raster::{Raster, unpremultiply};
use super::writers::drawing::Drawing;
use super::writers::{pdf, png, svg};
use crate::canvas::{Bitmap, Colour, DisplayList, Group, Item, Layer, Palette, View};
use crate::layers::compose;
use crate::layers::instruments::{self, DrawnLines, Readings};
use crate::layers::placement::{self, Surroundings};
use crate::render::RenderSettings;

/// The longest side of an image of dense lines inside a vector figure, in pixels.
const MAX_IMAGE_SIDE: f32 = 4096.0;

pub(super) struct Figure {
    pub view: View,
    pub list: DisplayList,
    pub background: Colour,
    pub dense: Option<DenseLines>,
    pub lit: Option<Lit>,
    size: UVec2,
}

/// Traces `document` and writes it in the format that `path`'s extension names. Returns warnings
/// for the user, such as that a map had to be embedded as an image.
pub fn save(path: impl AsRef<Path>, document: &Document, options: &Options) -> Result<Vec<String>> {
    let (path, request) = (path.as_ref(), document.request());
    Exporter::new(&mut Runner::new(), &Cancel::new(), &mut |_| ())
        .save(path, document, &request, options)
}

impl Exporter<'_> {
    /// Writes a figure in the format that `path`'s extension names, and returns warnings.
    pub fn save(
        &mut self,
        path: &Path,
        document: &Document,
        request: &Request,
        options: &Options,
    ) -> Result<Vec<String>> {
        // The window fixes these when it opens a scene, and must give the same file.
        let (document, request) = (&mut document.clone(), &mut request.clone());
        document.camera = Some(document.camera_for(options.size.shape()));
        document.seeding.resolve_spacing(&document.scene);
        if let Seeds::Automatic(seeding) = &mut request.seeds {
            seeding.slice_spacing = seeding.slice_spacing.or(document.seeding.slice_spacing);
        }
        let figure = |this: &mut Self, format| this.figure(document, request, options, format);
        self.write(path, document, request, options, figure)
    }

    /// As [`Self::save`], with any figure that is made from `document`.
    pub(super) fn write(
        &mut self,
        path: &Path,
        document: &Document,
        request: &Request,
        options: &Options,
        figure: impl FnOnce(&mut Self, FigureFormat) -> Result<Figure>,
    ) -> Result<Vec<String>> {
        let format = FigureFormat::of(path)?;
        options.validate()?;
        let scene = self.scene_to_embed(document, request);
        output::write(path, |out| {
            let mut figure = figure(self, format)?;
            self.warnings.extend(text_warnings(&figure.groups()));
            let write_vectors = match format {
                FigureFormat::Svg => svg::write,
                FigureFormat::Pdf => pdf::write,
                FigureFormat::Png => {
                    let (raster, height) = (figure.raster(), f64::from(options.pixels().y));
                    return png::write(out, options, scene.as_deref(), |rows| {
                        self.report(f64::from(rows.start) / height)?;
                        self.prepare_rows(&mut figure, rows.clone())?;
                        Ok(figure.rows(&raster, rows))
                    });
                }
            };
            self.flatten(&mut figure)?;
            if figure.list.items(Layer::Map).any(|item| matches!(item, Item::Image { .. })) {
                self.warnings.push("the map is an image inside the figure".to_owned());
            }
            let drawing = Drawing {
                groups: figure.groups(),
                inset: None,
                options,
                background: figure.background,
                title: &document.title,
                description: &document.description,
                scene: scene.as_deref(),
            };
            write_vectors(out, &drawing)
        })?;
        Ok(std::mem::take(&mut self.warnings))
    }

    /// The figure in memory.
    pub fn pixels(
        &mut self,
        document: &Document,
        request: &Request,
        options: &Options,
    ) -> Result<Bitmap> {
        options.validate()?;
        let [width, height] = options.pixels().to_array();
        let mut figure = self.figure(document, request, options, FigureFormat::Png)?;
        self.prepare_rows(&mut figure, 0..height)?;
        Ok(Bitmap { width, height, pixels: bytemuck::pod_collect_to_vec(&figure.whole()) })
    }

    pub(super) fn figure(
        &mut self,
        document: &Document,
        request: &Request,
        options: &Options,
        format: FigureFormat,
    ) -> Result<Figure> {
        let sweep = self.sweep_plot(document, request)?;
        self.figure_with(document, sweep.as_deref(), request, options, format)
    }

    /// With this plot of a sweep.
    pub(super) fn figure_with(
        &mut self,
        document: &Document,
        sweep: Option<&Plot>,
        request: &Request,
        options: &Options,
        format: FigureFormat,
    ) -> Result<Figure> {
        let (mut canvas, pixels) = (options.canvas(), options.pixels().as_vec2());
        let mut scale = pixels.x / canvas.x;
        match format {
            FigureFormat::Png => canvas = pixels / scale,
            FigureFormat::Svg | FigureFormat::Pdf => {
                scale = scale.max(2.5).min(MAX_IMAGE_SIDE / canvas.max_element())
            }
        }
        let view = View::new(document.camera_for(canvas), canvas);
        let settings = RenderSettings::new(view, scale, options.styled(document.style, 0));
        if options.hides_answer {
            let mut list = compose::scene_layers(document, &view);
            list.append(instruments::draw_unread(document, &view));
            let lit = Lit::new(document, &settings, None, true, &mut list);
            placement::arrange(&mut list, document, &view, Surroundings::default());
            return Ok(Figure {
                lit,
                ..Figure::new(view, list, document, options, settings.size())
            });
        }
        let (traced, mut dense) = self.trace(document, request, &settings)?;
        let style = options.styled(document.style, traced.seeds);
        let document = &Document { style, steps: Vec::new(), ..document.clone() };
        let (field, batches) = (&traced.field, traced.few_lines().unwrap_or_default());

        // Maps are smooth, and need far fewer samples than a large figure has pixels.
        let step = (3.0 / scale).clamp(1.2, 2.5).max(canvas.max_element() / 1200.0);
        let detail = compose::Detail { step, fitted: true };
        let mut list = compose::field_layers_with(document, &view, field, detail);
        list.append(compose::scene_layers(document, &view));
        list.append(compose::line_decorations(document, &view, field, batches, &[&list]));
        let lines = DrawnLines { batches, is_complete: traced.few_lines().is_some() };
        let readings = Readings::measure(&document.instruments, field, Effort::Full(self.cancel));
        // Readings that were cut short must not reach a file.
        self.check_cancel()?;
        list.append(instruments::draw(document, &view, &readings, sweep, lines));
        let lit = Lit::new(document, &settings, Some((field, batches)), dense.is_none(), &mut list);
        if let Some((dense, lit)) = dense.as_mut().zip(lit.as_ref()) {
            dense.hide_behind(&lit.solids);
        } else if dense.is_none() && lit.is_none() {
            list.append(compose::line_strokes(document, &view, field, batches));
        }
        placement::arrange(
            &mut list,
            document,
            &view,
            Surroundings { lines: batches, ..Surroundings::default() },
        );
        Ok(Figure { dense, lit, ..Figure::new(view, list, document, options, settings.size()) })
    }

    /// Draws the dense lines in these rows of a figure, if it has any.
    pub(super) fn prepare_rows(&mut self, figure: &mut Figure, rows: Range<u32>) -> Result<()> {
        figure.dense.as_mut().map_or(Ok(()), |dense| self.draw_rows(dense, rows))
    }

    /// Puts dense lines and shaded things into the figure's list as images, and lit lines as paths.
    pub(super) fn flatten(&mut self, figure: &mut Figure) -> Result<()> {
        let UVec2 { x: width, y: height } = figure.size;
        self.prepare_rows(figure, 0..height)?;
        let (max, is_under) = (figure.view.size, figure.solids_lie_under());
        let image = |premultiplied: &[u8]| {
            let mut pixels: Vec<Colour> = bytemuck::pod_collect_to_vec(premultiplied);
            unpremultiply(bytemuck::cast_slice_mut(&mut pixels));
            Item::Image { bitmap: Arc::new(Bitmap { width, height, pixels }), min: Vec2::ZERO, max }
        };
        if let Some(lit) = figure.lit.take() {
            figure.list.append(lit.paths(&figure.view, height));
            let shaded =
                Some(lit.rows(0..height, false)).filter(|it| it.iter().any(|byte| *byte != 0));
            let layer = if is_under { Layer::Solids } else { Layer::Charges };
            figure.list.extend(layer, shaded.as_deref().map(image));
        }
        let Some(dense) = figure.dense.take() else { return Ok(()) };
        figure.list.push(Layer::Lines, image(dense.pixels_from(0)));
        self.warnings.push(format!(
            "the lines are a {width}×{height} image inside the figure, since vectors cannot hold so \
             many lines or charges, or that look"
        ));
        Ok(())
    }
}

impl Figure {
    /// One of so many pixels, with no dense lines.
    pub fn new(
        view: View,
        list: DisplayList,
        document: &Document,
        options: &Options,
        size: UVec2,
    ) -> Self {
        let opaque = Palette::of(document.style.theme).background;
        let background = if options.transparent { Colour::TRANSPARENT } else { opaque };
        Self { view, list, background, size, dense: None, lit: None }
    }

    pub fn groups(&self) -> Vec<Group<'_>> {
        self.list.groups()
    }

    pub fn raster(&self) -> Raster {
        Raster::new(&self.groups(), self.view.size, self.size, self.background)
    }

    /// Rows that are [`Exporter::prepare_rows`], as straight RGBA.
    pub fn rows(&self, raster: &Raster, rows: Range<u32>) -> Vec<u8> {
        let dense = self.dense.as_ref().map(|dense| dense.pixels_from(rows.start));
        let lit = self.lit.as_ref().map(|lit| lit.rows(rows.clone(), true));
        let (under, over) = if self.solids_lie_under() { (lit, None) } else { (None, lit) };
        raster.rows(
            rows,
            under.as_deref(),
            &Vec::from_iter(dense.into_iter().chain(over.as_deref())),
        )
    }

    fn solids_lie_under(&self) -> bool {
        self.dense.is_none() || self.lit.as_ref().is_some_and(|lit| lit.solids.hide_lines())
    }

    pub fn whole(&self) -> Vec<u8> {
        self.rows(&self.raster(), 0..self.size.y)
    }
}

/// Each bad formula, and a character that no font has.
pub(super) fn text_warnings(groups: &[Group]) -> Vec<String> {
    const MAX_WARNINGS: usize = 10;
    let (mut warnings, mut missing) = (Vec::new(), None);
    for item in groups.iter().flat_map(|group| &group.items) {
        let Item::Text(text) = item else { continue };
        let (layout, source) = (text.layout(), &text.text);
        warnings.extend(layout.errors.iter().map(|error| {
            let (place, message) =
                (source[..error.bytes.start].chars().count() + 1, &error.message);
            format!("bad maths at character {place} of “{source}”: {message}")
        }));
        missing = missing.or(layout.missing);
    }
    warnings.truncate(MAX_WARNINGS);
    warnings
        .extend(missing.map(|it| format!("no installed font has “{it}”, so it is drawn as a box")));
    warnings
}
