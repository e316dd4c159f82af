//! The field as a lattice of arrows, longer and darker where it is stronger.

use compute::analysis::sample_many;
use compute::field::Field;
use glam::{DVec2, DVec3};

use super::crowd::Crowd;
use super::ramp::Ramps;
use super::scale::Scale;
use super::{DisplayList, Layer, Sheet, Stage};

/// About this many points lie between arrows.
const PITCH: f64 = 36.0;

pub(super) fn draw(
    list: &mut DisplayList,
    stage: &Stage,
    sheet: &Sheet,
    field: &Field,
    crowd: &Crowd,
) {
    let (step, nodes) = lattice(stage, sheet, field);
    let samples = sample_many(field, &nodes).into_iter();
    let arrows: Vec<_> =
        samples.zip(nodes).filter_map(|(sample, at)| Some((at, sample?.field))).collect();
    let strengths = arrows.iter().map(|(_, field)| field.length() as f32);
    let Some(scale) = Scale::of_strength(&Ramps::of(stage.style.theme).strength_lines, strengths)
    else {
        return;
    };
    let palette = stage.palette();
    for (at, field) in
        arrows.into_iter().filter(|(_, field)| !scale.is_noise(field.length() as f32))
    {
        let share = scale.place(field.length() as f32);
        let half = field.normalize_or_zero() * step * f64::from(0.2 + 0.26 * share);
        let (Some(tail), Some(tip)) =
            (stage.view.project(at - half), stage.view.project(at + half))
        else {
            continue;
        };
        let (middle, length) = (tail.at.midpoint(tip.at), tail.at.distance(tip.at));
        if length > 2.0 && crowd.has_room(middle.extend(0.0), length * 0.4) {
            let colour = palette
                .neutral
                .mix(palette.line, if stage.layers.lines { share * 0.4 } else { share });
            for item in stage.arrow(tail.at, tip.at, stage.pen(colour, 1.3)) {
                list.push(Layer::ArrowGrid, item);
            }
        }
    }
}

/// Nodes that stay put in the scene while the view pans, and the step between them.
fn lattice(stage: &Stage, sheet: &Sheet, field: &Field) -> (f64, Vec<DVec3>) {
    let frame = field.frame();
    let wanted = PITCH * f64::from(stage.style.emphasis()) / stage.view.points_per_length();
    let step = frame.scale * (((wanted / frame.scale).log2() * 2.0).round() / 2.0).exp2();
    let from_centre = frame.centre - sheet.centre;
    let anchor = DVec2::new(from_centre.dot(sheet.basis[0]), from_centre.dot(sheet.basis[1]));
    let first = anchor + ((-sheet.half_size - anchor) / step).ceil() * step;
    let counts = ((sheet.half_size - first) / step).as_uvec2().min(glam::UVec2::splat(400));
    let offsets =
        (0..=counts.y).flat_map(|y| (0..=counts.x).map(move |x| DVec2::new(x.into(), y.into())));
    (step, offsets.map(|offset| sheet.point(first + offset * step)).collect())
}
