//! Conductors, dielectrics and space charges.

use std::marker::PhantomData;

use compute::scene::geometry::PlacedSolid;
use compute::scene::{
    Bodies, BoundaryCondition, Conductor, Dielectric, Geometry, Model, Scene, Solid, SpaceCharge,
};
use glam::DVec3;

use super::charges::Charges;
use super::kind::{ObjectKind, Outline, UnitRatios, placed};
use crate::document::Document;
use crate::notation::{number, si};

/// The rotation handle's distance from the middle, in the body's own half widths.
const ROTATION_ARM: f64 = 1.3;
/// A dragged rotation snaps to whole degrees, and from this near to a multiple of 45°.
const SNAP_DEGREES: f64 = 2.5;

pub type Conductors = BodiesOf<Conductor>;
pub type Dielectrics = BodiesOf<Dielectric>;
pub type SpaceCharges = BodiesOf<SpaceCharge>;

/// The [`ObjectKind`] of one kind of body.
pub struct BodiesOf<T>(PhantomData<T>);

/// What the three kinds of body have in common.
pub trait Body: Clone + PartialEq + Sync + 'static {
    const NOUN: &'static str;

    fn all(bodies: &Bodies) -> &[Self];
    fn all_mut(bodies: &mut Bodies) -> &mut Vec<Self>;
    fn solid(&self) -> &Solid;
    fn solid_mut(&mut self) -> &mut Solid;
    fn detail(&self, scene: &Scene) -> String;
    /// Its total charge, if that is given.
    fn charge_mut(&mut self) -> Option<&mut f64>;
}

macro_rules! body {
    ($kind:ty, $list:ident, $noun:literal, $detail:expr, $charge:expr) => {
        impl Body for $kind {
            const NOUN: &'static str = $noun;

            fn all(bodies: &Bodies) -> &[Self] {
                &bodies.$list
            }

            fn all_mut(bodies: &mut Bodies) -> &mut Vec<Self> {
                &mut bodies.$list
            }

            fn solid(&self) -> &Solid {
                &self.solid
            }

            fn solid_mut(&mut self) -> &mut Solid {
                &mut self.solid
            }

            fn detail(&self, scene: &Scene) -> String {
                let detail: fn(&Self, &Scene) -> String = $detail;
                detail(self, scene)
            }

            fn charge_mut(&mut self) -> Option<&mut f64> {
                let charge: fn(&mut Self) -> Option<&mut f64> = $charge;
                charge(self)
            }
        }
    };
}

body!(
    Conductor,
    conductors,
    "Conductor",
    |body, scene| match body.boundary {
        BoundaryCondition::Fixed(volts) => si(volts, "V"),
        BoundaryCondition::Floating(q) => Charges::amount(scene, q),
    },
    |body| match &mut body.boundary {
        BoundaryCondition::Fixed(_) => None,
        BoundaryCondition::Floating(q) => Some(q),
    }
);
body!(
    Dielectric,
    dielectrics,
    "Dielectric",
    |body, _| format!("ε = {}", number(body.permittivity, 4)),
    |_| None
);
body!(
    SpaceCharge,
    space_charges,
    "Space charge",
    |body, scene| Charges::amount(scene, body.charge),
    |body| Some(&mut body.charge)
);

impl<T: Body> ObjectKind for BodiesOf<T> {
    type Value = T;

    fn list(document: &Document) -> &[T] {
        T::all(&document.scene.bodies)
    }

    fn list_mut(document: &mut Document) -> &mut Vec<T> {
        T::all_mut(&mut document.scene.bodies)
    }

    fn noun(_: &T) -> &'static str {
        T::NOUN
    }

    fn position(body: &T) -> DVec3 {
        body.solid().at
    }

    fn set_position(body: &mut T, to: DVec3) {
        body.solid_mut().at = to;
    }

    fn convert(body: &mut T, UnitRatios { length, charge }: UnitRatios) {
        body.charge_mut().into_iter().for_each(|q| *q *= charge);
        body.solid_mut().scale(length);
    }

    fn detail(body: &T, document: &Document) -> String {
        body.detail(&document.scene)
    }

    /// Its cross-section through its own middle, and in space the other two as well.
    fn outline(body: &T, document: &Document) -> Outline {
        let (solid, scene) = (body.solid(), &document.scene);
        let at = scene.place(solid.at);
        if solid.geometry == Geometry::Plane {
            let along = solid.scene_from_body().x_axis * 40.0 * scene.extent().radius();
            let line = (-20..=20).map(|k| at + along * f64::from(k) / 20.0).collect();
            return Outline { curves: vec![line], solid: false };
        }
        let closed = |corners: Vec<DVec3>| {
            corners.iter().chain(corners.first()).map(|corner| at + corner).collect()
        };
        let shape = PlacedSolid::new(&Solid { at: DVec3::ZERO, ..solid.clone() }, scene.model);
        let curves =
            if scene.model == Model::ThreeD { shape.wireframe() } else { shape.outlines() };
        Outline { curves: curves.into_iter().map(closed).collect(), solid: solid.wall.is_none() }
    }

    fn handles(body: &T, model: Model) -> Vec<DVec3> {
        let solid = body.solid();
        let place = |offset: DVec3| placed(solid.at, model) + solid.scene_from_body() * offset;
        local_handles(solid, model).into_iter().map(|(_, offset)| place(offset)).collect()
    }

    /// The middle stays put. A drag that would leave the body invalid does nothing.
    fn drag_handle(body: &mut T, handle: usize, to: DVec3, model: Model) {
        let mut solid = body.solid().clone();
        let Some(&(role, offset)) = local_handles(&solid, model).get(handle) else { return };
        let drag = to - placed(solid.at, model);
        let local = solid.scene_from_body().transpose() * drag;
        match (role, &mut solid.geometry) {
            (Role::Rotate, _) => {
                let was = (solid.scene_from_body() * offset).truncate();
                solid.rotation.z = snapped(
                    solid.rotation.z + (drag.truncate().to_angle() - was.to_angle()).to_degrees(),
                );
            }
            (Role::Corner(k), Geometry::Polygon { corners, .. }) => {
                corners.corners[k].at = local.truncate()
            }
            (Role::Side(axis), geometry) => resize(geometry, axis, local[axis].abs()),
            (Role::Corner(_), _) => {}
        }
        if solid.problem(model).is_none() {
            *body.solid_mut() = solid;
        }
    }
}

#[derive(Clone, Copy)]
enum Role {
    /// Sets the size along one of the body's own axes.
    Side(usize),
    Corner(usize),
    /// Turns it about z.
    Rotate,
}

/// The handles, in the body's own axes. A flat picture has only those that lie in its plane.
fn local_handles(solid: &Solid, model: Model) -> Vec<(Role, DVec3)> {
    let half = match solid.geometry {
        Geometry::Sphere { radius } => return vec![(Role::Side(0), DVec3::X * radius)],
        Geometry::Box { size } => size / 2.0,
        Geometry::Cylinder { radius, length } => DVec3::new(radius, 0.0, length / 2.0),
        Geometry::Plate { width, depth } => DVec3::new(width, 0.0, depth) / 2.0,
        Geometry::Disc { radius } => DVec3::X * radius,
        Geometry::Polygon { ref corners, .. } => {
            let radii = corners.iter().map(|corner| (corner.length() / 2.0).max(-corner.x));
            let radius = radii.fold(0.0, f64::max);
            let corners =
                corners.iter().enumerate().map(|(k, corner)| (Role::Corner(k), corner.extend(0.0)));
            return corners.chain([(Role::Rotate, DVec3::NEG_X * radius * ROTATION_ARM)]).collect();
        }
        _ => return Vec::new(),
    };
    let is_in_view = |axis: usize| solid.scene_from_body().col(axis).z.abs() < 0.7;
    let sides =
        (0..3).filter(|&axis| half[axis] > 0.0 && (model == Model::ThreeD || is_in_view(axis)));
    let mut handles: Vec<_> =
        sides.map(|axis| (Role::Side(axis), DVec3::AXES[axis] * half)).collect();
    let is_upright_cylinder = matches!(solid.geometry, Geometry::Cylinder { .. }) && !is_in_view(2);
    let longest = (0..3)
        .filter(|&axis| is_in_view(axis) && !is_upright_cylinder)
        .max_by(|&a, &b| half[a].total_cmp(&half[b]).then(b.cmp(&a)));
    handles.extend(longest.map(|axis| (Role::Rotate, DVec3::AXES[axis] * half * -ROTATION_ARM)));
    handles
}

fn resize(geometry: &mut Geometry, axis: usize, half: f64) {
    match (geometry, axis) {
        (Geometry::Box { size }, _) if half > 0.0 => size[axis] = 2.0 * half,
        (Geometry::Cylinder { length: size, .. } | Geometry::Plate { depth: size, .. }, 2)
        | (Geometry::Plate { width: size, .. }, _) => *size = 2.0 * half,
        (
            Geometry::Sphere { radius }
            | Geometry::Cylinder { radius, .. }
            | Geometry::Disc { radius },
            _,
        ) => *radius = half,
        _ => {}
    }
}

fn snapped(degrees: f64) -> f64 {
    let degrees = (degrees + 180.0).rem_euclid(360.0) - 180.0;
    let square = (degrees / 45.0).round() * 45.0;
    (if (degrees - square).abs() < SNAP_DEGREES { square } else { degrees.round() }) + 0.0
}
