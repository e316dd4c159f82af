//! A display list as pixels, drawn on the CPU one band of rows at a time.

use std::ops::Range;

use glam::{UVec2, Vec2};
use rayon::prelude::*;
use tiny_skia::{
    ColorU8, FillRule, FilterQuality, IntSize, LineCap, LineJoin, Paint, Pattern, Pixmap,
    PixmapMut, PremultipliedColorU8, Rect, SpreadMode, StrokeDash, Transform,
};

use crate::canvas::{Bitmap, Colour, Group, Item, Layer, Path, Stroke, arrowhead_corners};

/// The rows that one thread paints at a time. It is fixed, so that pixels do not depend on cores.
const STRIP: usize = 128;

/// Something to paint, in pixels.
enum PaintOp {
    Fill(tiny_skia::Path, Colour, FillRule),
    Image(Pixmap, Rect),
}

/// A picture made ready to paint: strokes and text have become outlines.
pub(super) struct Raster {
    width: u32,
    background: Colour,
    /// What lies under the field lines, and what lies on or over them.
    ops: [Vec<PaintOp>; 2],
}

impl Raster {
    pub fn new(groups: &[Group], canvas: Vec2, size: UVec2, background: Colour) -> Self {
        let scale = size.as_vec2() / canvas;
        let ops = [true, false].map(|under| {
            let chosen = groups.iter().filter(|group| (group.layer < Layer::Lines) == under);
            let items: Vec<&Item> = chosen.flat_map(|group| group.items.iter().copied()).collect();
            let items = items.par_iter().with_min_len(64);
            items.flat_map_iter(|item| ops(item, scale)).flatten_iter().collect()
        });
        Self { width: size.x, background, ops }
    }

    /// Some rows as straight RGBA. The others are the same rows, premultiplied, of what lies under
    /// everything and of what lies at the level of the lines.
    pub fn rows(&self, rows: Range<u32>, under: Option<&[u8]>, lines: &[&[u8]]) -> Vec<u8> {
        let row_bytes = self.width as usize * 4;
        let mut pixels = vec![0; row_bytes * rows.len()];
        pixels.par_chunks_mut(row_bytes * STRIP).enumerate().for_each(|(index, strip)| {
            let top = rows.start as usize + index * STRIP;
            bytemuck::cast_slice_mut(strip).fill(self.background);
            let first = index * STRIP * row_bytes;
            under.into_iter().for_each(|image| composite_over(strip, &image[first..]));
            self.paint(strip, top, &self.ops[0]);
            lines.iter().for_each(|image| composite_over(strip, &image[first..]));
            self.paint(strip, top, &self.ops[1]);
            if self.background.opacity() < 1.0 {
                unpremultiply(strip);
            }
        });
        pixels
    }

    fn paint(&self, strip: &mut [u8], top: usize, ops: &[PaintOp]) {
        let height = strip.len() as u32 / (self.width * 4);
        let Some(mut pixmap) = PixmapMut::from_bytes(strip, self.width, height) else { return };
        let (top, shift) = (top as f32, Transform::from_translate(0.0, -(top as f32)));
        let touches = |bounds: &Rect| bounds.bottom() > top && bounds.top() < top + height as f32;
        for op in ops {
            match op {
                PaintOp::Fill(path, Colour([r, g, b, a]), rule) if touches(&path.bounds()) => {
                    let mut paint = Paint::default();
                    paint.set_color_rgba8(*r, *g, *b, *a);
                    pixmap.fill_path(path, &paint, *rule, shift, None);
                }
                PaintOp::Image(image, rect) if touches(rect) => {
                    pixmap.fill_rect(*rect, &image_paint(image, rect), shift, None);
                }
                _ => {}
            }
        }
    }
}

/// The paint that stretches `image` over `rect`.
fn image_paint<'a>(image: &'a Pixmap, rect: &Rect) -> Paint<'a> {
    let (x, y) = (rect.width() / image.width() as f32, rect.height() / image.height() as f32);
    let onto = Transform::from_row(x, 0.0, 0.0, y, rect.x(), rect.y());
    let shader = Pattern::new(image.as_ref(), SpreadMode::Pad, FilterQuality::Bilinear, 1.0, onto);
    Paint { shader, anti_alias: false, ..Paint::default() }
}

fn ops(item: &Item, scale: Vec2) -> Vec<Option<PaintOp>> {
    let filled =
        |path: &Path, colour, rule| Some(PaintOp::Fill(outline(path, scale)?, colour, rule));
    let painted = |path: &Path, fill: Option<Colour>, stroke: Option<Stroke>| {
        let stroked = stroke.and_then(|stroke| stroked(&outline(path, scale)?, stroke, scale.x));
        vec![fill.and_then(|colour| filled(path, colour, FillRule::EvenOdd)), stroked]
    };
    match item {
        Item::Path { path, fill, stroke } => painted(path, *fill, *stroke),
        &Item::Disc { centre, radius, fill, stroke } => {
            painted(&Path::circle(centre, radius), fill, stroke)
        }
        &Item::Arrowhead { at, direction, length, colour } => {
            painted(&Path::polygon(arrowhead_corners(at, direction, length)), Some(colour), None)
        }
        Item::Text(text) => {
            let outlines = text.outlines().into_iter();
            outlines.map(|(path, colour)| filled(&path, colour, FillRule::Winding)).collect()
        }
        Item::Image { bitmap, min, max } => vec![image(bitmap, *min * scale, *max * scale)],
    }
}

fn outline(path: &Path, scale: Vec2) -> Option<tiny_skia::Path> {
    path.clone().mapped(|at| at * scale).to_skia()
}

fn stroked(path: &tiny_skia::Path, stroke: Stroke, scale: f32) -> Option<PaintOp> {
    // Outlines are true to a sixteenth of a pixel, so that thin lines keep an even weight.
    const PRECISION: f32 = 4.0;
    let dash = stroke
        .dash
        .and_then(|dash| StrokeDash::new(dash.map(|length| length * scale).to_vec(), 0.0));
    let dashed = dash.and_then(|dash| path.dash(&dash, PRECISION));
    let pen = tiny_skia::Stroke {
        width: stroke.width * scale,
        line_cap: if stroke.dash.is_some() { LineCap::Butt } else { LineCap::Round },
        line_join: LineJoin::Round,
        ..tiny_skia::Stroke::default()
    };
    let outline = dashed.as_ref().unwrap_or(path).stroke(&pen, PRECISION)?;
    Some(PaintOp::Fill(outline, stroke.colour, FillRule::Winding))
}

fn image(bitmap: &Bitmap, min: Vec2, max: Vec2) -> Option<PaintOp> {
    let premultiply = |&Colour([r, g, b, a]): &Colour| ColorU8::from_rgba(r, g, b, a).premultiply();
    let bytes = bytemuck::cast_vec(bitmap.pixels.iter().map(premultiply).collect::<Vec<_>>());
    let pixmap = Pixmap::from_vec(bytes, IntSize::from_wh(bitmap.width, bitmap.height)?)?;
    Some(PaintOp::Image(pixmap, Rect::from_ltrb(min.x, min.y, max.x, max.y)?))
}

/// Both are premultiplied.
fn composite_over(under: &mut [u8], over: &[u8]) {
    for (under, over) in under.chunks_exact_mut(4).zip(over.chunks_exact(4)) {
        let kept = 255 - u16::from(over[3]);
        for (under, &over) in under.iter_mut().zip(over) {
            *under = over.saturating_add(((u16::from(*under) * kept + 127) / 255) as u8);
        }
    }
}

/// From premultiplied RGBA to straight.
pub(super) fn unpremultiply(pixels: &mut [u8]) {
    for pixel in pixels.as_chunks_mut().0 {
        let [r, g, b, a] = *pixel;
        if let Some(colour) =
            PremultipliedColorU8::from_rgba(r, g, b, a).filter(|_| a != 0 && a != 255)
        {
            let colour = colour.demultiply();
            *pixel = [colour.red(), colour.green(), colour.blue(), a];
        }
    }
}
