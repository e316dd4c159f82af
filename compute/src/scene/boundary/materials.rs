//! Every body's faces, and the material at any point.

use std::ops::Range;

use glam::DVec3;

use super::face::Face;
use super::part::{PLANE_REACH, Part};
use super::patch::Material;
use super::surface::{Axes, Surface};
use crate::scene::Scene;
use crate::scene::body::{Geometry, Solid};
use crate::scene::bvh::Bvh;
use crate::scene::frame::Extent;
use crate::scene::geometry::PlacedSolid;
use crate::scene::model::Model;
use crate::scene::source_id::SourceId;

/// Surfaces coincide if they are closer than this fraction of the thinnest thing in the scene.
/// The first is used unless it leaves the boundary inconsistent.
pub(super) const COINCIDENCES: [f64; 4] = [1e-7, 1e-9, 1e-11, 4e-7];

pub(super) struct Body {
    pub id: SourceId,
    /// Its shape, and then its cuts.
    pub parts: Range<usize>,
    pub extent: Extent,
}

/// A part, with its faces.
pub(super) struct Member {
    pub part: Part,
    pub body: usize,
    pub faces: Range<usize>,
    extent: Extent,
    /// Whether a face lies in the plane z = 0.
    has_level_face: bool,
    /// Over its own faces.
    tree: Bvh,
}

/// A part whose answer is known, and whether the point is inside it.
pub(super) type Known = Option<(usize, bool)>;

/// Says which material is where.
pub struct Materials {
    /// Each displaces those after it. Space charges come last.
    pub(super) bodies: Vec<Body>,
    pub(super) parts: Vec<Member>,
    /// Each with the index of its part.
    pub(super) faces: Vec<(Face, usize)>,
    pub(super) tolerance: f64,
    pub(super) model: Model,
    /// Over the parts.
    tree: Bvh,
}

impl Materials {
    pub fn new(scene: &Scene) -> Self {
        Self::within(scene, COINCIDENCES[0])
    }

    pub(super) fn within(scene: &Scene, coincidence: f64) -> Self {
        let (model, extent) = (scene.model, scene.extent());
        let rank = |(id, solid): &(SourceId, &Solid)| match id {
            SourceId::Conductor(_) => (u8::from(solid.geometry != Geometry::Plane), 0.0),
            SourceId::Dielectric(_) if solid.geometry == Geometry::Plane => (3, 0.0),
            SourceId::Dielectric(_) if scene.bodies.dielectrics.len() == 1 => (2, 0.0),
            SourceId::Dielectric(_) => (2, PlacedSolid::new(solid, model).volume()),
            _ => (4, 0.0),
        };
        let mut solids: Vec<_> = scene.bodies.solids().map(|body| (rank(&body), body)).collect();
        solids.sort_by(|(a, _), (b, _)| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));

        let (mut bodies, mut placed) = (Vec::new(), Vec::new());
        for (body, (_, (id, solid))) in solids.into_iter().enumerate() {
            let first = placed.len();
            placed.push((
                Part::new(solid, Axes::new(solid.origin(model), solid.scene_from_body())),
                body,
            ));
            for cut in &solid.cuts {
                let (origin, rotation) = solid.scene_from_cut(cut, model);
                placed.push((Part::new(cut, Axes::new(origin, rotation)), body));
            }
            bodies.push(Body { id, parts: first..placed.len(), extent: Extent::EMPTY });
        }
        let thinnest =
            placed.iter().map(|(part, _)| part.thickness).fold(extent.radius(), f64::min);
        let reach = if scene.bodies.half_space().is_some() { PLANE_REACH } else { 4.0 };
        let rounding = 32.0 * f64::EPSILON * (extent.centre().length() + reach * extent.radius());
        let tolerance = (coincidence * thinnest).max(rounding);

        let (mut parts, mut faces) = (Vec::new(), Vec::new());
        for (part, body) in placed {
            let (first, own) = (faces.len(), part.faces(extent, model, tolerance));
            let all = own.iter().fold(Extent::EMPTY, |all, face| all.union(face.extent));
            let reach =
                if part.is_endless() { Extent { min: DVec3::MIN, max: DVec3::MAX } } else { all };
            let tree = Bvh::new(own.iter().map(|face| face.extent));
            let has_level_face = own
                .iter()
                .any(|face| face.extent.min.z.abs().max(face.extent.max.z.abs()) <= tolerance);
            faces.extend(own.into_iter().map(|face| (face, parts.len())));
            if bodies[body].parts.start == parts.len() {
                bodies[body].extent = reach;
            }
            parts.push(Member {
                part,
                body,
                faces: first..faces.len(),
                extent: reach,
                has_level_face,
                tree,
            });
        }
        let tree = Bvh::new(parts.iter().map(|member| member.extent));
        Self { bodies, parts, faces, tolerance, model, tree }
    }

    /// The ground plane's index among the conductors, and its surface.
    pub(super) fn ground(&self) -> Option<(u32, &Surface)> {
        let SourceId::Conductor(index) = self.bodies.first()?.id else { return None };
        self.parts[0].part.is_endless().then(|| (index, &self.faces[0].0.surface))
    }

    pub(super) fn half_space(&self) -> Option<SourceId> {
        let last = self.bodies.iter().rfind(|body| matches!(body.id, SourceId::Dielectric(_)))?;
        self.parts[last.parts.start].part.is_endless().then_some(last.id)
    }

    /// The material at a point. A sheet fills no space, so it is never the answer.
    pub fn at(&self, at: DVec3) -> Material {
        self.material(at, None)
    }

    pub(super) fn material(&self, at: DVec3, known: Known) -> Material {
        let holding = self.bodies_near(at).filter(|body| self.fills(*body, at, known));
        match holding.min().map(|body| self.bodies[body].id) {
            Some(SourceId::Conductor(index)) => Material::Metal(index),
            Some(SourceId::Dielectric(index)) => Material::Dielectric(index),
            _ => Material::Medium,
        }
    }

    pub(super) fn bodies_near(&self, at: DVec3) -> impl Iterator<Item = usize> {
        let parts = self.tree.near(Extent { min: at, max: at }, 2.0 * self.tolerance);
        parts.filter(|part| !self.is_cut(*part)).map(|part| self.parts[part].body)
    }

    /// The faces of the chosen parts whose boxes are near another.
    pub(super) fn faces_near(
        &self,
        extent: Extent,
        is_chosen: impl Fn(usize) -> bool,
    ) -> impl Iterator<Item = usize> {
        let margin = 2.0 * self.tolerance;
        self.tree.near(extent, margin).filter(move |part| is_chosen(*part)).flat_map(move |part| {
            let Member { faces, tree, .. } = &self.parts[part];
            tree.near(extent, margin).map(|face| faces.start + face)
        })
    }

    pub(super) fn is_cut(&self, part: usize) -> bool {
        self.bodies[self.parts[part].body].parts.start != part
    }

    pub(super) fn fills(&self, body: usize, at: DVec3, known: Known) -> bool {
        self.is_inside(self.bodies[body].parts.start, at, known)
            && !self.is_cut_away(body, at, known)
    }

    pub(super) fn is_cut_away(&self, body: usize, at: DVec3, known: Known) -> bool {
        self.bodies[body].parts.clone().skip(1).any(|cut| self.is_inside(cut, at, known))
    }

    pub(super) fn is_inside(&self, part: usize, at: DVec3, known: Known) -> bool {
        let member = &self.parts[part];
        if let Some((_, is_inside)) = known.filter(|known| known.0 == part) {
            return is_inside && !member.part.is_sheet;
        }
        let contains = |at: DVec3| {
            at.cmpge(member.extent.min).all()
                && at.cmple(member.extent.max).all()
                && member.part.contains(at)
        };
        if self.model != Model::TwoD {
            return contains(at);
        }
        // Where a face lies in the plane, the cross-section is the one just above. A part that is
        // only tangent to the plane has none.
        let lift = self.tolerance * if member.has_level_face { 0.05 } else { 1e-5 };
        contains(at.with_z(lift)) && (member.has_level_face || contains(at.with_z(-lift)))
    }
}
