//! How many meridians the lines lie on.
//!
//! Multiples of four read best: they hold two mirrors at right angles, and from a corner none is seen
//! edge on.

/// As many as share `count` lines equally, or else the usual number.
pub(super) fn meridians_for(count: usize) -> usize {
    let choices: &[usize] = match count {
        ..72 => &[4, 5, 6],
        72..200 => &[8, 4, 10, 6],
        _ => &[12, 8, 16, 10],
    };
    choices.iter().copied().find(|&choice| count.is_multiple_of(choice)).unwrap_or(choices[0])
}

/// As many as leave at least six lines on each.
pub(super) fn meridians_round_ring(count: usize) -> usize {
    let fits = |choice: &usize| count.is_multiple_of(*choice) && count >= 6 * choice;
    [12, 16].into_iter().find(fits).unwrap_or_else(|| meridians_for(count))
}

/// For a fan among four or more sources. Twice an odd number leaves out the mirror at right angles to
/// the first meridian, in which lines from like charges would meet head on.
pub(super) fn meridians_among_many(count: usize) -> usize {
    let choices = if count < 120 { [6, 10] } else { [10, 6] };
    let fits = |choice: &usize| count.is_multiple_of(*choice) && count >= 2 * choice;
    choices.into_iter().find(fits).unwrap_or_else(|| meridians_for(count))
}

/// For every emitter of a picture with a background field and so many `lines`, which then line up.
pub(super) fn shared_meridians(lines: f64) -> usize {
    match lines {
        ..110.0 => 4,
        110.0..260.0 => 8,
        _ => 12,
    }
}
