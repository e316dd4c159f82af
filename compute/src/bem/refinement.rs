//! Chooses where pieces are halved and where their order rises.

use std::collections::BTreeMap;
use std::f64::consts::PI;

use glam::{DVec2, DVec3};
use rayon::prelude::*;

use super::cluster::Cluster;
use super::piece::Piece;
use super::problem::Problem;
use super::spectrum::{Tail, spectra};
use super::system::Solution;
use crate::scene::boundary::Side;
use crate::scene::{Extent, SourceId};

/// The highest order while refining. The last pass adds one.
const MAX_ORDER: usize = 7;
/// Errors count against the density on a piece, or if that is less, against these fractions of the
/// mean on its body and of the mean on all bodies.
const OF_BODY: f64 = 0.03;
const OF_SCENE: f64 = 1e-3;
/// For capacitances, they also count against the density that gives a piece this fraction of the largest
/// potential. A small conductor that is shielded from the driven one has only noise, which no pass resolves.
const OF_POTENTIAL: f64 = 1e-3;
/// Beyond this distance, in local units, those fall off as the field does.
const FALLOFF_START: f64 = 2.0;
/// The smallest piece, as a fraction of its patch's parameter.
const MIN_FRACTION: f64 = 1e-7;
/// Across a smooth border, a piece is refined no further while its neighbour is so many times wider.
const MAX_WIDTH_RATIO: f64 = 12.0;
/// A corner that touches a sheet counts as this far from it, in local units.
const MIN_CLEARANCE: f64 = 1e-3;

#[derive(Clone, Copy)]
pub(super) struct Change {
    is_halved: [bool; 2],
    order: [usize; 2],
}

/// Halves pieces until none is wide beside its distance to a point charge or a small body, whose
/// induced charge could otherwise fall between the nodes. It stops short of `max_pieces`.
pub(super) fn towards_sources(
    problem: &Problem,
    mut pieces: Vec<Piece>,
    max_pieces: usize,
) -> Vec<Piece> {
    let domain = &*problem.domain;
    let mut extents = BTreeMap::<SourceId, Extent>::new();
    for panel in pieces.iter().map(|piece| piece.panel()) {
        let extent = extents.entry(panel.body).or_insert(panel.extent);
        *extent = extent.union(panel.extent);
    }
    let mut bodies: Vec<(f64, DVec3)> =
        extents.values().map(|it| (it.radius(), it.centre())).collect();
    bodies.sort_by(|a, b| a.0.total_cmp(&b.0));
    let corners = corners_of_curves(&pieces);
    let change = |piece: &Piece| {
        let panel = piece.panel();
        let to_charge =
            |at| problem.sources.distance_to_charge(domain.in_scene(at)) / domain.frame.scale;
        let small = || bodies.iter().take_while(|body| 8.0 * body.0 < panel.radius);
        // Fields that cancel in a sheet's charge still decide how its two faces share it.
        let others = corners.iter().filter(|it| panel.is_sheet() && it.0 != panel.body);
        let clearance = |at: DVec3| {
            let to_corners = others.clone().map(|it| 2.0 * at.distance(it.1) + MIN_CLEARANCE);
            small().map(|it| at.distance(it.1)).chain(to_corners).fold(to_charge(at), f64::min)
        };
        let is_clear = clearance(panel.centre) > 1.7 * panel.radius;
        let nearest = if is_clear {
            f64::MAX
        } else {
            panel.nodes([3, 3]).map(|node| clearance(node.at)).fold(f64::MAX, f64::min)
        };
        let is_wide = |axis: usize| {
            panel.length[axis] > 3.0 * nearest && piece.fraction()[axis] > MIN_FRACTION
        };
        Change { is_halved: [0, 1].map(is_wide), order: piece.order }
    };
    loop {
        let changes: Vec<Change> = pieces.par_iter().with_min_len(16).map(change).collect();
        let count: usize = changes.iter().map(|change| change.parts()).sum();
        if count == pieces.len() || count > max_pieces {
            return pieces;
        }
        pieces = apply(&pieces, &changes);
    }
}

/// In `2d`, each body's corners and rims.
fn corners_of_curves(pieces: &[Piece]) -> Vec<(SourceId, DVec3)> {
    let curves = pieces.iter().filter(|piece| piece.panel().is_curve);
    let ends = curves.flat_map(|piece| [(piece, 0, -DVec2::X), (piece, 1, DVec2::X)]);
    ends.filter(|&(piece, side, _)| piece.is_graded_at(side))
        .map(|(piece, _, uv)| (piece.panel().body, piece.panel().position.at(uv)))
        .collect()
}

/// For each piece and parameter, the worst of all solutions.
pub(super) fn tails(
    problem: &Problem,
    pieces: &[Piece],
    tree: &Cluster,
    solutions: &[Solution],
) -> Vec<[Tail; 2]> {
    let mut tails = vec![[Tail::default(); 2]; pieces.len()];
    let tolerance = problem.domain.scene.bodies.tolerance;
    let mut areas = BTreeMap::<SourceId, f64>::new();
    for piece in pieces {
        *areas.entry(piece.panel().body).or_default() += piece.basis.charge();
    }
    // That of a sphere of the same area.
    let radius = |piece: &Piece| (areas[&piece.panel().body] / (4.0 * PI)).sqrt().min(1.0);
    let leniencies: Vec<[f64; 2]> =
        pieces.iter().map(|piece| importance(problem, piece, radius(piece))).collect();
    for solution in solutions {
        let mut rest = &solution.coefficients[..];
        let own =
            |piece: &Piece| spectra(piece, rest.split_off(..piece.unknowns()).unwrap_or_default());
        let spectra: Vec<[[f64; 8]; 2]> = pieces.iter().map(own).collect();
        let size =
            |spectra: &[[f64; 8]; 2]| spectra[0].iter().map(|it| it * it).sum::<f64>().sqrt();
        let sizes: Vec<f64> = spectra.iter().map(size).collect();
        let (mut of_bodies, mut of_scene) = (BTreeMap::<SourceId, [f64; 2]>::new(), [0.0; 2]);
        for (piece, spectra) in pieces.iter().zip(&spectra) {
            // The far rings of a half-space would otherwise outweigh everything.
            let area = piece.basis.charge() / (1.0 + piece.panel().centre.length_squared()).powi(3);
            for sums in [of_bodies.entry(piece.panel().body).or_default(), &mut of_scene] {
                *sums = [sums[0] + area * size(spectra), sums[1] + area];
            }
        }
        for (k, (piece, spectra)) in pieces.iter().zip(&spectra).enumerate() {
            let mean = |[sum, area]: [f64; 2]| sum / area;
            let of_body = mean(of_bodies[&piece.panel().body]);
            let floor =
                (OF_BODY * of_body).max(OF_SCENE * mean(of_scene)) * falloff(problem, piece);
            let emphasis = of_gap(piece, sizes[k], of_body, solution.largest_potential);
            let charge = |piece: usize| pieces[piece].basis.charge() * sizes[piece];
            let floor = floor.max(density_of_field(problem, pieces, tree, k, charge));
            let of_potential = OF_POTENTIAL * solution.largest_potential / piece.panel().radius;
            let floor = if problem.is_for_capacitance { floor.max(of_potential) } else { floor };
            let scale = size(spectra).max(floor).max(f64::MIN_POSITIVE);
            for axis in piece.axes() {
                let Tail { error, decay } = Tail::of(&spectra[axis][..piece.order[axis]]);
                let is_facet = piece.panel().length[axis] < radius(piece);
                let forgiven = if is_facet { of_facets(piece, axis) } else { 0.0 };
                let error = error / scale - forgiven * (tolerance / 1e-3).min(1.0);
                let found = Tail { error: error * emphasis * leniencies[k][axis], decay };
                if found.error > tails[k][axis].error {
                    tails[k][axis] = found;
                }
            }
        }
    }
    pass_to_wider_neighbours(pieces, tree, &mut tails, tolerance);
    tails
}

/// How much weaker the field is at a piece than within the scene.
///
/// Far out on a half-space the field nearly runs along the face. An error that is small only beside the
/// scene's charges would turn it towards the face from both sides, and trap lines there.
fn falloff(problem: &Problem, piece: &Piece) -> f64 {
    if problem.is_for_capacitance || problem.domain.scene.background_field != DVec3::ZERO {
        return 1.0;
    }
    (FALLOFF_START / piece.panel().centre.length()).min(1.0).powi(piece.axes().len() as i32)
}

/// The factor on the errors of metal that faces a gap, across which they do not fade as they do in the open.
///
/// There its own charge would give a piece more than the potential that it has. On a smooth piece,
/// charge that gathers marks a gap too. `of_body` is the mean density on its body.
fn of_gap(piece: &Piece, density: f64, of_body: f64, potential: f64) -> f64 {
    if piece.panel().conductor().is_none() {
        return 1.0;
    }
    let is_smooth = !piece.patch.has_corner() && piece.sides() == [Side::Smooth; 4];
    let gathered = if is_smooth { density / (10.0 * of_body).max(f64::MIN_POSITIVE) } else { 0.0 };
    (density * piece.panel().radius / (2.0 * potential)).max(gathered).clamp(1.0, 2.0)
}

/// A narrow piece beside a much wider one makes up for that one's error, and halving it only sharpens
/// the spike at their border. So the wider one takes its error.
fn pass_to_wider_neighbours(pieces: &[Piece], tree: &Cluster, tails: &mut [[Tail; 2]], least: f64) {
    for (k, piece) in pieces.iter().enumerate() {
        for side in 0..2 * piece.axes().len() {
            let (axis, own) = (side / 2, piece.panel());
            if tails[k][axis].error < least || piece.sides()[side] != Side::Smooth {
                continue;
            }
            let at = own.position.at(DVec2::AXES[axis] * (2.0 * (side % 2) as f64 - 1.0));
            let (reach, mut wider) = (1e-2 * own.length[axis], None);
            tree.search(Extent::of([at]), reach, &mut |index| {
                let other = &pieces[index];
                let is_wide = |length: f64| length > MAX_WIDTH_RATIO * own.length[axis];
                if other.panel().body == own.body && is_wide(other.panel().length.max_element()) {
                    let foot = other.basis.foot(at);
                    let across = foot.uv.abs().max_position();
                    if foot.distance < reach && is_wide(other.panel().length[across]) {
                        wider = Some((index, across));
                    }
                }
                reach
            });
            if let Some((index, across)) = wider {
                let tail = std::mem::take(&mut tails[k][axis]);
                if tail.error > tails[index][across].error {
                    tails[index][across] = tail;
                }
            }
        }
    }
}

/// A dielectric's face has no charge where the field runs along it, so its errors count against the
/// density that would give the field of the metal beside it.
fn density_of_field(
    problem: &Problem,
    pieces: &[Piece],
    tree: &Cluster,
    piece: usize,
    charge: impl Fn(usize) -> f64,
) -> f64 {
    let (own, mut field) = (pieces[piece].panel(), 0.0);
    if own.conductor().is_none() {
        tree.search(own.extent, own.radius, &mut |index| {
            let other = pieces[index].panel();
            let distance = own.centre.distance(other.centre) + own.radius.max(other.radius);
            if other.conductor().is_some() {
                field += charge(index) / if own.is_curve { distance } else { distance * distance };
            }
            own.radius
        });
    }
    field / problem.domain.solid_angle()
}

/// The tail that a gentle crease gives at any size of piece. A mesh has too many to resolve them all,
/// and their effect dies within a small part of a facet.
fn of_facets(piece: &Piece, axis: usize) -> f64 {
    let of_side = |side: usize| match piece.sides()[side] {
        Side::Crease(turn) if !piece.is_graded_at(side) => 0.5 * turn.abs(),
        _ => 0.0,
    };
    of_side(2 * axis).max(of_side(2 * axis + 1))
}

/// The factor on a piece's errors along each parameter. `size` is that of its body.
///
/// At a corner, or at an edge whose singularity the grading does not match, the density is never
/// resolved, but the error is felt only within the piece's own width. Inside a strong dielectric, on
/// the other hand, the field is a small difference of the charges' fields.
fn importance(problem: &Problem, piece: &Piece, size: f64) -> [f64; 2] {
    let (panel, sides, fraction) = (piece.panel(), piece.sides(), piece.fraction());
    let is_graded = |axis: usize| piece.is_graded_at(2 * axis) || piece.is_graded_at(2 * axis + 1);
    let [front, back] = [panel.front, panel.back].map(|it| problem.domain.permittivity(it));
    let ratio = if panel.conductor().is_some() { 1.0 } else { (front / back).max(back / front) };
    let of_contrast = (ratio / 8.0).clamp(1.0, 12.0);
    let is_singular =
        |axis: usize| !(piece.is_regular_at(2 * axis) && piece.is_regular_at(2 * axis + 1));
    let is_corner = (is_graded(0) && is_graded(1))
        || (piece.patch.has_corner() && sides.contains(&Side::Collapsed));
    let (whole, widths) = (panel.radius / size, panel.length / size);
    let of_size = if piece.is_beside_edge() { (8.0 * whole).powf(1.5).min(1.0) } else { 1.0 };
    // Beside another sheet, what is unresolved at a rim ripples through the field of the whole gap.
    let of_rim = if sides.contains(&Side::Rim) && !panel.is_curve { 3.0 } else { 1.0 };
    [0, 1].map(|axis| {
        of_rim
            * match (panel.is_curve, is_singular(axis)) {
                (true, true) => (30.0 * fraction.x).min(1.0),
                (true, false) => of_contrast * (1000.0 * fraction.x).min(1.0),
                _ if is_corner && panel.is_sheet() => (2.0 * whole).min(1.0),
                _ if is_corner => 0.5 * whole.min(1.0).powf(1.5),
                (false, true) => of_size * (4.0 * widths[axis]).min(1.0),
                _ => of_size * of_contrast * (1000.0 * fraction.min_element()).min(1.0),
            }
    })
}

/// What would bring a piece's errors under a threshold, as far as one pass can tell.
pub(super) fn change(piece: &Piece, tails: [Tail; 2], threshold: f64) -> Change {
    let mut change = Change { is_halved: [false; 2], order: piece.order };
    for axis in piece.axes().filter(|&axis| tails[axis].error > threshold) {
        let (Tail { error, decay }, order) = (tails[axis], piece.order[axis]);
        let more = ((error / threshold).ln() / decay.clamp(1.5, 6.0).ln()).ceil() as usize;
        if order < 3 {
            change.order[axis] += 1;
        } else if order + more <= MAX_ORDER {
            change.order[axis] += more;
        } else if order < 5 && error < 0.1 {
            change.order[axis] = 6;
        } else {
            // Slivers that all reach one point would never be rid of what is singular there.
            let tip = piece.sides().iter().position(|&side| side == Side::Collapsed);
            let axis = tip.filter(|_| piece.patch.has_corner()).map_or(axis, |side| side / 2);
            if piece.fraction()[axis] > MIN_FRACTION {
                (change.is_halved[axis], change.order[axis]) =
                    (true, if threshold < 1e-3 { 6 } else { 5 });
            }
        }
    }
    change
}

impl Change {
    /// With one order more along each parameter, and no halving.
    pub fn raised(self, piece: &Piece) -> Self {
        let own = if self.parts() > 1 { piece.order } else { self.order };
        let order = [0, 1].map(|axis| own[axis] + usize::from(piece.axes().contains(&axis)));
        Self { is_halved: [false; 2], order }
    }

    pub fn parts(self) -> usize {
        self.is_halved.iter().map(|&is_halved| 1 + usize::from(is_halved)).product()
    }

    pub fn alters(self, piece: &Piece) -> bool {
        self.parts() > 1 || self.order != piece.order
    }

    /// Those of the piece's parts once their order is raised.
    pub fn final_unknowns(self, piece: &Piece) -> usize {
        self.parts() * piece.axes().map(|axis| self.order[axis] + 1).product::<usize>()
    }
}

pub(super) fn apply(pieces: &[Piece], changes: &[Change]) -> Vec<Piece> {
    let divided = |(parent, change): (usize, &Change)| {
        let mut parts = pieces[parent].divided(change.is_halved, change.order);
        parts.iter_mut().for_each(|part| part.parent = parent);
        parts
    };
    changes.par_iter().enumerate().with_min_len(4).flat_map_iter(divided).collect()
}
