//! The single layer of charge that one pass found, and its field.

use std::sync::{Arc, OnceLock};

use glam::{DVec2, DVec3};
use rayon::prelude::*;

use super::cluster::{Cluster, gap};
use super::element::{Element, LOG_RADIUS, NodeCache, Target};
use super::legendre;
use super::panel::{Foot, SurfaceNode};
use super::piece::Piece;
use super::polynomial::Polynomial;
use super::problem::Problem;
use super::solver::Pass;
use super::spectrum::{Tail, spectra};
use crate::sample::Sample;
use crate::scene::Extent;

/// The nodes along each parameter at which the two faces of a sheet are told apart: at most, on a small
/// part of a surface, and on a large part or a curve.
const FACE_NODES: [usize; 2] = [4, 8];

/// All positions and results are in the solver's units.
#[derive(Debug)]
pub(crate) struct Layer {
    pub problem: Arc<Problem>,
    pub(super) pass: Arc<Pass>,
    /// The free and bound charge on each piece.
    pub elements: Vec<Element>,
    /// What is added to the potential of the panels and the space charges.
    pub offset: f64,
    /// For each piece of a sheet, its weaker face and the flux from that.
    weaker_faces: Vec<OnceLock<(usize, Polynomial<f64>)>>,
}

impl Layer {
    pub(super) fn new(problem: &Arc<Problem>, pass: &Arc<Pass>) -> Self {
        let (solution, domain) = (&pass.solutions[0], &*problem.domain);
        let mut rest = &solution.coefficients[..];
        let own = |piece: &Piece| rest.split_off(..piece.unknowns()).unwrap_or_default();
        let coefficients: Vec<&[f64]> = pass.pieces.iter().map(own).collect();
        let each = pass.pieces.par_iter().zip(coefficients).with_min_len(16);
        let elements: Vec<Element> = each.map(|(piece, own)| piece.charged(own)).collect();
        let mut offset = solution.offset;
        if domain.is_two_d() && domain.reference().is_none() {
            // Like a point charge's, this potential is zero one of the scene's lengths away.
            let in_space = problem.faces().map(|face| face.volume() * face.screened_density);
            let charge: f64 = elements.iter().map(Element::charge).chain(in_space).sum();
            offset -= charge * (LOG_RADIUS * domain.frame.scale).ln();
        }
        let weaker_faces = elements.iter().map(|_| OnceLock::new()).collect();
        Self {
            problem: Arc::clone(problem),
            pass: Arc::clone(pass),
            elements,
            offset,
            weaker_faces,
        }
    }

    pub fn pieces(&self) -> &[Piece] {
        &self.pass.pieces
    }

    pub fn tree(&self) -> &Cluster {
        &self.pass.tree
    }

    /// A conductor's potential above the datum.
    pub fn potential_of(&self, conductor: usize) -> f64 {
        let solution = &self.pass.solutions[0];
        let is_fixed = self.problem.domain.fixed_potential(conductor).is_some();
        solution.potentials[conductor] + if is_fixed { 0.0 } else { self.offset - solution.offset }
    }

    /// A conductor's free charge. A ground plane's is left at zero.
    pub fn charge_of(&self, conductor: usize) -> f64 {
        self.pass.solutions[0].charges[conductor]
    }

    /// The field of the panels, the space charges and their images, at a point that is on no panel.
    pub fn sample(&self, at: DVec3, digits: f64) -> Sample {
        let direct = |at| self.problem.of_space_charges(at, digits) + self.of_panels(at, digits);
        self.problem.with_image(at, direct) + Sample { field: DVec3::ZERO, potential: self.offset }
    }

    /// The same with that of the sources, and with the potential above the datum.
    pub fn total(&self, at: DVec3, digits: f64) -> Sample {
        self.problem.of_sources(at) + self.sample(at, digits)
    }

    fn of_panels(&self, at: DVec3, digits: f64) -> Sample {
        self.elements
            .iter()
            .fold(Sample::default(), |sum, element| sum + element.sample(at, digits))
    }

    /// How far the field at a point may differ from a coarser layer's, going by the charge on the
    /// nearest piece. The difference at the point itself may vanish by chance.
    pub fn change_near(&self, coarser: &Self, at: DVec3) -> f64 {
        let Some((piece, foot)) = self.nearest(at, f64::INFINITY, |_| true) else { return 0.0 };
        let (fine, coarse) = (&self.elements[piece], &coarser.elements[piece]);
        let change: f64 = fine.nodes().zip(coarse.nodes()).map(|(a, b)| (a.2 - b.2).abs()).sum();
        let area: f64 = fine.panel.nodes([3, 3]).map(|node| node.jacobian * node.weight).sum();
        let (own, first) = (
            &self.pieces()[piece],
            self.pieces()[..piece].iter().map(Piece::unknowns).sum::<usize>(),
        );
        let spectra = spectra(own, &self.pass.solutions[0].coefficients[first..][..own.unknowns()]);
        let tails = own.axes().map(|axis| Tail::of(&spectra[axis][..own.order[axis]]).error);
        let density = (change / area).max(0.5 * tails.fold(0.0, f64::max));
        // An error of the last degree dies away within the spacing of the nodes.
        let spacing = own
            .axes()
            .map(|axis| fine.panel.length[axis] / own.order[axis] as f64)
            .fold(0.0, f64::max);
        self.problem.domain.solid_angle() / 2.0 * density * (-2.0 * foot.distance / spacing).exp()
    }

    /// The nearest piece within `reach` of those that are wanted, and its nearest point.
    pub fn nearest(
        &self,
        at: DVec3,
        reach: f64,
        is_wanted: impl Fn(&Element) -> bool,
    ) -> Option<(usize, Foot)> {
        let (point, mut best, mut least) = (Extent::of([at]), None, reach);
        self.tree().search(point, reach, &mut |index| {
            let element = &self.elements[index];
            if gap(element.panel.extent, point) <= least && is_wanted(element) {
                let foot = element.foot(at);
                if foot.distance < least {
                    (best, least) = (Some((index, foot)), foot.distance);
                }
            }
            least
        });
        best
    }

    /// The conductor that shields a point off all metal from every field.
    pub fn shield_of(&self, at: DVec3) -> Option<usize> {
        let is_metal = |element: &Element| element.panel.conductor().is_some();
        let (index, foot) =
            self.problem.has_shielding.then(|| self.nearest(at, f64::INFINITY, is_metal))??;
        let (piece, panel) = (&self.pieces()[index], &self.elements[index].panel);
        let is_behind =
            panel.is_sheet() && (at - foot.at).dot(panel.node_within(foot.uv).normal) < 0.0;
        panel.conductor().filter(|_| piece.patch.is_shielded()[usize::from(is_behind)])
    }

    /// The mean of the field's component along `along` on the two sides of a piece.
    pub fn mean_field(&self, piece: usize, node: &SurfaceNode, along: DVec3, digits: f64) -> f64 {
        let (mut sum, ground) = ([[0.0; 8]], self.problem.domain.local_ground());
        for (index, element) in self.elements.iter().enumerate() {
            let (on_panel, cache) =
                ((index == piece).then_some(node.uv), &mut NodeCache::default());
            element.add_moments(
                Target { at: node.at, along: Some(along), on_panel },
                digits,
                1.0,
                cache,
                &mut sum,
            );
            if let Some(ground) = ground {
                let (at, along) = (ground.mirrored(node.at), Some(along.reflect(ground.normal)));
                element.add_moments(
                    Target { at, along, on_panel: None },
                    digits,
                    -1.0,
                    cache,
                    &mut sum,
                );
            }
        }
        sum[0][0] + self.problem.incident_on(&self.elements[piece].panel, node).0.field.dot(along)
    }

    /// The free and bound charge on each unit of a piece's parameter area.
    pub fn charge(&self, piece: usize, uv: DVec2) -> f64 {
        let Element { panel, density, .. } = &self.elements[piece];
        let uniform = self.problem.uniform_density(panel);
        density.at(uv) + if uniform == 0.0 { 0.0 } else { uniform * panel.node(uv, 0.0).jacobian }
    }

    /// The flux of D that leaves a piece to its front and to its back, as charge on each unit of
    /// parameter area. On metal these are the free charges of its faces.
    pub fn fluxes(&self, piece: usize, uv: DVec2) -> [f64; 2] {
        let (panel, charge) = (&self.elements[piece].panel, self.charge(piece, uv));
        let [front, back] =
            [panel.front, panel.back].map(|it| self.problem.domain.permittivity(it));
        let is_shielded = self.pieces()[piece].patch.is_shielded();
        if is_shielded.contains(&true) {
            let is_open = [!is_shielded[0], !is_shielded[1] && panel.is_sheet()];
            [front * charge * f64::from(is_open[0]), back * charge * f64::from(is_open[1])]
        } else if panel.is_sheet() {
            let (face, flux) = self.weaker_faces[piece].get_or_init(|| self.weaker_face(piece));
            let mut parts = [charge - flux.at(uv); 2];
            parts[*face] = flux.at(uv);
            [front * parts[0], back * parts[1]]
        } else if panel.conductor().is_some() {
            [front * charge, 0.0]
        } else {
            let through = if front == back { 0.0 } else { charge * front * back / (back - front) };
            [through, -through]
        }
    }

    /// The sum of [`Self::fluxes`], which seldom needs a sheet's faces told apart.
    pub fn free_charge(&self, piece: usize, uv: DVec2) -> f64 {
        let panel = &self.elements[piece].panel;
        if panel.front == panel.back && panel.is_sheet() {
            return self.problem.domain.permittivity(panel.front) * self.charge(piece, uv);
        }
        self.fluxes(piece, uv).iter().sum()
    }

    /// Behind a thin gap, one face has a small difference of large terms. Interpolating that face, and
    /// not the other, keeps it accurate.
    fn weaker_face(&self, piece: usize) -> (usize, Polynomial<f64>) {
        let panel = &self.elements[piece].panel;
        let (own, [few, many]) = (&self.pieces()[piece], FACE_NODES);
        let order = match panel.is_curve {
            true => [many, 1],
            false if own.fraction().min_element() > 0.3 => [many; 2],
            false => own.order.map(|order| order.min(few)),
        };
        let faces = |node: SurfaceNode| {
            let across = self.mean_field(piece, &node, node.normal, 7.0) * node.jacobian;
            let (half, across) =
                (self.charge(piece, node.uv) / 2.0, across / self.problem.domain.solid_angle());
            (node, [half + across, half - across])
        };
        let nodes: Vec<_> = panel.nodes(order).map(faces).collect();
        let gross =
            |face: usize| nodes.iter().map(|(node, it)| node.weight * it[face].abs()).sum::<f64>();
        let face = usize::from(gross(1) < gross(0));
        let area = if panel.is_curve { 2.0 } else { 4.0 };
        let mut coefficients = [[0.0; 8]; 8];
        let terms = || (0..order[1]).flat_map(|b| (0..order[0]).map(move |a| (a, b)));
        for (node, fluxes) in &nodes {
            let (of_s, of_t) = (legendre::values(node.uv.x), legendre::values(node.uv.y));
            for (a, b) in terms() {
                let norm = ((2 * a + 1) * (2 * b + 1)) as f64 / area;
                coefficients[b][a] += norm * node.weight * fluxes[face] * of_s[a] * of_t[b];
            }
        }
        let series = |uv: DVec2| {
            let (of_s, of_t) = (legendre::values(uv.x), legendre::values(uv.y));
            terms().map(|(a, b)| coefficients[b][a] * of_s[a] * of_t[b]).sum()
        };
        (face, Polynomial::fit(panel.is_curve, 1e-9, series))
    }
}
