//! The density look: the twin of `deposit` in lines.wgsl, and nearly all of a dense picture's time.
//!
//! Setting a segment up costs more than its pixels do, so here it happens once and not in each
//! band. A segment is cut into runs that are no taller than a band, and a run is listed only under
//! the band of its top. It may reach into the next, so even bands are drawn before odd ones.

use glam::{BVec2, Vec2, Vec3Swizzles, Vec4};
use rayon::prelude::*;

use super::common::{Page, clamp, depth_key, prefetch, rounded, transmittance};
use super::flatten::{Segment, flatten};
use crate::layout::{DENSITY_UNIT, Uniforms};

const BAND_ROWS: usize = 32;
/// With the row above it and the row below, a run this long fits in a band's height.
const MAX_COLUMNS: u32 = BAND_ROWS as u32 - 2;
const LINES_PER_TASK: usize = 1024;
/// One pixel, in fixed point.
const ONE: i64 = 1 << 16;
const AMOUNT_BITS: u32 = 8;

/// Part of a segment, turned so that it advances by one column at a time.
#[derive(Clone, Copy)]
struct Run<const COLOURS: usize> {
    column: u16,
    columns: u8,
    steep: bool,
    /// In fixed point, like `slope`. It counts from the middle of the row before the first.
    y: u32,
    slope: i32,
    /// What the first column adds, and the change to the next, in [`AMOUNT_BITS`] of fixed point.
    amount: [i32; 2],
    /// The same for its colour. Empty unless the canvas has words for one.
    colour: [[Vec4; 2]; COLOURS],
}

pub fn draw<const COLOURS: usize>(u: &Uniforms, page: Page<'_>, canvas: &mut [u32]) {
    let (canvas, occluders) = canvas.split_at_mut(u.canvas_words());
    let band_words = (u.size.x * u.words) as usize * BAND_ROWS;
    let lines = &page.lines[u.first as usize..][..u.count as usize];
    let bands = vec![Vec::<Run<COLOURS>>::new(); (u.size.y as usize).div_ceil(BAND_ROWS)];
    let mut tasks = vec![bands; 2 * rayon::current_num_threads()];
    for round in lines.chunks(LINES_PER_TASK * tasks.len()) {
        tasks.iter_mut().flatten().for_each(Vec::clear);
        round.par_chunks(round.len().div_ceil(tasks.len())).zip(&mut tasks).for_each(
            |(lines, bands)| {
                // Apart, neither loop's branches wait on the other's divisions.
                let mut segments = Vec::new();
                for line in lines {
                    flatten(u, &page, line, |segment| match occluders.is_empty() {
                        true => segments.push(segment),
                        false => push_visible(u, occluders, segment, &mut segments),
                    });
                    segments.drain(..).for_each(|segment| cut(u, &segment, bands));
                }
            },
        );
        for first in 0..2 {
            let pairs = canvas.get_mut(first * band_words..).unwrap_or_default();
            pairs.par_chunks_mut(2 * band_words).with_max_len(1).enumerate().for_each(
                |(pair, words)| {
                    let band = first + 2 * pair;
                    let mut runs = tasks.iter().flat_map(|bands| &bands[band]).peekable();
                    if runs.peek().is_some() {
                        prefetch(words);
                    }
                    runs.for_each(|run| run.deposit(u, words, band * band_words));
                },
            );
        }
    }
}

/// Adds the parts of a segment that can be seen, each as faint as what lies before it makes it.
#[inline(never)]
fn push_visible(u: &Uniforms, occluders: &[u32], segment: Segment, parts: &mut Vec<Segment>) {
    let ([a, b], [from, to], last) = (segment.ends, segment.colours, u.size.as_vec2() - 1.0);
    let steps = rounded(clamp((b - a).xy().abs().max_element() + 0.5, 1.0, 4096.0));
    let seen = |step: u32| {
        let at = a.lerp(b, (step as f32 + 0.5) / steps as f32);
        let [x, y] = [0, 1].map(|axis| rounded(clamp(at[axis] - 0.5, 0.0, last[axis])));
        transmittance(occluders[(y * u.size.x + x) as usize], depth_key(at.z))
    };
    let (mut start, mut fraction) = (0, seen(0));
    for step in 1..=steps {
        let next = if step < steps { seen(step) } else { -1.0 };
        if next != fraction {
            let ts = [start, step].map(|step| step as f32 / steps as f32);
            let colours = ts.map(|t| from.lerp(to, t) * Vec4::ONE.with_w(fraction));
            let part = Segment { ends: ts.map(|t| a.lerp(b, t)), colours, ..segment };
            parts.extend((fraction > 0.0).then_some(part));
            (start, fraction) = (step, next);
        }
    }
}

#[inline(always)]
fn cut<const COLOURS: usize>(u: &Uniforms, segment: &Segment, bands: &mut [Vec<Run<COLOURS>>]) {
    let ([a, b], size) = (segment.ends.map(|end| end.xy()), u.size.as_vec2());
    let steep = (b.y - a.y).abs() > (b.x - a.x).abs();
    let turned = |at: Vec2| Vec2::select(BVec2::splat(steep), Vec2::new(at.y, at.x), at);
    let (a, b, size) = (turned(a), turned(b), turned(size));
    let per_column = (b.x - a.x).recip();
    let slope = (b.y - a.y) * per_column;
    if slope.is_nan() {
        return;
    }
    let (mut low, mut high) = if a.x < b.x { (a.x, b.x) } else { (b.x, a.x) };
    if !(a.y > 0.0 && b.y > 0.0 && a.y < size.y && b.y < size.y) {
        let rise = if slope.abs() < 1e-9 { 1e-9 } else { slope };
        let crossings = a.x + (Vec2::new(-0.5, size.y + 0.5) - a.y) / rise;
        (low, high) = (low.max(crossings.min_element()), high.min(crossings.max_element()));
    }
    let [mut column, end] = [low, high].map(|edge| rounded(clamp(edge, 0.0, size.x)));
    let length = DENSITY_UNIT * (1 << AMOUNT_BITS) as f32 * (1.0 + slope * slope).sqrt();
    let [from, to] = segment.colours;
    let change = (to - from) * per_column;
    while column < end {
        let columns = (end - column).min(MAX_COLUMNS);
        let (run, last_column) = (column as f32 + 0.5 - a.x, (columns - 1) as f32);
        let y = clamp(a.y + slope * run + 0.5, 0.0, size.y + 1.0);
        let colour = [from + (to - from) * clamp(run * per_column, 0.0, 1.0), change];
        // Rounding this gives the highest row that the run touches, or the one before.
        let top =
            if steep { column as f32 } else { y + clamp(slope, -1.0, 0.0) * last_column - 1.51 };
        if let Some(band) = bands.get_mut(rounded(clamp(top, 0.0, 1e6)) as usize / BAND_ROWS) {
            band.push(Run {
                column: column as u16,
                columns: columns as u8,
                steep,
                y: (y * ONE as f32) as u32,
                slope: (slope * ONE as f32) as i32,
                amount: colour.map(|colour| (colour.w * length) as i32),
                colour: [colour; COLOURS],
            });
        }
        column += columns;
    }
}

impl<const COLOURS: usize> Run<COLOURS> {
    /// Shares each column's amount between its two nearest rows. `skipped` words of the canvas
    /// come before `words`.
    #[inline(always)]
    fn deposit(&self, u: &Uniforms, words: &mut [u32], skipped: usize) {
        let (pixel, line) = (u.words as usize, (u.words * u.size.x) as usize);
        let (across, down, rows) =
            if self.steep { (line, pixel, u.size.x) } else { (pixel, line, u.size.y) };
        let mut top = (usize::from(self.column) * across).wrapping_sub(skipped);
        let (mut y, mut colour) = (i64::from(self.y) - ONE, self.colour);
        let [mut amount, change] = self.amount.map(i64::from);
        for _ in 0..self.columns {
            let (row, lower) = ((y >> 16) as usize, (amount * (y & (ONE - 1))) >> 16);
            for (row, share) in [(row, amount - lower), (row.wrapping_add(1), lower)] {
                let added = (share + (1 << (AMOUNT_BITS - 1))) >> AMOUNT_BITS;
                if row < rows as usize {
                    let at = top.wrapping_add(row * down);
                    add(words, at, added as u32, colour.first().map(|now| now[0]));
                }
            }
            (y, top) = (y + i64::from(self.slope), top.wrapping_add(across));
            amount += change;
            colour.iter_mut().for_each(|[now, change]| *now += *change);
        }
    }
}

#[inline(always)]
fn add(words: &mut [u32], at: usize, amount: u32, colour: Option<Vec4>) {
    words[at] = words[at].wrapping_add(amount);
    if let Some(colour) = colour {
        let sums = (colour.max(Vec4::ZERO) * amount as f32).to_array().map(rounded);
        for (word, sum) in words[at + 1..at + 4].iter_mut().zip(sums) {
            *word = word.wrapping_add(sum);
        }
    }
}

#[cfg(test)]
mod tests {
    use glam::{Mat4, UVec2};

    use super::*;
    use crate::layout::{LOOK_DENSITY, LineRecord};

    #[test]
    fn a_line_leaves_its_visible_length_whichever_bands_and_edges_it_crosses() {
        let size = UVec2::new(301, 203);
        let (pixel_from_local, colour) = (Mat4::IDENTITY, Vec4::ONE);
        let u = Uniforms {
            pixel_from_local,
            colour,
            size,
            words: 1,
            look: LOOK_DENSITY,
            count: 1,
            ..Uniforms::default()
        };
        let lines = &[LineRecord { knots: 2, weight: 1.0, ..LineRecord::default() }];
        for degrees in 0..360_u16 {
            let (along, half) =
                (Vec2::from_angle(f32::from(degrees).to_radians()), size.as_vec2() / 2.0);
            let span =
                &|_| [-3.0, -1.0, 1.0, 3.0].map(|by| (half + along * by * 100.0).extend(0.0));
            let mut canvas = vec![0; u.pixels()];
            draw::<0>(&u, Page { lines, span, colours: &[], highlighted: &[] }, &mut canvas);
            let length = canvas.iter().sum::<u32>() as f32 / DENSITY_UNIT;
            let expected = 2.0 * (half / along.abs()).min_element();
            assert!(
                (length / expected - 1.0).abs() < 0.015,
                "{degrees}°: {length}, not {expected}"
            );
        }
    }
}
