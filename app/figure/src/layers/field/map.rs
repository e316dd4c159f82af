//! The potential or the field's strength as colour.

use std::sync::Arc;

use compute::analysis::Grid;
use compute::field::Field;
use document::view::Map;
use glam::{UVec2, Vec2};
use rayon::prelude::*;

use super::extremes;
use super::map_plane::MapPlane;
use crate::canvas::{Bitmap, Colour, DisplayList, Item, Layer, RampUse, Ramps};
use crate::layers::annotations::colour_scale::ColourScale;
use crate::layers::context::DrawContext;

/// Draws the map and its colour bar. An orbit view is resampled into pixels `pixel` points wide.
pub fn draw(
    list: &mut DisplayList,
    ctx: &DrawContext,
    field: &Field,
    plane: &MapPlane,
    grid: &Grid,
    pixel: f32,
) {
    let ramps = Ramps::of(ctx.style.theme);
    let strengths: Vec<f32>;
    let (values, scale) = match ctx.layers.map {
        Map::None => return,
        Map::Potential => (
            &grid.potential,
            ColourScale::of_molecule(&ramps.potential_map, ctx.scene, ctx.style.theme).or_else(
                || ColourScale::of_potential(&ramps.potential_map, subsample(&grid.potential)),
            ),
        ),
        Map::Strength => {
            strengths = grid.field.iter().map(|field| field.as_dvec3().length() as f32).collect();
            (&strengths, ColourScale::of_strength(&ramps.strength_map, subsample(&strengths)))
        }
    };
    let Some(scale) = scale else { return };
    let scale = scale.chosen(&ctx.layers.colours, ctx.style.theme, RampUse::Map);
    let flat = coloured(&scale, values, grid.plane.columns);
    let image = if ctx.view.is_orbit() {
        in_perspective(ctx, plane, &flat, pixel)
    } else {
        // The outermost nodes lie on the canvas's edge, in the middles of their pixels.
        let overhang = ctx.view.size / (flat.size() - 1).as_vec2() / 2.0;
        Some(Item::Image { bitmap: flat.into(), min: -overhang, max: ctx.view.size + overhang })
    };
    list.extend(Layer::Map, image);
    let is_strength = ctx.layers.map == Map::Strength;
    scale.draw_bar(list, ctx, extremes::on_map(field, plane, is_strength, values), 0);
}

/// A few thousand values in pairs that are opposite each other, so that symmetry survives.
fn subsample(values: &[f32]) -> impl Iterator<Item = f32> {
    const GOLDEN: f64 = 0.618_033_988_749_895;
    let picks = (0..3000).map(|k| ((f64::from(k) * GOLDEN).fract() * values.len() as f64) as usize);
    picks.flat_map(|index| [values[index], values[values.len() - 1 - index]])
}

fn coloured(scale: &ColourScale, values: &[f32], columns: usize) -> Bitmap {
    // A node exactly on a charge has no value, and borrows from the next.
    let colour = |(index, &value): (usize, &f32)| {
        scale.colour(if value.is_nan() { values[(index + 1) % values.len()] } else { value })
    };
    let pixels = values.par_iter().enumerate().with_min_len(1 << 13).map(colour).collect();
    Bitmap { width: columns as u32, height: (values.len() / columns) as u32, pixels }
}

fn in_perspective(ctx: &DrawContext, plane: &MapPlane, flat: &Bitmap, pixel: f32) -> Option<Item> {
    let outline = plane.outline(ctx);
    let min = outline.points().reduce(Vec2::min)?.max(Vec2::ZERO);
    let max = outline.points().reduce(Vec2::max)?.min(ctx.view.size);
    let UVec2 { x: width, y: height } = ((max - min) / pixel).ceil().as_uvec2();
    let pixels = (0..width * height).into_par_iter().with_min_len(1 << 12).map(|index| {
        let at = min + (UVec2::new(index % width, index / width).as_vec2() + 0.5) * pixel;
        plane.uv_at(ctx, at).map_or(Colour::TRANSPARENT, |uv| {
            let inside = uv.cmpge(Vec2::ZERO).all() && uv.cmple(Vec2::ONE).all();
            bilinear(flat, uv).mul_alpha(if inside { 1.0 } else { 0.0 })
        })
    });
    let bitmap = Arc::new(Bitmap { width, height, pixels: pixels.collect() });
    let max = min + bitmap.size().as_vec2() * pixel;
    (width * height > 0).then_some(Item::Image { bitmap, min, max })
}

/// The colour between the four nearest pixels.
fn bilinear(bitmap: &Bitmap, uv: Vec2) -> Colour {
    let position = uv.clamp(Vec2::ZERO, Vec2::ONE) * (bitmap.size() - 1).as_vec2();
    let corner = position.as_uvec2().min(bitmap.size() - 2);
    let rest = position - corner.as_vec2();
    let [upper, lower] = [corner.y, corner.y + 1].map(|row| {
        let left = (row * bitmap.width + corner.x) as usize;
        bitmap.pixels[left].mix(bitmap.pixels[left + 1], rest.x)
    });
    upper.mix(lower, rest.y)
}
