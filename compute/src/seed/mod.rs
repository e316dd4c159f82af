//! Where lines start.

use glam::DVec3;

use crate::lines::End;

/// The start of one traced line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Seed {
    pub at: DVec3,
    /// What the line touches at this end.
    pub origin: End,
    pub heading: Heading,
}

/// Which way a line is traced. It is always stored running along the field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Heading {
    Along,
    Against,
    /// Against the field, and dropped unless it comes from infinity: its source draws it otherwise.
    AgainstIfFromInfinity,
    /// Along the field, and dropped unless it goes to infinity: its sink draws it otherwise.
    AlongIfToInfinity,
}

impl Seed {
    /// A point that the user gave, from which a line runs along the field.
    pub fn given(at: DVec3) -> Self {
        Self { at, origin: End::Seed, heading: Heading::Along }
    }
}

impl Heading {
    pub fn is_against(self) -> bool {
        matches!(self, Self::Against | Self::AgainstIfFromInfinity)
    }
}
