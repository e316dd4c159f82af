//! Conductors, dielectrics and space charges.

use std::marker::PhantomData;

use compute::scene::{
    Bodies, BoundaryCondition, Conductor, Dielectric, Model, Scene, Solid, SpaceCharge,
};
use glam::DVec3;

use super::charges::Charges;
use super::kind::{ObjectKind, Outline, UnitRatios};
use super::solids;
use crate::document::Document;
use crate::notation::{number, si};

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
    |body, _| format!("εᵣ = {}", number(body.permittivity, 4)),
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
        solids::middle(body.solid())
    }

    fn set_position(body: &mut T, to: DVec3) {
        body.solid_mut().at = to - body.solid().to_middle();
    }

    fn convert(body: &mut T, UnitRatios { length, charge }: UnitRatios) {
        body.charge_mut().into_iter().for_each(|q| *q *= charge);
        body.solid_mut().scale(length);
    }

    fn detail(body: &T, document: &Document) -> String {
        body.detail(&document.scene)
    }

    fn outline(body: &T, document: &Document) -> Outline {
        let scene = &document.scene;
        solids::outline(body.solid(), scene, || 40.0 * scene.extent().radius())
    }

    fn handles(body: &T, model: Model) -> Vec<DVec3> {
        solids::handles(body.solid(), model)
    }

    /// A drag that would leave the body invalid does nothing.
    fn drag_handle(body: &mut T, handle: usize, to: DVec3, model: Model) {
        let solid = solids::dragged(body.solid(), handle, to, model);
        if solid.problem(model).is_none() {
            *body.solid_mut() = solid;
        }
    }
}
