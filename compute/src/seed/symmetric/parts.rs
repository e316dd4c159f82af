//! The charges, shapes and bodies of a scene, each as what a symmetry must preserve.

use std::mem::{Discriminant, discriminant};

use glam::DVec3;

use crate::field::Field;
use crate::laws::PlacedShape;
use crate::scene::geometry::Landmark;
use crate::scene::neighbours::Site;
use crate::scene::{BoundaryCondition, Form, Geometry, Model, Solid, SourceId};

/// Charges, potentials and sizes are equal if they agree to this fraction.
const SAME_VALUE: f64 = 1e-4;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Charge,
    Shape(Discriminant<Form>),
    Body(Material),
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
    /// Its corners, the ends of its axis and the like, from its centre and in no order.
    pub landmarks: Vec<Landmark>,
    kind: Kind,
    /// Its charge or potential, which a symmetry may negate.
    value: f64,
    /// A shape's size, or a dielectric's permittivity.
    measure: f64,
}

impl Part {
    /// Whether `other` is the same thing, wherever it lies, with its charge multiplied by `sign`.
    pub fn is_like(&self, other: &Self, sign: f64) -> bool {
        let same = |a: f64, b: f64| (a - b).abs() <= SAME_VALUE * a.abs().max(b.abs());
        self.kind == other.kind
            && same(sign * self.value, other.value)
            && same(self.measure, other.measure)
    }

    fn of_site(site: &Site) -> Self {
        let (id, centre, value) = (SourceId::Charge(site.index), site.at, site.q);
        Self { id, centre, landmarks: Vec::new(), kind: Kind::Charge, value, measure: 0.0 }
    }

    fn of_shape((id, shape): (SourceId, &PlacedShape)) -> Self {
        let corners = match shape.form {
            Form::Rod { .. } | Form::Plate { .. } => box_corners(shape.form.half_size()),
            Form::Ring { radius } | Form::Disc { radius } => axis_ends(DVec3::Z * radius),
        };
        Self {
            id,
            centre: shape.at,
            landmarks: corners
                .into_iter()
                .map(|at| Landmark::plain(shape.scene_from_own * at))
                .collect(),
            kind: Kind::Shape(discriminant(&shape.form)),
            value: shape.q,
            measure: shape.size(),
        }
    }

    /// A plane has no centre, and is not a part.
    fn of_body(field: &Field, id: SourceId, solid: &Solid) -> Option<Self> {
        if solid.geometry == Geometry::Plane {
            return None;
        }
        let (bodies, (centre, landmarks)) =
            (&field.scene().bodies, solid.landmarks(field.scene().model));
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
            centre,
            landmarks,
            kind: Kind::Body(material),
            value,
            measure: permittivity,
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
    let is_held = |part: &&mut Part| matches!(part.kind, Kind::Body(Material::HeldMetal));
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
