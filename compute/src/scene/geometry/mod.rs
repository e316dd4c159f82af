//! The geometry of bodies: distances, crossings with lines, cross-sections and surfaces.
//!
//! A sheet is a solid a few parts in ten million thick, so everything has an inside, and every
//! solid is a few parts in a billion oversize, so that a grid node or another body that lies exactly
//! on its surface is inside it however the arithmetic rounds.

mod primitive;
mod section;
mod surface;

use glam::{DMat3, DVec3};

pub(crate) use primitive::Primitive;
pub use surface::{Facet, Facets};

use crate::scene::{Extent, Geometry, Model, Solid, sides, signed_area};

/// Half the thickness of a sheet, as a share of its radius.
const SHEET: f64 = 1e-7;
const OVERSIZE: f64 = 1.0 + 3e-9;
/// Below this share of its width, a conductor's thickness may fall between two grid nodes.
const THIN: f64 = 0.1;

/// A frame that is shifted, turned and scaled against the scene's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Pose {
    pub centre: DVec3,
    pub scene_from_local: DMat3,
    /// Scene lengths in one local unit.
    pub scale: f64,
}

impl Pose {
    pub const SCENE: Self =
        Self { centre: DVec3::ZERO, scene_from_local: DMat3::IDENTITY, scale: 1.0 };

    pub fn local(&self, at: DVec3) -> DVec3 {
        self.scene_from_local.transpose_mul_vec3(at - self.centre) / self.scale
    }

    pub fn scene(&self, at: DVec3) -> DVec3 {
        self.centre + self.scene_from_local * at * self.scale
    }
}

/// The closest part of a surface.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Nearest {
    /// Negative inside the body.
    pub distance: f64,
    /// The unit vector out of the body.
    pub normal: DVec3,
}

/// A solid in position, ready to be asked where it is.
#[derive(Clone, Debug)]
pub struct PlacedSolid {
    pub(crate) outer: Primitive,
    pub(crate) hollow: Option<Primitive>,
    pub(crate) centre: DVec3,
    /// Takes the primitives' own axes to those of the frame.
    pub(crate) turn: DMat3,
    is_flat: bool,
}

impl PlacedSolid {
    /// In scene coordinates.
    pub fn new(solid: &Solid, model: Model) -> Self {
        Self::in_pose(solid, model, &Pose::SCENE)
    }

    pub(crate) fn in_pose(solid: &Solid, model: Model, pose: &Pose) -> Self {
        let is_flat = model == Model::TwoD;
        let mut turn = pose.scene_from_local.transpose() * solid.scene_from_body();
        if let Geometry::Disc { .. } = solid.geometry {
            turn = DMat3::from_cols(turn.x_axis, -turn.z_axis, turn.y_axis);
        }
        let is_upright = turn.z_axis.z.abs() > 1.0 - 1e-12;
        let mut outer = primitive_of(&solid.geometry, OVERSIZE / pose.scale);
        if is_flat && is_upright {
            outer = outer.endless();
        }
        let thinnest = 2.0 * SHEET * outer.half_size().truncate().max_element();
        let wall = solid.wall.map(|wall| (wall / pose.scale * OVERSIZE).max(thinnest));
        let centre = pose.local(if is_flat { solid.at.with_z(0.0) } else { solid.at });
        Self { hollow: wall.map(|wall| outer.hollow(wall)), outer, centre, turn, is_flat }
    }

    pub fn is_plane(&self) -> bool {
        self.outer == Primitive::Ground
    }

    fn own(&self, at: DVec3) -> DVec3 {
        self.turn.transpose_mul_vec3(at - self.centre)
    }

    pub fn nearest(&self, at: DVec3) -> Nearest {
        let own = self.own(at);
        let mut found = self.outer.nearest(own);
        if let Some(inner) = self.hollow.as_ref().map(|hollow| hollow.nearest(own)) {
            let wall = Nearest { distance: -inner.distance, normal: -inner.normal };
            let is_past_rim = found.distance > 0.0 && wall.distance > 0.0;
            if is_past_rim {
                let offset = found.normal * found.distance + wall.normal * wall.distance;
                found = Nearest { distance: offset.length(), normal: offset.normalize() };
            } else if wall.distance > found.distance {
                found = wall;
            }
        }
        Nearest { normal: self.turn * found.normal, ..found }
    }

    pub fn contains(&self, at: DVec3) -> bool {
        self.nearest(at).distance <= 0.0
    }

    /// The closed space inside a shell, with that share of the wall. A tube has none.
    pub(crate) fn cavity(&self, share_of_wall: f64) -> Option<Self> {
        let hollow =
            self.hollow.as_ref().filter(|hollow| !matches!(hollow, Primitive::Drum { .. }))?;
        let outer = hollow.hollow(-self.wall()? * share_of_wall);
        Some(Self { outer, hollow: None, ..self.clone() })
    }

    /// The wall's thickness.
    pub(crate) fn wall(&self) -> Option<f64> {
        self.hollow.as_ref().map(|hollow| self.outer.half_size().x - hollow.half_size().x)
    }

    /// For a thin open body, a solid that holds one of its two sides and not the other.
    pub(crate) fn one_side(&self) -> Option<Self> {
        let half = self.outer.half_size();
        let side = |outer, turn| Some(Self { outer, turn, hollow: None, ..self.clone() });
        match (&self.outer, &self.hollow) {
            (Primitive::Drum { .. }, Some(bore)) => {
                side(bore.hollow(-self.wall()? / 2.0), self.turn)
            }
            (Primitive::Brick { .. } | Primitive::Drum { .. } | Primitive::Prism { .. }, None) => {
                let thinnest = half.min_position();
                let column = |step: usize| self.turn.col((thinnest + step) % 3);
                let widest = if self.is_flat { self.extent().radius() } else { half.max_element() };
                side(Primitive::Ground, DMat3::from_cols(column(2), column(0), column(1)))
                    .filter(|_| half[thinnest] < THIN * widest)
            }
            _ => None,
        }
    }

    /// The stretches of the line `origin + t × direction` that lie inside, as ranges of t.
    pub(crate) fn crossings(
        &self,
        origin: DVec3,
        direction: DVec3,
        mut found: impl FnMut(f64, f64),
    ) {
        let (origin, direction) = (self.own(origin), self.turn.transpose_mul_vec3(direction));
        let mut gap = None;
        if let Some(hollow) = &self.hollow {
            hollow.crossings(origin, direction, |from, to| gap = Some((from, to)));
        }
        self.outer.crossings(origin, direction, |from, to| match gap {
            None => found(from, to),
            Some((opens, closes)) => {
                let parts = [(from, opens.min(to)), (closes.max(from), to)];
                parts.into_iter().filter(|(a, b)| a < b).for_each(|(a, b)| found(a, b));
            }
        });
    }

    /// The box round the body, or in `2d` round its cross-section. A plane gives its anchor.
    pub fn extent(&self) -> Extent {
        if self.is_plane() {
            return Extent::of([self.centre]);
        }
        if self.is_flat && !matches!(self.outer, Primitive::Ball { .. }) {
            return Extent::of(self.outlines().concat());
        }
        let reach = |sign: f64| {
            let along = |axis| self.outer.support(self.turn.row(axis) * sign) * sign;
            self.centre + DVec3::new(along(0), along(1), if self.is_flat { 0.0 } else { along(2) })
        };
        Extent { min: reach(-1.0), max: reach(1.0) }
    }

    /// In `2d`, the area of its cross-section.
    pub(crate) fn volume(&self) -> f64 {
        if self.is_flat {
            let area = |outline: &Vec<DVec3>| {
                signed_area(&outline.iter().map(|at| at.truncate()).collect::<Vec<_>>())
            };
            return self.outlines().iter().map(area).sum();
        }
        let depth = self.outer.half_size().z;
        self.outer.volume(depth) - self.hollow.as_ref().map_or(0.0, |hollow| hollow.volume(depth))
    }

    /// The least that it measures through.
    pub fn thickness(&self) -> f64 {
        let of_polygon = |corners: &[glam::DVec2]| {
            4.0 * signed_area(corners) / sides(corners).map(|(a, b)| a.distance(b)).sum::<f64>()
        };
        match &self.outer {
            Primitive::Prism { corners, half_depth } => of_polygon(corners).min(2.0 * half_depth),
            outer => self.wall().unwrap_or(2.0 * outer.half_size().min_element()),
        }
    }

    /// Whether charge crowds without bound somewhere on its outside.
    pub(crate) fn has_edges(&self) -> bool {
        !matches!(self.outer, Primitive::Ball { .. } | Primitive::Ground)
    }
}

fn primitive_of(geometry: &Geometry, scale: f64) -> Primitive {
    let brick = |size: DVec3| {
        let half = size * (scale / 2.0);
        Primitive::Brick { half: half.max(DVec3::splat(SHEET * half.max_element())) }
    };
    match *geometry {
        Geometry::Sphere { radius } => Primitive::Ball { radius: radius * scale },
        Geometry::Box { size } => brick(size),
        Geometry::Plate { width, depth } => brick(DVec3::new(width, 0.0, depth)),
        Geometry::Cylinder { radius, length } => {
            Primitive::Drum { radius: radius * scale, half_length: length * scale / 2.0 }
        }
        Geometry::Disc { radius } => {
            Primitive::Drum { radius: radius * scale, half_length: SHEET * radius * scale }
        }
        Geometry::Plane => Primitive::Ground,
        Geometry::Polygon { ref corners, depth } => {
            let mut corners: Vec<_> = corners.iter().map(|corner| corner * scale).collect();
            corners.dedup();
            if corners.first() == corners.last() {
                corners.pop();
            }
            if signed_area(&corners) < 0.0 {
                corners.reverse();
            }
            Primitive::Prism { corners, half_depth: depth * scale / 2.0 }
        }
    }
}
