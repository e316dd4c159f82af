//! A bitmap inside an SVG, in attributes that stay under libxml2's limit of 10 MB.

use std::io::Cursor;

use ::png::ColorType;
use anyhow::{Context, Result};
use base64::Engine;
use glam::Vec2;

use super::numbers::Rounded;
use super::padding::padded;
use crate::canvas::{Bitmap, Colour};
use crate::export::writers::png;

/// Base64 adds a third.
const MAX_PNG_BYTES: usize = 7_200_000;
/// At three bytes each, these fit even if they do not compress.
const MAX_STRIP_PIXELS: u32 = 2_300_000;
/// Enough to hide a strip's antialiased edge in a thumbnail.
const OVERLAP_ROWS: u32 = 64;
/// Below this opacity, of 255, a pixel's colour is mostly rounding error.
const FAINT: u8 = 16;

/// One image if it fits, or else strips.
///
/// Translucent strips would show seams, whether they met or overlapped. So the colours are opaque
/// strips that overlap, and so are the opacities, in a mask.
pub fn elements(bitmap: &Bitmap, min: Vec2, max: Vec2) -> Result<String> {
    if let Some(whole) = encoded(&bitmap.pixels, bitmap.width, ColorType::Rgba) {
        return Ok(image(&whole, min, max));
    }
    let opacities =
        strips(bitmap, min, max, ColorType::Grayscale, |Colour([.., a])| Colour([a; 4]))?;
    // A clear pixel takes a neighbour's colour, or scaling would give lines dark edges.
    let mut neighbour = Colour::TRANSPARENT;
    let colours = strips(bitmap, min, max, ColorType::Rgb, |colour| {
        match colour.0[3] {
            0 => return neighbour,
            FAINT.. => neighbour = colour,
            _ => {}
        }
        colour
    })?;
    // Only the dense lines can be this large, so a figure has one such mask at most.
    Ok(format!(
        "<mask id=\"line-opacity\">\n{opacities}</mask>\n<g mask=\"url(#line-opacity)\">\n{colours}</g>"
    ))
}

/// The bitmap as opaque images, with each pixel passed through `shade`.
fn strips(
    bitmap: &Bitmap,
    min: Vec2,
    max: Vec2,
    channels: ColorType,
    mut shade: impl FnMut(Colour) -> Colour,
) -> Result<String> {
    let (&Bitmap { width, height, .. }, mut text) = (bitmap, String::new());
    let rows = MAX_STRIP_PIXELS / width;
    let y = |row: u32| min.y + (max.y - min.y) * row as f32 / height as f32;
    for top in (0..height - OVERLAP_ROWS).step_by((rows - OVERLAP_ROWS) as usize) {
        let bottom = height.min(top + rows);
        let pixels = &bitmap.pixels[(top * width) as usize..(bottom * width) as usize];
        let pixels: Vec<_> = pixels.iter().map(|&colour| shade(colour)).collect();
        let png = encoded(&pixels, width, channels).context("the image could not be encoded")?;
        text += &image(&png, min.with_y(y(top)), max.with_y(y(bottom)));
        text.push('\n');
    }
    Ok(text)
}

/// A PNG file, or `None` as soon as it proves too large.
fn encoded(pixels: &[Colour], width: u32, channels: ColorType) -> Option<Vec<u8>> {
    let mut file = Cursor::new(vec![0; MAX_PNG_BYTES].into_boxed_slice());
    png::encode(&mut file, pixels, width, channels).ok()?;
    Some(file.get_ref()[..file.position() as usize].to_vec())
}

fn image(png: &[u8], min: Vec2, max: Vec2) -> String {
    let [x, y, width, height] = [min.x, min.y, max.x - min.x, max.y - min.y].map(Rounded);
    let data = base64::engine::general_purpose::STANDARD.encode(png);
    padded(format!(
        r#"<image x="{x}" y="{y}" width="{width}" height="{height}" preserveAspectRatio="none" xlink:href="data:image/png;base64,{data}"/>"#
    ))
}
