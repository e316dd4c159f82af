//! The terms of Gauss's law.

/// What one part of a scene adds to each side of the law, all in the scene's unit of charge.
#[derive(Clone, Copy, Default)]
pub(super) struct Terms {
    pub flux: f64,
    pub charge: f64,
    /// The sum of the charges' sizes, inside or not.
    pub gross: f64,
}

impl Terms {
    pub fn sum(parts: &[Self]) -> Self {
        let sum = |of: fn(&Self) -> f64| parts.iter().map(of).sum();
        Self { flux: sum(|it| it.flux), charge: sum(|it| it.charge), gross: sum(|it| it.gross) }
    }
}
