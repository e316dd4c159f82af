//! Which point charge of one step becomes which of the next.

use std::collections::BTreeMap;

use compute::scene::{Charge, SourceId};

use super::pairing::{in_between, matches, renaming};
use crate::document::Document;

/// With more charges than this, they are matched by their order alone: searching is quadratic.
const MAX_SEARCHED: usize = 500;

/// Each charge before and after. A charge continues one in the same place, or else one with the
/// same label, or else one of the same size, or else one with its number and sign.
pub fn paired(
    from: &Document,
    to: &Document,
    renamed: &mut BTreeMap<SourceId, SourceId>,
) -> Vec<[Charge; 2]> {
    let (old, new) = (&from.scene.charges, &to.scene.charges);
    if old == new {
        return Vec::new();
    }
    let matches = if old.len().max(new.len()) <= MAX_SEARCHED {
        let criteria: [&dyn Fn(usize, usize) -> bool; 4] = [
            &|i, j| old[i].at == new[j].at,
            &|i, j| from.labels.get(i).is_some() && from.labels.get(i) == to.labels.get(j),
            &|i, j| old[i].q == new[j].q,
            &|i, j| i == j && old[i].q * new[j].q > 0.0,
        ];
        matches(old.len(), new.len(), &criteria)
    } else {
        let continues = |&k: &usize| {
            old.len() == new.len() || old.get(k).is_some_and(|old| old.at == new[k].at)
        };
        (0..new.len()).map(|k| Some(k).filter(continues)).collect()
    };
    let pairs = in_between(old.len(), matches);
    renamed.extend(renaming(&pairs, "charge"));
    let ends = pairs.into_iter().filter_map(|[i, j]| {
        let (before, after) = (i.map(|i| old[i]), j.map(|j| new[j]));
        let absent = Charge { q: 0.0, ..before.or(after)? };
        Some([before.unwrap_or(absent), after.unwrap_or(absent)])
    });
    ends.collect()
}
