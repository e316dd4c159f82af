//! A solid in position: its signed distance function, ray crossings, extent and volume.

use glam::{DMat3, DVec3};

use super::planar;
use super::primitive::{Nearest, Primitive};
use super::revolved::Revolved;
use crate::scene::body::{Geometry, Side, Solid, signed_area};
use crate::scene::frame::Extent;
use crate::scene::model::Model;

/// Half the thickness of a sheet, as a fraction of its radius.
const SHEET_HALF_THICKNESS: f64 = 1e-7;
const OVERSIZE: f64 = 1.0 + 3e-9;
/// The sides of the polygon that stands for a circle when an area is measured.
const AREA_CIRCLE_SIDES: u32 = 1536;

/// A [`Solid`] prepared for geometric queries.
#[derive(Clone, Debug)]
pub struct PlacedSolid {
    pub(super) outer: Primitive,
    /// The cavity or the bore, if it has a wall.
    pub(crate) inner: Option<Primitive>,
    pub(crate) centre: DVec3,
    /// Takes the primitives' own axes to the scene's.
    pub(crate) rotation: DMat3,
    pub(super) is_flat: bool,
    /// They have no cuts of their own.
    pub(super) cuts: Vec<PlacedSolid>,
}

impl PlacedSolid {
    /// In scene coordinates.
    pub fn new(solid: &Solid, model: Model) -> Self {
        let cut = |cut| Self::uncut(cut, solid.scene_from_cut(cut, model), model);
        let whole = Self::uncut(solid, (solid.origin(model), solid.scene_from_body()), model);
        Self { cuts: solid.cuts.iter().map(cut).collect(), ..whole }
    }

    fn uncut(solid: &Solid, (centre, mut rotation): (DVec3, DMat3), model: Model) -> Self {
        let is_flat = model == Model::TwoD;
        if let Geometry::Disc { .. } = solid.geometry {
            rotation = DMat3::from_cols(rotation.x_axis, -rotation.z_axis, rotation.y_axis);
        }
        let is_upright = rotation.z_axis.z.abs() > 1.0 - 1e-12;
        let mut outer = primitive_of(solid, OVERSIZE);
        if is_flat && is_upright && centre.z == 0.0 {
            outer = outer.infinite_along_z();
        }
        let thinnest = 2.0 * SHEET_HALF_THICKNESS * outer.half_size().truncate().max_element();
        let wall = solid.wall.map(|wall| (wall * OVERSIZE).max(thinnest));
        let inner = wall.map(|wall| outer.inset(wall));
        Self { inner, outer, centre, rotation, is_flat, cuts: Vec::new() }
    }

    /// Whether it is a ground plane or a half-space.
    pub fn is_plane(&self) -> bool {
        self.outer == Primitive::HalfSpace
    }

    /// A point in the primitives' own axes.
    pub(super) fn own(&self, at: DVec3) -> DVec3 {
        self.rotation.transpose_mul_vec3(at - self.centre)
    }

    /// The signed distance from a point to the surface, and the normal there. Outside a body
    /// with cuts, and in `2d` for one that is not the same at every z, its size is a lower bound.
    pub fn nearest(&self, at: DVec3) -> Nearest {
        self.cuts.iter().fold(self.uncut_nearest(at), |found, cut| {
            let Nearest { distance, normal } = cut.uncut_nearest(at);
            // Only near the body's own surface can a cut be flush with it.
            let margin =
                if found.distance > -2.0 * self.cut_margin() { self.cut_margin() } else { 0.0 };
            let wall = Nearest { distance: margin - distance, normal: -normal };
            if wall.distance > found.distance { wall } else { found }
        })
    }

    pub(super) fn uncut_nearest(&self, at: DVec3) -> Nearest {
        let own = self.own(at);
        let mut found = self.outer.nearest(own);
        if let Some(inner) = self.inner.as_ref().map(|inner| inner.nearest(own)) {
            let wall = Nearest { distance: -inner.distance, normal: -inner.normal };
            let is_past_rim = found.distance > 0.0 && wall.distance > 0.0;
            if is_past_rim {
                let offset = found.normal * found.distance + wall.normal * wall.distance;
                found = Nearest { distance: offset.length(), normal: offset.normalize() };
            } else if wall.distance > found.distance {
                found = wall;
            }
        }
        Nearest { normal: self.rotation * found.normal, ..found }
    }

    /// Whether a point is inside it or on its surface. A cavity is outside.
    pub fn contains(&self, at: DVec3) -> bool {
        self.nearest(at).distance <= 0.0
    }

    /// The wall's thickness.
    fn wall(&self) -> Option<f64> {
        self.inner.as_ref().map(|inner| self.outer.half_size().x - inner.half_size().x)
    }

    /// Reports each interval of t over which `origin + t × direction` is inside.
    pub fn crossings(&self, origin: DVec3, direction: DVec3, mut found: impl FnMut(f64, f64)) {
        if self.cuts.is_empty() {
            return self.uncut_crossings(origin, direction, &mut found);
        }
        let ranges = self.ranges_after(self.cuts.len(), origin, direction);
        ranges.into_iter().for_each(|(from, to)| found(from, to));
    }

    pub(super) fn uncut_crossings(
        &self,
        origin: DVec3,
        direction: DVec3,
        found: &mut impl FnMut(f64, f64),
    ) {
        let (origin, direction) = (self.own(origin), self.rotation.transpose_mul_vec3(direction));
        let mut gap = None;
        if let Some(inner) = &self.inner {
            inner.crossings(origin, direction, |from, to| gap = Some((from, to)));
        }
        self.outer.crossings(origin, direction, |from, to| match gap {
            None => found(from, to),
            Some((opens, closes)) => {
                let parts = [(from, opens.min(to)), (closes.max(from), to)];
                parts.into_iter().filter(|(a, b)| a < b).for_each(|(a, b)| found(a, b));
            }
        });
    }

    /// How far it extends along a unit vector, before it is cut.
    pub(super) fn support(&self, along: DVec3) -> f64 {
        self.centre.dot(along) + self.outer.support(self.rotation.transpose_mul_vec3(along))
    }

    /// The bounding box of the body before it is cut, or in `2d` that of its cross-section. A plane
    /// gives its anchor.
    pub fn extent(&self) -> Extent {
        if self.is_plane() {
            return Extent::of([self.centre]);
        }
        if self.is_flat && !self.is_plain_sphere() {
            return Extent::of(self.outlines().concat());
        }
        let support = |sign: f64| {
            let along = |axis| self.outer.support(self.rotation.row(axis) * sign) * sign;
            self.centre + DVec3::new(along(0), along(1), if self.is_flat { 0.0 } else { along(2) })
        };
        Extent { min: support(-1.0), max: support(1.0) }
    }

    fn is_plain_sphere(&self) -> bool {
        matches!(self.outer, Primitive::Sphere { .. }) && self.cuts.is_empty()
    }

    /// In `2d`, the area of its cross-section. What cuts remove is measured to a part in 10⁴.
    pub fn volume(&self) -> f64 {
        let hollow = |size: &dyn Fn(&Primitive) -> f64| {
            size(&self.outer) - self.inner.as_ref().map_or(0.0, size)
        };
        if !self.is_flat {
            let depth = self.outer.half_size().z;
            return hollow(&|part| part.volume(depth)) - self.removed_volume();
        }
        if self.is_plain_sphere() {
            return hollow(&|part| std::f64::consts::PI * part.half_size().x.powi(2));
        }
        let area = |outline: &Vec<glam::DVec2>| {
            signed_area(&outline.iter().map(|at| at - self.centre.truncate()).collect::<Vec<_>>())
        };
        self.loops(AREA_CIRCLE_SIDES).iter().map(area).sum()
    }

    /// Its smallest dimension, or the thickness of its wall.
    pub fn thickness(&self) -> f64 {
        match &self.outer {
            Primitive::Prism { sides, half_depth } => {
                planar::thickness(sides).min(2.0 * half_depth)
            }
            Primitive::Revolved(round) => {
                round.sheet.map_or_else(|| planar::thickness(&round.sides), |half| 2.0 * half)
            }
            Primitive::Mesh { mesh, scale } => 4.0 * scale * mesh.volume() / mesh.area(),
            outer => self.wall().unwrap_or(2.0 * outer.half_size().min_element()),
        }
    }
}

fn primitive_of(solid: &Solid, scale: f64) -> Primitive {
    let scaled = |side: Side| Side { from: side.from * scale, to: side.to * scale, ..side };
    let cuboid = |size: DVec3| {
        let half = size * (scale / 2.0);
        Primitive::Box { half: half.max(DVec3::splat(SHEET_HALF_THICKNESS * half.max_element())) }
    };
    match solid.geometry {
        Geometry::Sphere { radius } => Primitive::Sphere { radius: radius * scale },
        Geometry::Box { size } => cuboid(size),
        Geometry::Plate { width, depth } => cuboid(DVec3::new(width, 0.0, depth)),
        Geometry::Cylinder { radius, length } => {
            Primitive::Cylinder { radius: radius * scale, half_length: length * scale / 2.0 }
        }
        Geometry::Disc { radius } => {
            let half_length = SHEET_HALF_THICKNESS * radius * scale;
            Primitive::Cylinder { radius: radius * scale, half_length }
        }
        Geometry::Plane => Primitive::HalfSpace,
        Geometry::Polygon { ref corners, depth } => {
            let sides: Vec<Side> = corners.sides().into_iter().map(scaled).collect();
            Primitive::Prism { sides, half_depth: depth * scale / 2.0 }
        }
        Geometry::Mesh { ref mesh, scale: own } => {
            Primitive::Mesh { mesh: mesh.clone(), scale: own * scale }
        }
        Geometry::Revolved { .. } | Geometry::Torus { .. } | Geometry::Cone { .. } => {
            let sides: Vec<Side> =
                solid.meridian().into_iter().flat_map(|it| it.sides).map(scaled).collect();
            let half = SHEET_HALF_THICKNESS * planar::half_size(&sides).max_element();
            Primitive::Revolved(Revolved { sides, sheet: solid.is_sheet().then_some(half) })
        }
    }
}
