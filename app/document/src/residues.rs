//! Finding residues by name or number, and making them the site whose lines are drawn.

use std::ops::Range;

use anyhow::{Result, bail, ensure};
use compute::scene::{Extent, Scene};
use glam::DVec3;

use crate::document::Document;
use crate::view::{Camera, Orbit};

/// Each amino acid's letter and name, and then the names that force fields give its states.
const AMINO_ACIDS: &str = "A ALA,R ARG,N ASN,D ASP ASH,C CYS CYX CYM,Q GLN,E GLU GLH,G GLY,\
    H HIS HID HIE HIP HSD HSE HSP,I ILE,L LEU,K LYS LYN,M MET,F PHE,P PRO,S SER,T THR,W TRP,Y TYR,V VAL";
/// In ångströms: the room round a site for its lines, and how near an atom may be to the line of sight.
const MARGIN: f64 = 9.0;
const SIGHT: f64 = 5.0;
const DIRECTIONS: u32 = 96;
/// More residues than this are only counted.
const MAX_NAMED: usize = 6;

/// Atoms in a row whose names end alike.
#[derive(Clone, Debug, PartialEq)]
pub struct Residue<'a> {
    /// Such as "LYS A 27".
    pub name: &'a str,
    pub atoms: Range<usize>,
}

impl Document {
    /// The residue that an atom's name gives.
    pub fn residue_name(&self, atom: usize) -> Option<&str> {
        Some(self.atom_name(atom)?.split_once(' ')?.1)
    }

    /// In the order of the atoms. There are none unless the first atom is in one.
    pub fn residues(&self) -> impl Iterator<Item = Residue<'_>> {
        self.residues_among(0..self.residue_name(0).map_or(0, |_| self.atom_names.len()))
    }

    /// The one that an atom is in.
    pub fn residue_of(&self, atom: usize) -> Option<Residue<'_>> {
        let name = self.residue_name(atom)?;
        let before = (0..atom).rev().take_while(|other| self.residue_name(*other) == Some(name));
        self.residues_among(before.last().unwrap_or(atom)..self.atom_names.len()).next()
    }

    /// Names the atoms whose lines are drawn, as "LYS A 27 and HIS A 102".
    pub fn site_name(&self) -> String {
        match &self.site().map(|residue| residue.name).collect::<Vec<_>>()[..] {
            [] => "some atoms".into(),
            [only] => (*only).into(),
            [rest @ .., last] if rest.len() < MAX_NAMED => {
                format!("{} and {last}", rest.join(", "))
            }
            all => format!("{} residues", all.len()),
        }
    }

    /// Those of the atoms whose lines are drawn.
    pub fn site(&self) -> impl Iterator<Item = Residue<'_>> {
        self.residues_among(self.seeding.site.iter().copied())
    }

    fn residues_among(
        &self,
        atoms: impl Iterator<Item = usize>,
    ) -> impl Iterator<Item = Residue<'_>> {
        let mut atoms = atoms.filter_map(|atom| Some((atom, self.residue_name(atom)?))).peekable();
        std::iter::from_fn(move || {
            let (first, name) = atoms.next()?;
            let mut end = first + 1;
            while atoms.next_if_eq(&(end, name)).is_some() {
                end += 1;
            }
            Some(Residue { name, atoms: first..end })
        })
    }

    /// The residues that have every part of a query such as `27`, `lys 27`, `K27` or `A:27`. Commas
    /// separate several queries, and each must find something.
    fn find_residues(&self, queries: &str) -> Result<Vec<Residue<'_>>> {
        let all: Vec<_> = self.residues().map(|residue| (parts(residue.name), residue)).collect();
        ensure!(!all.is_empty(), "the scene has no residues");
        let mut found: Vec<Residue> = Vec::new();
        for query in queries.split(',').map(str::trim).filter(|query| !query.is_empty()) {
            let (wanted, before) = (parts(query), found.len());
            // A lone letter is a chain if that finds anything, and otherwise an amino acid.
            for takes_letters in [false, true] {
                let has = |own: &[&str], part: &&str| {
                    own.iter().any(|it| it.eq_ignore_ascii_case(part))
                        || own.first().is_some_and(|name| is_called(name, part, takes_letters))
                };
                let matches =
                    all.iter().filter(|(own, _)| wanted.iter().all(|part| has(own, part)));
                if found.len() == before && !wanted.is_empty() {
                    found.extend(matches.map(|(_, residue)| residue.clone()));
                }
            }
            if found.len() == before {
                bail!(
                    "no residue matches \"{query}\"; their names are like {}",
                    all[all.len() / 2].1.name
                );
            }
        }
        found.sort_by_key(|residue| residue.atoms.start);
        found.dedup();
        Ok(found)
    }

    /// The atoms of those residues, in order.
    pub fn find_site(&self, queries: &str) -> Result<Vec<usize>> {
        Ok(self.find_residues(queries)?.into_iter().flat_map(|it| it.atoms).collect())
    }

    /// Looks at some atoms from where the fewest others are in the way.
    pub fn camera_on(&self, atoms: &[usize]) -> Option<Camera> {
        let scene = &self.scene;
        let extent = Extent::of(atoms.iter().filter_map(|&atom| Some(scene.charges.get(atom)?.at)));
        (!extent.is_empty()).then(|| {
            let half_span = extent.min.distance(extent.centre()) + MARGIN * scene.angstrom();
            let eye = clearest_direction(scene, extent.centre());
            let orbit = Orbit::new(eye.x.atan2(eye.z).to_degrees(), eye.y.asin().to_degrees());
            Camera { target: extent.centre(), half_span, orbit: Some(orbit) }
        })
    }
}

/// The runs of letters and of digits, the latter with any minus sign that begins their word.
fn parts(text: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    for mut word in text.split([' ', ':', '/', '.']) {
        while let Some(first) = word.chars().next() {
            let (is_letter, rest) = (first.is_alphabetic(), &word[first.len_utf8()..]);
            let rest = rest.trim_start_matches(|c: char| {
                if is_letter { c.is_alphabetic() } else { c.is_ascii_digit() }
            });
            let part = &word[..word.len() - rest.len()];
            // In LYS-27 the dash only joins.
            word = if is_letter && part.len() > 1 { rest.trim_start_matches('-') } else { rest };
            parts.push(part);
        }
    }
    parts
}

/// Whether `other` is the usual name of the amino acid that a file calls `name`, or else its letter.
fn is_called(name: &str, other: &str, takes_letters: bool) -> bool {
    let is_it = |own: &str| own.eq_ignore_ascii_case(other);
    AMINO_ACIDS.split(',').any(|names| {
        (is_it(&names[2..5]) || takes_letters && is_it(&names[..1]))
            && names[2..].split(' ').any(|it| it == name)
    })
}

fn clearest_direction(scene: &Scene, target: DVec3) -> DVec3 {
    let atoms = scene.charges.iter().step_by(scene.charges.len() / 50_000 + 1);
    let offsets: Vec<_> = atoms.map(|atom| (atom.at - target) / scene.angstrom()).collect();
    let direction = |k: u32| {
        let y = 1.0 - f64::from(2 * k + 1) / f64::from(DIRECTIONS);
        let (sin, cos) = (f64::from(k) * std::f64::consts::PI * (3.0 - 5f64.sqrt())).sin_cos();
        DVec3::new(cos, 0.0, sin) * (1.0 - y * y).sqrt() + DVec3::Y * y
    };
    let hidden = |towards: DVec3| {
        let cover = |offset: &DVec3| {
            let along = offset.dot(towards);
            along.clamp(0.0, SIGHT)
                / (1.0 + ((offset.length_squared() - along * along) / (SIGHT * SIGHT)).powi(2))
        };
        (offsets.iter().map(cover).sum::<f64>(), towards)
    };
    let directions = (0..DIRECTIONS).map(direction).map(hidden);
    directions.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(DVec3::Z, |best| best.1)
}

#[cfg(test)]
mod tests {
    use compute::scene::Charge;

    use super::*;

    fn chain() -> Document {
        let mut document = Document::default();
        document.scene.units.length = compute::scene::LengthUnit::Angstrom;
        let names =
            ["N LYS A 27", "CA LYS A 27", "CA HIE A -2", "CA ALA B 27", "CA LYS B1027", "O"];
        for (k, name) in names.into_iter().enumerate() {
            document.add_charge(Charge { at: DVec3::X * 3.0 * k as f64, q: 0.0 }, "");
            document.set_atom(k, 1.5, name);
        }
        document
    }

    #[test]
    fn residues_are_found_as_people_name_them() {
        let document = chain();
        for (query, firsts) in [
            ("27", &[0, 3][..]),
            ("lys27", &[0]),
            ("Lys-27", &[0]),
            ("K27", &[0]),
            ("A:27", &[0]),
            ("B 1027", &[4]),
            ("LYS", &[0, 4]),
            ("his -2, ala, H-2", &[2, 3]),
        ] {
            let found = document.find_residues(query).unwrap();
            assert_eq!(Vec::from_iter(found.iter().map(|it| it.atoms.start)), firsts, "{query}");
        }
        assert!(document.find_residues("27, 2").unwrap_err().to_string().contains("\"2\""));
    }

    #[test]
    fn a_site_is_seen_from_outside_and_follows_edits() {
        let mut document = chain();
        let Camera { target, orbit, .. } = document.camera_on(&[0, 1]).unwrap();
        assert!(target.x == 1.5 && orbit.unwrap().yaw.to_radians().sin() < 0.1, "{orbit:?}");
        assert_eq!(document.residue_of(1).unwrap().atoms, 0..2);
        document.seeding.site = vec![1, 3];
        assert_eq!(document.site_name(), "LYS A 27 and ALA B 27");
        document.remove_charges([0, 1]);
        assert_eq!(Vec::from_iter(document.site()), [Residue { name: "ALA B 27", atoms: 1..2 }]);
        assert_eq!(Document::from_toml(&document.to_toml()).unwrap().seeding.site, [1]);
    }
}
