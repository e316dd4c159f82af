//! The error on a piece, from how its Legendre coefficients fall.
//!
//! A density that a piece resolves has coefficients that fall geometrically, so the last of them measure
//! what is left out.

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

/// The root mean square of the terms of each degree, along each parameter.
pub(super) fn spectra(piece: &Piece, coefficients: &[f64]) -> [[f64; 8]; 2] {
    let mut squares = [[0.0; 8]; 2];
    for (k, coefficient) in coefficients.iter().enumerate() {
        let (a, b) = (k % piece.order[0], k / piece.order[0]);
        let square = coefficient * coefficient / ((2 * a + 1) * (2 * b + 1)) as f64;
        squares[0][a] += square;
        squares[1][b] += square;
    }
    squares.map(|squares| squares.map(f64::sqrt))
}
