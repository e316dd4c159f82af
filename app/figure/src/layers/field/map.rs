//! The potential or the field's strength as colour.

use compute::analysis::{Grid, Plane};
use compute::field::Field;
use document::view::Map;
use glam::DVec2;
use rayon::prelude::*;

use super::extremes;
use super::map_plane::MapPlane;
use crate::canvas::{Bitmap, DisplayList, Item, Layer, RampUse, Ramps};
use crate::layers::annotations::colour_scale::ColourScale;
use crate::layers::context::DrawContext;

/// Draws the map and its colour bar, on the `shared` scale if there is one yet.
pub fn draw(
    list: &mut DisplayList,
    ctx: &DrawContext,
    field: &Field,
    plane: &MapPlane,
    grid: &Grid,
    shared: &mut Option<ColourScale>,
) {
    let ramps = Ramps::of(ctx.style.theme);
    let strengths: Vec<f32>;
    let (values, scale) = match ctx.layers.map {
        Map::None => return,
        Map::Potential => (
            &grid.potential,
            ColourScale::of_potential(
                &ramps.potential_map,
                ctx.scene,
                ctx.style.theme,
                subsample(&grid.potential),
            ),
        ),
        Map::Strength => {
            strengths = grid.field.iter().map(|field| field.as_dvec3().length() as f32).collect();
            (&strengths, ColourScale::of_strength(&ramps.strength_map, subsample(&strengths)))
        }
    };
    *shared = shared.or(scale);
    let Some(scale) = *shared else { return };
    let scale = scale.chosen(&ctx.layers.colours, ctx.style.theme, RampUse::Map);
    let is_strength = ctx.layers.map == Map::Strength;
    let mut flat = coloured(&scale, values, grid.plane.columns);
    if is_strength {
        extend_into_metal(&mut flat, &scale, field, &grid.plane, values);
    }
    // The outermost nodes lie on the canvas's edge, in the middles of their pixels.
    let overhang = ctx.view.size / (flat.size() - 1).as_vec2() / 2.0;
    let (min, max) = (-overhang, ctx.view.size + overhang);
    list.push(Layer::Map, Item::Image { bitmap: flat.into(), min, max });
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

/// Gives the outermost nodes in metal the strength beside them. Their own zero would be blended into a
/// pale fringe, just where the field is strongest.
fn extend_into_metal(
    map: &mut Bitmap,
    scale: &ColourScale,
    field: &Field,
    plane: &Plane,
    strengths: &[f32],
) {
    let (Some(response), &Plane { columns, rows, .. }) = (field.response(), plane) else { return };
    let beside = |k: usize, count: usize| k.saturating_sub(1)..count.min(k + 2);
    map.pixels.par_chunks_mut(columns).enumerate().with_min_len(16).for_each(|(row, pixels)| {
        for column in (0..columns).filter(|column| strengths[row * columns + column] == 0.0) {
            let round =
                beside(row, rows).flat_map(|y| &strengths[y * columns..][beside(column, columns)]);
            let strongest = round.copied().fold(0.0, f32::max);
            let at = plane.point(DVec2::new(column as f64, row as f64));
            if strongest > 0.0 && response.metal_at(at).is_some() {
                pixels[column] = scale.colour(strongest);
            }
        }
    });
}
