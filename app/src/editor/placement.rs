//! What a newly placed object is like.

use compute::analysis::Particle;
use compute::scene::{
    BoundaryCondition, ChargeUnit, Conductor, Corner, Geometry, Model, Profile, Scene, Solid,
};
use document::Document;
use document::instruments::TestParticle;
use document::notation::round_step;
use document::objects::{Charges, ObjectId};
use glam::{DVec2, DVec3};

/// In kilograms.
const PROTON_MASS: f64 = 1.672_621_925_95e-27;

/// Adds a new object to a document.
pub type PlaceFn = fn(&mut Document, Placement) -> ObjectId;

#[derive(Clone, Copy, Debug)]
pub struct Placement {
    pub at: DVec3,
    /// A round length that looks right in the present view, for a radius or half a side.
    pub size: f64,
}

/// A particle that the scene bends well within the view: a proton among atoms, and otherwise one
/// light enough to move at about a metre a second.
pub fn default_particle(scene: &Scene, at: DVec3, size: f64) -> TestParticle {
    let q = Charges::default_magnitude(scene);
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

/// A new conductor is grounded, unless nothing else would make a field.
pub fn default_conductor(scene: &Scene, solid: Solid) -> Conductor {
    let is_first = scene.sources().next().is_none()
        && scene.bodies.conductors.is_empty()
        && scene.background_field == DVec3::ZERO;
    let boundary = match scene.model {
        _ if !is_first => BoundaryCondition::Fixed(0.0),
        // A lone conductor at a set potential has no charge in the plane.
        Model::TwoD => BoundaryCondition::Floating(Charges::default_magnitude(scene)),
        Model::Slice | Model::ThreeD => BoundaryCondition::Fixed(10.0),
    };
    Conductor { solid, boundary }
}

/// The shape that [`Geometry::name`] calls `name`, of about this radius.
pub fn default_geometry(name: &str, size: f64) -> Geometry {
    match name {
        "box" => Geometry::Box { size: DVec3::new(2.0, 1.0, 2.0) * size },
        "cylinder" => Geometry::Cylinder { radius: size, length: 3.0 * size },
        "plate" => Geometry::Plate { width: 3.0 * size, depth: 3.0 * size },
        "disc" => Geometry::Disc { radius: size },
        "polygon" => {
            let corners = [(-1.0, -0.5), (1.0, -0.5), (1.0, 0.25), (0.0, 1.0), (-1.0, 0.25)];
            let corners = corners.map(|corner| DVec2::from(corner) * size).into();
            Geometry::Polygon { corners, depth: 2.0 * size }
        }
        "cone" => Geometry::Cone { radius: size, top_radius: 0.0, height: 2.0 * size },
        "torus" => Geometry::Torus { radius: size, tube_radius: size / 4.0 },
        "revolved" => {
            let corners = [(0.0, -1.0, 0.0), (0.5, -1.0, 0.0), (0.5, 0.5, 90.0), (0.0, 1.0, 0.0)];
            let corners = corners.map(|(x, y, arc)| Corner { at: DVec2::new(x, y) * size, arc });
            Geometry::Revolved { profile: Profile { corners: corners.into(), is_open: false } }
        }
        "plane" => Geometry::Plane,
        _ => Geometry::Sphere { radius: size },
    }
}
