//! The error on a piece, from how its Legendre coefficients fall.
//!
//! A density that a piece resolves has coefficients that fall geometrically, so the last of them measure
//! what is left out.

use super::legendre;
use super::piece::Piece;

/// The last coefficients along one parameter.
#[derive(Clone, Copy, Default)]
pub(super) struct Tail {
    pub error: f64,
    /// The factor by which they fall with each degree.
    pub decay: f64,
}

impl Tail {
    /// Every other degree may vanish by symmetry, so they are taken in pairs. The more slowly they fall,
    /// the more is left out for a given last one.
    pub fn of(spectrum: &[f64]) -> Self {
        let (earlier, before, last) = match *spectrum {
            [.., a, b, before, last] => (a.hypot(b), before, last),
            [mean, before, last] => (3.0 * mean, before, last),
            [mean, last] => return Self { error: last, decay: mean / last },
            // A constant says nothing of its error.
            _ => return Self { error: 0.05 * spectrum.iter().sum::<f64>(), decay: 3.0 },
        };
        let decay = (earlier / before.hypot(last).max(f64::MIN_POSITIVE)).sqrt().clamp(1.3, 6.0);
        Self { error: last.max(before / decay) * (3.0 / decay).max(0.7), decay }
    }
}

/// The root mean square of the terms of each degree along each parameter, away from any edge.
pub(super) fn spectra(piece: &Piece, coefficients: &[f64]) -> [[f64; 8]; 2] {
    let stride = [1, piece.order[0]];
    [0, 1].map(|axis| {
        let (other, mut squares, mut whole) = (1 - axis, [0.0; 8], 0.0);
        // What the faces trade oscillates along their edge.
        let is_across = piece.is_at_edge(2 * axis) || piece.is_at_edge(2 * axis + 1);
        let degrees = piece.order[other].min(if is_across { 2 } else { 8 });
        for &[at, weight] in legendre::gauss(piece.order[other]) {
            let (values, weight) =
                (legendre::values(at), weight * piece.off_edge(other, at).powi(2));
            for (degree, square) in squares[..piece.order[axis]].iter_mut().enumerate() {
                let term =
                    |k: usize| coefficients[degree * stride[axis] + k * stride[other]] * values[k];
                *square +=
                    weight * (0..degrees).map(term).sum::<f64>().powi(2) / (2 * degree + 1) as f64;
            }
            whole += weight;
        }
        squares.map(|square| (square / whole).sqrt())
    })
}
