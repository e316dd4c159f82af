//! Values with a discretisation error.

/// A value, and the likely size of its discretisation error.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Estimate {
    /// The result of the last pass of the solve.
    pub value: f64,
    /// The likely absolute error, in the value's unit. It is zero for a value that was given, and
    /// infinite while only a preview is known.
    pub error: f64,
}

impl Estimate {
    /// A value with no error.
    pub fn exact(value: f64) -> Self {
        Self { value, error: 0.0 }
    }

    /// The value and its error times a factor, as for a change of unit.
    pub fn scaled(self, factor: f64) -> Self {
        Self { value: self.value * factor, error: self.error * factor.abs() }
    }
}
