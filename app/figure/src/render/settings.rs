//! Render settings, and the uniforms that follow from them.

use std::ops::Range;

use compute::lines::{End, SourceNumbering};
use compute::scene::{Extent, Frame, Scene, SourceId};
use compute::workload::Workload;
use document::Document;
use document::view::{Look, Style, Theme};
use glam::{Mat4, UVec2, Vec2, Vec4};
use shaders::layout::{LOOK_DENSITY, LOOK_SOLID, LOOK_STROKE, Ramp, Uniforms};

use super::device::image_stride;
use super::solids::Solids;
use crate::canvas::{Colour, Palette, View};
use crate::layers;

/// The most lines that are drawn as plain strokes unless the style says otherwise.
const MAX_STROKED_LINES: usize = 3000;
/// The largest impostor's radius, as a fraction of the charges' spacing and at most in points.
const IMPOSTOR_FRACTION: f64 = 0.3;
const MAX_IMPOSTOR_POINTS: f32 = 7.0;
/// In an orbit view impostors are enlarged and tinted by these amounts, so that they merge into one
/// pale surface against which lines show.
const ORBIT_IMPOSTOR_SCALE: f32 = 2.4;
const ORBIT_IMPOSTOR_TINT: f32 = 0.5;
/// The radius of the impostors' ambient occlusion, as a fraction of the half span.
const OCCLUSION_FRACTION: f32 = 0.04;
/// The largest radius in pixels of a halo or of occlusion, which bounds the apron round a band.
const MAX_RING_RADIUS: f32 = 128.0;

/// The view, resolution and style with which lines are rendered.
#[derive(Clone, Debug, PartialEq)]
pub struct RenderSettings {
    pub view: View,
    /// Pixels in a point.
    pub scale: f32,
    pub style: Style,
    /// Sorted codes of line ends. If there are any, lines that touch none of them are dimmed.
    pub(crate) highlight: Vec<u32>,
    /// What else is in the picture, if it can hide lines.
    pub solids: Option<Solids>,
}

/// What a picture holds, as far as that decides its look.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Contents {
    /// The whole job, so that the look holds while its lines arrive.
    pub workload: Workload,
    pub coloured: bool,
    /// The spacing of the charges, if they are drawn.
    pub charge_spacing: Option<f64>,
}

impl Contents {
    pub fn of(workload: Workload) -> Self {
        Self { workload, coloured: false, charge_spacing: None }
    }
}

/// Whether the document's charges are too many for glyphs, and so are drawn with the lines.
pub fn has_impostors(document: &Document) -> bool {
    layers::has_impostors(&document.scene, &document.layers)
}

/// The radius in points of the scene's largest impostor.
pub fn impostor_radius(extent: Extent, charges: usize, view: &View, style: &Style) -> f32 {
    largest_impostor(mean_spacing(extent, charges), view, style)
}

fn largest_impostor(spacing: f64, view: &View, style: &Style) -> f32 {
    let points = (spacing * view.points_per_length() * IMPOSTOR_FRACTION) as f32;
    let enlargement = if view.is_orbit() { ORBIT_IMPOSTOR_SCALE } else { 1.0 };
    points.min(MAX_IMPOSTOR_POINTS) * enlargement * style.charge_size
}

/// The distance between neighbours, if so many charges were spread evenly.
pub(super) fn mean_spacing(extent: Extent, count: usize) -> f64 {
    let dimensions = if extent.min.z == extent.max.z { 2.0 } else { 3.0 };
    extent.radius() / (count.max(1) as f64).powf(1.0 / dimensions)
}

/// Whether so many lines are drawn solid or as density, which no vector format can hold.
pub fn is_dense(style: &Style, lines: usize) -> bool {
    style.look != Look::Auto || lines > MAX_STROKED_LINES
}

/// Whether a document's lines are plain strokes, which a display list can hold.
pub fn is_stroked(document: &document::Document, lines: usize) -> bool {
    !is_dense(&document.style, lines) && !has_impostors(document)
}

impl RenderSettings {
    pub fn new(view: View, scale: f32, style: Style) -> Self {
        Self { view, scale, style, highlight: Vec::new(), solids: None }
    }

    /// Makes the lines of some sources stand out, where there are too many lines to stroke over.
    pub fn highlight_sources(
        &mut self,
        scene: &Scene,
        lines: usize,
        sources: impl IntoIterator<Item = SourceId>,
    ) {
        if lines > MAX_STROKED_LINES {
            let code = |source| SourceNumbering::new(scene).encode(End::Source(source)) as u32;
            self.highlight.extend(sources.into_iter().map(code));
            self.highlight.sort_unstable();
        }
    }

    /// In pixels.
    pub fn size(&self) -> UVec2 {
        (self.view.size * self.scale).round().as_uvec2().max(UVec2::ONE)
    }

    pub fn camera(&self) -> shaders::lit::Camera {
        self.view.lit_camera(self.scale, &self.style)
    }

    /// A word for each pixel in these rows, or none.
    pub(super) fn occluders(&self, rows: Range<u32>) -> Vec<u32> {
        let frame = |solids: &Solids| solids.frame(self.camera(), rows, 1, true);
        self.solids.as_ref().map_or(Vec::new(), |solids| frame(solids).occluders())
    }

    fn look(&self, contents: Contents) -> u32 {
        let (lines, charges) =
            (contents.workload.lines as usize, contents.workload.charges as usize);
        // Lines among impostors need depth, and few enough of them hide little.
        let needs_depth = (self.view.is_orbit() || self.solids.is_some())
            && contents.charge_spacing.is_some()
            && lines <= charges.max(4 * MAX_STROKED_LINES);
        match self.style.look {
            Look::Solid => LOOK_SOLID,
            Look::Auto if needs_depth => LOOK_SOLID,
            _ if is_dense(&self.style, lines) => LOOK_DENSITY,
            _ => LOOK_STROKE,
        }
    }

    /// For a canvas of `size` pixels, which is the whole picture or a band of it.
    pub(super) fn uniforms(&self, contents: Contents, size: UVec2) -> Uniforms {
        let Self { view, style, scale, .. } = self;
        let (look, palette) = (self.look(contents), Palette::of(style.theme));
        let tones = match style.theme {
            Theme::Light | Theme::Projector => &ON_LIGHT,
            Theme::Dark => &ON_DARK,
            Theme::Print => &IN_GREY,
        };
        let positive = if style.theme == Theme::Print { palette.grid } else { palette.positive };
        let width = style.stroke_width(contents.workload.lines as usize) * scale;
        let half_span = view.size.min_element() * scale / 2.0;
        let half_width = match look {
            LOOK_STROKE => width / 2.0,
            LOOK_SOLID => width * 1.1,
            _ => 0.5,
        };
        let tint = if view.is_orbit() { ORBIT_IMPOSTOR_TINT } else { 0.0 };
        let cue = view.depth_cue();
        let mut u = Uniforms {
            ramp: tones.ramp(),
            colour: to_vec4(if look == LOOK_SOLID { tones.solid } else { palette.line }),
            core: to_vec4(tones.core),
            positive: to_vec4(positive.mix(tones.impostor_tint, tint)),
            negative: to_vec4(palette.negative.mix(tones.impostor_tint, tint)),
            size,
            image_stride: image_stride(size.x),
            look,
            coloured: contents.coloured.into(),
            has_charges: contents.charge_spacing.is_some().into(),
            has_occluders: self.solids.is_some().into(),
            highlights: self.highlight.len() as u32,
            fade_start: cue.start,
            fade_rate: cue.rate,
            max_fade: cue.max,
            half_width,
            halo_radius: (half_width + 1.2 * scale).clamp(1.0, MAX_RING_RADIUS),
            charge_radius: largest_impostor(contents.charge_spacing.unwrap_or(0.0), view, style)
                * scale,
            occlusion_radius: (half_span * OCCLUSION_FRACTION).clamp(1.0, MAX_RING_RADIUS),
            half_span,
            ..Uniforms::default()
        };
        u.words = u.words_needed();
        u
    }

    /// The pixels round a band that resolving it reads.
    pub(super) fn apron(&self, contents: Contents) -> u32 {
        let u = self.uniforms(contents, self.size());
        let halo = if u.look == LOOK_SOLID { u.halo_radius } else { 0.0 };
        halo.max(u.occlusion_radius * u.has_charges as f32).ceil() as u32
    }

    /// See [`Uniforms::pixel_from_local`]. The canvas starts at the picture's pixel `origin`.
    pub(super) fn pixel_from_local(&self, frame: Frame, origin: UVec2) -> Mat4 {
        let (clip, camera) = (self.view.clip_from_local(frame), self.view.camera);
        let half = self.size().as_vec2() / 2.0;
        let centre: Vec2 = half - origin.as_vec2();
        let away = -self.view.axes()[2] / camera.half_span;
        let depth = (away * frame.scale).extend(away.dot(frame.centre - camera.target));
        let x = clip.row(0) * half.x + clip.row(3) * centre.x;
        let y = clip.row(1) * -half.y + clip.row(3) * centre.y;
        Mat4::from_cols(x, y, depth.as_vec4(), clip.row(3)).transpose()
    }
}

fn to_vec4(colour: Colour) -> Vec4 {
    Vec4::from_array(colour.0.map(f32::from)) / 255.0
}

/// The colours of the dense looks on one kind of background.
struct Tones {
    /// Colour and opacity from no lines to the densest. Lightness runs one way, so it survives
    /// grey.
    ramp: [(u32, f32); 9],
    /// What the densest coloured lines tend to, as far as its opacity says.
    core: Colour,
    /// Short of black and white, so that both light and shade show on it.
    solid: Colour,
    impostor_tint: Colour,
}

impl Tones {
    fn ramp(&self) -> Ramp {
        self.ramp.map(|(rgb, opacity)| to_vec4(Colour::hex(rgb)).with_w(opacity))
    }
}

const ON_DARK: Tones = Tones {
    ramp: [
        (0x24348c, 0.0),
        (0x2c3c9c, 0.45),
        (0x4540b0, 0.8),
        (0x7a40b0, 0.95),
        (0xb5459b, 1.0),
        (0xe85a72, 1.0),
        (0xfc8f54, 1.0),
        (0xfecb70, 1.0),
        (0xfffbe0, 1.0),
    ],
    core: Colour([255, 252, 240, 200]),
    solid: Colour::hex(0xc4d8f2),
    impostor_tint: Colour::hex(0x4a5060),
};

const ON_LIGHT: Tones = Tones {
    ramp: [
        (0x58b0d8, 0.0),
        (0x4aa4d4, 0.25),
        (0x3b90cc, 0.5),
        (0x3074c0, 0.72),
        (0x2f54ae, 0.88),
        (0x383598, 0.97),
        (0x3a1c74, 1.0),
        (0x2a0c48, 1.0),
        (0x10041e, 1.0),
    ],
    core: Colour([12, 8, 28, 170]),
    solid: Colour::hex(0x2f4a7c),
    impostor_tint: Colour::WHITE,
};

const IN_GREY: Tones = Tones {
    ramp: [
        (0, 0.0),
        (0, 0.1),
        (0, 0.22),
        (0, 0.35),
        (0, 0.5),
        (0, 0.64),
        (0, 0.77),
        (0, 0.9),
        (0, 1.0),
    ],
    core: Colour([0, 0, 0, 170]),
    solid: Colour::hex(0x484848),
    impostor_tint: Colour::WHITE,
};
