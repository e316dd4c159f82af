//! A LaTeX formula to glyphs and rules, by RaTeX.

use std::sync::Arc;

use document::view::Typeface;
use glam::{DVec2, Vec2};
use ratex_font::{FontId, katex_ttf_glyph_char};
use ratex_layout::{FallbackGlyphMetrics, LayoutOptions};
use ratex_types::color::Color;
use ratex_types::display_item::{DisplayItem, DisplayList};
use ratex_types::math_style::MathStyle;
use ratex_types::path_command::PathCommand;
use skrifa::outline::OutlinePen;

use super::bundled;
use super::font::{Font, Pen};
use super::layout::{Layout, MathsError};
use super::outline::Outline;
use super::shaping::resolve;
use crate::canvas::colour::Colour;
use crate::canvas::path::Path;

/// Stands for the text's own colour. No `\color` can give it.
const INHERITED: Color = Color { r: -1.0, g: -1.0, b: -1.0, a: 1.0 };
/// The greatest width and height of a formula.
const MAX_EMS: f64 = 500.0;
/// TeX's rule thickness, in ems.
const RULE: f32 = 0.04;

pub(super) struct Formula {
    list: DisplayList,
    /// What a reader sees, in the order of the list's glyphs.
    pub characters: String,
    /// Each glyph's font and number, and where its character starts.
    glyphs: Vec<(&'static Font, u16, usize)>,
}

impl Formula {
    /// An error's bytes are those of `source`.
    pub fn new(source: &str, is_display: bool) -> Result<Self, MathsError> {
        let whole = |message| MathsError { bytes: 0..source.len(), message };
        let nodes = ratex_parser::parse(source).map_err(|error| {
            // An error at the end, or inside a macro, has no characters of its own to blame.
            let bytes = error.loc.map(|at| at.start..at.end);
            let bytes = bytes.filter(|at| source.get(at.clone()).is_some_and(|it| !it.is_empty()));
            let message = error.message.replace("'EOF'", "the end of the formula");
            MathsError { bytes: bytes.unwrap_or(0..source.len()), message }
        })?;
        let style = if is_display { MathStyle::Display } else { MathStyle::Text };
        let options = LayoutOptions { style, color: INHERITED, ..LayoutOptions::default() };
        let foreign = source.chars().filter(|character| !character.is_ascii());
        let metrics = Arc::new(foreign.map(|it| (it, fallback_metrics(it))).collect());
        let tree = ratex_layout::layout_with_fallback_metrics(&nodes, &options, metrics);
        ratex_layout::validate_layout(&tree).map_err(whole)?;
        let list = ratex_layout::to_display_list(&tree);
        if ![list.width, list.height, list.depth].iter().all(|ems| ems.abs() <= MAX_EMS) {
            return Err(whole(format!("The formula is larger than the limit of {MAX_EMS} ems")));
        }
        let (mut characters, mut glyphs, mut pen) = (String::new(), Vec::new(), f64::INFINITY);
        for item in &list.items {
            let DisplayItem::GlyphPath { x, scale, font, char_code, .. } = item else { continue };
            let character = char::from_u32(*char_code).unwrap_or(char::REPLACEMENT_CHARACTER);
            let (font, glyph) = glyph_of(font, character);
            if x - pen > 0.15 {
                characters.push(' ');
            }
            glyphs.push((font, glyph, characters.len()));
            characters.push(character);
            pen = x + scale * f64::from(font.advance(glyph));
        }
        Ok(Self { list, characters, glyphs })
    }

    /// Appends it to a layout whose characters hold its own from byte `start`.
    pub fn append_to(&self, layout: &mut Layout, start: usize, typeface: Typeface) {
        // KaTeX's fonts are Computer Modern, whose letters are small beside Inter's.
        let size = if typeface == Typeface::Sans { 1.16 } else { 1.0 };
        let origin = Vec2::new(layout.width, -self.list.height as f32 * size);
        let place = |at: Vec2| origin + at * size;
        let mut glyphs = self.glyphs.iter();
        for item in &self.list.items {
            let (path, color) = match *item {
                DisplayItem::GlyphPath { x, y, scale, color, .. } => {
                    let Some(&(font, glyph, at)) = glyphs.next() else { continue };
                    let length = self.characters[at..].chars().next().map_or(0, char::len_utf8);
                    let look = (font, scale as f32 * size, own_colour(color));
                    layout.push(look, glyph, place(point(x, y)), start + at..start + at + length);
                    continue;
                }
                DisplayItem::Line { x, y, width, thickness, color, dashed } => {
                    (line(point(x, y), point(width, thickness), dashed), color)
                }
                DisplayItem::Rect { x, y, width, height, color } => {
                    (Path::rectangle(point(x, y), point(x + width, y + height)), color)
                }
                DisplayItem::Path { x, y, ref commands, fill, color } => {
                    let path = path_of(commands).mapped(|at| at + point(x, y));
                    (if fill { path } else { stroked(&path) }, color)
                }
            };
            layout.rules.push((Outline::new(path.mapped(place)), own_colour(color)));
        }
        layout.width += self.list.width.max(0.0) as f32 * size;
        layout.ascent = layout.ascent.max(self.list.height as f32 * size);
        layout.descent = layout.descent.max(self.list.depth as f32 * size);
    }
}

fn glyph_of(font_name: &str, character: char) -> (&'static Font, u16) {
    let own = FontId::parse(font_name).and_then(|id| {
        let font = bundled::maths(id)?;
        Some((font, font.glyph(katex_ttf_glyph_char(id, character.into()))?))
    });
    own.unwrap_or_else(|| {
        let (font, code) = resolve(character, Typeface::Serif);
        (font, font.glyph(code).unwrap_or(0))
    })
}

/// The measures that RaTeX takes for a character if KaTeX's fonts lack it.
fn fallback_metrics(character: char) -> FallbackGlyphMetrics {
    let (font, glyph) = glyph_of("", character);
    let [min, max] = font.outline(glyph).path().bounds().unwrap_or_default();
    let [width, height, depth] = [font.advance(glyph), -min.y, max.y].map(f64::from);
    FallbackGlyphMetrics { width, height, depth }
}

fn point(x: f64, y: f64) -> Vec2 {
    DVec2::new(x, y).as_vec2()
}

fn own_colour(color: Color) -> Option<Colour> {
    let Color { r, g, b, a } = color;
    (color != INHERITED).then(|| Colour([r, g, b, a].map(|part| (part * 255.0).round() as u8)))
}

/// A horizontal rule, from the middle of its left end.
fn line(start: Vec2, size: Vec2, is_dashed: bool) -> Path {
    let dashes = if is_dashed { (size.x / 0.3).ceil().clamp(1.0, 1000.0) } else { 1.0 };
    let size = Vec2::new(size.x / (2.0 * dashes - 1.0), size.y);
    let corners = (0..dashes as u16).map(|k| start + size * Vec2::new(2.0 * f32::from(k), -0.5));
    corners.fold(Path::default(), |path, min| path.and(Path::rectangle(min, min + size)))
}

fn path_of(commands: &[PathCommand]) -> Path {
    let mut pen = Pen(Path::default());
    for command in commands {
        match *command {
            PathCommand::MoveTo { x, y } => pen.move_to(x as f32, y as f32),
            PathCommand::LineTo { x, y } => pen.line_to(x as f32, y as f32),
            PathCommand::QuadTo { x1, y1, x, y } => {
                pen.quad_to(x1 as f32, y1 as f32, x as f32, y as f32)
            }
            PathCommand::CubicTo { x1, y1, x2, y2, x, y } => {
                pen.curve_to(x1 as f32, y1 as f32, x2 as f32, y2 as f32, x as f32, y as f32)
            }
            PathCommand::Close => pen.close(),
        }
    }
    pen.0
}

/// A thin stroke along a path, such as that of `\cancel`, as a shape to fill.
fn stroked(path: &Path) -> Path {
    let mut stroke = Path::default();
    for mut run in path.flattened(RULE / 10.0) {
        run.points.extend(run.closed.then_some(run.points[0]));
        for &[from, to] in run.points.array_windows() {
            let side = (to - from).normalize_or_zero().perp() * RULE / 2.0;
            stroke = stroke.and(Path::polygon([from + side, to + side, to - side, from - side]));
        }
    }
    stroke
}
