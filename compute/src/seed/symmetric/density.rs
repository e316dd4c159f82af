//! The nearest density of lines at which whole counts allow a scene's symmetry.

use crate::seed::counts::keeps_total;

/// How many counts above and below its own are tried for each share.
const REACH: f64 = 8.0;
/// To avoid nulls, the density moves to one of this many values and by at most this factor.
const TRIES: usize = 24;
const MAX_FACTOR: f64 = 1.35;
/// It moves by more than this factor only if there would be no lines at all. Otherwise a faint
/// charge at the centre gets a line or two too many or too few.
const MAX_MOVE: f64 = 2.0;
/// A new density leaves each source's quota this near a whole count, so that no tie decides it.
const MAX_ROUNDING: f64 = 0.45;

/// Flux that must be drawn as a whole number of symmetric sets of lines.
#[derive(Clone, Copy)]
pub(super) struct Share {
    /// The number of sets at a density of 1.
    pub charge: f64,
    /// The lines in one set.
    pub lines: usize,
    /// How many of those are on any one source.
    pub period: usize,
}

/// A density and each share's count of sets. `misses_nulls` says which are preferred, though a
/// density that `is_given` moves only if its counts forbid the symmetry.
pub(super) fn nearest(
    shares: &[Share],
    wanted: f64,
    is_given: bool,
    misses_nulls: impl Fn(f64, &[usize]) -> bool,
) -> (f64, Vec<usize>) {
    let counts = |density: f64| -> Vec<usize> {
        shares.iter().map(|share| (share.charge * density).round() as usize).collect()
    };
    let is_preferred = |density: &f64| misses_nulls(*density, &counts(*density));
    if allows(shares, wanted, 0.5) && (is_given || is_preferred(&wanted)) {
        return (wanted, counts(wanted));
    }
    let exact_for = |share: &Share| {
        let (own, charge) = ((share.charge * wanted).round(), share.charge);
        ((own - REACH).max(1.0) as usize..=(own + REACH) as usize).map(move |n| n as f64 / charge)
    };
    let factor = |density: f64| (density / wanted).max(wanted / density);
    let mut candidates: Vec<f64> = shares.iter().flat_map(exact_for).chain([wanted]).collect();
    candidates.sort_by(|a, b| factor(*a).total_cmp(&factor(*b)));
    candidates.dedup();
    let mut allowed =
        candidates.into_iter().filter(|&density| allows(shares, density, MAX_ROUNDING)).peekable();
    let is_empty = counts(wanted).iter().all(|count| *count == 0);
    let nearest = allowed.peek().copied().filter(|&it| is_empty || factor(it) <= MAX_MOVE);
    let mut near = allowed.take(TRIES).take_while(|&density| factor(density) <= MAX_FACTOR);
    let density = near.find(is_preferred).or(nearest).unwrap_or(wanted);
    (density, counts(density))
}

/// Whether plain rounding keeps each source's own count, and the total.
fn allows(shares: &[Share], density: f64, max_rounding: f64) -> bool {
    let (mut rounded, mut total) = (0.0, 0.0);
    for share in shares {
        let quota = share.charge * density;
        if (quota - quota.round()).abs() * share.period as f64 > max_rounding {
            return false;
        }
        rounded += quota.round() * share.lines as f64;
        total += quota * share.lines as f64;
    }
    keeps_total(rounded, total)
}
