//! The surface charge round a body's cross-section, sampled where it varies.

use glam::DVec3;

use super::surface_charge::{SurfaceCharge, facet_charges};
use crate::field::Field;
use crate::scene::SourceId;
use crate::scene::geometry::{Facet, PlacedSolid};

/// The pieces that an outline starts with.
const FIRST_PIECES: usize = 96;
/// Neighbours are halved while their charges differ by more than this fraction of the larger.
const MAX_JUMP: f64 = 0.05;
/// The charge at an edge has no bound, so a piece is halved for its charge only so many times.
const MAX_HALVINGS: usize = 4;
const MAX_PIECES: usize = 4000;

/// A piece of a surface or of an outline, with the charge at its middle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ChargedFacet {
    /// Where it lies.
    pub facet: Facet,
    /// What it carries.
    pub charge: SurfaceCharge,
}

impl ChargedFacet {
    /// Whether there is no corner between this piece and the next.
    pub fn is_smooth_with(&self, next: &Self) -> bool {
        self.facet.normal.dot(next.facet.normal) > 0.9
    }
}

/// The loops in which the plane z = 0 cuts a conductor or a dielectric, as pieces no longer than
/// `max_length` allows each, and shorter where the charge varies fast. An endless surface is followed
/// out to `far` from `focus`, most closely within `near` of it.
pub fn outline_charge(
    field: &Field,
    body: SourceId,
    (focus, near, far): (DVec3, f64, f64),
    max_length: &dyn Fn(&Facet) -> f64,
) -> Vec<Vec<ChargedFacet>> {
    let scene = field.scene();
    let Some((_, solid)) = scene.bodies.solids().find(|(id, _)| *id == body) else {
        return Vec::new();
    };
    let own = PlacedSolid::new(solid, scene.model);
    let sampled = |surface: &PlacedSolid, pieces: &[Facet]| {
        let charged = |facets: Vec<Facet>| -> Vec<ChargedFacet> {
            let charges = facet_charges(field, body, surface, &facets);
            facets
                .into_iter()
                .zip(charges)
                .map(|(facet, charge)| ChargedFacet { facet, charge })
                .collect()
        };
        // The ends of a sheet have no length to hold charge.
        let shortest = if surface.is_plane() { 0.0 } else { 1e-6 * surface.extent().radius() };
        let mut pending: Vec<Facet> =
            pieces.iter().rev().filter(|it| it.size() > shortest).copied().collect();
        let mut facets = Vec::new();
        while let Some(piece) = pending.pop() {
            if piece.size() > max_length(&piece) && facets.len() < MAX_PIECES {
                pending.extend(halves(&piece).into_iter().rev());
            } else {
                facets.push(piece);
            }
        }
        (0..MAX_HALVINGS).fold(charged(facets), |pieces, _| refined(pieces, &charged))
    };
    let outlines = |surface: &PlacedSolid| surface.outline_facets(FIRST_PIECES, focus, near, far);
    let mut loops: Vec<_> = outlines(&own).iter().map(|pieces| sampled(&own, pieces)).collect();
    // A dielectric also has a face against each body that is embedded in it.
    let others = scene.bodies.solids().filter(|(id, _)| *id != body && id.has_surface_charge());
    for (_, other) in others.filter(|_| matches!(body, SourceId::Dielectric(_))) {
        let other = PlacedSolid::new(other, scene.model);
        let (centre, radius) = (other.extent().centre(), other.extent().radius());
        if !other.is_plane() && own.nearest(centre).distance > radius {
            continue;
        }
        let is_embedded =
            |piece: &Facet| own.nearest(piece.centre()).distance < -0.05 * piece.size();
        for pieces in outlines(&other) {
            let pieces: Vec<Facet> = pieces.iter().rev().map(reversed).collect();
            let runs = pieces.chunk_by(|a, b| is_embedded(a) == is_embedded(b));
            let runs = runs.filter(|run| is_embedded(&run[0])).map(|run| sampled(&other, run));
            loops.extend(runs.filter(|run| run.iter().any(|piece| piece.charge.bound != 0.0)));
        }
    }
    loops.retain(|pieces| !pieces.is_empty());
    loops
}

fn reversed(piece: &Facet) -> Facet {
    let [from, to, ..] = piece.corners;
    Facet { corners: [to, from, from, to], normal: -piece.normal }
}

fn refined(
    pieces: Vec<ChargedFacet>,
    charged: &dyn Fn(Vec<Facet>) -> Vec<ChargedFacet>,
) -> Vec<ChargedFacet> {
    let size = |piece: &ChargedFacet| piece.charge.free.abs() + piece.charge.bound.abs();
    let length: f64 = pieces.iter().map(|piece| piece.facet.size()).sum();
    let mean = pieces.iter().map(|piece| size(piece) * piece.facet.size()).sum::<f64>() / length;
    let mut is_coarse = vec![false; pieces.len()];
    for (k, [a, b]) in pieces.array_windows().enumerate().filter(|_| pieces.len() < MAX_PIECES) {
        let jump = (a.charge.free - b.charge.free).abs() + (a.charge.bound - b.charge.bound).abs();
        if a.is_smooth_with(b) && jump > MAX_JUMP * size(a).max(size(b)).max(2.0 * mean) {
            is_coarse[k..k + 2].fill(true);
        }
    }
    let coarse = pieces.iter().zip(&is_coarse).filter(|(_, is_coarse)| **is_coarse);
    let mut finer = charged(coarse.flat_map(|(it, _)| halves(&it.facet)).collect()).into_iter();
    let parts = |(piece, is_coarse)| {
        if is_coarse { [finer.next(), finer.next()] } else { [Some(piece), None] }
    };
    pieces.into_iter().zip(is_coarse).flat_map(parts).flatten().collect()
}

fn halves(piece: &Facet) -> [Facet; 2] {
    let (from, middle, to) = (piece.corners[0], piece.centre(), piece.corners[1]);
    [(from, middle), (middle, to)].map(|(a, b)| Facet { corners: [a, b, b, a], ..*piece })
}
