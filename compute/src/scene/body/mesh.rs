//! A closed surface of triangles.

use glam::DVec3;

/// The surface of a solid: closed, manifold and nowhere crossing itself.
#[derive(Debug, PartialEq)]
pub struct Mesh {
    vertices: Vec<DVec3>,
    triangles: Vec<[u32; 3]>,
}

impl Mesh {
    /// No two are equal.
    pub fn vertices(&self) -> &[DVec3] {
        &self.vertices
    }

    /// Indices of vertices, anticlockwise as seen from outside the solid.
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.triangles
    }
}
