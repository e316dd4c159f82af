//! Which item of one list becomes which of another.

use compute::scene::SourceId;

use crate::motion::source_in;

/// For each of `new` items, the one of `old` that it continues, by the first of `criteria` to find one.
pub fn matches(
    old: usize,
    new: usize,
    criteria: &[&dyn Fn(usize, usize) -> bool],
) -> Vec<Option<usize>> {
    let (mut matches, mut free) = (vec![None; new], vec![true; old]);
    for is_match in criteria {
        for (j, matched) in matches.iter_mut().enumerate().filter(|(_, found)| found.is_none()) {
            *matched = (0..old).find(|&i| free[i] && is_match(i, j));
            if let Some(i) = *matched {
                free[i] = false;
            }
        }
    }
    matches
}

/// The indices, before and after, of each item in between: the matched and the new, then the rest.
pub fn in_between(old: usize, matches: Vec<Option<usize>>) -> Vec<[Option<usize>; 2]> {
    let mut is_kept = vec![false; old];
    matches.iter().flatten().for_each(|&i| is_kept[i] = true);
    let leaving = (0..old).filter(|&i| !is_kept[i]).map(|i| [Some(i), None]);
    (0..).zip(matches).map(|(j, i)| [i, Some(j)]).chain(leaving).collect()
}

/// The sources of a scene file's `list` whose numbers change.
pub fn renaming(
    pairs: &[[Option<usize>; 2]],
    list: &str,
) -> impl Iterator<Item = (SourceId, SourceId)> {
    let moves = (0..)
        .zip(pairs)
        .filter_map(move |(now, [old, _])| source_in(list, (*old)?).zip(source_in(list, now)));
    moves.filter(|(old, now)| old != now)
}
