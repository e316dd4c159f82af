//! Where the author has put labels, cards and legends.

use std::collections::BTreeMap;

use glam::DVec2;
use serde::{Deserialize, Serialize};

/// Places by name, such as "charge 2 label" or "map legend". What has none is placed automatically.
///
/// A label's place is the offset of its middle from its object, in ems, or for a body in the scene's
/// unit. That of a card or a legend is in fractions of the room that the picture leaves it, from the
/// bottom left. All have y up.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Moved(pub BTreeMap<String, DVec2>);

/// The object that a label or a card belongs to: its kind's key in a scene file, and its index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Owner<'a>(pub &'a str, pub usize);

impl<'a> Owner<'a> {
    /// The name of one of its parts.
    pub fn name(self, part: &str) -> String {
        format!("{} {} {part}", self.0, self.1 + 1)
    }

    /// The inverse of [`Self::name`].
    pub fn of(name: &'a str) -> Option<(Self, &'a str)> {
        let (kind, rest) = name.split_once(' ')?;
        let (number, part) = rest.split_once(' ')?;
        Some((Self(kind, number.parse::<usize>().ok()?.checked_sub(1)?), part))
    }
}

impl Moved {
    /// Follows the removal of the objects of one kind in `removed`, which is sorted.
    pub(crate) fn renumber(&mut self, kind: &str, removed: &[usize]) {
        let renamed = |(name, place): (String, DVec2)| match Owner::of(&name) {
            Some((Owner(own, index), part)) if own == kind => {
                Some((Owner(kind, index - removed.binary_search(&index).err()?).name(part), place))
            }
            _ => Some((name, place)),
        };
        self.0 = std::mem::take(&mut self.0).into_iter().filter_map(renamed).collect();
    }

    /// Gives `copy` the places that `original` has in `from`.
    pub(crate) fn copy(&mut self, from: &Self, original: Owner, copy: Owner) {
        for (name, &place) in &from.0 {
            let own = Owner::of(name).filter(|(owner, part)| *owner == original && *part != "card");
            self.0.extend(own.map(|(_, part)| (copy.name(part), place)));
        }
    }
}
