//! One shape in position, without its cuts: its faces and its inside.

use std::f64::consts::{FRAC_PI_2, TAU};
use std::sync::Arc;

use glam::{DVec2, DVec3};

use super::face::Face;
use super::facets::mesh_faces;
use super::patch::Side;
use super::surface::{Axes, Segment};
use crate::scene::body::{Geometry, Mesh, Profile, SKEW, Solid};
use crate::scene::frame::Extent;
use crate::scene::geometry::encloses;
use crate::scene::model::Model;

/// The radii of the rings of an endless plane, in radii of the scene.
const RINGS: [f64; 6] = [1.5, 7.0, 32.0, 145.0, 660.0, 3000.0];
/// How far an endless plane reaches, in radii of the scene.
pub const PLANE_REACH: f64 = RINGS[RINGS.len() - 1];

enum Form {
    /// About z.
    Round(Vec<Segment>),
    /// Along z, less a box with these half sides.
    Prism {
        outline: Vec<Segment>,
        half_depth: f64,
        cavity: Option<DVec3>,
    },
    /// A sheet in the xy plane, with these half sides.
    Rectangle(DVec2),
    /// Below z = 0.
    HalfSpace,
    Mesh(Arc<Mesh>, f64),
}

pub struct Part {
    axes: Axes,
    form: Form,
    pub is_sheet: bool,
    /// Its smallest dimension.
    pub thickness: f64,
}

fn rectangle(half: DVec2) -> Vec<Segment> {
    Profile::from([-half, half.with_y(-half.y), half, half.with_x(-half.x)]).sides()
}

/// What the outline does at the start and the end of one of its segments.
fn joints(outline: &[Segment], index: usize) -> [Side; 2] {
    let (count, this) = (outline.len(), &outline[index]);
    let joint = |a: &Segment, b: &Segment| Side::turning(a.tangent(1.0).angle_to(b.tangent(0.0)));
    let (before, after) = (&outline[(index + count - 1) % count], &outline[(index + 1) % count]);
    [(before, this), (this, after)]
        .map(|(a, b)| if a.to == b.from { joint(a, b) } else { Side::Rim })
}

/// Twice the area over the perimeter, which for a thin strip is its width.
fn width(outline: &[Segment]) -> f64 {
    2.0 * outline.iter().map(Segment::area).sum::<f64>()
        / outline.iter().map(Segment::length).sum::<f64>()
}

impl Part {
    pub fn new(solid: &Solid, mut axes: Axes) -> Self {
        let is_sheet = solid.is_sheet();
        let mut cuboid = |size: DVec3| {
            let half = size / 2.0;
            if size.min_element() > 0.0 {
                let cavity = solid.wall.filter(|_| !is_sheet).map(|wall| half - wall);
                let outline = rectangle(half.truncate());
                return (Form::Prism { outline, half_depth: half.z, cavity }, size.min_element());
            }
            let [z, x, y] = [0, 1, 2].map(|step| (size.min_position() + step) % 3);
            let [along, normal] = [x, z].map(|axis| axes.vector(DVec3::AXES[axis]));
            axes = Axes::about(axes.origin, normal, along);
            (Form::Rectangle(DVec2::new(half[x], half[y])), size[x].min(size[y]))
        };
        let (form, thickness) = match (&solid.geometry, solid.meridian()) {
            (_, Some(meridian)) => {
                let [x, y] = [0, 1].map(|k| axes.vector(meridian.body_from_axis.col(k)));
                axes = Axes::about(axes.origin, y, x);
                let radius =
                    meridian.sides.iter().map(|it| it.support(DVec2::X)).fold(0.0, f64::max);
                let thickness = if is_sheet { radius } else { width(&meridian.sides) };
                (Form::Round(meridian.sides), thickness)
            }
            (Geometry::Box { size }, _) => cuboid(*size),
            (Geometry::Plate { width, depth }, _) => cuboid(DVec3::new(*width, 0.0, *depth)),
            (Geometry::Polygon { corners, depth }, _) => {
                let outline = corners.sides();
                let thickness = width(&outline).min(*depth);
                (Form::Prism { outline, half_depth: depth / 2.0, cavity: None }, thickness)
            }
            (Geometry::Mesh { mesh, scale }, _) => {
                (Form::Mesh(mesh.clone(), *scale), 2.0 * mesh.volume() / mesh.area() * scale)
            }
            _ => {
                axes = axes.about_y();
                (Form::HalfSpace, f64::INFINITY)
            }
        };
        let wall = solid.wall.filter(|wall| *wall > 0.0).unwrap_or(f64::INFINITY);
        Self { axes, form, is_sheet, thickness: thickness.min(wall) }
    }

    pub fn is_endless(&self) -> bool {
        matches!(self.form, Form::HalfSpace)
    }

    pub fn contains(&self, at: DVec3) -> bool {
        let local = self.axes.local(at);
        match &self.form {
            _ if self.is_sheet => false,
            Form::Round(meridian) => encloses(meridian, self.axes.meridional(at)),
            Form::Prism { outline, half_depth, cavity } => {
                local.z.abs() < *half_depth
                    && encloses(outline, local.truncate())
                    && !cavity.is_some_and(|half| local.abs().cmplt(half).all())
            }
            Form::Rectangle(_) => false,
            Form::HalfSpace => local.z < 0.0,
            Form::Mesh(mesh, scale) => {
                let mut is_inside = false;
                mesh.hits(local / *scale, SKEW, |along, _| is_inside ^= along > 0.0);
                is_inside
            }
        }
    }

    /// An endless plane's faces are centred under the scene. In `2d` a mesh has only those that reach
    /// the plane z = 0.
    pub fn faces(&self, scene: Extent, model: Model, tolerance: f64) -> Vec<Face> {
        let round = |axes, segment, [start, end]: [Side; 2]| {
            Face::swept(axes, segment, TAU, [Side::Smooth, Side::Smooth, start, end])
        };
        match &self.form {
            Form::Round(meridian) => (0..meridian.len())
                .map(|k| round(self.axes, meridian[k], joints(meridian, k)))
                .collect(),
            Form::Prism { outline, half_depth, cavity } => {
                let mut faces = self.prism(outline, *half_depth, 1.0);
                if let Some(half) = cavity {
                    let inner: Vec<_> = rectangle(half.truncate())
                        .into_iter()
                        .rev()
                        .map(Segment::reversed)
                        .collect();
                    faces.extend(self.prism(&inner, half.z, -1.0));
                }
                faces
            }
            Form::Rectangle(half) => {
                vec![Face::flat(self.axes, rectangle(*half), vec![Side::Rim; 4])]
            }
            Form::HalfSpace => {
                let axes = self.axes.moved(self.axes.local(scene.centre()).with_z(0.0));
                let ring = |k: usize| {
                    let radii = [RINGS[k], if k == 0 { 0.0 } else { RINGS[k - 1] }];
                    let [from, to] = radii.map(|radius| DVec2::X * (radius * scene.radius()));
                    round(axes, Segment::line(from, to), [Side::Smooth; 2])
                };
                (0..RINGS.len()).map(ring).collect()
            }
            Form::Mesh(mesh, scale) => {
                let placed: Vec<_> =
                    mesh.vertices().iter().map(|at| self.axes.point(at * *scale)).collect();
                let is_needed = |corners: &&[u32; 3]| {
                    let Extent { min, max } = Extent::of(corners.map(|k| placed[k as usize]));
                    model != Model::TwoD || (min.z <= tolerance && max.z >= -tolerance)
                };
                let triangles: Vec<_> =
                    mesh.triangles().iter().filter(is_needed).copied().collect();
                mesh_faces(&placed, &triangles, self.axes.x, tolerance)
            }
        }
    }

    /// `sense` is −1 for a cavity, whose outline runs clockwise.
    fn prism(&self, outline: &[Segment], half_depth: f64, sense: f64) -> Vec<Face> {
        let (axes, corner) = (self.axes, Side::Crease(FRAC_PI_2 * sense));
        let wall = |(index, segment): (usize, &Segment)| {
            let [start, end] = joints(outline, index);
            let Some((centre, radius)) = segment.circle() else {
                let along = axes.vector(segment.tangent(0.0).extend(0.0));
                let plane = Axes::about(
                    axes.point(segment.point(0.5).extend(0.0)),
                    along.cross(axes.z),
                    along,
                );
                let half = DVec2::new(segment.length() / 2.0, half_depth);
                return Face::flat(plane, rectangle(half), vec![corner, end, corner, start]);
            };
            let up = segment.turn.signum();
            let (first, sides) =
                if up > 0.0 { (segment.from, [start, end]) } else { (segment.to, [end, start]) };
            let out = axes.vector((first - centre).extend(0.0));
            let meridian = Segment::line(
                DVec2::new(radius, -up * half_depth),
                DVec2::new(radius, up * half_depth),
            );
            let axes = Axes::about(axes.point(centre.extend(0.0)), axes.z, out);
            Face::swept(axes, meridian, segment.turn.abs(), [sides[0], sides[1], corner, corner])
        };
        let cap = |end: f64| {
            let (plane, up) = (axes.moved(DVec3::Z * (end * half_depth)), end * sense);
            let seen = |it: &Segment| {
                let mirror = DVec2::new(1.0, up);
                let seen =
                    Segment { from: it.from * mirror, to: it.to * mirror, turn: it.turn * up };
                if end > 0.0 { seen } else { seen.reversed() }
            };
            let plane = if up > 0.0 { plane } else { plane.inverted() };
            Face::flat(plane, outline.iter().map(seen).collect(), vec![corner; outline.len()])
        };
        outline.iter().enumerate().map(wall).chain([cap(1.0), cap(-1.0)]).collect()
    }
}
