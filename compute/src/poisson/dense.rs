//! Gauss-Jordan elimination without pivoting, for small dense systems.

/// Solves a system that is positive definite or nearly so, given as rows with the right-hand side
/// last. An unknown that the earlier ones make redundant is left at zero.
pub(crate) fn solve_dense(mut rows: Vec<Vec<f64>>) -> Vec<f64> {
    let count = rows.len();
    let min_pivots: Vec<f64> = (0..count).map(|k| 1e-12 * rows[k][k].abs()).collect();
    let mut is_used = vec![false; count];
    for k in 0..count {
        let pivot = rows[k].clone();
        is_used[k] = pivot[k].abs() > min_pivots[k];
        for (_, row) in rows.iter_mut().enumerate().filter(|(other, _)| *other != k && is_used[k]) {
            let factor = row[k] / pivot[k];
            row.iter_mut().zip(&pivot).for_each(|(value, pivot)| *value -= factor * pivot);
        }
    }
    (0..count).map(|k| if is_used[k] { rows[k][count] / rows[k][k] } else { 0.0 }).collect()
}
