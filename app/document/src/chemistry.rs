//! What a picture of a molecule needs beside its charges: elements, bonds and the dipole moment.

use std::fmt;

use compute::scene::{ChargeUnit, Scene};
use glam::DVec3;

use crate::document::Document;
use crate::{elements, notation};

/// Two atoms are bonded if they are at most this many ångströms further apart than their covalent radii.
const BOND_TOLERANCE: f64 = 0.4;
/// In C·m.
const DEBYE: f64 = 1e-21 / 299_792_458.0;

impl Document {
    /// The atomic number that an atom's name gives.
    pub fn element(&self, atom: usize) -> Option<usize> {
        elements::atomic_number_of_atom(self.atom_name(atom)?)
    }

    /// The covalent bonds among some atoms, judged by their distances. It tries every pair.
    pub fn bonds(&self, atoms: &[usize]) -> Vec<[usize; 2]> {
        let (charges, angstrom) = (&self.scene.charges, self.scene.angstrom());
        let bonding = |&atom: &usize| {
            let radius = elements::covalent_radius(self.element(atom)?)?;
            Some((atom, charges.get(atom)?.at / angstrom, radius))
        };
        let atoms: Vec<_> = atoms.iter().filter_map(bonding).collect();
        let pairs =
            atoms.iter().enumerate().flat_map(|(k, a)| atoms[..k].iter().map(move |b| (b, a)));
        pairs
            .filter(|(a, b)| a.1.distance_squared(b.1) <= (a.2 + b.2 + BOND_TOLERANCE).powi(2))
            .map(|(a, b)| [a.0, b.0])
            .collect()
    }
}

/// A molecule's dipole moment about the mean of its atoms' positions.
#[derive(Clone, Copy, Debug)]
pub struct Dipole {
    pub centre: DVec3,
    /// In debyes, from negative to positive.
    pub moment: DVec3,
    /// The moment of an ion depends on the point that it is taken about.
    is_ion: bool,
}

impl Dipole {
    /// `None` unless the scene has atoms with charges.
    pub fn of(scene: &Scene) -> Option<Self> {
        let atoms = &scene.charges;
        if scene.radii.is_empty() || atoms.iter().all(|atom| atom.q == 0.0) {
            return None;
        }
        let centre = atoms.iter().map(|atom| atom.at).sum::<DVec3>() / atoms.len() as f64;
        let moment: DVec3 = atoms.iter().map(|atom| (atom.at - centre) * atom.q).sum();
        let (coulombs, net) =
            (scene.units.charge.coulombs(), atoms.iter().map(|it| it.q).sum::<f64>());
        Some(Self {
            centre,
            // Charges are given to a few decimals, and a symmetric molecule should show none of that.
            moment: (moment * (coulombs * scene.units.length.metres() / DEBYE) * 1e3).round() / 1e3,
            is_ion: (net * coulombs).abs() > 0.05 * ChargeUnit::Elementary.coulombs(),
        })
    }
}

/// Its size, as "1.85 D".
impl fmt::Display for Dipole {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let about = if self.is_ion { " about the centroid" } else { "" };
        write!(out, "{} D{about}", notation::number(self.moment.length(), 3))
    }
}

#[test]
fn water_has_two_bonds_and_its_models_dipole_moment() {
    let text = "3\nx y z charge\nO 0 0 5 -0.834\nH 0.757 0.5859 5 0.417\nH -0.757 0.5859 5 0.417\n";
    let water = crate::import::read(text.as_bytes(), crate::formats::InputFormat::Xyz);
    let water = water.unwrap().document;
    assert_eq!(water.bonds(&[0, 1, 2]), [[0, 1], [0, 2]]);
    let dipole = Dipole::of(&water.scene).unwrap();
    assert_eq!((dipole.to_string(), dipole.moment.normalize()), ("2.35 D".into(), DVec3::Y));
}
