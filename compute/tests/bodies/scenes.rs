//! Short ways to write scenes, and to compare with what they should give.

use std::f64::consts::PI;
use std::sync::Arc;

use fluxline_compute::bem::Estimate;
use fluxline_compute::field::Accuracy;
use fluxline_compute::field::Field;
use fluxline_compute::scene::{
    BoundaryCondition, Charge, Conductor, Dielectric, EPSILON_0, Geometry, Model, Scene, Solid,
};
use glam::DVec3;

/// The volts that a nanocoulomb makes at a metre.
pub const COULOMB: f64 = 1e-9 / (4.0 * PI * EPSILON_0);

pub fn solid(geometry: Geometry, at: [f64; 3]) -> Solid {
    Solid::new(geometry, at.into())
}

pub fn sphere(radius: f64, at: [f64; 3]) -> Solid {
    solid(Geometry::Sphere { radius }, at)
}

pub fn shell(radius: f64, wall: f64) -> Solid {
    Solid { wall: Some(wall), ..sphere(radius, [0.0; 3]) }
}

pub fn plate(width: f64, at: [f64; 3]) -> Solid {
    solid(Geometry::Plate { width, depth: width }, at)
}

pub fn rotated(solid: Solid, rotation: [f64; 3]) -> Solid {
    Solid { rotation: rotation.into(), ..solid }
}

/// Builds a scene a part at a time.
pub trait Build {
    fn metal(self, solid: Solid, volts: f64) -> Self;
    fn floating(self, solid: Solid, charge: f64) -> Self;
    fn dielectric(self, solid: Solid, permittivity: f64) -> Self;
    fn charge(self, q: f64, at: [f64; 3]) -> Self;
    fn solved(self) -> Field;
}

pub fn scene(model: Model) -> Scene {
    Scene::new(model, Vec::new())
}

impl Build for Scene {
    fn metal(mut self, solid: Solid, volts: f64) -> Self {
        self.bodies.conductors.push(Conductor { solid, boundary: BoundaryCondition::Fixed(volts) });
        self
    }

    fn floating(mut self, solid: Solid, charge: f64) -> Self {
        self.bodies
            .conductors
            .push(Conductor { solid, boundary: BoundaryCondition::Floating(charge) });
        self
    }

    fn dielectric(mut self, solid: Solid, permittivity: f64) -> Self {
        self.bodies.dielectrics.push(Dielectric { solid, permittivity });
        self
    }

    fn charge(mut self, q: f64, at: [f64; 3]) -> Self {
        Arc::make_mut(&mut self.charges).push(Charge { at: at.into(), q });
        self
    }

    fn solved(self) -> Field {
        Field::new(Arc::new(self)).unwrap()
    }
}

pub fn charge_on(field: &Field, conductor: usize) -> Estimate {
    field.response().unwrap().conductors()[conductor].charge
}

/// Holds a figure to a fraction of the truth, and checks its own estimate of its error.
#[track_caller]
pub fn assert_estimate(found: Estimate, truth: f64, fraction: f64) {
    let error = (found.value - truth).abs();
    assert!(error <= fraction * truth.abs(), "{found:?} is not within {fraction} of {truth}");
    assert!(
        error <= found.error && found.error <= 2.0 * fraction * truth.abs(),
        "{found:?} misjudges {truth}"
    );
}

#[track_caller]
pub fn assert_field(field: &Field, at: DVec3, truth: DVec3, fraction: f64) {
    let found = field.sampler(Accuracy::Exact).at(at).unwrap().field;
    assert!(found.distance(truth) <= fraction * truth.length(), "{found} is not {truth} at {at}");
}

/// The field of a point charge in vacuum.
pub fn point_field(q: f64, from: DVec3, at: DVec3) -> DVec3 {
    (at - from) * COULOMB * q / at.distance(from).powi(3)
}

/// Directions that follow no axis.
pub fn directions(model: Model) -> impl Iterator<Item = DVec3> + Clone {
    spiral(model, 12)
}

pub fn spiral(model: Model, count: u32) -> impl Iterator<Item = DVec3> + Clone {
    (0..count).map(move |k| {
        let z =
            if model == Model::TwoD { 0.0 } else { 1.0 - f64::from(2 * k + 1) / f64::from(count) };
        (glam::DVec2::from_angle(2.4 * f64::from(k) + 0.1) * (1.0 - z * z).sqrt()).extend(z)
    })
}
