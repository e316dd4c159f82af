//! The range of sizes within which a field can be computed.

use super::{BoundaryCondition, Extent, Scene, SceneError};

/// The range for the largest quantity of each kind, unless it is zero. Within it, the squares of
/// fields and the cubes of distances stay far inside f64's range.
pub const MAGNITUDES: std::ops::RangeInclusive<f64> = 1e-50..=1e50;

impl Scene {
    /// Checks that a field can be computed for a valid scene with this extent. It is no part of
    /// [`Scene::validate`], so that a scene which is out of range can still be opened and put right.
    pub fn check_magnitudes(&self, extent: Extent) -> Result<(), SceneError> {
        let (mut charge, mut potential) = (self.largest_charge(), 0.0);
        for conductor in &self.bodies.conductors {
            match conductor.boundary {
                BoundaryCondition::Fixed(volts) => potential = volts.abs().max(potential),
                BoundaryCondition::Floating(q) => charge = q.abs().max(charge),
            }
        }
        let spread = self.bodies.space_charges.iter().map(|body| body.charge);
        let others = self.shapes.iter().map(|shape| shape.q).chain(spread);
        let corner = extent.min.abs().max(extent.max.abs());
        [
            ("coordinate", if extent.is_empty() { 0.0 } else { corner.max_element() }),
            ("charge", others.map(f64::abs).fold(charge, f64::max)),
            ("potential", potential),
            ("background field", self.background_field.abs().max_element()),
        ]
        .into_iter()
        .find(|(_, size)| *size != 0.0 && !MAGNITUDES.contains(size))
        .map_or(Ok(()), |(kind, size)| Err(SceneError::OutOfRange { kind, size }))
    }
}

#[cfg(test)]
mod tests {
    use glam::DVec3;

    use super::super::{Charge, Conductor, Geometry, Model, Solid, SpaceCharge};
    use super::*;

    #[test]
    fn every_kind_of_quantity_is_held_to_the_range() {
        fn ball(radius: f64) -> Solid {
            Solid::new(Geometry::Sphere { radius }, DVec3::ZERO)
        }
        fn conductor(scene: &mut Scene, radius: f64, boundary: BoundaryCondition) {
            scene.bodies.conductors.push(Conductor { solid: ball(radius), boundary });
        }
        fn point(scene: &mut Scene, x: f64, q: f64) {
            scene.charges = vec![Charge { at: DVec3::X * x, q }].into();
        }
        type Edit = fn(&mut Scene, f64);
        let edits: [(&str, Edit); 7] = [
            ("coordinate", |scene, size| point(scene, -size, 1.0)),
            ("coordinate", |scene, size| conductor(scene, size, BoundaryCondition::Fixed(1.0))),
            ("charge", |scene, size| point(scene, 1.0, -size)),
            ("charge", |scene, size| conductor(scene, 1.0, BoundaryCondition::Floating(size))),
            ("charge", |scene, charge| {
                scene.bodies.space_charges.push(SpaceCharge { solid: ball(1.0), charge })
            }),
            ("potential", |scene, size| conductor(scene, 1.0, BoundaryCondition::Fixed(-size))),
            ("background field", |scene, size| scene.background_field.y = size),
        ];
        for (kind, edit) in edits {
            for size in [1e-60, 1e-40, 1e40, 1e60] {
                let mut scene = Scene::new(Model::ThreeD, Vec::new());
                edit(&mut scene, size);
                let expected = (size.log10().abs() > 50.0).then_some(kind);
                assert_eq!(scene.validate(), Ok(()));
                let refused =
                    scene.check_magnitudes(scene.extent()).err().map(|error| match error {
                        SceneError::OutOfRange { kind, .. } => kind,
                        other => panic!("{other}"),
                    });
                assert_eq!(refused, expected, "{size:e}");
            }
        }
    }
}
