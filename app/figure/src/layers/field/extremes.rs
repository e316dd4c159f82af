//! The true extremes of a map, which lie on charges and surfaces and so between its nodes.

use compute::analysis::{ChargedFacet, outline_charge, probe};
use compute::field::{Accuracy, Field, Sample};
use compute::scene::geometry::Facet;
use compute::scene::{Form, Model, SourceId};
use glam::DVec3;

use super::map_plane::MapPlane;
use crate::layers::annotations::colour_bar::Extremes;
use crate::layers::annotations::colour_scale::ColourScale;

/// `nodes` are the map's own values.
pub fn on_map(field: &Field, plane: &MapPlane, is_strength: bool, nodes: &[f32]) -> Extremes {
    let scene = field.scene();
    // They would be those of atoms, which the picture doesn't show.
    if scene.is_on_grid() && !scene.charges.is_empty() {
        return Extremes { range: [f32::NAN; 2], has_edges: false };
    }
    let mut search = Search { field, plane, is_strength, values: Vec::new(), has_edges: false };
    let (mut is_unknown, end) =
        ([is_strength, false], |q: f64| usize::from(is_strength || q > 0.0));
    let is_wire = |form| matches!(form, Form::Rod { .. }) && scene.model != Model::TwoD;
    for (id, source) in scene.source_ids().zip(scene.sources()).filter(|it| it.1.q != 0.0) {
        let form =
            if let SourceId::Shape(k) = id { Some(scene.shapes[k as usize].form) } else { None };
        if search.is_within(source.at, 1e-9) && form.is_none_or(is_wire) {
            search.values.push([f32::NEG_INFINITY, f32::INFINITY][end(source.q)]);
        }
        is_unknown[end(source.q)] |= form.is_some() || search.is_within(source.at, 0.05);
    }
    for (id, _) in scene.bodies.solids().filter(|(id, _)| id.has_surface_charge()) {
        if plane.basis[2] == DVec3::Z && plane.centre.z == 0.0 {
            search.add_outline(id);
        } else {
            is_unknown[1] |= is_strength;
        }
    }
    let Search { values, has_edges, .. } = search;
    let values = values.iter().chain(nodes.iter().filter(|_| !has_edges));
    let range = values.fold([f32::MAX, f32::MIN], |[a, b], &it| [a.min(it), b.max(it)]);
    let known = |k: usize| if is_unknown[k] && range[k].is_finite() { f32::NAN } else { range[k] };
    Extremes { range: [0, 1].map(known), has_edges }
}

/// For lines, which have no nodes. Only an extreme past the end of their scale is then known.
pub fn on_lines(
    field: &Field,
    plane: &MapPlane,
    is_strength: bool,
    scale: &ColourScale,
) -> Extremes {
    let Extremes { range: [least, most], has_edges } = on_map(field, plane, is_strength, &[]);
    // A uniform field takes the potential further than any source does.
    let is_bounded = is_strength || field.scene().background_field == DVec3::ZERO;
    let known = |value: f32, is_past| {
        if is_past && (is_bounded || value.is_infinite()) { value } else { f32::NAN }
    };
    Extremes {
        range: [known(least, least < scale.low.min(0.0)), known(most, most > scale.high.max(0.0))],
        has_edges,
    }
}

struct Search<'a> {
    field: &'a Field,
    plane: &'a MapPlane,
    is_strength: bool,
    values: Vec<f32>,
    has_edges: bool,
}

impl Search<'_> {
    /// Whether a point is over the map, and no further from it than this fraction of its size.
    fn is_within(&self, at: DVec3, fraction: f64) -> bool {
        let offset = self.plane.basis.map(|axis| axis.dot(at - self.plane.centre).abs());
        let half = self.plane.half_size;
        DVec3::from(offset).cmple(half.extend(fraction * half.length())).all()
    }

    fn add_outline(&mut self, body: SourceId) {
        let (centre, size) = (self.plane.centre, self.plane.half_size.length());
        let step = |piece: &Facet| (size / 40.0).max(piece.centre().distance(centre) - size);
        for pieces in outline_charge(self.field, body, (centre, size, size), &step) {
            let sides: Vec<_> = pieces.chunk_by(ChargedFacet::is_smooth_with).collect();
            let is_edge = |k: usize| {
                let (before, after) = (sides[k % sides.len()], sides[(k + 1) % sides.len()]);
                let (a, b) = (&before[before.len() - 1], &after[0]);
                let is_convex = a.facet.along().dot(b.facet.normal) > -1e-6 * a.facet.size();
                let is_charged = [a, b].iter().all(|piece| piece.charge.of(body) != 0.0);
                self.is_strength && !a.is_smooth_with(b) && is_convex && is_charged
            };
            let edges: Vec<bool> = (0..sides.len()).map(is_edge).collect();
            for (k, mut side) in sides.into_iter().enumerate() {
                let corner = side[side.len() - 1].facet.corners[1];
                self.has_edges |= edges[k] && self.is_within(corner, 1e-9);
                // The rise towards an edge has no top, and is left out.
                let size = |piece: &ChargedFacet| piece.charge.of(body).abs();
                let slope = |pieces: &mut dyn Iterator<Item = &ChargedFacet>| {
                    let mut least = f64::MAX;
                    pieces
                        .map(size)
                        .take_while(|&it| std::mem::replace(&mut least, it) * 1.02 > it)
                        .count()
                };
                if edges[k] {
                    side = &side[..side.len() - slope(&mut side.iter().rev())];
                }
                if edges[(k + edges.len() - 1) % edges.len()] {
                    side = &side[slope(&mut side.iter())..];
                }
                self.add_side(body, side);
            }
        }
    }

    /// Reads on metal, and a little to either side of a dielectric's face.
    fn add_side(&mut self, body: SourceId, side: &[ChargedFacet]) {
        let gap = 1e-4 * self.plane.half_size.length();
        let offsets = if let SourceId::Conductor(_) = body { &[0.0][..] } else { &[gap, -gap] };
        let facets =
            side.iter().map(|piece| piece.facet).filter(|it| self.is_within(it.corners[0], 1e-9));
        let points =
            facets.flat_map(|it| offsets.iter().map(move |by| it.corners[0] + it.normal * *by));
        let read = probe(self.field, &Vec::from_iter(points), Accuracy::Approximate, DVec3::ZERO);
        let value =
            |it: Sample| if self.is_strength { it.field.length() } else { it.potential } as f32;
        self.values.extend(read.into_iter().filter_map(|it| it.sample).map(value));
    }
}
