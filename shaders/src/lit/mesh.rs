//! Triangle meshes with a colour at each vertex.

use std::collections::{BTreeMap, HashMap};

use glam::{DVec3, Vec3, Vec4};

use crate::cpu::common::unpack;

/// sRGB with straight alpha.
pub type Rgba = [u8; 4];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Vertex {
    pub at: DVec3,
    /// A unit vector.
    pub normal: Vec3,
    pub colour: Rgba,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Material {
    /// Lit, and as opaque as its colours say.
    #[default]
    Plain,
    /// As `Plain`, but more opaque where it is seen at a slant, which shows a clear surface's shape.
    Glass,
    /// Exactly its colours, which a legend may explain.
    Unlit,
}

/// The pen for a mesh's silhouette and creases.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Outline {
    pub colour: Rgba,
    /// In points.
    pub width: f32,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    /// What a file calls it.
    pub name: String,
    pub vertices: Vec<Vertex>,
    pub triangles: Vec<[u32; 3]>,
    /// Sharp edges and borders.
    pub creases: Vec<[DVec3; 2]>,
    pub outline: Option<Outline>,
    pub material: Material,
    /// Whether only the anticlockwise side of each triangle is drawn. The two faces of a sheet need
    /// that, and it halves the work for any closed, opaque surface.
    pub is_one_sided: bool,
}

#[inline(always)]
pub(super) fn straight(colour: Rgba) -> Vec4 {
    unpack(u32::from_le_bytes(colour))
}

pub(super) fn mixed(from: Rgba, to: Rgba, t: f64) -> Rgba {
    std::array::from_fn(|k| (f64::from(from[k]) * (1.0 - t) + f64::from(to[k]) * t + 0.5) as u8)
}

impl Vertex {
    fn lerp(self, other: Self, t: f64) -> Self {
        Self {
            at: self.at.lerp(other.at, t),
            normal: self.normal.lerp(other.normal, t as f32).normalize_or(self.normal),
            colour: mixed(self.colour, other.colour, t),
        }
    }
}

impl Mesh {
    /// Joins rows of `columns` vertices each.
    pub fn grid(vertices: Vec<Vertex>, columns: usize) -> Self {
        let (across, rows) = (columns as u32, (vertices.len() / columns) as u32);
        let corners = (1..rows).flat_map(|row| (1..across).map(move |k| row * across + k));
        let quad = |k: u32| [[k - across - 1, k - across, k], [k - across - 1, k, k - 1]];
        Self { triangles: corners.flat_map(quad).collect(), vertices, ..Self::default() }
    }

    /// Joins flat pieces, each with its corners in order and its normal. Those that meet at a shallow
    /// angle share their vertices and so look smooth. Every other edge that `is_sharp`, as told by its
    /// middle, the way out of its piece and that piece's normal, becomes a crease.
    pub fn welded(
        pieces: &[([DVec3; 4], DVec3)],
        tolerance: f64,
        is_sharp: &dyn Fn(DVec3, DVec3, DVec3) -> bool,
    ) -> Self {
        const MIN_COSINE: f32 = 0.8;
        let (mut mesh, mut places) = (Self::default(), HashMap::<_, Vec<(u32, Vec3)>>::new());
        let (origin, mut borders) =
            (pieces.first().map_or(DVec3::ZERO, |it| it.0[0]), BTreeMap::new());
        for &(mut corners, normal) in pieces {
            let ([a, b, c, d], own) = (corners, normal.as_vec3());
            if (c - a).cross(d - b).dot(normal) < 0.0 {
                corners.reverse();
            }
            let [a, b, c, d] = corners.map(|at| {
                let here = places
                    .entry(((at - origin) / tolerance + 0.37).floor().as_i64vec3())
                    .or_default();
                let known = here.iter().find(|it| it.1.dot(own) > MIN_COSINE).map(|it| it.0);
                let index = known.unwrap_or_else(|| {
                    let vertex = Vertex { at, normal: Vec3::ZERO, colour: [0; 4] };
                    here.push((pushed(&mut mesh.vertices, vertex), own));
                    here[here.len() - 1].0
                });
                mesh.vertices[index as usize].normal += own;
                index
            });
            for triangle in
                [[a, b, c], [a, c, d]].into_iter().filter(|[a, b, c]| a != b && b != c && c != a)
            {
                mesh.triangles.push(triangle);
                for [from, to, other] in
                    [0, 1, 2].map(|k| [0, 1, 2].map(|by| triangle[(k + by) % 3]))
                {
                    if borders.remove(&[to, from]).is_none() {
                        borders.insert([from, to], (other, normal));
                    }
                }
            }
        }
        mesh.vertices
            .iter_mut()
            .for_each(|vertex| vertex.normal = vertex.normal.normalize_or_zero());
        let at = |index: u32| mesh.vertices[index as usize].at;
        let creases = borders.into_iter().filter_map(|(ends, (other, normal))| {
            let [from, to] = ends.map(at);
            is_sharp(from.midpoint(to), (from - at(other)).reject_from(to - from), normal)
                .then_some([from, to])
        });
        Self { creases: creases.collect(), ..mesh }
    }

    /// Adds another's triangles and creases.
    pub fn append(&mut self, other: Self) {
        let first = self.vertices.len();
        self.vertices.extend(other.vertices);
        self.triangles.extend(other.triangles.iter().map(|it| it.map(|k| k + first as u32)));
        self.creases.extend(other.creases);
    }

    pub fn moved(&self, by: DVec3) -> Self {
        let mut moved = self.clone();
        moved.vertices.iter_mut().for_each(|vertex| vertex.at += by);
        moved.creases.iter_mut().flatten().for_each(|end| *end += by);
        moved
    }

    /// The part where `outside`, which is about linear across a triangle, is not positive. The new
    /// border becomes a crease if `is_creased`.
    pub fn clipped(&self, outside: &dyn Fn(DVec3) -> f64, is_creased: bool) -> Self {
        let values: Vec<f64> = self.vertices.iter().map(|vertex| outside(vertex.at)).collect();
        let (mut vertices, mut triangles, mut creases) = (Vec::new(), Vec::new(), Vec::new());
        let (mut kept, mut on_edges) = (vec![u32::MAX; values.len()], HashMap::new());
        let mut corners = Vec::new();
        for triangle in &self.triangles {
            let mut border = Vec::new();
            corners.clear();
            for side in 0..3 {
                let [a, b] = [side, (side + 1) % 3].map(|k| triangle[k] as usize);
                if values[a] <= 0.0 {
                    if kept[a] == u32::MAX {
                        kept[a] = pushed(&mut vertices, self.vertices[a]);
                    }
                    corners.push(kept[a]);
                }
                if (values[a] <= 0.0) != (values[b] <= 0.0) {
                    let t = values[a] / (values[a] - values[b]);
                    let made = || pushed(&mut vertices, self.vertices[a].lerp(self.vertices[b], t));
                    let index = *on_edges.entry((a.min(b), a.max(b))).or_insert_with(made);
                    corners.push(index);
                    border.push(vertices[index as usize].at);
                }
            }
            triangles.extend((2..corners.len()).map(|k| [corners[0], corners[k - 1], corners[k]]));
            creases.extend(<[DVec3; 2]>::try_from(border).ok().filter(|_| is_creased));
        }
        creases.extend(self.creases.iter().filter_map(|&[a, b]| {
            let (from, to) = (outside(a), outside(b));
            let end =
                |own: DVec3, value| if value > 0.0 { a.lerp(b, from / (from - to)) } else { own };
            (from.min(to) <= 0.0).then(|| [end(a, from), end(b, to)])
        }));
        Self { name: self.name.clone(), vertices, triangles, creases, ..*self }
    }

    /// Halves each edge whose two vertices are `wanted`, and leaves no crack. New vertices go last.
    pub fn subdivide(&mut self, wanted: &dyn Fn(usize, usize) -> bool) {
        let (vertices, mut middles) = (&mut self.vertices, HashMap::new());
        let mut middle = |a: u32, b: u32| {
            let (a, b) = (a.min(b) as usize, a.max(b) as usize);
            let made = || {
                let middle = vertices[a].lerp(vertices[b], 0.5);
                pushed(vertices, middle)
            };
            wanted(a, b).then(|| *middles.entry((a, b)).or_insert_with(made))
        };
        for mut corners in std::mem::take(&mut self.triangles) {
            let mut cuts = [0, 1, 2].map(|k| middle(corners[k], corners[(k + 1) % 3]));
            let first = (0..3).find(|k| cuts[*k].is_some() && cuts[(k + 2) % 3].is_none());
            cuts.rotate_left(first.unwrap_or(0));
            corners.rotate_left(first.unwrap_or(0));
            let [a, b, c] = corners;
            let triangles = &mut self.triangles;
            match cuts {
                [Some(p), Some(q), Some(r)] => {
                    triangles.extend([[a, p, r], [p, b, q], [q, c, r], [p, q, r]])
                }
                [Some(p), Some(q), None] => triangles.extend([[a, p, q], [p, b, q], [a, q, c]]),
                [Some(p), ..] => triangles.extend([[a, p, c], [p, b, c]]),
                _ => triangles.push(corners),
            }
        }
    }
}

fn pushed(vertices: &mut Vec<Vertex>, vertex: Vertex) -> u32 {
    vertices.push(vertex);
    vertices.len() as u32 - 1
}
