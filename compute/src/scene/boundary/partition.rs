//! What each point of each face separates, and which one of coincident faces stands for it.

use glam::DVec3;

use super::face::Face;
use super::materials::{Known, Materials};
use super::patch::{Interface, Material, Patch, Side};
use crate::scene::bvh::overlaps;
use crate::scene::frame::Extent;
use crate::scene::model::Model;
use crate::scene::source_id::SourceId;

/// Stands for all that is not in the space charge that is being divided.
pub const OUTSIDE: Material = Material::Metal(u32::MAX);

/// The patches of some faces.
#[derive(Default)]
pub struct Division {
    pub patches: Vec<Patch>,
    /// They include one of each contact between bodies.
    pub points: Vec<DVec3>,
    /// Whether any face may have been trimmed.
    pub is_trimmed: bool,
}

/// The division of space, or of one space charge, among materials.
#[derive(Clone, Copy)]
pub struct Partition<'a> {
    pub materials: &'a Materials,
    /// The space charge's index among the bodies.
    pub charge: Option<usize>,
}

impl<'a> Partition<'a> {
    pub fn tolerance(&self) -> f64 {
        self.materials.tolerance
    }

    pub fn face(&self, index: usize) -> &'a Face {
        &self.materials.faces[index].0
    }

    pub fn part_of(&self, face: usize) -> usize {
        self.materials.faces[face].1
    }

    fn body_of(&self, face: usize) -> usize {
        self.materials.parts[self.part_of(face)].body
    }

    pub fn id_of(&self, face: usize) -> SourceId {
        self.materials.bodies[self.body_of(face)].id
    }

    fn involves(&self, part: usize) -> bool {
        let Materials { bodies, parts, .. } = self.materials;
        let (index, body) = (parts[part].body, &bodies[parts[part].body]);
        let is_charge = matches!(body.id, SourceId::SpaceCharge(_));
        self.charge.map_or(!is_charge, |charge| {
            index == charge || !(is_charge || parts[body.parts.start].part.is_sheet)
        })
    }

    /// Whether it is of a body that is an endless plane.
    pub fn is_endless(&self, face: usize) -> bool {
        let part = self.part_of(face);
        self.materials.parts[part].part.is_endless() && !self.materials.is_cut(part)
    }

    /// Whether it is the ground plane, where images take the place of patches.
    pub fn is_ground(&self, face: usize) -> bool {
        self.charge.is_none()
            && self.is_endless(face)
            && matches!(self.id_of(face), SourceId::Conductor(_))
    }

    /// The faces that may have patches, in order.
    pub fn faces(&self) -> Vec<usize> {
        let mut faces: Vec<_> = match self.charge {
            None => (0..self.materials.faces.len())
                .filter(|face| self.involves(self.part_of(*face)))
                .collect(),
            Some(charge) => self.faces_near(self.materials.bodies[charge].extent).collect(),
        };
        let reaches_body = |face: usize| {
            let body = &self.materials.bodies[self.body_of(face)];
            overlaps(&self.face(face).extent, &body.extent, self.tolerance())
        };
        faces.retain(|face| !self.is_ground(*face) && reaches_body(*face));
        faces.sort_unstable();
        faces
    }

    pub fn faces_near(&self, extent: Extent) -> impl Iterator<Item = usize> {
        self.materials.faces_near(extent, |part| self.involves(part))
    }

    /// The faces of other parts that may meet one, in order.
    pub fn neighbours(&self, index: usize) -> Vec<usize> {
        let (face, own) = (self.face(index), self.part_of(index));
        let reaches = |a: &Face, b: &Face| {
            let (half, (distance, normal)) =
                ((a.extent.max - a.extent.min) / 2.0, b.surface.measure(a.extent.centre()));
            let reach = if b.surface.is_plane() { half.dot(normal.abs()) } else { half.length() };
            distance.abs() <= reach + 2.0 * self.tolerance()
        };
        let near =
            self.materials.faces_near(face.extent, |part| part != own && self.involves(part));
        let mut near: Vec<_> =
            near.filter(|k| reaches(face, self.face(*k)) && reaches(self.face(*k), face)).collect();
        near.sort_unstable();
        near
    }

    pub fn faces_through(&self, at: DVec3, margin: f64) -> impl Iterator<Item = usize> {
        self.faces_near(Extent { min: at, max: at })
            .filter(move |face| self.face(*face).holds(at, margin))
    }

    fn material(&self, at: DVec3, known: Known) -> Material {
        match (self.charge, self.materials.material(at, known)) {
            (Some(_), Material::Metal(_)) => OUTSIDE,
            (Some(charge), _) if !self.materials.fills(charge, at, known) => OUTSIDE,
            (_, material) => material,
        }
    }

    /// What a face separates at a point of it, unless that is nothing or another face stands for it.
    /// `normal` is the face's, or in `2d` that of its cross-section.
    pub fn interface(&self, face: usize, at: DVec3, normal: DVec3) -> Option<Interface> {
        use Material::{Dielectric, Metal};
        let (materials, own, step) =
            (self.materials, self.part_of(face), normal * self.tolerance());
        let is_flat = materials.model == Model::TwoD;
        let known = |is_inside| (!is_flat).then_some((own, is_inside));
        let (front, back) =
            (self.material(at + step, known(false)), self.material(at - step, known(true)));

        let others = materials.faces_near(Extent { min: at, max: at }, |part| {
            (is_flat || part != own) && self.involves(part)
        });
        let is_level = |other: &usize| {
            let other = self.face(*other);
            other.holds(at, self.tolerance())
                && !(is_flat && other.surface.normal(at).truncate().length() < 1e-9)
        };
        let coincident: Vec<_> = others.filter(is_level).chain([face]).collect();
        let first = |test: &dyn Fn(usize) -> bool| {
            coincident.iter().copied().filter(|face| test(*face)).min()
        };
        let of_body = |id| first(&|face| self.id_of(face) == id).or_else(|| first(&|_| true));
        let is_sheet = |face| {
            materials.parts[self.part_of(face)].part.is_sheet
                && !materials.is_cut_away(self.body_of(face), at, None)
        };
        let is_half_space = |face| self.is_endless(face) && !self.is_ground(face);
        let is_ground = |index| materials.ground().is_some_and(|(ground, _)| ground == index);

        let (owner, body, is_reversed) = match (self.charge, front, back) {
            (Some(_), ..) if front == back => return None,
            (Some(charge), ..) => {
                (of_body(materials.bodies[charge].id)?, materials.bodies[charge].id, false)
            }
            (_, Metal(a), Metal(b)) if is_ground(a) || is_ground(b) => return None,
            (_, Metal(_), Metal(_)) => (first(&is_half_space)?, self.id_of(face), false),
            (_, Metal(index), _) | (_, _, Metal(index)) => {
                let id = SourceId::Conductor(index);
                (of_body(id)?, id, front == Metal(index))
            }
            _ => match first(&is_sheet).or_else(|| first(&is_half_space)) {
                Some(owner) => (owner, self.id_of(owner), false),
                None if front == back => return None,
                None => {
                    // Of two dielectrics, it is the one that displaces the other that ends here.
                    let is_of = |face, material| matches!(material, Dielectric(k) if self.id_of(face) == SourceId::Dielectric(k));
                    let owner = first(&|face| is_of(face, front) || is_of(face, back))?;
                    (owner, self.id_of(owner), is_of(owner, front))
                }
            },
        };
        let (front, back) = if is_reversed { (back, front) } else { (front, back) };
        (owner == face).then_some(Interface { body, front, back, is_reversed })
    }

    /// The same in `3d`, for any point of the face's surface.
    pub fn interface_within(&self, index: usize, at: DVec3) -> Option<Interface> {
        let face = self.face(index);
        face.covers(at, 0.0).then(|| self.interface(index, at, face.surface.normal(at)))?
    }
}

/// A piece of interface, as it leaves an edge.
pub struct Wing {
    pub face: usize,
    pub interface: Interface,
    /// The unit vector along it, away from the edge.
    pub direction: DVec3,
    /// The unit vector to its front.
    pub normal: DVec3,
}

impl Wing {
    /// What the surface does across the edge, given every wing of that edge.
    pub fn side(&self, wings: &[&Self], partition: &Partition) -> Side {
        // Conductors that meet are one piece of metal.
        let kind = |wing: &Self| {
            let sides = [wing.interface.front, wing.interface.back]
                .map(|it| if let Material::Metal(_) = it { OUTSIDE } else { it });
            (sides, matches!(wing.interface.body, SourceId::Conductor(_)))
        };
        let mut others = wings.iter().filter(|other| !std::ptr::eq(**other, self));
        match (others.next(), others.next()) {
            (None, _) if partition.is_endless(self.face) => Side::Smooth,
            (None, _) => Side::Rim,
            (Some(other), None)
                if kind(self) == kind(other) && !partition.is_ground(other.face) =>
            {
                Side::turning(
                    (-other.direction.dot(self.normal)).atan2(-other.direction.dot(self.direction)),
                )
            }
            _ => Side::Junction,
        }
    }
}
