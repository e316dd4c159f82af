//! The charges, shapes and bodies of a scene, each as what a symmetry must preserve.

use std::mem::{Discriminant, discriminant};

use glam::DVec3;

use crate::field::Field;
use crate::laws::PlacedShape;
use crate::scene::neighbours::Site;
use crate::scene::{BoundaryCondition, Form, Geometry, Model, Solid, SourceId};

/// Charges, potentials and sizes are equal if they agree to this fraction.
const SAME_VALUE: f64 = 1e-4;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Charge,
    Shape(Discriminant<Form>),
    Body(Material, Discriminant<Geometry>),
}

#[derive(Clone, Copy, PartialEq)]
enum Material {
    HeldMetal,
    FloatingMetal,
    SpaceCharge,
    Dielectric,
}

pub(super) struct Part {
    pub id: SourceId,
    pub centre: DVec3,
    /// Its corners or the ends of its axis, from its centre and in no order.
    pub corners: Vec<DVec3>,
    kind: Kind,
    /// Its charge or potential, which a symmetry may negate.
    value: f64,
    /// Its radius, wall and permittivity, where it has them.
    measures: [f64; 3],
}

impl Part {
    /// Whether `other` is the same thing, wherever it lies, with its charge multiplied by `sign`.
    pub fn is_like(&self, other: &Self, sign: f64) -> bool {
        let same = |a: f64, b: f64| (a - b).abs() <= SAME_VALUE * a.abs().max(b.abs());
        self.kind == other.kind
            && same(sign * self.value, other.value)
            && self.corners.len() == other.corners.len()
            && self.measures.iter().zip(other.measures).all(|(a, b)| same(*a, b))
    }

    fn of_site(site: &Site) -> Self {
        let (id, centre, value) = (SourceId::Charge(site.index), site.at, site.q);
        Self { id, centre, corners: Vec::new(), kind: Kind::Charge, value, measures: [0.0; 3] }
    }

    fn of_shape((id, shape): (SourceId, &PlacedShape)) -> Self {
        let corners = match shape.form {
            Form::Rod { .. } | Form::Plate { .. } => box_corners(shape.form.half_size()),
            Form::Ring { radius } | Form::Disc { radius } => axis_ends(DVec3::Z * radius),
        };
        Self {
            id,
            centre: shape.at,
            corners: corners.into_iter().map(|corner| shape.scene_from_own * corner).collect(),
            kind: Kind::Shape(discriminant(&shape.form)),
            value: shape.q,
            measures: [shape.size(), 0.0, 0.0],
        }
    }

    /// The ground plane has no centre, and is not a part.
    fn of_body(field: &Field, id: SourceId, solid: &Solid) -> Option<Self> {
        let (scene, rotation) = (field.scene(), solid.scene_from_body());
        let (radius, corners) = match solid.geometry {
            Geometry::Plane => return None,
            Geometry::Sphere { radius } => (radius, Vec::new()),
            Geometry::Box { size } => (0.0, box_corners(size / 2.0)),
            Geometry::Plate { width, depth } => {
                (0.0, box_corners(DVec3::new(width, 0.0, depth) / 2.0))
            }
            Geometry::Cylinder { radius, length } => (radius, axis_ends(DVec3::Z * length / 2.0)),
            Geometry::Disc { radius } => (radius, axis_ends(DVec3::Y * radius)),
            Geometry::Polygon { ref corners, depth } => {
                (0.0, corners.iter().map(|at| at.extend(depth / 2.0)).collect())
            }
            _ => (f64::NAN, Vec::new()),
        };
        let is_upright = rotation.z_axis.z.abs() > 1.0 - 1e-12;
        let placed = |at| if is_upright { scene.place(rotation * at) } else { rotation * at };
        let corners: Vec<DVec3> = corners.into_iter().map(placed).collect();
        let middle = corners.iter().sum::<DVec3>().with_z(0.0) / corners.len().max(1) as f64;
        let bodies = &scene.bodies;
        let (material, value, permittivity) = match id {
            SourceId::Conductor(k) => match bodies.conductors[k as usize].boundary {
                BoundaryCondition::Fixed(volts) => (Material::HeldMetal, volts, 0.0),
                BoundaryCondition::Floating(charge) => (Material::FloatingMetal, charge, 0.0),
            },
            SourceId::SpaceCharge(k) => {
                (Material::SpaceCharge, bodies.space_charges[k as usize].charge, 0.0)
            }
            SourceId::Dielectric(k) => {
                (Material::Dielectric, 0.0, bodies.dielectrics[k as usize].permittivity)
            }
            SourceId::Charge(_) | SourceId::Shape(_) => return None,
        };
        Some(Self {
            id,
            centre: scene.place(solid.at) + middle,
            corners: corners.into_iter().map(|corner| corner - middle).collect(),
            kind: Kind::Body(material, discriminant(&solid.geometry)),
            value,
            measures: [radius, solid.wall.unwrap_or(-1.0), permittivity],
        })
    }
}

/// In the order of their ids.
pub(super) fn of_scene(field: &Field, sites: &[Site]) -> Vec<Part> {
    let solids = field.scene().bodies.solids();
    let mut parts: Vec<Part> = (sites.iter().map(Part::of_site))
        .chain(field.charged_shapes().map(Part::of_shape))
        .chain(solids.filter_map(|(id, solid)| Part::of_body(field, id, solid)))
        .collect();
    parts.sort_unstable_by_key(|part| part.id);
    measure_potentials_from_datum(field, &mut parts);
    parts
}

/// The mean of the parts' centres, which every symmetry leaves in place.
pub(super) fn centre(parts: &[Part]) -> DVec3 {
    let first = parts.first().map_or(DVec3::ZERO, |part| part.centre);
    let offsets = parts.iter().map(|part| part.centre - first);
    (first + offsets.sum::<DVec3>() / parts.len().max(1) as f64).with_z(0.0)
}

/// Swapping the signs reflects potentials about that of the ground plane, or else of infinity. In
/// `2d` that floats, and lies midway between the conductors' if the scene is symmetric.
fn measure_potentials_from_datum(field: &Field, parts: &mut [Part]) {
    let (scene, centre) = (field.scene(), centre(parts));
    let is_held = |part: &&mut Part| matches!(part.kind, Kind::Body(Material::HeldMetal, _));
    let held: Vec<&mut Part> = parts.iter_mut().filter(is_held).collect();
    let datum = match scene.bodies.plane().map(|k| scene.bodies.conductors[k].boundary) {
        Some(BoundaryCondition::Fixed(volts)) => volts,
        _ if scene.model == Model::TwoD => {
            held.iter().map(|part| part.value).sum::<f64>() / held.len() as f64
        }
        _ => field.sample_background(centre).potential,
    };
    for part in held {
        let volts = part.value - datum;
        part.value = if volts.abs() > 1e-12 * datum.abs() { volts } else { 0.0 };
    }
}

fn box_corners(half: DVec3) -> Vec<DVec3> {
    let sign = |corner: u32, axis: u32| if corner >> axis & 1 == 0 { 1.0 } else { -1.0 };
    (0..8).map(|k| half * DVec3::new(sign(k, 0), sign(k, 1), sign(k, 2))).collect()
}

fn axis_ends(half: DVec3) -> Vec<DVec3> {
    vec![half, -half]
}
