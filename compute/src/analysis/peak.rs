//! The strongest field on each conductor.

use glam::{DVec2, DVec3};
use rayon::prelude::*;

use crate::bem::{Estimate, Layer, Plane, Response};
use crate::scene::boundary::Side;

/// A convex crease that turns by more than this, in radians, is a sharp edge. A mesh's gentler ones
/// stand for a smooth surface.
const SHARP_TURN: f64 = 0.45;
/// The most places under charges and bodies at which a ground plane's search may start.
const MAX_STARTS: usize = 400;

/// Where the field on a conductor is strongest.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Peak {
    /// In scene coordinates.
    pub at: DVec3,
    /// In V/m. It is `None` at a sharp edge or point, where the field has no limit.
    pub field: Option<Estimate>,
}

impl Response {
    /// The peak on each conductor, in the scene's order. One that has no field on it has none.
    pub fn peaks(&self) -> Vec<Option<Peak>> {
        let mut pieces = vec![Vec::new(); self.domain.conductors.len()];
        for (index, element) in self.layer.elements.iter().enumerate() {
            element.panel.conductor().into_iter().for_each(|it| pieces[it].push(index));
        }
        let plane = self.domain.scene.bodies.plane().zip(self.domain.local_ground());
        let peak = |(conductor, pieces): (usize, &Vec<usize>)| match plane {
            Some((index, plane)) if index == conductor => self.peak_on_plane(plane),
            _ => self.peak_on(pieces),
        };
        pieces.par_iter().enumerate().map(peak).collect()
    }

    fn peak_on(&self, pieces: &[usize]) -> Option<Peak> {
        let layer = &self.layer;
        let sharp_sides = |piece: usize| {
            let sides = layer.pieces()[piece].sides().into_iter().enumerate();
            let middle = |side: usize| DVec2::AXES[side / 2] * (2.0 * (side % 2) as f64 - 1.0);
            let along = move |side| {
                [-1.0, 0.0, 1.0].map(|k| (piece, middle(side) + middle(side).perp() * k))
            };
            sides
                .filter(move |&(side, kind)| is_sharp(layer, piece, middle(side), kind))
                .flat_map(move |it| along(it.0))
        };
        let place =
            |piece: usize, uv| self.domain.in_scene(layer.elements[piece].panel.position.at(uv));
        // Of places that are about equal, the one nearest to the plane of a slice is chosen.
        let merit = |bias: f64, (piece, uv): (usize, DVec2)| {
            let uv = uv.clamp(DVec2::NEG_ONE, DVec2::ONE);
            strength(layer, piece, uv)
                / (1.0 + bias * place(piece, uv).z.abs() / self.domain.frame.scale)
        };
        let by_merit = |bias: f64| move |a: &_, b: &_| merit(bias, *a).total_cmp(&merit(bias, *b));
        let edge = pieces.iter().flat_map(|&piece| sharp_sides(piece)).max_by(by_merit(100.0));
        if let Some((piece, uv)) = edge.filter(|&(piece, uv)| strength(layer, piece, uv) > 0.0) {
            return Some(Peak { at: place(piece, uv), field: None });
        }
        let tolerance = self.domain.scene.bodies.tolerance;
        let climbed = |&piece: &usize| {
            let of = |uv: DVec2| merit(tolerance / 2.0, (piece, uv));
            let nodes = layer.pieces()[piece].collocation_nodes().map(|node| node.uv);
            let start = nodes.max_by(|a, b| of(*a).total_cmp(&of(*b))).unwrap_or_default();
            (piece, climb(start, 0.2, &of).clamp(DVec2::NEG_ONE, DVec2::ONE))
        };
        let (piece, uv) = pieces.iter().map(climbed).max_by(by_merit(tolerance / 2.0))?;
        let field =
            self.estimate(0.0, |layer| strength(layer, piece, uv) * self.domain.volts_per_metre);
        (field.value > 0.0)
            .then(|| Peak { at: place(piece, uv), field: Some(floored(self, field)) })
    }

    fn peak_on_plane(&self, plane: Plane) -> Option<Peak> {
        let (domain, layer) = (&*self.domain, &self.layer);
        let (along, across) = match domain.is_two_d() {
            true => (plane.normal.cross(DVec3::Z), DVec3::ZERO),
            false => plane.normal.any_orthonormal_pair(),
        };
        let place = |uv: DVec2| plane.point + along * uv.x + across * uv.y + plane.normal * 5e-10;
        let strength = |layer: &Layer, uv: DVec2| {
            let at = place(uv);
            let is_covered = self.metal_at(domain.in_scene(at)) != domain.scene.bodies.plane();
            let field = layer.total(at, 7.0).field;
            if is_covered { 0.0 } else { field.dot(plane.normal).abs() * domain.volts_per_metre }
        };
        let panels = layer
            .elements
            .iter()
            .map(|it| &it.panel)
            .chain(layer.problem.faces().map(|it| it.piece.panel()));
        let mut above: Vec<DVec3> = domain.scene.sources().map(|it| domain.local(it.at)).collect();
        above.extend(panels.map(|panel| panel.centre));
        above.sort_by(|a, b| plane.height(*a).total_cmp(&plane.height(*b)));
        above.truncate(MAX_STARTS);
        let start = |at: &DVec3| {
            let uv = DVec2::new((at - plane.point).dot(along), (at - plane.point).dot(across));
            (strength(layer, uv), uv, plane.height(*at))
        };
        let starts: Vec<_> = above.par_iter().map(start).collect();
        let (_, start, height) =
            starts.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
        let uv = climb(start, height.clamp(1e-6, 1.0), &|uv| strength(layer, uv));
        let field = self.estimate(0.0, |layer| strength(layer, uv));
        // Under a background field, it may only rise towards infinity.
        (field.value > 0.0 && uv.distance(start) < 20.0)
            .then(|| Peak { at: domain.in_scene(place(uv)), field: Some(floored(self, field)) })
    }
}

/// A maximum is where the errors of two passes are least likely to show in their difference.
fn floored(response: &Response, field: Estimate) -> Estimate {
    let least =
        if field.error > 0.0 { response.domain.scene.bodies.tolerance * field.value } else { 0.0 };
    Estimate { error: field.error.max(least), ..field }
}

/// Whether the field grows without limit towards a side of a piece.
fn is_sharp(layer: &Layer, piece: usize, middle: DVec2, side: Side) -> bool {
    match side {
        Side::Smooth => false,
        Side::Rim => true,
        Side::Crease(turn) => {
            turn > SHARP_TURN || (layer.elements[piece].panel.is_sheet() && -turn > SHARP_TURN)
        }
        // That depends on the angles and permittivities, so the solution is asked.
        Side::Junction | Side::Collapsed => {
            let [far, near] = [0.5, 0.95].map(|towards| strength(layer, piece, middle * towards));
            let panel = &layer.elements[piece].panel;
            let sideways = middle.perp() * 0.9;
            let [a, b] =
                [middle + sideways, middle - sideways].map(|uv| panel.node_within(uv).normal);
            if side == Side::Junction {
                near > 1.1 * far && layer.pieces()[piece].fraction().min_element() < 0.1
            } else {
                a.dot(b) < 0.99 && near > far
            }
        }
    }
}

/// On the stronger face of a piece. Towards a graded side the area vanishes, and with it the accuracy.
fn strength(layer: &Layer, index: usize, uv: DVec2) -> f64 {
    let (piece, domain) = (&layer.pieces()[index], &layer.problem.domain);
    let limit = |side: usize| match piece.sides()[side] {
        _ if piece.is_graded_at(side) => 0.85,
        Side::Collapsed => 0.995,
        _ => 1.0,
    };
    let uv = uv.clamp(-DVec2::new(limit(0), limit(2)), DVec2::new(limit(1), limit(3)));
    let ([front, back], panel) = (layer.fluxes(index, uv), piece.panel());
    let [front, back] = [(front, panel.front), (back, panel.back)]
        .map(|(flux, side)| flux.abs() / domain.permittivity(side));
    front.max(back) * domain.solid_angle() / panel.node(uv, 0.0).jacobian
}

/// A local maximum, by compass search.
fn climb(mut at: DVec2, first_step: f64, of: &dyn Fn(DVec2) -> f64) -> DVec2 {
    let (mut best, mut step) = (of(at), first_step);
    for _ in 0..60 {
        let mut round =
            [DVec2::X, DVec2::NEG_X, DVec2::Y, DVec2::NEG_Y].into_iter().map(|way| at + way * step);
        match round.find_map(|next| Some((of(next), next)).filter(|it| it.0 > best)) {
            Some(better) => (best, at) = better,
            None if step > first_step / 2000.0 => step /= 3.0,
            None => break,
        }
    }
    at
}
