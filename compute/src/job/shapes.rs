//! Shapes as the backends read them.

use bytemuck::Zeroable;
use kernels::shapes::*;

use crate::field::Field;
use crate::lines::{End, SourceNumbering};
use crate::scene::{Form, Model};

/// The charged shapes in the field's frame and then a sentinel, or nothing if there are none.
pub(super) fn pack(field: &Field, field_unit: f64, numbering: SourceNumbering) -> Vec<LocalShape> {
    let field = field.sources();
    let (scene, frame) = (field.scene(), field.frame());
    let is_two_d = scene.model == Model::TwoD;
    let falloff = |size: f64| if is_two_d { size } else { size * size };
    let local = field.charged_shapes().map(|(id, shape)| LocalShape {
        at: frame.local_from_scene(shape.at).into(),
        width: shape.scene_from_own.x_axis.as_vec3().into(),
        depth: shape.scene_from_own.y_axis.as_vec3().into(),
        axis: shape.scene_from_own.z_axis.as_vec3().into(),
        half: (shape.form.half_size() / shape.size()).as_vec3().into(),
        size: (shape.size() / frame.scale) as f32,
        strength: (shape.q * scene.unit_field() / (falloff(shape.size()) * field_unit)) as f32,
        form: match (shape.form, is_two_d) {
            (Form::Rod { .. }, false) => FORM_ROD,
            (Form::Ring { .. }, false) => FORM_RING,
            (Form::Disc { .. }, false) => FORM_DISC,
            (Form::Plate { .. }, _) => FORM_PLATE,
            (Form::Rod { .. }, true) => FORM_STRIP,
            (Form::Ring { .. }, true) => FORM_TUBE,
            (Form::Disc { .. }, true) => FORM_BAR,
        },
        end: numbering.encode(End::Source(id)),
    });
    let mut shapes: Vec<LocalShape> = local.collect();
    if !shapes.is_empty() {
        shapes.push(LocalShape { form: FORM_NONE, ..Zeroable::zeroed() });
    }
    shapes
}
