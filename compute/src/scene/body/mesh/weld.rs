//! Joins loose triangles at their common corners.

use std::collections::{HashMap, HashSet};

use glam::{DVec3, I64Vec3};

use crate::scene::frame::Extent;

/// Coordinates are trusted to this fraction of the largest, as files hold about seven digits.
const PRECISION: f64 = 2e-6;

/// The distance within which points of this extent cannot be told apart.
pub(super) fn tolerance(extent: Extent) -> f64 {
    PRECISION * extent.min.abs().max(extent.max.abs()).max_element()
}

/// Equal corners are joined, and then those of open edges that differ only by rounding. Triangles
/// that collapse or repeat are dropped.
pub(super) fn welded(loose: &[[DVec3; 3]]) -> (Vec<DVec3>, Vec<[u32; 3]>) {
    let (mut vertices, mut indices) = (Vec::new(), HashMap::with_capacity(loose.len()));
    let mut index_of = |at: DVec3| {
        // Adding zero makes −0 the same as 0.
        let at = at + 0.0;
        *indices.entry(at.to_array().map(f64::to_bits)).or_insert_with(|| {
            vertices.push(at);
            vertices.len() as u32 - 1
        })
    };
    let mut triangles: Vec<[u32; 3]> = loose.iter().map(|it| it.map(&mut index_of)).collect();
    drop_needless(&mut triangles);
    let edges = edges(&triangles);
    let open = edges.chunk_by(|a, b| a.ends == b.ends).filter(|uses| uses.len() == 1);
    let open: Vec<u32> = open.flat_map(|uses| uses[0].ends).collect();
    if !open.is_empty() {
        let merged = merged(&vertices, &open);
        triangles.as_flattened_mut().iter_mut().for_each(|k| *k = merged[*k as usize]);
        drop_needless(&mut triangles);
    }
    (vertices, triangles)
}

fn drop_needless(triangles: &mut Vec<[u32; 3]>) {
    let mut seen = HashSet::with_capacity(triangles.len());
    triangles.retain(|&(mut corners)| {
        corners.sort_unstable();
        corners[0] != corners[1] && corners[1] != corners[2] && seen.insert(corners)
    });
}

/// For each vertex, itself or an earlier one of `candidates` that lies within rounding of it.
fn merged(vertices: &[DVec3], candidates: &[u32]) -> Vec<u32> {
    let tolerance = tolerance(Extent::of(vertices.iter().copied()));
    let mut merged: Vec<u32> = (0..vertices.len() as u32).collect();
    let mut cells: HashMap<I64Vec3, u32> = HashMap::new();
    for &vertex in candidates {
        let at = vertices[vertex as usize];
        let cell = (at / tolerance).floor().as_i64vec3();
        let around = (0..27).map(|k| cell + I64Vec3::new(k % 3, k / 3 % 3, k / 9) - 1);
        let is_near = |k: &u32| (vertices[*k as usize] - at).abs().max_element() <= tolerance;
        let near = around.filter_map(|cell| cells.get(&cell).copied()).find(is_near);
        merged[vertex as usize] = near.unwrap_or_else(|| *cells.entry(cell).or_insert(vertex));
    }
    merged
}

/// One triangle's use of an edge.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Edge {
    /// The lower first.
    pub ends: [u32; 2],
    pub triangle: u32,
    /// Whether the triangle runs from the lower end to the higher.
    pub is_rising: bool,
}

/// Sorted, so that the uses of one edge are together.
pub(super) fn edges(triangles: &[[u32; 3]]) -> Vec<Edge> {
    let of_triangle = |(triangle, &[a, b, c]): (u32, &[u32; 3])| {
        [(a, b), (b, c), (c, a)].map(|(a, b)| Edge {
            ends: [a.min(b), a.max(b)],
            triangle,
            is_rising: a < b,
        })
    };
    let mut edges: Vec<Edge> = (0..).zip(triangles).flat_map(of_triangle).collect();
    edges.sort_unstable();
    edges
}

/// Numbers the vertices in order of first use, and returns those that are used.
pub(super) fn renumber(vertices: &[DVec3], triangles: &mut [[u32; 3]]) -> Vec<DVec3> {
    let (mut numbers, mut used) = (vec![None; vertices.len()], Vec::new());
    for vertex in triangles.as_flattened_mut() {
        *vertex = *numbers[*vertex as usize].get_or_insert_with(|| {
            used.push(vertices[*vertex as usize]);
            used.len() as u32 - 1
        });
    }
    used
}
