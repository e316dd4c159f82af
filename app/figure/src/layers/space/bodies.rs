//! Bodies as smooth meshes with outlines, and the faces that a cut opens in them.

use std::f64::consts::TAU;

use compute::scene::geometry::PlacedSolid;
use compute::scene::{Geometry, Model, Solid, SourceId};
use glam::{DVec2, DVec3};
use shaders::lit::{Material, Mesh, Outline, Vertex};

use crate::canvas::Colour;
use crate::layers::context::DrawContext;
use crate::layers::region::{Cutaway, Face};
use crate::layers::sources::bodies::{BodyView, body_views, in_section};

/// Facets across a body, unless that would make them narrower than `MIN_FACET` points.
const MAX_ACROSS: usize = 44;
const MIN_FACET: f64 = 4.0;
/// Few enough to be meshed and painted at each move of a drag.
const DRAFT_ACROSS: usize = 16;
/// About so many facets are shared among all the bodies.
const MAX_FACETS: usize = 200_000;
const SHELL_OPACITY: f32 = 0.2;
const SHEET_OPACITY: f32 = 0.16;
const GROUND_OPACITY: f32 = 0.82;

/// A body's surface, and what it was made from.
pub struct BodyMesh {
    pub id: SourceId,
    solid: Solid,
    pub mesh: Mesh,
}

/// Each body's surface, in its plain colour.
pub fn meshes(ctx: &DrawContext, is_draft: bool) -> Vec<BodyMesh> {
    let of_body = |body: BodyView| BodyMesh {
        id: body.id,
        solid: body.solid.clone(),
        mesh: surface(&body, is_draft),
    };
    body_views(ctx).filter(|_| !in_section(ctx)).map(of_body).collect()
}

/// A body that has only moved since it was `known` keeps that surface and its colours.
pub fn draw(ctx: &DrawContext, known: &[BodyMesh]) -> impl Iterator<Item = Mesh> {
    let (cutaway, mut meshes) = (Cutaway::new(ctx), Vec::new());
    for (index, body) in body_views(ctx).enumerate().filter(|_| !in_section(ctx)) {
        let is_same = |old: &&BodyMesh| {
            old.id == body.id && Solid { at: body.solid.at, ..old.solid.clone() } == *body.solid
        };
        let moved = known
            .get(index)
            .filter(is_same)
            .map(|old| old.mesh.moved(body.solid.at - old.solid.at));
        // One that is being reshaped will soon be sampled again, so a draft will do.
        meshes.push(cutaway.of_mesh(moved.unwrap_or_else(|| surface(&body, !known.is_empty()))));
        let faces = cutaway.faces.iter().enumerate().filter(|_| !body.placed.is_plane());
        let caps = faces.map(|(k, face)| {
            cap(&body, face, &cutaway).clipped(&|at| cutaway.beyond_face(k, at), true)
        });
        meshes.extend(caps.filter(|cap| !cap.triangles.is_empty()));
    }
    meshes.into_iter()
}

/// How far from the foot of the view's target a plane is drawn.
fn plane_radius(ctx: &DrawContext) -> f64 {
    1.25 * ctx.view.camera.half_span * f64::from(ctx.layers.reach)
}

/// The rim of the disc that stands for a plane, if this is one and is drawn so.
pub fn plane_rim(ctx: &DrawContext, solid: &Solid) -> Option<Vec<DVec3>> {
    const SIDES: u32 = 96;
    (solid.geometry == Geometry::Plane && ctx.is_lit() && !in_section(ctx)).then(|| {
        let target = ctx.view.camera.target;
        let nearest = PlacedSolid::new(solid, Model::ThreeD).nearest(target);
        let foot = target - nearest.normal * nearest.distance;
        let (u, v) = nearest.normal.any_orthonormal_pair();
        let turns = (0..=SIDES).map(|k| DVec2::from_angle(TAU * f64::from(k) / f64::from(SIDES)));
        turns.map(|turn| foot + (u * turn.x + v * turn.y) * plane_radius(ctx)).collect()
    })
}

fn surface(body: &BodyView, is_draft: bool) -> Mesh {
    let (ctx, placed, bodies) = (body.ctx, &body.placed, &body.ctx.scene.bodies);
    let (target, radius) = (ctx.view.camera.target, plane_radius(ctx));
    let size = if placed.is_plane() { radius } else { placed.extent().radius() };
    // A coarser grid would change the shape of an imported mesh, and the border of a cut.
    let keeps_shape =
        body.solid.cuts.is_empty() && !matches!(body.solid.geometry, Geometry::Mesh { .. });
    let most = if is_draft && keeps_shape { DRAFT_ACROSS } else { MAX_ACROSS };
    let affordable = (MAX_FACETS / (3 * bodies.solids().count())).isqrt().clamp(6, most);
    let across =
        ((2.0 * size * ctx.view.points_per_length() / MIN_FACET) as usize).clamp(6, affordable);
    let facets =
        placed.faces(across, target, radius, 1.01 * radius).into_iter().flatten().flatten();
    let pieces: Vec<_> = facets.map(|facet| (facet.corners, facet.normal)).collect();
    // A border between pieces of different sizes is no edge of the body.
    let is_sharp = |middle: DVec3, out: DVec3, normal: DVec3| {
        !placed.is_plane() && placed.nearest(middle + out * 0.4).normal.dot(normal) < 0.75
    };
    let mut mesh = Mesh::welded(&pieces, 1e-9 * size, &is_sharp);

    let (fill, edge) = body.colours();
    let is_cut = !Cutaway::new(ctx).faces.is_empty();
    let (material, opacity) = match body.id {
        SourceId::Conductor(_) if placed.is_plane() => (Material::Plain, GROUND_OPACITY),
        // A sheet would hide the field between it and the next conductor.
        SourceId::Conductor(_) if body.solid.is_sheet() && bodies.conductors.len() > 1 => {
            (Material::Glass, SHEET_OPACITY)
        }
        SourceId::Conductor(_) if is_cut || !hides_a_cavity(body) => (Material::Plain, 1.0),
        SourceId::Conductor(_) => (Material::Glass, SHELL_OPACITY),
        _ => (Material::Glass, 1.0),
    };
    for vertex in &mut mesh.vertices {
        vertex.colour = fill.mul_alpha(opacity).0;
    }
    let outline = Outline { colour: edge.mul_alpha(0.85).0, width: 1.1 * ctx.style.emphasis() };
    mesh = Mesh {
        name: body.id.to_string(),
        outline: Some(outline),
        material,
        is_one_sided: material == Material::Plain && !placed.is_plane(),
        ..mesh
    };
    if placed.is_plane() {
        let normal = placed.nearest(target).normal;
        return mesh.clipped(&|at| (at - target).reject_from(normal).length() - radius, true);
    }
    let ground =
        bodies.plane().map(|k| PlacedSolid::new(&bodies.conductors[k].solid, Model::ThreeD));
    match ground {
        Some(ground) => mesh.clipped(&|at| -ground.nearest(at).distance, true),
        None => mesh,
    }
}

/// Whether it has a wall or a cut, through which nothing within could be seen.
fn hides_a_cavity(body: &BodyView) -> bool {
    let is_inner = |cut: &Solid| cut.geometry != Geometry::Plane;
    body.solid.wall.is_some() || body.solid.cuts.iter().any(is_inner)
}

/// The body's cross-section in one face of a cut.
fn cap(body: &BodyView, face: &Face, cutaway: &Cutaway) -> Mesh {
    const CELLS: usize = 24;
    const HALVINGS: usize = 4;
    let (extent, [u, v, _]) = (body.placed.extent(), face.plane.normal.basis());
    let (middle, half) = (extent.centre(), (extent.max - extent.min) * 0.51);
    if face.height(middle).abs() > half.dot(face.normal.abs()) {
        return Mesh::default();
    }
    let (fill, edge) = body.colours();
    // The two faces of a wedge differ in shade, which shows where they meet.
    let shade = if cutaway.faces.first() == Some(face) { 0.26 } else { 0.08 };
    let colour =
        if body.is_metal() { fill.mix(edge, shade) } else { Colour::mul_alpha(fill, 1.5) }.0;
    let vertex = |k: usize| {
        let place = DVec2::new((k % (CELLS + 1)) as f64, (k / (CELLS + 1)) as f64)
            * (2.0 / CELLS as f64)
            - 1.0;
        let at = middle + (u * place.x + v * place.y) * half - face.normal * face.height(middle);
        Vertex { at, normal: face.normal.as_vec3(), colour }
    };
    let mut mesh = Mesh::grid((0..(CELLS + 1).pow(2)).map(vertex).collect(), CELLS + 1);
    let distance = |at: DVec3| body.placed.nearest(at).distance;
    for _ in 0..HALVINGS {
        let ends: Vec<_> = mesh.vertices.iter().map(|it| (it.at, distance(it.at).abs())).collect();
        mesh.subdivide(&|a, b| ends[a].1 + ends[b].1 <= ends[a].0.distance(ends[b].0));
    }
    let section = Mesh {
        name: format!("{}, cut", body.id),
        material: Material::Unlit,
        ..mesh.clipped(&distance, false)
    };
    // It lies just before any map on the cut.
    section.moved(face.normal * cutaway.tolerance)
}
