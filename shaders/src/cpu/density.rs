//! The density look: the twin of density.wgsl, and nearly all of a dense picture's time.
//!
//! Setting a segment up costs as much as its pixels do, so here it happens once and not in each
//! band, for four segments at a time. A segment is cut into runs that are no taller than a band, and
//! a run is listed only under the band of its top. It may reach into the next, so even bands are
//! drawn before odd ones.

use glam::{Vec3Swizzles, Vec4};
use rayon::prelude::*;

use super::common::{Page, prefetch, transmittance};
use super::flatten::{Segment, flatten};
use crate::builtins::{ROUNDING_BIAS, clamp, rounded};
use crate::layout::{DENSITY_UNIT, Uniforms, depth_key};

const BAND_ROWS: usize = 32;
/// With the row above it and the row below, a run that rises this far fits in a band's height.
const MAX_RISE: f32 = BAND_ROWS as f32 - 3.0;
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
    /// What the first column adds, and the change to the next.
    amount: [f32; 2],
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
                    if occluders.is_empty() {
                        flatten(u, &page, line, |segment| segments.push(segment));
                    } else {
                        flatten(u, &page, line, |it| push_visible(u, occluders, it, &mut segments));
                    }
                    let (fours, left) = segments.as_chunks();
                    fours.iter().for_each(|four| cut(u, four, bands));
                    segments.drain(..segments.len() - left.len());
                }
                if let Some(&Segment { ends: [at, _], .. }) = segments.first() {
                    let empty = Segment { ends: [at; 2], ..segments[0] };
                    cut(u, &std::array::from_fn(|k| *segments.get(k).unwrap_or(&empty)), bands);
                }
            },
        );
        for first in 0..2 {
            let pairs = canvas.get_mut(first * band_words..).unwrap_or_default();
            pairs.par_chunks_mut(2 * band_words).with_max_len(1).enumerate().for_each(
                |(pair, words)| {
                    let band = first + 2 * pair;
                    if tasks.iter().any(|bands| !bands[band].is_empty()) {
                        prefetch(words);
                    }
                    for bands in &tasks {
                        deposit(u, &bands[band], words, band * band_words);
                    }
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
fn lanes([a, b, c, d]: &[Segment; 4], of: impl Fn(&Segment) -> f32) -> Vec4 {
    Vec4::new(of(a), of(b), of(c), of(d))
}

#[inline(always)]
fn whole(vector: Vec4) -> [i64; 4] {
    let lane = |k: usize| i64::from(rounded(vector[k]));
    [lane(0), lane(1), lane(2), lane(3)]
}

/// Lists the runs of four segments, which each have a lane of the vectors here.
#[inline(always)]
fn cut<const COLOURS: usize>(u: &Uniforms, four: &[Segment; 4], bands: &mut [Vec<Run<COLOURS>>]) {
    let a = [lanes(four, |it| it.ends[0].x), lanes(four, |it| it.ends[0].y)];
    let b = [lanes(four, |it| it.ends[1].x), lanes(four, |it| it.ends[1].y)];
    let steep = (b[1] - a[1]).abs().cmpgt((b[0] - a[0]).abs());
    let turned = |[x, y]: [Vec4; 2]| [Vec4::select(steep, y, x), Vec4::select(steep, x, y)];
    let size = [Vec4::splat(u.size.x as f32), Vec4::splat(u.size.y as f32)];
    let ([ax, ay], [bx, by], [width, height]) = (turned(a), turned(b), turned(size));
    let per_column = (bx - ax).recip();
    let slope = (by - ay) * per_column;
    let rise = Vec4::select(slope.abs().cmplt(Vec4::splat(1e-9)), Vec4::splat(1e-9), slope);
    let per_row = rise.recip();
    let (above, below) = (ax - (0.5 + ay) * per_row, ax + (height + 0.5 - ay) * per_row);
    let (low, high) = (ax.min(bx).max(above.min(below)), ax.max(bx).min(above.max(below)));
    // A segment with no length, or with no finite ends, has no slope.
    let is_sound = slope.abs().cmple(Vec4::splat(2.0));
    let round = |vector: Vec4| (vector.max(Vec4::ZERO) + ROUNDING_BIAS) - ROUNDING_BIAS;
    let (first, end) =
        (round(low.min(width)), Vec4::select(is_sound, round(high.min(width)), Vec4::ZERO));
    let offset = first + 0.5 - ax;
    let (t, y) = ((offset * per_column).max(Vec4::ZERO).min(Vec4::ONE), ay + slope * offset + 0.5);
    let length = (1.0 + slope * slope).map(f32::sqrt) * DENSITY_UNIT;
    let from = lanes(four, |it| it.colours[0].w) * length;
    let to = lanes(four, |it| it.colours[1].w) * length;
    let (amount, change) = (from + (to - from) * t, (to - from) * per_column);
    let longest = Vec4::select(steep, Vec4::ONE, per_row.abs()) * MAX_RISE;

    let (first, end, longest) = (whole(first), whole(end), whole(longest.min(Vec4::splat(255.0))));
    // Two more than each of these is positive.
    let (rest, slope) =
        (whole((y - round(y) + 2.0) * ONE as f32), whole((slope + 2.0) * ONE as f32));
    let row = whole(round(y));
    for (lane, Segment { colours: [from, to], .. }) in four.iter().enumerate() {
        let (steep, slope) = (steep.test(lane), slope[lane] - 2 * ONE);
        let mut column = first[lane];
        while column < end[lane] {
            let (done, columns) = (column - first[lane], (end[lane] - column).min(longest[lane]));
            let y = ((row[lane] - 2) * ONE + rest[lane] + slope * done).max(0);
            let highest = ((y + slope.min(0) * (columns - 1)) / ONE - 1).max(0);
            let top = std::hint::select_unpredictable(steep, column, highest);
            let colour_change = (to - from) * per_column[lane];
            let colour = from.lerp(*to, t[lane]) + colour_change * done as f32;
            if let Some(band) = bands.get_mut(top as usize / BAND_ROWS) {
                band.push(Run {
                    column: column as u16,
                    columns: columns as u8,
                    steep,
                    y: y as u32,
                    slope: slope as i32,
                    amount: [amount[lane] + change[lane] * done as f32, change[lane]],
                    colour: [[colour, colour_change]; COLOURS],
                });
            }
            column += columns;
        }
    }
}

/// `skipped` words of the canvas come before `words`.
#[inline(never)]
fn deposit<const COLOURS: usize>(
    u: &Uniforms,
    runs: &[Run<COLOURS>],
    words: &mut [u32],
    skipped: usize,
) {
    let strides = [u.words, u.words * u.size.x].map(|it| it as usize);
    let sides = [u.size.y, u.size.x].map(|it| it as usize);
    for run in runs {
        let axis = usize::from(run.steep);
        let (across, down, rows) = (strides[axis], strides[1 - axis], sides[axis]);
        let left = (usize::from(run.column) * across).wrapping_sub(skipped);
        let last = i64::from(run.y) + i64::from(run.slope) * (i64::from(run.columns) - 1);
        if last.min(run.y.into()) >= ONE && last.max(run.y.into()) < rows as i64 * ONE {
            run.visit(left, across, down, |at, _, amount, colour| add(words, at, amount, colour));
        } else {
            run.visit(left, across, down, |at, row, amount, colour| {
                if row < rows {
                    add(words, at, amount, colour);
                }
            });
        }
    }
}

impl<const COLOURS: usize> Run<COLOURS> {
    /// Shares each column's amount between its two nearest rows, and gives `take` the word, the row,
    /// the amount and the colour of each. `left` is the word of the first column's first row.
    #[inline(always)]
    fn visit(
        &self,
        mut left: usize,
        across: usize,
        down: usize,
        mut take: impl FnMut(usize, usize, u32, Option<Vec4>),
    ) {
        let (mut y, mut colour) = (i64::from(self.y) - ONE, self.colour);
        let [mut amount, change] = self.amount.map(|it| (it * (1 << AMOUNT_BITS) as f32) as i64);
        let whole = |share: i64| ((share + (1 << (AMOUNT_BITS - 1))) >> AMOUNT_BITS) as u32;
        for _ in 0..self.columns {
            let (row, lower) = ((y >> 16) as usize, (amount * (y & (ONE - 1))) >> 16);
            let (at, now) =
                (left.wrapping_add(row.wrapping_mul(down)), colour.first().map(|it| it[0]));
            take(at, row, whole(amount - lower), now);
            take(at.wrapping_add(down), row.wrapping_add(1), whole(lower), now);
            (y, left) = (y + i64::from(self.slope), left.wrapping_add(across));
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
    use glam::{Mat4, UVec2, Vec2};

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
            let mut canvas = vec![0; u.canvas_words()];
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
