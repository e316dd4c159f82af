//! Space that a conductor shields completely, as a Faraday cage does.
//!
//! With no charge in it and one potential all round it, it has no field at all. Knowing that exactly
//! keeps the solver's last digits from showing up as arrows, contours and nulls.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{DVec2, DVec3};

use super::cluster::{Cluster, gap};
use super::piece::Piece;
use super::problem::Problem;
use super::space_charge::Face;
use crate::scene::{Extent, Geometry};

/// Panels join if they are this near, as a fraction of their size.
const JOINED: f64 = 1e-5;

/// A connected surface of one conductor.
struct Surface<'a> {
    pieces: Vec<&'a Piece>,
    extent: Extent,
}

/// Marks each face of the pieces' patches that looks into such a space, and says if there is any.
pub(super) fn mark(problem: &Problem, pieces: &[Piece]) -> bool {
    let (domain, scene) = (&*problem.domain, &*problem.domain.scene);
    let can_enclose = |conductor: usize| {
        let solid = &scene.bodies.conductors[conductor].solid;
        let is_free_form =
            matches!(solid.geometry, Geometry::Revolved { .. } | Geometry::Mesh { .. });
        is_free_form || solid.wall.is_some() || !solid.cuts.is_empty()
    };
    if !(0..domain.conductors.len()).any(can_enclose) {
        return false;
    }
    let (surfaces, mut is_any) = (connected_surfaces(pieces), false);
    let charged =
        scene.sources().filter(|source| source.q != 0.0).map(|source| domain.local(source.at));
    let rims =
        scene.shapes.iter().map(|shape| domain.local(shape.in_model(scene.model).outline()[0]));
    let in_space = problem.faces().map(|face| beside(&face.piece, -1.0));
    let sources: Vec<DVec3> = charged.chain(rims).chain(in_space).collect();
    for (index, surface) in surfaces.iter().enumerate() {
        let first = surface.pieces[0];
        let Some(conductor) = first.panel().conductor().filter(|&it| can_enclose(it)) else {
            continue;
        };
        let faces: Vec<Face> =
            surface.pieces.iter().map(|&piece| Face::new(piece.clone(), 0.0)).collect();
        let winding = |at: DVec3| match gap(surface.extent, Extent::of([at])) {
            0.0 => {
                faces.iter().map(|face| face.flux_from(at)).sum::<f64>().abs()
                    / domain.solid_angle()
            }
            _ => 0.0,
        };
        let windings = [1.0, -1.0].map(|side| winding(beside(first, side)));
        if windings[0].min(windings[1]) > 1e-4 || (windings[0].max(windings[1]) - 1.0).abs() > 1e-4
        {
            continue;
        }
        let is_like_infinity = scene.place(scene.background_field) == DVec3::ZERO
            && domain
                .fixed_potential(conductor)
                .is_some_and(|volts| domain.is_neutral() || volts == domain.datum());
        let is_shielded = [0, 1].map(|side| {
            let is_inside = windings[side] > 0.5;
            let others = surfaces.iter().enumerate().filter(|other| other.0 != index);
            let mut all = others
                .map(|(_, other)| other.pieces[0].panel().position.at(DVec2::ZERO))
                .chain(sources.iter().copied());
            (side == 0 || first.panel().is_sheet())
                && (is_inside || is_like_infinity)
                && !all.any(|at| (winding(at) > 0.5) == is_inside)
        });
        is_any |= is_shielded.contains(&true);
        surface.pieces.iter().for_each(|piece| piece.patch.set_shielded(is_shielded));
    }
    is_any
}

/// A point just in front of a piece, or with a `side` of −1 behind it.
fn beside(piece: &Piece, side: f64) -> DVec3 {
    let node = piece.panel().node(DVec2::ZERO, 0.0);
    node.at + node.normal * (side * JOINED * piece.panel().radius)
}

fn connected_surfaces(pieces: &[Piece]) -> Vec<Surface<'_>> {
    let mut metal: Vec<&Piece> =
        pieces.iter().filter(|piece| piece.panel().conductor().is_some()).collect();
    let tree = Cluster::sorting(&mut metal, &|piece| piece.panel().extent);
    let mut parents: Vec<usize> = (0..metal.len()).collect();
    for (index, piece) in metal.iter().enumerate() {
        let reach = JOINED * piece.panel().radius;
        let middles = piece.axes().flat_map(|axis| [DVec2::AXES[axis], -DVec2::AXES[axis]]);
        for at in middles.map(|uv| piece.panel().position.at(uv)) {
            let point = Extent::of([at]);
            tree.search(point, reach, &mut |other| {
                let (a, b, panel) =
                    (root(&mut parents, index), root(&mut parents, other), metal[other].panel());
                let is_candidate =
                    a != b && panel.body == piece.panel().body && gap(panel.extent, point) <= reach;
                if is_candidate
                    && (Arc::ptr_eq(&piece.patch, &metal[other].patch)
                        || metal[other].basis.foot(at).distance <= reach)
                {
                    parents[a] = b;
                }
                reach
            });
        }
    }
    let mut surfaces = BTreeMap::<usize, Surface>::new();
    for (index, piece) in metal.into_iter().enumerate() {
        let empty = Surface { pieces: Vec::new(), extent: Extent::EMPTY };
        let surface = surfaces.entry(root(&mut parents, index)).or_insert(empty);
        surface.extent = surface.extent.union(piece.panel().extent);
        surface.pieces.push(piece);
    }
    surfaces.into_values().collect()
}

/// Of a union-find forest, whose paths this halves.
fn root(parents: &mut [usize], mut index: usize) -> usize {
    while parents[index] != index {
        parents[index] = parents[parents[index]];
        index = parents[index];
    }
    index
}
