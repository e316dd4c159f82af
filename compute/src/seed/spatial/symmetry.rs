//! An axis of rotation, or mirrors at right angles, found by comparing potentials at image points.

use std::f64::consts::TAU;

use glam::{DMat3, DQuat, DVec3};

use crate::field::{Accuracy, Field};
use crate::scene::geometry::PlacedSolid;

/// Potentials at images may differ by this fraction of their range, which a preview's error is within.
const TOLERANCE: f64 = 4e-3;
const PROBES: u32 = 24;

pub(super) struct SpatialSymmetry {
    pub centre: DVec3,
    form: Form,
}

enum Form {
    /// Any rotation about `axis`. `side` lies in the first meridian.
    Round { axis: DVec3, side: DVec3 },
    /// The normals of up to three mirrors.
    Mirrors(Vec<DVec3>),
}

/// Those of the charges, the shapes and the bodies, but for planes.
pub(super) fn centres(field: &Field) -> Vec<DVec3> {
    let scene = field.scene();
    let solids = scene.bodies.solids().map(|(_, solid)| PlacedSolid::new(solid, scene.model));
    let of_bodies = solids.filter(|it| !it.is_plane()).map(|it| it.extent().centre());
    scene.sources().map(|it| it.at).chain(of_bodies).collect()
}

impl SpatialSymmetry {
    pub fn find(field: &Field) -> Self {
        let (scene, centres, radius) = (field.scene(), centres(field), field.extent().radius());
        let first = centres.first().copied().unwrap_or(field.extent().centre());
        let offsets = centres.iter().map(|at| *at - first);
        let centre = first + offsets.clone().sum::<DVec3>() / centres.len().max(1) as f64;
        let probes = (0..PROBES).map(|k| {
            let spread = DVec3::new(0.819_172_5, 0.671_043_6, 0.549_700_5) * f64::from(k + 1);
            (spread.fract() * 2.0 - 1.0) * radius
        });
        let potential = |offset: DVec3| {
            field.sampler(Accuracy::Interpolated).at(centre + offset).map_or(0.0, |it| it.potential)
        };
        let values: Vec<f64> = probes.clone().map(potential).collect();
        let range = values.iter().map(|it| (it - values[0]).abs()).fold(0.0, f64::max);
        let keeps = |image: &dyn Fn(DVec3) -> DVec3| {
            let mut pairs = probes.clone().zip(&values);
            pairs.all(|(at, value)| (potential(image(at)) - value).abs() <= TOLERANCE * range)
        };

        let frames = scene.bodies.solids().map(|(_, solid)| solid.scene_from_body());
        let frame = frames
            .chain(scene.shapes.iter().map(|it| it.basis()))
            .next()
            .unwrap_or(DMat3::IDENTITY);
        let furthest = offsets.max_by(|a, b| a.length().total_cmp(&b.length())).unwrap_or_default();
        let axes = [scene.background_field, furthest, frame.y_axis, frame.z_axis];
        let is_round = |axis: &DVec3| keeps(&|at| DQuat::from_axis_angle(*axis, 1.0) * at);
        let form = match axes.into_iter().filter_map(DVec3::try_normalize).find(is_round) {
            // A lone sphere has no axis to show.
            Some(axis) if is_round(&axis.any_orthonormal_vector()) => Form::Mirrors(Vec::new()),
            Some(axis) => Form::Round { axis, side: DVec3::Z.cross(axis).normalize_or(DVec3::X) },
            None => {
                let normals = [frame.x_axis, frame.y_axis, frame.z_axis].into_iter();
                Form::Mirrors(normals.filter(|normal| keeps(&|at| at.reflect(*normal))).collect())
            }
        };
        Self { centre, form }
    }

    pub fn is_round(&self) -> bool {
        matches!(self.form, Form::Round { .. })
    }

    /// The operations that make a figure from its first part, for a body with this middle. A round
    /// one has so many `meridians`.
    pub fn images(&self, middle: DVec3, size: f64, meridians: usize) -> Vec<DMat3> {
        match &self.form {
            Form::Round { axis, .. } => (0..meridians)
                .map(|k| DMat3::from_axis_angle(*axis, TAU * k as f64 / meridians as f64))
                .collect(),
            Form::Mirrors(normals) => {
                let own =
                    normals.iter().filter(|it| it.dot(middle - self.centre).abs() < 0.02 * size);
                own.fold(vec![DMat3::IDENTITY], |images, normal| {
                    images.iter().flat_map(|it| [*it, mirror(*normal) * *it]).collect()
                })
            }
        }
    }

    /// The operation that takes a point, given from the centre, into the first part.
    pub fn folding(&self, offset: DVec3, images: &[DMat3]) -> DMat3 {
        match &self.form {
            Form::Round { axis, side } => {
                let angle = offset.dot(axis.cross(*side)).atan2(offset.dot(*side));
                DMat3::from_axis_angle(*axis, -angle)
            }
            Form::Mirrors(normals) => {
                let inwards: DVec3 = normals.iter().sum();
                let depth = |image: &&DMat3| (**image * offset).dot(inwards);
                *images
                    .iter()
                    .max_by(|a, b| depth(a).total_cmp(&depth(b)))
                    .unwrap_or(&DMat3::IDENTITY)
            }
        }
    }
}

fn mirror(normal: DVec3) -> DMat3 {
    let [x, y, z] = DVec3::AXES.map(|axis| axis.reflect(normal));
    DMat3::from_cols(x, y, z)
}
