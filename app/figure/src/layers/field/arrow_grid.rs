//! The field as a lattice of arrows, longer and darker where it is stronger.

use compute::field::{Accuracy, Field};
use glam::{DVec2, DVec3};

use super::map_plane::MapPlane;
use crate::canvas::{DisplayList, Layer, Occupancy, Ramps};
use crate::layers::annotations::colour_scale::ColourScale;
use crate::layers::context::DrawContext;

/// About this many points lie between arrows.
const SPACING: f64 = 36.0;

pub fn draw(
    list: &mut DisplayList,
    ctx: &DrawContext,
    plane: &MapPlane,
    field: &Field,
    occupied: &Occupancy,
) {
    let (step, nodes) = lattice(ctx, plane, field);
    let samples = field.sampler(Accuracy::Approximate).at_many(&nodes).into_iter();
    let arrows: Vec<_> =
        samples.zip(nodes).filter_map(|(sample, at)| Some((at, sample?.field))).collect();
    let strengths = arrows.iter().map(|(_, field)| field.length() as f32);
    let Some(scale) =
        ColourScale::of_strength(&Ramps::of(ctx.style.theme).strength_lines, strengths)
    else {
        return;
    };
    let palette = ctx.palette();
    for (at, field) in
        arrows.into_iter().filter(|(_, field)| !scale.is_noise(field.length() as f32))
    {
        let t = scale.normalise(field.length() as f32);
        let half = field.normalize_or_zero() * step * f64::from(0.2 + 0.26 * t);
        let (Some(tail), Some(tip)) = (ctx.view.project(at - half), ctx.view.project(at + half))
        else {
            continue;
        };
        let (middle, length) = (tail.at.midpoint(tip.at), tail.at.distance(tip.at));
        if length > 2.0 && occupied.is_free(middle.extend(0.0), length * 0.4) {
            let colour =
                palette.neutral.mix(palette.line, if ctx.layers.lines { t * 0.4 } else { t });
            list.extend(Layer::ArrowGrid, ctx.arrow(tail.at, tip.at, ctx.pen(colour, 1.3)));
        }
    }
}

/// Nodes that stay put in the scene while the view pans, and the step between them.
fn lattice(ctx: &DrawContext, plane: &MapPlane, field: &Field) -> (f64, Vec<DVec3>) {
    let frame = field.frame();
    let wanted = SPACING * f64::from(ctx.style.emphasis()) / ctx.view.points_per_length();
    let step = frame.scale * (((wanted / frame.scale).log2() * 2.0).round() / 2.0).exp2();
    let from_centre = frame.centre - plane.centre;
    let anchor = DVec2::new(from_centre.dot(plane.basis[0]), from_centre.dot(plane.basis[1]));
    let first = anchor + ((-plane.half_size - anchor) / step).ceil() * step;
    let counts = ((plane.half_size - first) / step).as_uvec2().min(glam::UVec2::splat(400));
    let offsets =
        (0..=counts.y).flat_map(|y| (0..=counts.x).map(move |x| DVec2::new(x.into(), y.into())));
    (step, offsets.map(|offset| plane.point(first + offset * step)).collect())
}
