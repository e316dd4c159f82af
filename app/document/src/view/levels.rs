//! The potentials that an author chooses for surfaces and contours.

use std::ops::Deref;

use serde::{Deserialize, Serialize};

const MAX_LEVELS: usize = 32;

/// Distinct potentials in volts, in rising order. They are held in place, so that layers can be copied.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<f64>", into = "Vec<f64>")]
pub struct Levels {
    volts: [f64; MAX_LEVELS],
    count: usize,
}

impl TryFrom<Vec<f64>> for Levels {
    type Error = String;

    fn try_from(mut volts: Vec<f64>) -> Result<Self, String> {
        if !volts.iter().all(|it| it.is_finite()) {
            return Err("every level must be a finite number of volts".into());
        }
        volts.sort_by(f64::total_cmp);
        volts.dedup();
        let mut levels = Self { count: volts.len(), ..Self::default() };
        let too_many =
            || format!("there are {} levels, and the limit is {MAX_LEVELS}", volts.len());
        levels.volts.get_mut(..volts.len()).ok_or_else(too_many)?.copy_from_slice(&volts);
        Ok(levels)
    }
}

impl From<Levels> for Vec<f64> {
    fn from(levels: Levels) -> Self {
        levels.to_vec()
    }
}

impl Deref for Levels {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        &self.volts[..self.count]
    }
}
