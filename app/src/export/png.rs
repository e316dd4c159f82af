//! PNG, written a band at a time so that its size does not bound memory.

use std::io::Write;
use std::ops::Range;

use anyhow::Result;
use glam::UVec2;
use png::text_metadata::ITXtChunk;
use png::{ColorType, DeflateCompression, Encoder, Filter, PixelDimensions};

use super::{Options, embed};
use crate::view::Bitmap;

/// The rows in a band, which is whole strips of the rasteriser.
const BAND: u32 = 512;

/// Writes the straight RGBA that `rows` gives for each band.
pub(super) fn write(
    out: impl Write,
    options: &Options,
    scene: Option<&str>,
    mut rows: impl FnMut(Range<u32>) -> Result<Vec<u8>>,
) -> Result<()> {
    let (size, mut writer) = (options.pixels(), encoder(out, options).write_header()?);
    write_scene(&mut writer, scene)?;
    let mut stream = writer.stream_writer_with_size(1 << 16)?;
    for top in (0..size.y).step_by(BAND as usize) {
        stream.write_all(&channels(rows(top..size.y.min(top + BAND))?, options))?;
    }
    stream.finish()?;
    Ok(writer.finish()?)
}

pub(super) fn encoder<W: Write>(out: W, options: &Options) -> Encoder<'static, W> {
    let UVec2 { x: width, y: height } = options.pixels();
    let mut encoder = Encoder::new(out, width, height);
    encoder.set_color(if options.transparent { ColorType::Rgba } else { ColorType::Rgb });
    encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
    // Higher levels take several times as long, for a tenth less size.
    encoder.set_deflate_compression(DeflateCompression::Level(3));
    encoder.set_filter(Filter::Up);
    let per_metre = (options.dpi() / 0.0254).round() as u32;
    encoder.set_pixel_dims(Some(PixelDimensions {
        xppu: per_metre,
        yppu: per_metre,
        unit: png::Unit::Meter,
    }));
    encoder
}

pub(super) fn write_scene(writer: &mut png::Writer<impl Write>, scene: Option<&str>) -> Result<()> {
    if let Some(scene) = scene {
        let mut chunk = ITXtChunk::new(embed::PNG_KEYWORD, scene);
        chunk.compressed = true;
        writer.write_text_chunk(&chunk)?;
    }
    Ok(())
}

/// RGBA as the file holds it: an opaque figure has no alpha.
pub(super) fn channels(rgba: Vec<u8>, options: &Options) -> Vec<u8> {
    if options.transparent { rgba } else { without_alpha(&rgba) }
}

pub(super) fn without_alpha(rgba: &[u8]) -> Vec<u8> {
    rgba.as_chunks().0.iter().map(|&[r, g, b, _]| [r, g, b]).collect::<Vec<_>>().into_flattened()
}

/// A bitmap as a whole file, to go inside an SVG.
pub(super) fn encode(bitmap: &Bitmap) -> Result<Vec<u8>> {
    let (mut file, rgba) = (Vec::new(), bytemuck::cast_slice(&bitmap.pixels));
    let mut encoder = Encoder::new(&mut file, bitmap.width, bitmap.height);
    encoder.set_deflate_compression(DeflateCompression::Level(4));
    encoder.set_color(ColorType::Rgba);
    encoder.write_header()?.write_image_data(rgba)?;
    Ok(file)
}
