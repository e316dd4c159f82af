//! A body's surface cut into small facets, for seeding lines and for drawing.

use std::collections::HashMap;
use std::f64::consts::{FRAC_PI_2, PI, TAU};

use glam::{DVec2, DVec3};

use super::placed_solid::PlacedSolid;
use super::primitive::Primitive;
use super::revolved::Revolved;
use crate::scene::body::{Mesh, Side, sides};

/// A four-sided piece of a surface, or a piece of an outline, which has no width `across`. A
/// triangle repeats its last corner.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Facet {
    /// In order round it. The first side runs along the row.
    pub corners: [DVec3; 4],
    /// The unit vector out of the body.
    pub normal: DVec3,
}

/// One smooth face, as rows of facets. An outline is a single row.
pub type Facets = Vec<Vec<Facet>>;

impl Facet {
    /// The mean of its corners.
    pub fn centre(&self) -> DVec3 {
        self.corners.iter().sum::<DVec3>() / 4.0
    }

    /// Its mean edge along the row.
    pub fn along(&self) -> DVec3 {
        let [a, b, c, d] = self.corners;
        (b - a + (c - d)) / 2.0
    }

    /// Its mean edge towards the next row.
    pub fn across(&self) -> DVec3 {
        let [a, b, c, d] = self.corners;
        (d - a + (c - b)) / 2.0
    }

    /// Its area, or the length of a piece of an outline.
    pub fn size(&self) -> f64 {
        let (along, across) = (self.along(), self.across());
        if across == DVec3::ZERO { along.length() } else { along.cross(across).length() }
    }

    fn between(from: DVec3, to: DVec3) -> Self {
        let normal = (to - from).cross(DVec3::Z).normalize_or_zero();
        Self { corners: [from, to, to, from], normal }
    }
}

/// Runs from −1 to 1 in steps that shrink at the ends, where charge concentrates.
fn cosine_spacing(fraction: f64) -> f64 {
    -(PI * fraction).cos()
}

/// Runs from −`far` to `far` in steps that grow beyond `near`.
fn sinh_spacing(fraction: f64, near: f64, far: f64) -> f64 {
    near * ((far / near).asinh() * (2.0 * fraction - 1.0)).sinh()
}

impl PlacedSolid {
    /// The whole surface, with about `resolution` facets across it. A ground plane is meshed out to
    /// `far` from `focus`, with most of its facets within `near` of it.
    pub fn faces(&self, resolution: usize, focus: DVec3, near: f64, far: f64) -> Vec<Facets> {
        let faces = self.uncut_faces(resolution, focus, near, far);
        if self.cuts.is_empty() { faces } else { self.cut_faces(faces, resolution) }
    }

    pub(super) fn uncut_faces(
        &self,
        resolution: usize,
        focus: DVec3,
        near: f64,
        far: f64,
    ) -> Vec<Facets> {
        let mut mesher = Mesher { solid: self, resolution, side: 1.0, faces: Vec::new() };
        match (&self.outer, &self.inner) {
            (Primitive::HalfSpace, _) => {
                let foot = self.own(focus).with_y(0.0);
                let spread = |fraction: f64| sinh_spacing(fraction, near, far);
                mesher.face(1.0, 1.0, |u, v| {
                    (foot + DVec3::new(spread(u), 0.0, spread(v)), DVec3::Y)
                });
            }
            (&Primitive::Cylinder { radius, half_length }, Some(bore)) => {
                let bore = bore.half_size().x;
                mesher.cylinder_side(radius, half_length);
                mesher.cylinder_caps(bore, radius, half_length);
                mesher.side = -1.0;
                mesher.cylinder_side(bore, half_length);
            }
            (outer, inner) => {
                mesher.primitive(outer);
                mesher.side = -1.0;
                inner.iter().for_each(|inner| mesher.primitive(inner));
            }
        }
        mesher.faces
    }

    /// The outlines at z = 0, each cut into about `resolution` pieces. A ground plane's runs out to
    /// `far` from `focus`, with most of its pieces within `near` of it.
    pub fn outline_facets(&self, resolution: usize, focus: DVec3, near: f64, far: f64) -> Facets {
        if self.is_plane() {
            return self.plane_outline(resolution, focus, near, far).into_iter().collect();
        }
        let cut = |outline: Vec<DVec3>| {
            let corners: Vec<DVec2> = outline.iter().map(|corner| corner.truncate()).collect();
            let perimeter: f64 = sides(&corners).map(|(a, b)| a.distance(b)).sum();
            let pieces = sides(&corners).flat_map(|(a, b)| {
                let count = (resolution as f64 * a.distance(b) / perimeter).round().max(1.0);
                let at =
                    move |k: u32| a.lerp(b, (1.0 + cosine_spacing(f64::from(k) / count)) / 2.0);
                (0..count as u32)
                    .map(move |k| Facet::between(at(k).extend(0.0), at(k + 1).extend(0.0)))
            });
            pieces.collect()
        };
        self.outlines().into_iter().map(cut).collect()
    }

    fn plane_outline(&self, count: usize, focus: DVec3, near: f64, far: f64) -> Option<Vec<Facet>> {
        let up = self.rotation.y_axis.with_z(0.0);
        let along = DVec3::Z.cross(up).try_normalize().filter(|_| up.length() > 1e-6)?;
        let focus = focus.with_z(0.0);
        let foot = focus - up * (self.nearest(focus).distance / up.length_squared());
        let at = |k: usize| foot + along * sinh_spacing(k as f64 / count as f64, near, far);
        Some((0..count).map(|k| Facet::between(at(k), at(k + 1))).collect())
    }
}

struct Mesher<'a> {
    solid: &'a PlacedSolid,
    resolution: usize,
    /// −1 while cutting the inside of a wall.
    side: f64,
    faces: Vec<Facets>,
}

impl Mesher<'_> {
    /// Adds the face that `surface` gives over the unit square, as a point and a normal. `columns`
    /// and `rows` are multiples of the resolution.
    fn face(&mut self, columns: f64, rows: f64, surface: impl Fn(f64, f64) -> (DVec3, DVec3)) {
        let count = |fraction: f64| (fraction * self.resolution as f64).ceil().max(1.0);
        let (columns, rows) = (count(columns), count(rows));
        let PlacedSolid { centre, rotation, .. } = *self.solid;
        let facet = |column: u32, row: u32| {
            let at =
                |du, dv| surface((f64::from(column) + du) / columns, (f64::from(row) + dv) / rows);
            let corners = [(0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0)];
            let corners = corners.map(|(du, dv)| centre + rotation * at(du, dv).0);
            Facet { corners, normal: rotation * at(0.5, 0.5).1 * self.side }
        };
        let row = |row| (0..columns as u32).map(|column| facet(column, row)).collect();
        let face = (0..rows as u32).map(row).collect();
        self.faces.push(face);
    }

    /// A side's fraction of the resolution: less for a short side, and almost none for a sheet's
    /// rim.
    fn fraction(&self, half_side: f64) -> f64 {
        (half_side / self.solid.outer.half_size().max_element()).sqrt()
    }

    fn primitive(&mut self, primitive: &Primitive) {
        match *primitive {
            Primitive::Sphere { radius } => self.face(2.0, 1.0, |u, v| {
                let (height, width) = (PI * v - FRAC_PI_2).sin_cos();
                let out = (DVec2::from_angle(TAU * u) * width).extend(height);
                (out * radius, out)
            }),
            Primitive::Box { half } => {
                for (axis, sign) in (0..3).flat_map(|axis| [(axis, 1.0), (axis, -1.0)]) {
                    let [out, a, b] = [0, 1, 2].map(|step| DVec3::AXES[(axis + step) % 3]);
                    self.face(self.fraction(half.dot(a)), self.fraction(half.dot(b)), |u, v| {
                        let at = out * sign + a * cosine_spacing(u) + b * cosine_spacing(v);
                        (at * half, out * sign)
                    });
                }
            }
            Primitive::Cylinder { radius, half_length } => {
                self.cylinder_side(radius, half_length);
                self.cylinder_caps(0.0, radius, half_length);
            }
            Primitive::Prism { ref sides, half_depth } => self.prism(sides, half_depth),
            Primitive::Revolved(ref round) => self.revolved(round),
            Primitive::Mesh { ref mesh, scale } => self.mesh(mesh, scale),
            Primitive::HalfSpace => {}
        }
    }

    fn cylinder_side(&mut self, radius: f64, half_length: f64) {
        self.face(2.0, self.fraction(half_length), |u, v| {
            let out = DVec2::from_angle(TAU * u);
            ((out * radius).extend(half_length * cosine_spacing(v)), out.extend(0.0))
        });
    }

    fn cylinder_caps(&mut self, inner: f64, outer: f64, half_length: f64) {
        for sign in [1.0, -1.0] {
            self.face(2.0, self.fraction(outer - inner) / 2.0, |u, v| {
                let radius = inner + (outer - inner) * (FRAC_PI_2 * v).sin();
                ((DVec2::from_angle(TAU * u) * radius).extend(half_length * sign), DVec3::Z * sign)
            });
        }
    }

    fn revolved(&mut self, round: &Revolved) {
        let length: f64 = round.sides.iter().map(Side::length).sum();
        let faces: &[f64] = if round.sheet.is_some() { &[1.0, -1.0] } else { &[1.0] };
        for (side, sign) in
            round.sides.iter().flat_map(|side| faces.iter().map(move |sign| (side, sign)))
        {
            self.face(2.0, (side.length() / length).max(side.turn.abs() / TAU), |u, v| {
                let (sin, cos) = (TAU * u).sin_cos();
                let turned = |at: DVec2| DVec3::new(at.x * cos, at.y, at.x * sin);
                let normal = -side.tangent(v).perp() * sign;
                (turned(side.point(v) + normal * round.sheet.unwrap_or(0.0)), turned(normal))
            });
        }
    }

    /// Long triangles are halved, and a fine mesh is coarsened by merging the vertices in each cell
    /// of a grid.
    fn mesh(&mut self, mesh: &Mesh, scale: f64) {
        let PlacedSolid { centre, rotation, .. } = *self.solid;
        let longest = 4.0 * mesh.extent().radius() / self.resolution as f64;
        let mut vertices = mesh.vertices().to_vec();
        if mesh.triangles().len() > 24 * self.resolution.pow(2) {
            let mut cells = HashMap::new();
            for at in &mut vertices {
                *at = *cells.entry((*at * (8.0 / longest)).floor().as_i64vec3()).or_insert(*at);
            }
        }
        let mut pending: Vec<[DVec3; 3]> =
            mesh.triangles().iter().map(|corners| corners.map(|k| vertices[k as usize])).collect();
        let mut row = Vec::new();
        while let Some(mut corners) = pending.pop() {
            let length = |k: usize| corners[k].distance(corners[(k + 1) % 3]);
            let first = DVec3::from([0, 1, 2].map(length)).max_position();
            corners.rotate_left(first);
            let [a, b, c] = corners;
            let Some(normal) = (b - a).cross(c - a).try_normalize() else { continue };
            if a.distance(b) > longest {
                pending.extend([[a, a.midpoint(b), c], [a.midpoint(b), b, c]]);
            } else {
                let corners = [a, b, c, c].map(|at| centre + rotation * at * scale);
                row.push(Facet { corners, normal: rotation * normal });
            }
        }
        self.faces.push(vec![row]);
    }

    fn prism(&mut self, outline: &[Side], half_depth: f64) {
        let per_circle = 2 * self.resolution.max(4) as u32;
        let corners: &Vec<DVec2> =
            &outline.iter().flat_map(|side| side.flattened(per_circle)).collect();
        let widest = self.solid.outer.half_size().max_element();
        for (a, b) in sides(corners) {
            let out = -(b - a).perp().normalize().extend(0.0);
            self.face(a.distance(b) / (2.0 * widest), self.fraction(half_depth), |u, v| {
                let at = a.lerp(b, (1.0 + cosine_spacing(u)) / 2.0);
                (at.extend(half_depth * cosine_spacing(v)), out)
            });
        }
        for [(x0, low0, high0), (x1, low1, high1)] in trapezoids(corners) {
            let height = (high0 - low0).max(high1 - low1);
            for sign in [1.0, -1.0] {
                self.face((x1 - x0) / (2.0 * widest), height / (2.0 * widest), |u, v| {
                    let edge = |y0, y1| DVec2::new(x0, y0).lerp(DVec2::new(x1, y1), u);
                    let at = edge(low0, low1).lerp(edge(high0, high1), v);
                    (at.extend(half_depth * sign), DVec3::Z * sign)
                });
            }
        }
    }
}

/// A polygon cut along x at every corner. Each piece is its two ends, as x, lowest y and highest y.
fn trapezoids(corners: &[DVec2]) -> Vec<[(f64, f64, f64); 2]> {
    let mut cuts: Vec<f64> = corners.iter().map(|corner| corner.x).collect();
    cuts.sort_by(f64::total_cmp);
    cuts.dedup();
    let strip = |(x0, x1): (f64, f64)| {
        let spanning = sides(corners).filter(|(a, b)| a.x.min(b.x) <= x0 && a.x.max(b.x) >= x1);
        let y_at = |a: DVec2, b: DVec2, x: f64| a.y + (b.y - a.y) * (x - a.x) / (b.x - a.x);
        let mut edges: Vec<_> = spanning.map(|(a, b)| (y_at(a, b, x0), y_at(a, b, x1))).collect();
        edges.sort_by(|a, b| (a.0 + a.1).total_cmp(&(b.0 + b.1)));
        let piece = |pair: &[(f64, f64)]| [(x0, pair[0].0, pair[1].0), (x1, pair[0].1, pair[1].1)];
        edges.chunks_exact(2).map(piece).collect::<Vec<_>>()
    };
    cuts.windows(2).flat_map(|pair| strip((pair[0], pair[1]))).collect()
}
