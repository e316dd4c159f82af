//! Shapes as the CUDA tracer reads them.

use bytemuck::Zeroable;
use kernels::shapes::*;

use crate::job::Job;
use crate::lines::End;
use crate::scene::{Form, Model};

/// The charged shapes in the field's frame and then a sentinel, or nothing if there are none.
pub(super) fn pack(job: &Job) -> Vec<LocalShape> {
    let (field, field_unit) = (job.field.sources(), job.charges.field_unit);
    let (scene, frame) = (field.scene(), field.frame());
    let is_two_d = scene.model == Model::TwoD;
    let falloff = if is_two_d { frame.scale } else { frame.scale * frame.scale };
    let local = field.charged_shapes().map(|(id, shape)| LocalShape {
        at: ((shape.at - frame.centre) / frame.scale).into(),
        width: shape.scene_from_own.x_axis.into(),
        depth: shape.scene_from_own.y_axis.into(),
        axis: shape.scene_from_own.z_axis.into(),
        half: (shape.form.half_size() / frame.scale).into(),
        q: shape.q * scene.unit_field() / (falloff * field_unit),
        form: match (shape.form, is_two_d) {
            (Form::Rod { .. }, false) => FORM_ROD,
            (Form::Ring { .. }, false) => FORM_RING,
            (Form::Disc { .. }, false) => FORM_DISC,
            (Form::Plate { .. }, _) => FORM_PLATE,
            (Form::Rod { .. }, true) => FORM_STRIP,
            (Form::Ring { .. }, true) => FORM_TUBE,
            (Form::Disc { .. }, true) => FORM_BAR,
        },
        end: job.numbering.encode(End::Source(id)),
    });
    let mut shapes: Vec<LocalShape> = local.collect();
    if !shapes.is_empty() {
        shapes.push(LocalShape { form: FORM_NONE, ..Zeroable::zeroed() });
    }
    shapes
}
