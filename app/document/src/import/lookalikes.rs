//! Columns that stand where a charge should, and plainly hold something else.

use compute::scene::Charge;

/// The atomic numbers of C, N, O, F, P, S, Cl, Br and I, which are seldom all positive.
const NON_METALS: [usize; 9] = [6, 7, 8, 9, 15, 16, 17, 35, 53];
/// What headers call other quantities that are listed beside positions.
const OTHER_QUANTITIES: &str = "mass masses m radius radii r diameter size id index idx type \
    element number atomic_number weight occupancy bfactor b_factor beta temperature temp t time \
    potential phi v voltage energy density rho intensity spin magmom";

/// Whether a column of this name holds a quantity other than a charge.
pub fn names_other_quantity(heading: &str) -> bool {
    let name = heading.split(['(', '[', '/']).next().unwrap_or_default().trim_matches([' ', ',']);
    OTHER_QUANTITIES.split(' ').any(|known| known.eq_ignore_ascii_case(name))
}

/// Whether the charges count the rows from 0 or 1, for more rows than an exercise would have.
pub fn is_index(charges: &[Charge]) -> bool {
    charges.len() >= 8 && counts_up(charges.iter().map(|charge| charge.q))
}

fn counts_up(values: impl Iterator<Item = f64> + Clone) -> bool {
    [0u32, 1].into_iter().any(|first| values.clone().zip(first..).all(|(q, n)| q == f64::from(n)))
}

/// An unnamed column of a molecule: each atom's atomic number, if it has one, and its value.
pub struct AtomColumn(pub Vec<(Option<usize>, f64)>);

impl AtomColumn {
    /// What the column holds, if that is plainly not charges.
    pub fn other_quantity(&self) -> Option<&'static str> {
        let values = || self.0.iter().map(|&(_, value)| value);
        if self.holds_atomic_numbers() {
            Some("atomic numbers")
        } else if self.holds_masses() {
            Some("masses")
        } else if self.0.len() >= 3 && self.has_non_metal() && counts_up(values()) {
            Some("the atoms' serial numbers")
        } else if self.0.len() >= 8 && counts_up(values()) {
            Some("the rows' numbers")
        } else {
            self.holds_radii().then_some("radii")
        }
    }

    /// Whether charges like these are possible, but hardly found in a molecule.
    pub fn is_doubtful(&self) -> bool {
        self.0.len() >= 2 && self.has_non_metal() && self.0.iter().all(|&(_, value)| value > 0.0)
    }

    /// Protons and alpha particles really have the charge of their atomic number.
    pub fn holds_atomic_numbers(&self) -> bool {
        self.all(|number, value| value == number) && self.0.iter().any(|atom| atom.0 > Some(2))
    }

    fn holds_masses(&self) -> bool {
        let is_mass = |number: f64, value: f64| match number {
            1.0 => (1.0..2.02).contains(&value),
            _ => (1.95 * number..2.65 * number).contains(&value),
        };
        let is_no_whole_charge =
            |&(number, value): &_| number > Some(2) || (1.007..1.009).contains(&value);
        self.all(is_mass) && self.0.iter().any(is_no_whole_charge)
    }

    /// Each element has one value of an atom's size, and they add up to more than an ion's charge.
    fn holds_radii(&self) -> bool {
        let mut distinct = self.0.clone();
        distinct.sort_by_key(|atom| atom.0);
        distinct.dedup();
        self.has_non_metal()
            && self.all(|_, value| (0.25..3.5).contains(&value))
            && distinct.windows(2).all(|pair| pair[0].0 != pair[1].0)
            && distinct.iter().any(|atom| atom.1 != distinct[0].1)
            && distinct.iter().any(|atom| atom.1.fract() != 0.0)
            && self.0.iter().map(|atom| atom.1).sum::<f64>() > 1.05
    }

    fn all(&self, holds: impl Fn(f64, f64) -> bool) -> bool {
        self.0.iter().all(|&(number, value)| number.is_some_and(|n| holds(n as f64, value)))
    }

    fn has_non_metal(&self) -> bool {
        self.0.iter().any(|atom| atom.0.is_some_and(|number| NON_METALS.contains(&number)))
    }
}
