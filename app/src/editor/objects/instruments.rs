//! Gaussian surfaces, test particles and rulers.

use compute::analysis::{Enclosure, Particle};
use compute::scene::{ChargeUnit, Model, Scene};
use glam::DVec3;

use super::charges::Charges;
use super::kind::{ObjectKind, Outline, in_model, stored_in};
use crate::document::Document;
use crate::document::instruments::{GaussianSurface, Ruler, TestParticle};
use crate::view::format::round_step;
use crate::view::instruments::{gauss, ruler};

/// In kilograms.
const PROTON_MASS: f64 = 1.672_621_925_95e-27;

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
        let (Enclosure::Sphere { at, .. } | Enclosure::Box { at, .. }) = &mut surface.0;
        *at = to;
    }

    fn outline(surface: &GaussianSurface, document: &Document) -> Outline {
        let (model, camera) = (document.scene.model, document.camera);
        let mut curves = gauss::wires(&surface.0, model);
        // From above, the others are seen edge on, and would cross the middle.
        if camera.map_or(model != Model::ThreeD, |camera| camera.orbit.is_none()) {
            curves.truncate(1);
        }
        Outline { curves, solid: false }
    }

    /// The middle of a side along each axis. A sphere needs only the first.
    fn handles(surface: &GaussianSurface, model: Model) -> Vec<DVec3> {
        let count = match (surface.0, model) {
            (Enclosure::Sphere { .. }, _) => 1,
            (Enclosure::Box { .. }, Model::ThreeD) => 3,
            (Enclosure::Box { .. }, _) => 2,
        };
        let centre = in_model(surface.0.centre(), model);
        DVec3::AXES[..count].iter().map(|axis| centre + axis * surface.0.half_size()).collect()
    }

    fn drag_handle(surface: &mut GaussianSurface, handle: usize, to: DVec3, model: Model) {
        let (pull, mut pulled) = (to - in_model(surface.0.centre(), model), surface.0);
        match &mut pulled {
            Enclosure::Sphere { radius, .. } => *radius = pull.length(),
            Enclosure::Box { size, .. } => size[handle] = 2.0 * pull[handle].abs(),
        }
        if pulled.is_valid() {
            surface.0 = pulled;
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

    fn detail(test: &TestParticle, document: &Document) -> String {
        Charges::amount(&document.scene, test.particle.q)
    }

    /// The tip of the launch arrow. At rest it would cover the particle itself.
    fn handles(test: &TestParticle, model: Model) -> Vec<DVec3> {
        let is_moving = test.particle.velocity != DVec3::ZERO;
        is_moving.then(|| in_model(test.arrow_tip(), model)).into_iter().collect()
    }

    fn drag_handle(test: &mut TestParticle, _: usize, to: DVec3, model: Model) {
        test.particle.velocity = (to - in_model(test.particle.at, model)) / test.arrow_scale;
    }
}

/// A particle that the scene bends well within the view: a proton among atoms, and otherwise one
/// light enough to move at about a metre a second.
pub fn default_particle(scene: &Scene, at: DVec3, size: f64) -> TestParticle {
    let q = Charges::usual_size(scene);
    let falloff = if scene.model == Model::TwoD { 2.0 * size } else { 4.0 * size * size };
    let strength = (q * scene.unit_field() / falloff).max(scene.background_field.length());
    let joules =
        q * scene.units.charge.coulombs() * strength * 2.0 * size * scene.units.length.metres();
    let is_atomic = scene.units.charge == ChargeUnit::Elementary;
    let mass = if is_atomic { PROTON_MASS } else { round_step(joules) };
    let speed = round_step(1.5 * (joules / mass).sqrt());
    let particle = Particle { at, velocity: DVec3::X * speed, q, mass };
    TestParticle { particle, arrow_scale: 0.6 * size / speed }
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

    fn detail(ruler: &Ruler, document: &Document) -> String {
        ruler::length(&document.scene, ruler)
    }

    fn outline(ruler: &Ruler, document: &Document) -> Outline {
        Outline { curves: vec![Self::handles(ruler, document.scene.model)], solid: false }
    }

    fn handles(ruler: &Ruler, model: Model) -> Vec<DVec3> {
        vec![in_model(ruler.to, model), in_model(ruler.from, model)]
    }

    fn drag_handle(ruler: &mut Ruler, handle: usize, to: DVec3, _: Model) {
        *if handle == 0 { &mut ruler.to } else { &mut ruler.from } = to;
    }
}
