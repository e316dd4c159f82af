//! A closed surface of triangles, checked once and then shared.

mod checks;
mod queries;
mod weld;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::OnceLock;

use glam::DVec3;

use crate::scene::bvh::Bvh;
use crate::scene::frame::Extent;

pub(crate) use queries::SKEW;

/// The most triangles that one mesh may have, which is about the most that can be solved.
pub const MAX_TRIANGLES: usize = 32_000;

/// The surface of a solid: closed, manifold and nowhere crossing itself. It may have several
/// shells, and one within another is a cavity.
pub struct Mesh {
    name: String,
    vertices: Vec<DVec3>,
    triangles: Vec<[u32; 3]>,
    bvh: Bvh,
    volume: f64,
    area: f64,
    digest: u64,
    mirrors: OnceLock<[bool; 3]>,
}

/// Why triangles do not bound a solid. Positions are in the mesh's own coordinates.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum MeshError {
    /// There is no triangle with three different corners.
    #[error("the mesh has no triangles")]
    Empty,
    /// There are more than [`MAX_TRIANGLES`].
    #[error(
        "the mesh has more than the limit of {MAX_TRIANGLES} triangles; export it more coarsely"
    )]
    TooLarge,
    /// The triangle with this number, from 1, has a coordinate that is NaN or beyond 1e50.
    #[error("triangle {0} of the mesh has a coordinate that is not a number of a usable size")]
    NotFinite(usize),
    /// This many edges have a triangle on one side only. One of them is at this point.
    #[error(
        "the mesh is open: {0} edges have a triangle on one side only, such as the one at {at}; close its holes, or give a sheet some thickness",
        at = point(*.1)
    )]
    Open(usize, DVec3),
    /// This many triangles share the edge at this point.
    #[error(
        "the mesh is not manifold: {0} triangles share the edge at {at}; unite the parts that meet there, or move them apart",
        at = point(*.1)
    )]
    NotManifold(usize, DVec3),
    /// The surface passes through itself, or two shells touch, near this point.
    #[error(
        "the mesh crosses or touches itself at {}; unite its parts into one solid, or move them apart",
        point(*.0)
    )]
    SelfCrossing(DVec3),
    /// The shell through this point encloses nothing.
    #[error("the mesh has a part with no volume at {}; give it some thickness", point(*.0))]
    Flat(DVec3),
}

fn point(at: DVec3) -> String {
    let [x, y, z] = (at.as_vec3() + 0.0).to_array();
    format!("({x}, {y}, {z})")
}

impl Mesh {
    /// Welds loose triangles, which may face either way, and checks them. `name` is for people,
    /// such as the name of their file. A mesh's own triangles give an equal mesh again.
    pub fn new(name: &str, triangles: &[[DVec3; 3]]) -> Result<Self, MeshError> {
        if triangles.len() > MAX_TRIANGLES {
            return Err(MeshError::TooLarge);
        }
        let is_usable = |at: &DVec3| at.abs().cmple(DVec3::splat(1e50)).all();
        if let Some(index) = triangles.iter().position(|corners| !corners.iter().all(is_usable)) {
            return Err(MeshError::NotFinite(index + 1));
        }
        let (vertices, triangles) = weld::welded(triangles);
        if triangles.is_empty() {
            return Err(MeshError::Empty);
        }
        let mut mesh = Self {
            name: name.into(),
            bvh: Bvh::new(triangles.iter().map(|it| Extent::of(it.map(|k| vertices[k as usize])))),
            vertices,
            triangles,
            volume: 0.0,
            area: 0.0,
            digest: 0,
            mirrors: OnceLock::new(),
        };
        mesh.check_and_orient()?;
        mesh.vertices = weld::renumber(&mesh.vertices, &mut mesh.triangles);
        let area = |[a, b, c]: [DVec3; 3]| (b - a).cross(c - a).length() / 2.0;
        mesh.area = mesh.corners().map(area).sum();
        mesh.volume = mesh.volume_within(0..mesh.triangles.len() as u32);
        let mut hasher = DefaultHasher::new();
        (bytemuck::cast_slice::<_, u8>(&mesh.vertices), &mesh.triangles).hash(&mut hasher);
        Ok(Self { digest: hasher.finish(), ..mesh })
    }

    /// What it was called when it was made.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// No two are equal.
    pub fn vertices(&self) -> &[DVec3] {
        &self.vertices
    }

    /// Indices of vertices, anticlockwise as seen from outside the solid. One may have no area.
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.triangles
    }

    /// The corners of each triangle.
    pub fn corners(&self) -> impl Iterator<Item = [DVec3; 3]> {
        (0..self.triangles.len() as u32).map(|triangle| self.corners_of(triangle))
    }

    /// Its bounding box.
    pub fn extent(&self) -> Extent {
        self.bvh.extent()
    }

    /// Without its cavities.
    pub fn volume(&self) -> f64 {
        self.volume
    }

    /// Of all its triangles.
    pub fn area(&self) -> f64 {
        self.area
    }

    /// A hash of its vertices and triangles, for use within one run.
    pub fn digest(&self) -> u64 {
        self.digest
    }

    fn corners_of(&self, triangle: u32) -> [DVec3; 3] {
        self.triangles[triangle as usize].map(|vertex| self.vertices[vertex as usize])
    }

    /// The volume behind some triangles that make closed shells.
    fn volume_within(&self, triangles: impl Iterator<Item = u32>) -> f64 {
        let mut apex = None;
        let cone = |triangle| {
            let corners = self.corners_of(triangle);
            let apex = *apex.get_or_insert(corners[0]);
            let [a, b, c] = corners.map(|corner| corner - apex);
            a.dot(b.cross(c)) / 6.0
        };
        triangles.map(cone).sum()
    }
}

/// Scenes are compared in every frame, so this takes no time for any size of mesh.
impl PartialEq for Mesh {
    fn eq(&self, other: &Self) -> bool {
        self.digest == other.digest && self.name == other.name
    }
}

impl std::fmt::Debug for Mesh {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "Mesh({:?}, {} triangles, {:x})", self.name, self.triangles.len(), self.digest)
    }
}
