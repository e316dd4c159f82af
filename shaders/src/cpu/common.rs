//! The twin of common.wgsl, and the bands that stand in for atomics.

use std::ops::Range;

use glam::{Vec2, Vec3, Vec4};
use rayon::prelude::*;

use crate::builtins::{ROUNDING_BIAS, clamp, rounded};
use crate::layout::{LIGHT_X, LIGHT_Y, LIGHT_Z, LineRecord, Uniforms};

pub const LIGHT: Vec3 = Vec3::new(LIGHT_X, LIGHT_Y, LIGHT_Z);
const BAND_ROWS: usize = 32;
const CACHE_LINE_WORDS: usize = 16;

pub fn depth_of(depth_key: u32) -> f32 {
    let compressed = (32768.0 - depth_key as f32) / 32769.0;
    compressed / (1.0 - compressed.abs())
}

#[inline(always)]
pub fn fog_opacity(u: &Uniforms, depth: f32) -> f32 {
    1.0 - clamp((depth - u.fade_start) * u.fade_rate, 0.0, u.max_fade)
}

#[inline(always)]
pub fn transmittance(occluder: u32, key: u32) -> f32 {
    match key {
        _ if key < occluder >> 16 => 0.0,
        _ if key < occluder & 0xffe0 => 1.0 - (occluder & 31) as f32 / 31.0,
        _ => 1.0,
    }
}

#[inline(always)]
pub fn unorm8(value: f32) -> u32 {
    rounded(value * 255.0) & 0xff
}

#[inline(always)]
pub fn pack(colour: Vec4) -> u32 {
    u32::from_le_bytes((colour * 255.0 + ROUNDING_BIAS).to_array().map(|sum| sum.to_bits() as u8))
}

#[inline(always)]
pub fn unpack(word: u32) -> Vec4 {
    Vec4::from_array(word.to_le_bytes().map(f32::from)) * (1.0 / 255.0)
}

/// The pixels between `bounds` whose middles lie from `low` up to `high`.
#[inline(always)]
pub fn pixels_between(low: f32, high: f32, bounds: Vec2) -> Range<usize> {
    let pixel_from = |edge| rounded(clamp(edge, bounds.x, bounds.y)) as usize;
    pixel_from(low)..pixel_from(high)
}

/// One sweep brings rows into the cache far sooner than scattered misses would.
pub fn prefetch(words: &[u32]) {
    std::hint::black_box(words.iter().step_by(CACHE_LINE_WORDS).fold(0, |all, word| all | word));
}

/// Some whole rows of the canvas.
pub struct Band<'a> {
    pub words: &'a mut [u32],
    /// How many words of the canvas come before these.
    pub skipped: usize,
    /// The left and right edges, and the top and bottom.
    pub columns: Vec2,
    pub rows: Vec2,
}

/// Shapes, listed under each band that they touch.
pub struct Bins<T> {
    bands: Vec<Vec<T>>,
    height: f32,
}

impl<T: Copy> Bins<T> {
    fn new(u: &Uniforms) -> Self {
        let bands = (u.size.y as usize).div_ceil(BAND_ROWS);
        Self { bands: vec![Vec::new(); bands], height: u.size.y as f32 }
    }

    #[inline(always)]
    pub fn add(&mut self, top: f32, bottom: f32, shape: T) {
        let rows = pixels_between(top, bottom, Vec2::new(0.0, self.height));
        if !rows.is_empty() {
            for band in &mut self.bands[rows.start / BAND_ROWS..=(rows.end - 1) / BAND_ROWS] {
                band.push(shape);
            }
        }
    }
}

/// Bins the shapes of `items` and draws them, `round` items a thread at a time to bound memory.
pub fn draw_in_bands<Item: Sync, Shape: Copy + Send + Sync>(
    u: &Uniforms,
    canvas: &mut [u32],
    items: &[Item],
    round: usize,
    bin: impl Fn(&Item, &mut Bins<Shape>) + Sync,
    draw: impl Fn(&Shape, &mut Band<'_>) + Sync,
) {
    let band_words = (u.size.x * u.words) as usize * BAND_ROWS;
    let items = &items[u.first as usize..][..u.count as usize];
    let threads = rayon::current_num_threads();
    for round in items.chunks(round * threads) {
        let binned: Vec<Bins<Shape>> = round
            .par_chunks(round.len().div_ceil(2 * threads))
            .map(|chunk| {
                let mut bins = Bins::new(u);
                chunk.iter().for_each(|item| bin(item, &mut bins));
                bins
            })
            .collect();
        let canvas = &mut canvas[..u.canvas_words()];
        canvas.par_chunks_mut(band_words).with_max_len(1).enumerate().for_each(|(index, words)| {
            let top = index * BAND_ROWS;
            if binned.iter().all(|bins| bins.bands[index].is_empty()) {
                return;
            }
            prefetch(words);
            let mut band = Band {
                words,
                skipped: index * band_words,
                columns: Vec2::new(0.0, u.size.x as f32),
                rows: Vec2::new(top as f32, (top + BAND_ROWS).min(u.size.y as usize) as f32),
            };
            for shape in binned.iter().flat_map(|bins| &bins.bands[index]) {
                draw(shape, &mut band);
            }
        });
    }
}

/// What the lines stage binds.
#[derive(Clone, Copy)]
pub struct Page<'a> {
    pub lines: &'a [LineRecord],
    /// The Bézier control points of the span from a knot to the next.
    pub span: &'a (dyn Fn(usize) -> [Vec3; 4] + Sync),
    pub colours: &'a [u32],
    /// Sorted.
    pub highlighted: &'a [u32],
}
