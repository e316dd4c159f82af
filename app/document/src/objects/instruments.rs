//! Gaussian surfaces, test particles and rulers.

use compute::analysis::Enclosure;
use compute::scene::Model;
use glam::DVec3;

use super::kind::{ObjectKind, Outline, UnitRatios, placed, stored_in};
use crate::document::Document;
use crate::instruments::{GaussianSurface, Ruler, TestParticle, across};
use crate::notation;

pub struct GaussianSurfaces;

impl ObjectKind for GaussianSurfaces {
    stored_in!(instruments.surfaces: GaussianSurface);

    fn noun(_: &GaussianSurface) -> &'static str {
        "Gaussian surface"
    }

    fn position(surface: &GaussianSurface) -> DVec3 {
        surface.0.centre()
    }

    fn set_position(surface: &mut GaussianSurface, to: DVec3) {
        let (Enclosure::Sphere { at, .. }
        | Enclosure::Box { at, .. }
        | Enclosure::Cylinder { at, .. }) = &mut surface.0;
        *at = to;
    }

    fn convert(surface: &mut GaussianSurface, UnitRatios { length, .. }: UnitRatios) {
        match &mut surface.0 {
            Enclosure::Sphere { at, radius } => (*at, *radius) = (*at * length, *radius * length),
            Enclosure::Box { at, size } => (*at, *size) = (*at * length, *size * length),
            Enclosure::Cylinder { at, radius, length: size, .. } => {
                (*at, *radius, *size) = (*at * length, *radius * length, *size * length)
            }
        }
    }

    fn outline(surface: &GaussianSurface, document: &Document) -> Outline {
        let (model, camera) = (document.scene.model, document.camera);
        let mut curves = surface.wireframe(model);
        // From above, the others are seen edge on, and would cross the middle.
        if camera.map_or(model != Model::ThreeD, |camera| camera.orbit.is_none()) {
            curves.truncate(1);
        }
        Outline { curves, solid: false }
    }

    /// The middle of a side along each axis. A sphere needs only the first, and a cylinder has one
    /// on its side and one on an end.
    fn handles(surface: &GaussianSurface, model: Model) -> Vec<DVec3> {
        let (centre, surface) = (placed(surface.0.centre(), model), surface.0.in_model(model));
        let count = match (surface, model) {
            (Enclosure::Cylinder { axis, radius, length, .. }, _) => {
                let end = Some(axis * length / 2.0)
                    .filter(|_| model == Model::ThreeD || axis.z.abs() < 1.0);
                return [across(axis) * radius]
                    .into_iter()
                    .chain(end)
                    .map(|arm| centre + arm)
                    .collect();
            }
            (Enclosure::Sphere { .. }, _) => 1,
            (Enclosure::Box { .. }, Model::ThreeD) => 3,
            (Enclosure::Box { .. }, _) => 2,
        };
        DVec3::AXES[..count].iter().map(|axis| centre + axis * surface.half_size()).collect()
    }

    fn drag_handle(surface: &mut GaussianSurface, handle: usize, to: DVec3, model: Model) {
        let (drag, mut resized) = (to - placed(surface.0.centre(), model), surface.0);
        match &mut resized {
            Enclosure::Sphere { radius, .. } => *radius = drag.length(),
            Enclosure::Box { size, .. } => size[handle] = 2.0 * drag[handle].abs(),
            Enclosure::Cylinder { axis, radius, .. } if handle == 0 => {
                *radius = drag.reject_from(*axis).length()
            }
            Enclosure::Cylinder { axis, length, .. } => {
                *length = 2.0 * drag.project_onto(*axis).length()
            }
        }
        if resized.is_valid() {
            surface.0 = resized;
        }
    }
}

pub struct Particles;

impl ObjectKind for Particles {
    stored_in!(instruments.particles: TestParticle);

    fn noun(_: &TestParticle) -> &'static str {
        "Test particle"
    }

    fn position(test: &TestParticle) -> DVec3 {
        test.particle.at
    }

    fn set_position(test: &mut TestParticle, to: DVec3) {
        test.particle.at = to;
    }

    fn convert(test: &mut TestParticle, ratios: UnitRatios) {
        test.particle.at *= ratios.length;
        test.particle.q *= ratios.charge;
        test.arrow_scale *= ratios.length;
    }

    fn detail(test: &TestParticle, document: &Document) -> String {
        format!("{} {}", notation::signed(test.particle.q, 4), document.scene.units.charge.symbol())
    }

    /// The tip of the launch arrow. At rest it would cover the particle itself.
    fn handles(test: &TestParticle, model: Model) -> Vec<DVec3> {
        let is_moving = test.particle.velocity != DVec3::ZERO;
        is_moving.then(|| placed(test.arrow_tip(), model)).into_iter().collect()
    }

    fn drag_handle(test: &mut TestParticle, _: usize, to: DVec3, model: Model) {
        test.particle.velocity = (to - placed(test.particle.at, model)) / test.arrow_scale;
    }
}

pub struct Rulers;

impl ObjectKind for Rulers {
    stored_in!(instruments.rulers: Ruler);

    fn noun(_: &Ruler) -> &'static str {
        "Ruler"
    }

    fn position(ruler: &Ruler) -> DVec3 {
        ruler.from
    }

    fn set_position(ruler: &mut Ruler, to: DVec3) {
        *ruler = Ruler { from: to, to: to + (ruler.to - ruler.from) };
    }

    fn convert(ruler: &mut Ruler, UnitRatios { length, .. }: UnitRatios) {
        *ruler = Ruler { from: ruler.from * length, to: ruler.to * length };
    }

    fn detail(ruler: &Ruler, document: &Document) -> String {
        ruler.length_text(&document.scene)
    }

    fn outline(ruler: &Ruler, document: &Document) -> Outline {
        Outline { curves: vec![Self::handles(ruler, document.scene.model)], solid: false }
    }

    fn handles(ruler: &Ruler, model: Model) -> Vec<DVec3> {
        vec![placed(ruler.to, model), placed(ruler.from, model)]
    }

    fn drag_handle(ruler: &mut Ruler, handle: usize, to: DVec3, _: Model) {
        *if handle == 0 { &mut ruler.to } else { &mut ruler.from } = to;
    }
}
