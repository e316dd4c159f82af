//! PNG, written a band at a time so that its size does not bound memory.
//!
//! The `png` crate writes the chunks. It would compress on one core, which takes longer than
//! drawing does, so the pixels are deflated here in strips that depend on no other.

use std::io::Write;
use std::ops::Range;

use anyhow::{Result, ensure};
use document::import::embedded;
use flate2::{Compress, FlushCompress};
use glam::UVec2;
use png::text_metadata::ITXtChunk;
use png::{ColorType, Encoder, PixelDimensions, Writer, chunk};
use rayon::prelude::*;
use simd_adler32::Adler32;

use crate::canvas::Colour;
use crate::export::options::{Options, Size};

/// The rows in a band, which is whole strips here and in the rasteriser.
pub const BAND: u32 = 512;
const STRIP: usize = 32;
/// Higher levels take several times as long, for a tenth less size.
const LEVEL: flate2::Compression = flate2::Compression::new(3);
const ZLIB_HEADER: [u8; 2] = [0x78, 0x5e];
const FLUSH_MARK: [u8; 4] = [0x00, 0x00, 0xff, 0xff];
const LAST_BLOCK: [u8; 2] = [0x03, 0x00];
const NO_FILTER: u8 = 0;
const UP_FILTER: u8 = 2;

/// Which channels of RGBA are written, and how rows are filtered. Grey is the first channel alone.
#[derive(Clone, Copy)]
struct Layout {
    colour: ColorType,
    filter: u8,
}

impl Layout {
    fn of(options: &Options) -> Self {
        let colour = if options.transparent { ColorType::Rgba } else { ColorType::Rgb };
        Self { colour, filter: UP_FILTER }
    }
}

/// Writes the straight RGBA that `rows` gives for each band.
pub fn write(
    out: impl Write,
    options: &Options,
    scene: Option<&str>,
    rows: impl FnMut(Range<u32>) -> Result<Vec<u8>>,
) -> Result<()> {
    write_as(out, options, scene, Layout::of(options), rows)
}

fn write_as(
    out: impl Write,
    options: &Options,
    scene: Option<&str>,
    layout: Layout,
    rows: impl FnMut(Range<u32>) -> Result<Vec<u8>>,
) -> Result<()> {
    let mut writer = begin(encoder(out, options, layout), scene)?;
    compress(options, layout, rows, |data| Ok(writer.write_chunk(chunk::IDAT, data)?))?;
    Ok(writer.finish()?)
}

/// Rows of pixels as a whole file, to go inside an SVG. Lines and maps have few colours, which
/// filtering would only scatter.
pub fn encode(out: impl Write, pixels: &[Colour], width: u32, colour: ColorType) -> Result<()> {
    let options = Options::new(Size::pixels(width, pixels.len() as u32 / width));
    let rows = bands_of(bytemuck::cast_slice(pixels), &options);
    write_as(out, &options, None, Layout { colour, filter: NO_FILTER }, rows)
}

pub fn file(rgba: &[u8], options: &Options) -> Result<Vec<u8>> {
    let mut file = Vec::new();
    write(&mut file, options, None, bands_of(rgba, options))?;
    Ok(file)
}

/// The bands of a picture that is whole.
fn bands_of<'a>(
    rgba: &'a [u8],
    options: &Options,
) -> impl Fn(Range<u32>) -> Result<Vec<u8>> + use<'a> {
    let row = options.pixels().x as usize * 4;
    move |rows| Ok(rgba[rows.start as usize * row..rows.end as usize * row].to_vec())
}

/// An animated PNG that loops.
pub struct ApngWriter<W: Write> {
    writer: Writer<W>,
    control: png::FrameControl,
}

impl<W: Write> ApngWriter<W> {
    pub fn new(
        out: W,
        options: &Options,
        scene: Option<&str>,
        frames: u32,
        fps: u16,
    ) -> Result<Self> {
        let (mut encoder, UVec2 { x: width, y: height }) =
            (encoder(out, options, Layout::of(options)), options.pixels());
        encoder.set_animated(frames, 0)?;
        let control =
            png::FrameControl { width, height, delay_num: 1, delay_den: fps, ..Default::default() };
        Ok(Self { writer: begin(encoder, scene)?, control })
    }

    /// Adds a frame that [`frame`] has compressed.
    pub fn push(&mut self, data: &[u8]) -> Result<()> {
        let (mut whole_chunk, number) = (Vec::new(), self.control.sequence_number);
        self.control.encode(&mut whole_chunk)?;
        self.writer.write_chunk(chunk::fcTL, &whole_chunk[8..whole_chunk.len() - 4])?;
        // The first frame is also the still picture, whose chunk has no number.
        self.control.sequence_number += if number == 0 { 1 } else { 2 };
        Ok(match number {
            0 => self.writer.write_chunk(chunk::IDAT, data),
            _ => {
                self.writer.write_chunk(chunk::fdAT, &[&(number + 1).to_be_bytes(), data].concat())
            }
        }?)
    }

    pub fn finish(self) -> Result<()> {
        Ok(self.writer.finish()?)
    }
}

pub fn frame(rgba: &[u8], options: &Options) -> Result<Vec<u8>> {
    let mut all = Vec::new();
    compress(options, Layout::of(options), bands_of(rgba, options), |data| {
        Ok(all.write_all(data)?)
    })?;
    Ok(all)
}

fn encoder<W: Write>(out: W, options: &Options, layout: Layout) -> Encoder<'static, W> {
    let UVec2 { x: width, y: height } = options.pixels();
    let mut encoder = Encoder::new(out, width, height);
    encoder.set_color(layout.colour);
    encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
    let per_metre = (options.dpi() / 0.0254).round() as u32;
    let unit = png::Unit::Meter;
    encoder.set_pixel_dims(Some(PixelDimensions { xppu: per_metre, yppu: per_metre, unit }));
    encoder
}

fn begin<W: Write>(encoder: Encoder<W>, scene: Option<&str>) -> Result<Writer<W>> {
    let mut writer = encoder.write_header()?;
    let parts = embedded::parts(scene.unwrap_or_default());
    for (number, &part) in (1..).zip(&parts) {
        let mut chunk = ITXtChunk::new(embedded::png_keyword(number, parts.len()), part);
        chunk.compressed = true;
        writer.write_text_chunk(&chunk)?;
    }
    Ok(writer)
}

/// Gives `take` the picture's zlib stream, a band at a time.
fn compress(
    options: &Options,
    layout: Layout,
    mut rows: impl FnMut(Range<u32>) -> Result<Vec<u8>>,
    mut take: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let (size, mut sum, mut data) = (options.pixels(), Adler32::new(), ZLIB_HEADER.to_vec());
    let apply = match layout.colour {
        ColorType::Grayscale => filtered::<1>,
        ColorType::Rgb => filtered::<3>,
        _ => filtered::<4>,
    };
    for top in (0..size.y).step_by(BAND as usize) {
        let band = rows(top..size.y.min(top + BAND))?;
        let strips = band.as_chunks().0.par_chunks(size.x as usize * STRIP).map(|strip| {
            let filtered = apply(strip, size.x as usize, layout.filter);
            deflated(&filtered).map(|deflated| (filtered, deflated))
        });
        for (filtered, deflated) in strips.collect::<Result<Vec<_>>>()? {
            sum.write(&filtered);
            data.extend(deflated);
        }
        if top + BAND >= size.y {
            data.extend(LAST_BLOCK.into_iter().chain(sum.finish().to_be_bytes()));
        }
        take(&std::mem::take(&mut data))?;
    }
    Ok(())
}

/// Blocks that end on a whole byte and leave the stream open.
fn deflated(bytes: &[u8]) -> Result<Vec<u8>> {
    // The capacity covers the worst case, since a flush that runs out of space is not resumed.
    let mut out = Vec::with_capacity(bytes.len() + bytes.len() / 4 + 1024);
    let mut deflater = Compress::new(LEVEL, false);
    deflater.compress_vec(bytes, &mut out, FlushCompress::Sync)?;
    let is_whole = deflater.total_in() == bytes.len() as u64 && out.ends_with(&FLUSH_MARK);
    ensure!(is_whole, "the picture could not be compressed");
    Ok(out)
}

/// The first `CHANNELS` of each pixel. With `UP_FILTER`, every row but the first is given as its
/// change from the last.
fn filtered<const CHANNELS: usize>(strip: &[[u8; 4]], width: usize, filter: u8) -> Vec<u8> {
    let (row_bytes, blank) = (1 + width * CHANNELS, vec![[0; 4]; width]);
    let mut bytes = vec![0; row_bytes * (strip.len() / width)];
    let mut above = (NO_FILTER, &blank[..]);
    for (out, row) in bytes.chunks_mut(row_bytes).zip(strip.chunks(width)) {
        out[0] = above.0;
        let pairs = row.iter().zip(above.1);
        if filter == UP_FILTER {
            above = (filter, row);
        }
        for (out, (pixel, above)) in out[1..].as_chunks_mut::<CHANNELS>().0.iter_mut().zip(pairs) {
            *out = std::array::from_fn(|channel| pixel[channel].wrapping_sub(above[channel]));
        }
    }
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strips_of_noise_of_any_length_inflate_to_themselves() {
        let step = |state: &u32| Some(state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223));
        for mask in [0x0f, 0xff] {
            let states = std::iter::successors(Some(1), step).take(140_000);
            let noise: Vec<u8> = states.map(|state| (state >> 24) as u8 & mask).collect();
            // Blocks end at about 31 kB of literals, and these lengths straddle that.
            for length in (1..noise.len()).step_by(7919).chain((31_700..32_100).step_by(20)) {
                let stream = [deflated(&noise[..length]).unwrap(), LAST_BLOCK.into()].concat();
                let mut inflater = flate2::write::DeflateDecoder::new(Vec::new());
                inflater.write_all(&stream).unwrap();
                assert!(inflater.finish().unwrap() == noise[..length], "{length}");
            }
        }
    }
}
