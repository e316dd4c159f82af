//! Surface charge as a smooth colour on bodies' meshes, which are cut finer where it changes fast.

use compute::analysis::surface_charge;
use compute::field::Field;
use compute::scene::geometry::{Facet, PlacedSolid};
use compute::scene::{Model, SourceId};
use glam::DVec3;
use shaders::lit::Mesh;

use super::scale::{CLIPPED, CLIPPED_IF_LIT, Density, Scale, nearly_densest};
use crate::canvas::Colour;
use crate::layers::context::DrawContext;

/// An edge is halved if it is longer than this many points, and its ends differ by this fraction of
/// the densest charge.
const MIN_EDGE: f32 = 9.0;
const MAX_JUMP: f64 = 0.12;
const HALVINGS: usize = 3;
/// Halving stops at so many vertices in all, each of which costs a search among the panels.
const MAX_VERTICES: usize = 40_000;
const DRAFT_VERTICES: usize = 2_400;
/// A face that is this near to other metal, over its body's radius, can't be seen.
const HIDDEN_GAP: f64 = 0.04;
/// How much of a body's own colour the densest charge replaces.
const STRENGTH: f32 = 0.96;
/// A painted body is this much paler than a plain one, so that a faint charge shows.
const PALENESS: f32 = 0.6;

/// Returns the scale, if there is any charge to see.
pub fn paint(
    ctx: &DrawContext,
    field: &Field,
    mut bodies: Vec<(SourceId, &mut Mesh)>,
    is_draft: bool,
) -> Option<Scale> {
    let conductors = &field.scene().bodies.conductors;
    let metals: Vec<_> =
        conductors.iter().map(|it| PlacedSolid::new(&it.solid, Model::ThreeD)).collect();
    let budget = if is_draft { DRAFT_VERTICES } else { MAX_VERTICES } / bodies.len().max(1);
    let mut densities: Vec<Vec<Density>> =
        bodies.iter_mut().map(|(id, mesh)| refined(ctx, field, *id, mesh, budget)).collect();
    for ((id, mesh), densities) in bodies.iter().zip(&mut densities).filter(|_| metals.len() <= 8) {
        let SourceId::Conductor(own) = *id else { continue };
        let gap = HIDDEN_GAP * metals[own as usize].extent().radius();
        for (vertex, density) in mesh.vertices.iter().zip(densities) {
            let mut others = metals.iter().enumerate().filter(|(k, _)| *k != own as usize);
            let faces = |other: &PlacedSolid| {
                let nearest = other.nearest(vertex.at);
                nearest.distance < gap && nearest.normal.as_vec3().dot(vertex.normal) < 0.5
            };
            density.is_seen = !others.any(|(_, other)| faces(other));
        }
    }
    let scale = Scale::new(densities.iter().flatten().copied(), CLIPPED_IF_LIT)?;
    for ((_, mesh), densities) in bodies.into_iter().zip(densities) {
        for (vertex, density) in mesh.vertices.iter_mut().zip(densities) {
            let (own, tint) = (Colour(vertex.colour), scale.smooth_tint(ctx, density.value));
            let own = own.mix(ctx.palette().background.mul_alpha(own.opacity()), PALENESS);
            // On a clear body the charge is a film over it.
            let film = STRENGTH * tint.opacity() * (0.12 + own.opacity()).min(1.0);
            let opacity = film + own.opacity() * (1.0 - film);
            let Colour([r, g, b, _]) = own.mix(tint, film / opacity.max(1e-3));
            vertex.colour = [r, g, b, (255.0 * opacity).round() as u8];
        }
    }
    Some(scale)
}

/// The density at each vertex, once the mesh is fine enough to show it.
fn refined(
    ctx: &DrawContext,
    field: &Field,
    id: SourceId,
    mesh: &mut Mesh,
    budget: usize,
) -> Vec<Density> {
    let mut values: Vec<f64> = Vec::new();
    for round in 0.. {
        let (facets, areas) = neighbourhoods(mesh);
        values.extend(surface_charge(field, id, &facets[values.len()..]));
        let densities =
            values.iter().zip(areas).map(|(&value, size)| Density { value, size, is_seen: true });
        let densities: Vec<Density> = densities.collect();
        if round < HALVINGS && values.len() < budget {
            let dense = nearly_densest(densities.iter().copied(), CLIPPED).unwrap_or(0.0);
            let shown = |k: usize| values[k].clamp(-1.5 * dense, 1.5 * dense);
            let ends: Vec<DVec3> = mesh.vertices.iter().map(|vertex| vertex.at).collect();
            let shortest = ctx.length(MIN_EDGE);
            mesh.subdivide(&|a, b| {
                (shown(a) - shown(b)).abs() > MAX_JUMP * dense
                    && ends[a].distance(ends[b]) > shortest
            });
        }
        if mesh.vertices.len() == values.len() {
            return densities;
        }
    }
    unreachable!("the mesh stops growing")
}

/// For each vertex, a point beside it that lies on its own face and not on an edge, and its area.
fn neighbourhoods(mesh: &Mesh) -> (Vec<Facet>, Vec<f64>) {
    let mut sums = vec![(DVec3::ZERO, 0.0); mesh.vertices.len()];
    for triangle in &mesh.triangles {
        let [a, b, c] = triangle.map(|k| mesh.vertices[k as usize].at);
        let area = (b - a).cross(c - a).length() / 6.0;
        for (k, offset) in triangle.iter().zip([b - a + (c - a), c - b + (a - b), a - c + (b - c)])
        {
            let sum = &mut sums[*k as usize];
            *sum = (sum.0 + offset * area, sum.1 + area);
        }
    }
    let beside = mesh.vertices.iter().zip(sums).map(|(vertex, (offset, area))| {
        let at = vertex.at + if area > 0.0 { offset * (0.1 / area) } else { DVec3::ZERO };
        (Facet { corners: [at; 4], normal: vertex.normal.as_dvec3() }, area)
    });
    beside.unzip()
}
