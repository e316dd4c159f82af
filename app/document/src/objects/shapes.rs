//! Charged rods, rings, discs and plates.

use compute::scene::{Form, Model, Shape};
use glam::{DQuat, DVec3};

use super::charges::Charges;
use super::kind::{self, ObjectKind, Outline, UnitRatios, stored_in};
use crate::document::Document;
use crate::instruments::Follow;

pub struct Shapes;

impl ObjectKind for Shapes {
    stored_in!(scene.shapes: Shape);

    fn noun(shape: &Shape) -> &'static str {
        match shape.form {
            Form::Rod { .. } => "Rod",
            Form::Ring { .. } => "Ring",
            Form::Disc { .. } => "Disc",
            Form::Plate { .. } => "Plate",
        }
    }

    fn position(shape: &Shape) -> DVec3 {
        shape.at
    }

    fn set_position(shape: &mut Shape, to: DVec3) {
        shape.at = to;
    }

    fn convert(shape: &mut Shape, UnitRatios { length, charge }: UnitRatios) {
        (shape.at, shape.q) = (shape.at * length, shape.q * charge);
        match &mut shape.form {
            Form::Rod { length: size } => *size *= length,
            Form::Ring { radius } | Form::Disc { radius } => *radius *= length,
            Form::Plate { width, depth } => (*width, *depth) = (*width * length, *depth * length),
        }
    }

    fn detail(shape: &Shape, document: &Document) -> String {
        Charges::amount(&document.scene, shape.q)
    }

    fn remove(document: &mut Document, indices: &[usize]) {
        kind::remove_from(&mut document.scene.shapes, indices);
        let followed = &mut document.instruments.follow.shape;
        *followed = Follow::renumbered(*followed, indices);
    }

    fn outline(shape: &Shape, document: &Document) -> Outline {
        let shape = shape.in_model(document.scene.model);
        let mut curve = shape.outline();
        if curve.len() > 2 {
            curve.push(curve[0]);
        }
        Outline { curves: vec![curve], solid: shape.form.is_filled() }
    }

    /// Both ends of its length, diameter or width, and in space the middle of a plate's far edge.
    fn handles(shape: &Shape, model: Model) -> Vec<DVec3> {
        let shape = shape.in_model(model);
        let (arm, half) = (arm(&shape), shape.form.half_size());
        let deep = matches!(shape.form, Form::Plate { .. }) && model == Model::ThreeD;
        let edge = deep.then(|| shape.at + shape.basis().y_axis * half.y);
        [shape.at + arm, shape.at - arm].into_iter().chain(edge).collect()
    }

    /// The centre stays put, and the shape turns and stretches to meet the pointer.
    fn drag_handle(shape: &mut Shape, handle: usize, to: DVec3, model: Model) {
        let before = shape.in_model(model);
        let drag = if handle == 1 { before.at - to } else { to - before.at };
        let Some(direction) = drag.try_normalize() else { return };
        match &mut shape.form {
            Form::Plate { depth, .. } if handle == 2 => {
                let half_depth = drag.dot(before.basis().y_axis).abs();
                *depth = (2.0 * half_depth).max(*depth * 1e-3);
                return;
            }
            Form::Rod { length: size } | Form::Plate { width: size, .. } => {
                *size = 2.0 * drag.length();
            }
            Form::Ring { radius } | Form::Disc { radius } => *radius = drag.length(),
        }
        if !(model == Model::TwoD && shape.form.is_round()) {
            let turn = DQuat::from_rotation_arc(arm(&before).normalize_or(direction), direction);
            // Rounding keeps an upright shape exactly upright, and so its figure symmetric.
            shape.axis = (turn * shape.axis.normalize() * 1e6).round() / 1e6 + 0.0;
        }
    }
}

/// From the centre to the first handle.
fn arm(shape: &Shape) -> DVec3 {
    shape.basis() * shape.form.half_size().with_y(0.0)
}
