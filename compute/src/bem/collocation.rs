//! The boundary integral equations at the collocation nodes, entry by entry.
//!
//! On metal the potential is given. Between dielectrics the normal component of D is continuous:
//! κ E·n + Ω σ / 2 = 0, where E is the mean of the field on the two sides, Ω is the whole solid angle
//! and κ = (ε_front − ε_back) / (ε_front + ε_back).

use std::ops::Range;

use glam::DVec3;

use super::domain::{Domain, Plane};
use super::element::{NodeCache, Target};
use super::panel::{Panel, SurfaceNode};
use super::piece::Piece;

pub(super) struct Collocation<'a> {
    pub domain: &'a Domain,
    pub pieces: &'a [Piece],
    /// Each row's node and piece. A piece has as many rows as columns, and they have the same numbers.
    pub nodes: Vec<(SurfaceNode, usize)>,
    /// About each piece's area.
    pub areas: Vec<f64>,
    /// To which entries are integrated.
    pub digits: f64,
    /// Each piece's first unknown, and then the number of them all.
    firsts: Vec<usize>,
    ground: Option<Plane>,
}

impl<'a> Collocation<'a> {
    pub fn new(domain: &'a Domain, pieces: &'a [Piece], digits: f64) -> Self {
        let (mut nodes, mut firsts) = (Vec::new(), vec![0]);
        for (index, piece) in pieces.iter().enumerate() {
            nodes.extend(piece.collocation_nodes().map(|node| (node, index)));
            firsts.push(nodes.len());
        }
        let areas = pieces.iter().map(|piece| piece.basis.charge()).collect();
        Self { domain, pieces, nodes, areas, digits, firsts, ground: domain.local_ground() }
    }

    pub fn unknowns_of(&self, pieces: Range<usize>) -> Range<usize> {
        self.firsts[pieces.start]..self.firsts[pieces.end]
    }

    pub fn piece_of(&self, unknown: usize) -> usize {
        self.nodes[unknown].1
    }

    /// The permittivities in front of a panel and behind it.
    pub fn permittivities(&self, panel: &Panel) -> [f64; 2] {
        [panel.front, panel.back].map(|material| self.domain.permittivity(material))
    }

    /// κ, or `None` on metal.
    pub fn contrast(&self, panel: &Panel) -> Option<f64> {
        let [front, back] = self.permittivities(panel);
        panel.conductor().is_none().then(|| (front - back) / (front + back))
    }

    /// Writes a row's entries for one piece, and may overwrite seven more. `cache` is that piece's.
    pub fn write(&self, row: usize, piece: usize, cache: &mut NodeCache, out: &mut [f64]) {
        let (node, own) = &self.nodes[row];
        let contrast = self.contrast(self.pieces[*own].panel());
        self.write_kernel(row, contrast.map(|contrast| node.normal * contrast), piece, cache, out);
        if contrast.is_some() && *own == piece {
            let piece = &self.pieces[piece];
            let jump =
                self.domain.solid_angle() / 2.0 * piece.basis.density.at(node.uv) / node.jacobian;
            out.iter_mut()
                .zip(piece.legendre(node.uv))
                .for_each(|(entry, value)| *entry += jump * value);
        }
    }

    pub fn write_all(&self, row: usize, pieces: Range<usize>, out: &mut [f64]) {
        let first = self.firsts[pieces.start];
        for piece in pieces {
            let rest = &mut out[self.firsts[piece] - first..];
            self.write(row, piece, &mut NodeCache::default(), rest);
        }
    }

    /// Writes what each of a piece's basis functions gives at a row's node, with its image: the mean
    /// field along a vector, or else the potential.
    pub fn write_kernel(
        &self,
        row: usize,
        along: Option<DVec3>,
        piece: usize,
        cache: &mut NodeCache,
        out: &mut [f64],
    ) {
        let ((node, own), Piece { basis, order, .. }) = (&self.nodes[row], &self.pieces[piece]);
        let mut moments = [[0.0; 8]; 8];
        let moments = &mut moments[..order[1]];
        let on_panel = (*own == piece).then_some(node.uv);
        basis.add_moments(
            Target { at: node.at, along, on_panel },
            self.digits,
            1.0,
            cache,
            moments,
        );
        if let Some(ground) = &self.ground {
            let along = along.map(|along| along.reflect(ground.normal));
            let image = Target { at: ground.mirrored(node.at), along, on_panel: None };
            basis.add_moments(image, self.digits, -1.0, cache, moments);
        }
        // A copy of fixed length is much the quicker, and the next overwrites its excess.
        for (k, moments) in moments.iter().enumerate() {
            let rest = &mut out[k * order[0]..];
            match rest.first_chunk_mut() {
                Some(whole) => *whole = *moments,
                None => rest[..order[0]].copy_from_slice(&moments[..order[0]]),
            }
        }
    }
}
