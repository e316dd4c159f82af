//! Point charges.

use std::sync::Arc;

use compute::scene::{Charge, Scene};
use glam::DVec3;

use super::kind::{ObjectKind, UnitRatios};
use crate::document::Document;
use crate::notation;

pub struct Charges;

impl Charges {
    /// A charge with its sign and unit.
    pub fn amount(scene: &Scene, q: f64) -> String {
        format!("{} {}", notation::signed(q, 4), notation::charge_unit(scene))
    }

    /// The magnitude of a newly placed charge: 1, unless the scene's are all far from that.
    pub fn default_magnitude(scene: &Scene) -> f64 {
        let largest = scene.charges.iter().take(1000).fold(0.0, |max, c| c.q.abs().max(max));
        if largest == 0.0 || (0.2..50.0).contains(&largest) {
            1.0
        } else {
            notation::round_step(largest)
        }
    }
}

impl ObjectKind for Charges {
    type Value = Charge;

    fn list(document: &Document) -> &[Charge] {
        &document.scene.charges
    }

    fn list_mut(document: &mut Document) -> &mut Vec<Charge> {
        Arc::make_mut(&mut document.scene.charges)
    }

    fn noun(_: &Charge) -> &'static str {
        "Charge"
    }

    fn position(charge: &Charge) -> DVec3 {
        charge.at
    }

    fn set_position(charge: &mut Charge, to: DVec3) {
        charge.at = to;
    }

    fn convert(charge: &mut Charge, ratios: UnitRatios) {
        *charge = Charge { at: charge.at * ratios.length, q: charge.q * ratios.charge };
    }

    fn detail(charge: &Charge, document: &Document) -> String {
        Self::amount(&document.scene, charge.q)
    }

    fn copy(from: &Document, index: usize, to: &mut Document) {
        let copy =
            to.add_charge(from.scene.charges[index], from.labels.get(index).unwrap_or_default());
        if let Some(radius) = from.scene.radii.get(index) {
            let radius = radius * UnitRatios::between(from.scene.units, to.scene.units).length;
            to.set_atom(copy, radius, from.atom_name(index).unwrap_or_default());
        }
    }

    fn remove(document: &mut Document, indices: &[usize]) {
        document.remove_charges(indices.iter().copied());
    }
}
