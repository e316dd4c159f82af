//! The potential or the field's strength as colour.

use std::sync::Arc;

use compute::analysis::Grid;
use glam::{UVec2, Vec2};
use rayon::prelude::*;

use super::ramp::Ramps;
use super::scale::Scale;
use super::{Bitmap, Colour, DisplayList, Item, Layer, Map, Sheet, Stage};

/// Draws the map and its colour bar. An orbit view is resampled into pixels `pixel` points wide.
pub(super) fn draw(list: &mut DisplayList, stage: &Stage, sheet: &Sheet, grid: &Grid, pixel: f32) {
    let ramps = Ramps::of(stage.style.theme);
    let strengths: Vec<f32>;
    let (values, scale) = match stage.layers.map {
        Map::None => return,
        Map::Potential => {
            (&grid.potential, Scale::of_potential(&ramps.potential_map, some_of(&grid.potential)))
        }
        Map::Strength => {
            strengths = grid.field.iter().map(|field| field.as_dvec3().length() as f32).collect();
            (&strengths, Scale::of_strength(&ramps.strength_map, some_of(&strengths)))
        }
    };
    let Some(scale) = scale else { return };
    let flat = coloured(&scale, values, grid.plane.columns);
    let image = if stage.view.is_orbit() {
        in_perspective(stage, sheet, &flat, pixel)
    } else {
        // The outermost nodes lie on the canvas's edge, in the middles of their pixels.
        let overhang = stage.view.size / (flat.size() - 1).as_vec2() / 2.0;
        Some(Item::Image {
            bitmap: Arc::new(flat),
            min: -overhang,
            max: stage.view.size + overhang,
        })
    };
    image.into_iter().for_each(|image| list.push(Layer::Map, image));
    scale.draw_bar(list, stage, 0);
}

/// A few thousand values in pairs that are opposite each other, so that symmetry survives.
fn some_of(values: &[f32]) -> impl Iterator<Item = f32> {
    const GOLDEN: f64 = 0.618_033_988_749_895;
    let picks = (0..3000).map(|k| ((f64::from(k) * GOLDEN).fract() * values.len() as f64) as usize);
    picks.flat_map(|index| [values[index], values[values.len() - 1 - index]])
}

fn coloured(scale: &Scale, values: &[f32], columns: usize) -> Bitmap {
    // A node exactly on a charge has no value, and borrows from the next.
    let colour = |(index, &value): (usize, &f32)| {
        scale.colour(if value.is_nan() { values[(index + 1) % values.len()] } else { value })
    };
    let pixels = values.par_iter().enumerate().with_min_len(1 << 13).map(colour).collect();
    Bitmap { width: columns as u32, height: (values.len() / columns) as u32, pixels }
}

fn in_perspective(stage: &Stage, sheet: &Sheet, flat: &Bitmap, pixel: f32) -> Option<Item> {
    let outline = sheet.outline(stage);
    let min = outline.points().reduce(Vec2::min)?.max(Vec2::ZERO);
    let max = outline.points().reduce(Vec2::max)?.min(stage.view.size);
    let UVec2 { x: width, y: height } = ((max - min) / pixel).ceil().as_uvec2();
    let pixels = (0..width * height).into_par_iter().with_min_len(1 << 12).map(|index| {
        let at = min + (UVec2::new(index % width, index / width).as_vec2() + 0.5) * pixel;
        sheet.share_under(stage, at).map_or(Colour::CLEAR, |share| {
            let inside = share.cmpge(Vec2::ZERO).all() && share.cmple(Vec2::ONE).all();
            blended(flat, share).thinned(if inside { 1.0 } else { 0.0 })
        })
    });
    let bitmap = Arc::new(Bitmap { width, height, pixels: pixels.collect() });
    let max = min + bitmap.size().as_vec2() * pixel;
    (width * height > 0).then_some(Item::Image { bitmap, min, max })
}

/// The colour between the four nearest pixels.
fn blended(bitmap: &Bitmap, share: Vec2) -> Colour {
    let place = share.clamp(Vec2::ZERO, Vec2::ONE) * (bitmap.size() - 1).as_vec2();
    let corner = place.as_uvec2().min(bitmap.size() - 2);
    let rest = place - corner.as_vec2();
    let [upper, lower] = [corner.y, corner.y + 1].map(|row| {
        let left = (row * bitmap.width + corner.x) as usize;
        bitmap.pixels[left].mix(bitmap.pixels[left + 1], rest.x)
    });
    upper.mix(lower, rest.y)
}
