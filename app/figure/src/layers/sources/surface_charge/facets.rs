//! Surface charge as a tint on the facets of solids, which are cut finer where the view needs it.

use compute::analysis::surface_charge;
use compute::field::Field;
use compute::scene::geometry::Facet;
use glam::{DVec3, Vec2};

use super::scale::{Density, Scale, nearly_densest};
use crate::canvas::DisplayList;
use crate::layers::context::DrawContext;
use crate::layers::sources::bodies::BodyView;

/// In points: a facet is quartered if it is larger than the first, and tried in quarters if it is
/// larger than the second.
const MAX_SIZE: f32 = 120.0;
const MIN_SIZE: f32 = 16.0;
/// Its quarters are kept if they differ by this fraction of the densest charge.
const MAX_JUMP: f64 = 0.06;
const MAX_TILES: usize = 6000;
/// The steps that a line of sight takes towards the eye, in search of metal.
const SIGHT_STEPS: usize = 12;

#[derive(Clone, Copy)]
struct Tile {
    facet: Facet,
    density: f64,
    /// That of the body's own facet, which it must be painted just after.
    depth: f32,
}

/// Returns the scale, if there is any charge to see.
pub fn draw(
    list: &mut DisplayList,
    ctx: &DrawContext,
    field: &Field,
    bodies: &[BodyView],
) -> Option<Scale> {
    let is_opaque =
        |body: &&BodyView| body.is_metal() && body.solid.wall.is_none() && !body.placed.is_plane();
    let ball = |body: &'_ BodyView| (body.placed.extent().centre(), body.placed.extent().radius());
    let screens: Vec<_> = bodies.iter().filter(is_opaque).map(|body| (body, ball(body))).collect();
    let budget = MAX_TILES / bodies.len().max(1);
    let tiles = bodies.iter().map(|body| {
        let is_seen = |tile: &Tile| {
            let others = screens.iter().filter(|(other, _)| other.id != body.id);
            !others.into_iter().any(|&(other, ball)| hides(other, ball, tile.facet.centre()))
        };
        tiles(body, field, budget).into_iter().map(|tile| (tile, is_seen(&tile))).collect()
    });
    let tiles: Vec<Vec<(Tile, bool)>> = tiles.collect();
    let density = |&(tile, is_seen): &(Tile, bool)| Density { is_seen, ..tile.density() };
    let scale = Scale::new(tiles.iter().flatten().map(density))?;
    for (body, tiles) in bodies.iter().zip(tiles) {
        let strength = if body.is_metal() && body.solid.wall.is_none() { 0.8 } else { 0.4 };
        for (tile, _) in tiles.into_iter().filter(|it| it.1 && scale.shade(it.0.density) != 0.0) {
            let colour = scale.tint(ctx, tile.density).mul_alpha(strength);
            body.push_facet(list, &tile.facet, colour, depth(ctx, &tile.facet) - tile.depth + 1e-4);
        }
    }
    Some(scale)
}

impl Tile {
    fn density(&self) -> Density {
        Density { value: self.density, size: self.facet.size(), is_seen: true }
    }
}

fn depth(ctx: &DrawContext, facet: &Facet) -> f32 {
    ctx.view.project(facet.centre()).map_or(0.0, |screen| screen.depth)
}

/// How large a facet looks, in points, if any of it is on the canvas.
fn size_on_canvas(ctx: &DrawContext, facet: &Facet) -> Option<f32> {
    let corners = facet.corners.map(|at| Some(ctx.view.project(at)?.at));
    let seen = || corners.iter().flatten().copied();
    let (min, max) = (seen().reduce(Vec2::min)?, seen().reduce(Vec2::max)?);
    let is_on_canvas = max.cmpge(Vec2::ZERO).all() && min.cmple(ctx.view.size).all();
    // One that passes behind the eye is too large at any size.
    if corners.contains(&None) {
        Some(f32::INFINITY)
    } else {
        is_on_canvas.then(|| (max - min).max_element())
    }
}

fn tiles(body: &BodyView, field: &Field, budget: usize) -> Vec<Tile> {
    let ctx = body.ctx;
    let charged = |facets: Vec<(Facet, f32)>| -> Vec<Tile> {
        let densities =
            surface_charge(field, body.id, &Vec::from_iter(facets.iter().map(|it| it.0)));
        let tile = |((facet, depth), density)| Tile { facet, density, depth };
        facets.into_iter().zip(densities).map(tile).collect()
    };
    let mut pending =
        charged(body.front_facets().into_iter().map(|it| (it, depth(ctx, &it))).collect());
    let jump = MAX_JUMP * nearly_densest(pending.iter().map(Tile::density)).unwrap_or(0.0);
    let mut done = Vec::new();
    for _ in 0..16 {
        let sized =
            pending.into_iter().filter_map(|it| Some((it, size_on_canvas(ctx, &it.facet)?)));
        let (large, small): (Vec<_>, Vec<_>) = sized.partition(|it| it.1 > MIN_SIZE);
        done.extend(small.into_iter().map(|it| it.0));
        if large.is_empty() || done.len() + 4 * large.len() > budget {
            return done.into_iter().chain(large.into_iter().map(|it| it.0)).collect();
        }
        let parts =
            large.iter().flat_map(|(tile, _)| quarters(&tile.facet).map(|it| (it, tile.depth)));
        pending = Vec::new();
        for (&(whole, size), parts) in large.iter().zip(charged(parts.collect()).chunks(4)) {
            let differs = |part: &Tile| (part.density - whole.density).abs() > jump / 2.0;
            if size > MAX_SIZE || parts.iter().any(differs) {
                pending.extend(parts)
            } else {
                done.push(whole)
            }
        }
    }
    done
}

fn quarters(facet: &Facet) -> [Facet; 4] {
    let [a, b, c, d] = facet.corners;
    let at = |u: f64, v: f64| a.lerp(b, u).lerp(d.lerp(c, u), v);
    [(0.0, 0.0), (0.5, 0.0), (0.5, 0.5), (0.0, 0.5)].map(|(u, v)| Facet {
        corners: [at(u, v), at(u + 0.5, v), at(u + 0.5, v + 0.5), at(u, v + 0.5)],
        ..*facet
    })
}

/// Whether a body lies between a point and the eye. `ball` holds the body.
fn hides(body: &BodyView, (centre, radius): (DVec3, f64), mut at: DVec3) -> bool {
    let view = body.ctx.view;
    let Some(screen) = view.project(at) else { return false };
    let back = -view.ray(screen.at).direction;
    if (centre - at).reject_from_normalized(back).length() > radius {
        return false;
    }
    for _ in 0..SIGHT_STEPS {
        let nearest = body.placed.nearest(at);
        // Steps to the tangent plane, which reaches a flat face at once.
        let approach = -nearest.normal.dot(back);
        if nearest.distance < 1e-6 * radius || approach <= 0.0 {
            return nearest.distance < 1e-6 * radius;
        }
        at += back * nearest.distance / approach;
    }
    false
}
