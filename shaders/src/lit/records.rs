//! The primitives as the shaders read them.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{DMat4, DVec3, DVec4, Mat4, UVec2, UVec3, Vec3};
use rayon::prelude::*;

use super::camera::{Camera, Lens};
use super::mesh::{Mesh, Rgba, Vertex};
use super::primitives::{Primitives, TubeKind};
use crate::shared::shared;

shared! {
    const KIND_MESH: u32 = 0;
    const KIND_CREASE: u32 = 1;
    const KIND_TUBE: u32 = 2;
    const KIND_BALL: u32 = 3;
    const KIND_CONE: u32 = 4;

    /// The most fragments that one thread sorts.
    pub const MAX_LAYERS: u32 = 2048;
    /// The words of the status buffer: the fragments that were wanted, whether a sample has more than
    /// [`MAX_LAYERS`], and then two lengths for each [`LitUniforms::queue`].
    pub const STATUS_FRAGMENTS: u32 = 0;
    pub const STATUS_TOO_DEEP: u32 = 1;
    pub const STATUS_QUEUES: u32 = 2;
    /// A sample's words: its opaque depth and colour, its first fragment, and whether a ball is
    /// brought forward there.
    pub const SAMPLE_WORDS: u32 = 4;
    /// A shape is drawn as up to this many pieces: a triangle, and its silhouette or the second
    /// triangle that the near plane leaves of it.
    pub const PIECES: u32 = 2;

    #[derive(Pod, Zeroable)]
    pub struct Point {
        /// In its part's own coordinates, like every length of the part.
        at: Vec3,
        colour: u32,
        normal: Vec3,
        style: u32,
    }

    /// A triangle, a segment, a ball or a cone.
    #[derive(Pod, Zeroable)]
    pub struct Shape {
        points: UVec3,
        style: u32,
    }

    /// What the shapes of one primitive have in common.
    #[derive(Pod, Zeroable)]
    pub struct Style {
        kind: u32,
        /// A mesh's [`super::Material`], or a tube's [`TubeKind`].
        material: u32,
        is_one_sided: u32,
        /// The primitive's place in its part.
        line: u32,
        /// The colour of an outline, or of a ball's sign.
        ink: u32,
        /// A length, or for an outline a number of points.
        radius: f32,
        mark: f32,
    }

    /// An item of a sample's list. Index 0 ends the list.
    #[derive(Pod, Zeroable)]
    pub struct Fragment {
        /// Premultiplied, in 16 bits each.
        colour: UVec2,
        depth: f32,
        next: u32,
        line: u32,
        /// Its offset in 21 bits, and the upper 11 of its slack. Zero for a surface.
        joint: u32,
    }

    #[derive(Pod, Zeroable)]
    pub struct LitUniforms {
        /// Takes a part's points to where [`Camera::in_view`] would.
        view_from_part: Mat4,
        lens: Lens,

        /// The rows that are drawn: their size and the first of them, in samples.
        size: UVec2,
        top: u32,
        /// Samples along a pixel's side.
        samples: u32,

        /// Half spans in a unit of the part's length.
        zoom: f32,
        /// The primitives in the parts before it.
        first_line: u32,
        /// Whether field lines have halos (0 or 1).
        has_halos: u32,
        /// Whether only the depth of what is opaque is drawn (0 or 1).
        is_depth_pass: u32,

        /// Which lengths in the status buffer count the queued pieces.
        queue: u32,
        /// Pixels from one row of the image to the next.
        image_stride: u32,
        padding: UVec2,
    }
}

/// One part of a picture, which serves for any view that is not far from the first.
#[derive(Default)]
pub struct Records {
    pub points: Vec<Point>,
    pub shapes: Vec<Shape>,
    pub styles: Vec<Style>,
}

/// The origin and the unit of a part's coordinates, which are a camera's target and half span. So
/// `f32` resolves whatever that camera sees, at any zoom.
#[derive(Clone, Copy)]
pub struct Anchor(DVec3, f64);

impl Anchor {
    pub fn of(camera: &Camera) -> Self {
        Self(camera.target, camera.half_span)
    }

    pub fn serves(self, camera: &Camera) -> bool {
        const MAX_HALF_SPANS: f64 = 64.0;
        self.0.distance(camera.target).max(self.1) <= MAX_HALF_SPANS * camera.half_span
    }

    fn point(self, at: DVec3, colour: Rgba, style: u32) -> Point {
        let at = ((at - self.0) / self.1).as_vec3();
        Point { at, colour: u32::from_le_bytes(colour), normal: Vec3::ZERO, style }
    }
}

impl Records {
    pub fn new(part: &Primitives, anchor: Anchor) -> Self {
        let mut records = Self::default();
        let style = |kind, radius: f64| Style {
            kind,
            radius: (radius / anchor.1) as f32,
            ..Style::default()
        };
        for ball in &part.balls {
            let (mark, ink) = ball.mark();
            let style =
                Style { mark, ink: u32::from_le_bytes(ink), ..style(KIND_BALL, ball.radius) };
            records.add_chain(anchor, style, &[(ball.centre, ball.colour); 2]);
        }
        for cone in &part.cones {
            let ends = [cone.base, cone.tip].map(|at| (at, cone.colour));
            records.add_chain(anchor, style(KIND_CONE, cone.radius), &ends);
        }
        for tube in &part.tubes {
            let style = Style { material: tube.kind as u32, ..style(KIND_TUBE, tube.radius) };
            records.add_chain(anchor, style, &tube.points);
        }
        part.meshes.iter().for_each(|mesh| records.add_mesh(anchor, mesh));
        records
    }

    /// The numbers of points and of shapes that [`Self::new`] makes, at most.
    pub fn counts(part: &Primitives) -> [usize; 2] {
        let meshes = part.meshes.iter().map(|mesh| {
            let creases = mesh.creases.len();
            [mesh.vertices.len() + 2 * creases, mesh.triangles.len() + creases]
        });
        let tubes = part.tubes.iter().map(|tube| [tube.points.len(); 2]);
        let others = part.balls.len() + part.cones.len();
        meshes.chain(tubes).fold([2 * others, others], |[a, b], [c, d]| [a + c, b + d])
    }

    /// Adds a primitive whose shapes each join a point to the next.
    fn add_chain(&mut self, anchor: Anchor, style: Style, points: &[(DVec3, Rgba)]) {
        let line = self.styles.len() as u32;
        self.styles.push(Style { line, ..style });
        self.join(anchor, line, points);
    }

    fn join(&mut self, anchor: Anchor, style: u32, points: &[(DVec3, Rgba)]) {
        let first = self.points.len() as u32;
        self.points.extend(points.iter().map(|&(at, colour)| anchor.point(at, colour, style)));
        let shape = |last| Shape { points: UVec3::new(last - 1, last, last), style };
        self.shapes.extend((first + 1..self.points.len() as u32).map(shape));
    }

    fn add_mesh(&mut self, anchor: Anchor, mesh: &Mesh) {
        const MIN_TASK: usize = 1 << 14;
        let (first, line) = (self.points.len() as u32, self.styles.len() as u32);
        let point =
            |it: &Vertex| Point { normal: it.normal, ..anchor.point(it.at, it.colour, line) };
        self.points.par_extend(mesh.vertices.par_iter().with_min_len(MIN_TASK).map(point));
        let shape = |&own: &[u32; 3]| Shape { points: UVec3::from(own) + first, style: line };
        self.shapes.par_extend(mesh.triangles.par_iter().with_min_len(MIN_TASK).map(shape));
        let (ink, width) = mesh.outline.map_or(([0; 4], 0.0), |it| (it.colour, it.width));
        let style = Style {
            kind: KIND_MESH,
            material: mesh.material as u32,
            is_one_sided: mesh.is_one_sided.into(),
            line,
            ink: u32::from_le_bytes(ink),
            radius: width / 2.0,
            mark: 0.0,
        };
        let crease = Style { kind: KIND_CREASE, material: TubeKind::Stroke as u32, ..style };
        self.styles.extend([style, crease]);
        for ends in mesh.creases.iter().filter(|_| mesh.outline.is_some()) {
            self.join(anchor, line + 1, &ends.map(|at| (at, ink)));
        }
    }
}

impl LitUniforms {
    /// For some rows of a picture, with `samples` by `samples` in each pixel.
    pub fn new(parts: &[&Primitives], camera: &Camera, rows: Range<u32>, samples: u32) -> Self {
        Self {
            lens: camera.lens(samples),
            size: UVec2::new(camera.pixels().x, rows.len() as u32) * samples,
            top: rows.start * samples,
            samples,
            has_halos: Primitives::have_halos(parts).into(),
            ..Self::default()
        }
    }

    pub fn for_part(self, camera: &Camera, Anchor(origin, unit): Anchor, first_line: u32) -> Self {
        let (rotation, zoom) = (camera.view_from_scene, unit / camera.half_span);
        let offset = rotation * (origin - camera.target) / camera.half_span;
        let affine = DMat4::from_translation(offset) * DMat4::from_mat3(rotation * zoom);
        let z_axis = DVec4::new(0.0, 0.0, 1.0, -f64::from(camera.perspective));
        let view_from_part = (DMat4 { z_axis, ..DMat4::IDENTITY } * affine).as_mat4();
        Self { view_from_part, zoom: zoom as f32, first_line, ..self }
    }
}
