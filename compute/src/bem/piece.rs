//! A rectangle of a patch's graded parameters, with its panel and its basis functions.

use std::sync::{Arc, OnceLock};

use glam::{DVec2, DVec3};

use super::element::Element;
use super::grading::{Edges, Grading};
use super::legendre;
use super::panel::{Panel, SurfaceNode, area_vector};
use super::polynomial::{Chebyshev, MAX_TERMS, Polynomial};
use crate::scene::boundary::{Material, Patch, Side};
use crate::scene::{Frame, Model, Scene};

/// A patch is halved no more often than this to follow its shape.
const MAX_HALVINGS_FOR_SHAPE: u32 = 6;

/// A patch in local coordinates, graded towards its edges.
#[derive(Debug)]
pub(crate) struct GradedPatch {
    patch: Patch,
    frame: Frame,
    is_curve: bool,
    gradings: [Grading; 2],
    /// To which its pieces follow it, as a fraction of their size.
    accuracy: f64,
    is_shielded: OnceLock<[bool; 2]>,
}

#[derive(Clone, Debug)]
pub(crate) struct Piece {
    pub patch: Arc<GradedPatch>,
    /// Its corners in the patch's graded parameters.
    low: DVec2,
    high: DVec2,
    /// The same surface as its panel, in parameters that are not graded.
    pub ungraded: Arc<Polynomial<DVec3>>,
    /// The panel, with the weight that all basis functions share as its density. They are that times
    /// products of Legendre polynomials, so their coefficients are about the charge on a unit area.
    pub basis: Arc<Element>,
    /// The number of Legendre polynomials, and of collocation nodes, along each parameter.
    pub order: [usize; 2],
    /// The index of the piece that it was refined from, among those of that one's pass.
    pub parent: usize,
}

impl GradedPatch {
    /// The fewest pieces of a patch that follow its shape, each of order 1.
    pub fn pieces(patch: Patch, scene: &Scene, frame: Frame, edges: Edges) -> Vec<Piece> {
        let is_solid_metal = matches!(patch.back, Material::Metal(_));
        let (is_curve, accuracy) =
            (scene.model == Model::TwoD, 1e-3 * scene.bodies.tolerance.min(1e-3));
        let gradings = Grading::of_patch(sides_of(&patch, is_curve), is_solid_metal, edges);
        let patch = Arc::new(Self {
            patch,
            frame,
            is_curve,
            gradings,
            accuracy,
            is_shielded: OnceLock::new(),
        });
        let mut pieces = Vec::new();
        patch.add_pieces(DVec2::ZERO, DVec2::ONE, 0, &mut pieces);
        pieces
    }

    fn add_pieces(self: &Arc<Self>, low: DVec2, high: DVec2, depth: u32, pieces: &mut Vec<Piece>) {
        let (piece, misfit) = self.piece(low, high, [1, 1]);
        let size = piece.panel().radius;
        if misfit.max_element() <= (self.accuracy * size).max(self.rounding())
            || depth == MAX_HALVINGS_FOR_SHAPE
        {
            return pieces.push(piece);
        }
        for [low, high] in halves(low, high, misfit.max_position()) {
            self.add_pieces(low, high, depth + 1, pieces);
        }
    }

    /// The noise in local coordinates that come from the scene's.
    fn rounding(&self) -> f64 {
        2e-15 * (1.0 + self.frame.centre.length() / self.frame.scale)
    }

    /// With the size of the last terms of its position, along each parameter.
    fn piece(self: &Arc<Self>, low: DVec2, high: DVec2, order: [usize; 2]) -> (Piece, DVec2) {
        let within = |low: DVec2, high: DVec2, uv: DVec2| low + (high - low) * (uv + 1.0) / 2.0;
        let point = |own: DVec2| self.point(own);
        let (from, to) = (self.map(low), self.map(high));
        let plain = Chebyshev::interpolating(self.is_curve, |uv| point(within(from, to, uv)));
        let is_graded = (0..4).any(|side| self.gradings[side / 2].is_graded(side % 2));
        let graded = is_graded.then(|| {
            Chebyshev::interpolating(self.is_curve, |uv| point(self.map(within(low, high, uv))))
        });
        let graded = graded.as_ref().unwrap_or(&plain);
        let width =
            plain.largest(0, 1).min(if self.is_curve { f64::MAX } else { plain.largest(1, 1) });
        let negligible =
            (self.accuracy / 30.0 * width).max(self.rounding() * (1.0 + plain.largest(0, 0)));
        let last =
            |axis| graded.largest(axis, MAX_TERMS - 1).max(graded.largest(axis, MAX_TERMS - 2));
        let Patch { body, front, back, .. } = self.patch;
        let panel = Panel::new(body, [front, back], graded.truncated(negligible), self.is_curve);
        let ungraded = plain.truncated(negligible);
        let weight = |uv: DVec2| {
            let graded = within(low, high, uv);
            let plain = (self.map(graded) - from) / (to - from) * 2.0 - 1.0;
            area_vector(&ungraded, self.is_curve, plain).length()
                * self.gradings[0].weight(graded.x)
                * self.gradings[1].weight(graded.y)
        };
        let unit = panel.node(DVec2::ZERO, 0.0).jacobian / weight(DVec2::ZERO);
        let weight = Polynomial::fit(self.is_curve, self.accuracy / 30.0, |uv| weight(uv) * unit);
        let basis = Arc::new(Element::new(Arc::new(panel), weight));
        let piece = Piece {
            patch: Arc::clone(self),
            low,
            high,
            ungraded: Arc::new(ungraded),
            basis,
            order,
            parent: 0,
        };
        (piece, DVec2::new(last(0), last(1)))
    }

    /// In local coordinates, from the patch's own parameters.
    fn point(&self, own: DVec2) -> DVec3 {
        (self.patch.point(own.x, own.y) - self.frame.centre) / self.frame.scale
    }

    /// The patch's own parameters, from its graded ones.
    fn map(&self, graded: DVec2) -> DVec2 {
        DVec2::new(self.gradings[0].map(graded.x), self.gradings[1].map(graded.y))
    }

    /// Whether two of its singular sides meet, or one runs into a collapsed side.
    pub fn has_corner(&self) -> bool {
        self.sides().as_chunks::<2>().0.iter().all(|ends| ends != &[Side::Smooth; 2])
    }

    /// Whether there is no field at all in front of it, and behind it.
    pub fn is_shielded(&self) -> [bool; 2] {
        self.is_shielded.get().copied().unwrap_or_default()
    }

    pub(super) fn set_shielded(&self, faces: [bool; 2]) {
        self.is_shielded.get_or_init(|| faces);
    }

    pub fn sides(&self) -> [Side; 4] {
        sides_of(&self.patch, self.is_curve)
    }
}

fn sides_of(&Patch { sides, .. }: &Patch, is_curve: bool) -> [Side; 4] {
    if is_curve { [sides[0], sides[1], Side::Smooth, Side::Smooth] } else { sides }
}

fn halves(low: DVec2, high: DVec2, axis: usize) -> [[DVec2; 2]; 2] {
    let step = (high - low) / 2.0 * DVec2::AXES[axis];
    [[low, high - step], [low + step, high]]
}

impl Piece {
    pub fn panel(&self) -> &Arc<Panel> {
        &self.basis.panel
    }

    /// The parameters that it has: one for a curve.
    pub fn axes(&self) -> std::ops::Range<usize> {
        0..if self.patch.is_curve { 1 } else { 2 }
    }

    pub fn unknowns(&self) -> usize {
        self.order[0] * self.order[1]
    }

    pub fn collocation_nodes(&self) -> impl Iterator<Item = SurfaceNode> {
        self.panel().nodes(self.order)
    }

    /// What the surface does across each of its sides: at s = −1, s = 1, t = −1 and t = 1.
    pub fn sides(&self) -> [Side; 4] {
        let is_outer =
            [self.low.x == 0.0, self.high.x == 1.0, self.low.y == 0.0, self.high.y == 1.0];
        let sides = self.patch.sides();
        std::array::from_fn(|k| if is_outer[k] { sides[k] } else { Side::Smooth })
    }

    /// Whether its parameters are graded towards one of those sides.
    pub fn is_graded_at(&self, side: usize) -> bool {
        self.sides()[side] != Side::Smooth && self.patch.gradings[side / 2].is_graded(side % 2)
    }

    /// Five points from end to end of each side of its patch towards which it is graded.
    pub fn sharp_sides(&self) -> impl Iterator<Item = [DVec3; 5]> {
        (0..4).filter(|&side| self.is_graded_at(side)).map(|side| {
            let at = |along| DVec2::splat(along).with_x((side % 2) as f64);
            let marks = [0.0, 0.25, 0.5, 0.75, 1.0].map(at);
            marks.map(|at| self.patch.point(if side < 2 { at } else { DVec2::new(at.y, at.x) }))
        })
    }

    /// Whether its parameters are graded towards a side that another face shares.
    pub fn is_at_edge(&self, side: usize) -> bool {
        self.is_graded_at(side) && self.sides()[side] != Side::Rim
    }

    /// A weight along a parameter, at most 1, that vanishes at such sides.
    ///
    /// Two faces whose nodes differ along their common edge trade a line of charge there. It has no
    /// field, and refining does not remove it, so every measure of error leaves it out by this weight.
    pub fn off_edge(&self, axis: usize, at: f64) -> f64 {
        match [0, 1].map(|end| self.is_at_edge(2 * axis + end)) {
            [false, false] => 1.0,
            [true, true] => (1.0 - at * at).powi(2),
            [is_first, _] => (if is_first { 1.0 + at } else { 1.0 - at } / 2.0).powi(2),
        }
    }

    /// Whether it is within its own width of a side that another face shares, on a patch with corners.
    pub fn is_beside_edge(&self) -> bool {
        let is_near = |side: usize| {
            let (axis, is_low) = (side / 2, side.is_multiple_of(2));
            let distance = if is_low { self.low[axis] } else { 1.0 - self.high[axis] };
            distance <= (self.high - self.low)[axis]
                && !matches!(self.patch.sides()[side], Side::Smooth | Side::Rim)
        };
        self.patch.has_corner() && (0..4).any(is_near)
    }

    /// Whether the density is a smooth function of its graded parameters up to one of its sides.
    pub fn is_regular_at(&self, side: usize) -> bool {
        match self.sides()[side] {
            Side::Smooth | Side::Rim => true,
            Side::Crease(turn) if turn < 0.0 => matches!(self.panel().back, Material::Metal(_)),
            Side::Crease(_) => self.patch.gradings[side / 2].is_cubic(side % 2),
            Side::Junction | Side::Collapsed => false,
        }
    }

    /// How much of each of its patch's own parameters it spans.
    pub fn fraction(&self) -> DVec2 {
        self.patch.map(self.high) - self.patch.map(self.low)
    }

    /// The parameters of `ungraded` for a point of the panel.
    pub fn ungraded_from_graded(&self, uv: DVec2) -> DVec2 {
        let own = self.patch.map(self.low + (self.high - self.low) * (uv + 1.0) / 2.0);
        (own - self.patch.map(self.low)) / self.fraction() * 2.0 - 1.0
    }

    /// Halved along the chosen parameters, with new orders.
    pub fn divided(&self, is_halved: [bool; 2], order: [usize; 2]) -> Vec<Self> {
        if is_halved == [false; 2] {
            return vec![Self { order, ..self.clone() }];
        }
        let mut parts = vec![[self.low, self.high]];
        for axis in (0..2).filter(|&axis| is_halved[axis]) {
            parts = parts.into_iter().flat_map(|[low, high]| halves(low, high, axis)).collect();
        }
        parts.into_iter().map(|[low, high]| self.patch.piece(low, high, order).0).collect()
    }

    /// The coefficients that interpolate the density which these give on its parent.
    pub fn prolonged(&self, parent: &Self, coefficients: &[f64]) -> Vec<f64> {
        let (size, whole) = (self.high - self.low, parent.high - parent.low);
        let (mut own, area) = (vec![0.0; self.unknowns()], (1 << self.axes().len()) as f64);
        let norms = (0..own.len())
            .map(|k| ((2 * (k % self.order[0]) + 1) * (2 * (k / self.order[0]) + 1)) as f64 / area);
        if size == whole {
            let rows = own.chunks_mut(self.order[0]).zip(coefficients.chunks(parent.order[0]));
            rows.flat_map(|(own, given)| own.iter_mut().zip(given)).for_each(|(a, b)| *a = *b);
            return own;
        }
        let above = |uv: DVec2| (2.0 * (self.low - parent.low) + size * (uv + 1.0)) / whole - 1.0;
        // The weights of the two bases differ by a constant factor.
        let factor = parent.basis.density.at(above(DVec2::ZERO)) * (size / whole).element_product()
            / self.basis.density.at(DVec2::ZERO);
        for SurfaceNode { uv, weight, .. } in self.collocation_nodes() {
            let value: f64 = parent.legendre(above(uv)).zip(coefficients).map(|(a, b)| a * b).sum();
            own.iter_mut().zip(self.legendre(uv)).for_each(|(sum, it)| *sum += weight * value * it);
        }
        own.iter().zip(norms).map(|(sum, norm)| sum * norm * factor).collect()
    }

    /// The charge of each basis function.
    pub fn basis_charges(&self) -> Vec<f64> {
        let mut charges = vec![0.0; self.unknowns()];
        for (uv, _, charge) in self.basis.nodes() {
            charges
                .iter_mut()
                .zip(self.legendre(uv))
                .for_each(|(sum, value)| *sum += charge * value);
        }
        charges
    }

    /// Each product of Legendre polynomials, with the degree in s running fastest.
    pub fn legendre(&self, uv: DVec2) -> impl Iterator<Item = f64> + use<> {
        let ([along_s, along_t], of_s) = (self.order, legendre::values(uv.x));
        let of_t = legendre::values(uv.y).into_iter().take(along_t);
        of_t.flat_map(move |of_t| of_s.into_iter().take(along_s).map(move |of_s| of_s * of_t))
    }

    /// The element that carries the basis functions with these coefficients.
    pub fn charged(&self, coefficients: &[f64]) -> Element {
        let density = Polynomial::fit(self.patch.is_curve, self.patch.accuracy / 30.0, |uv| {
            let sum: f64 = self.legendre(uv).zip(coefficients).map(|(a, b)| a * b).sum();
            sum * self.basis.density.at(uv)
        });
        Element::new(Arc::clone(self.panel()), density)
    }
}
