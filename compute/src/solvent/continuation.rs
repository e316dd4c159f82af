//! Continues a function linearly past a surface, so that a spline through it is smooth up to there.

use crate::poisson::{HugeVec, Size};

/// Fills in so many layers of the values that are NaN, where they are `wanted`, and makes the rest
/// zero. The second array is scratch, of the same length.
pub(super) fn extend(
    [mut known, mut next]: [HugeVec<f32>; 2],
    size: Size,
    layers: usize,
    wanted: impl Fn(usize) -> bool + Sync,
) -> HugeVec<f32> {
    let strides = size.strides().map(|stride| [-(stride as isize), stride as isize]);
    for layer in 1..=layers {
        let (values, unknown) = (&*known, if layer < layers { f32::NAN } else { 0.0 });
        let continued = |node: usize| {
            let at = |by: isize| values.get(node.wrapping_add_signed(by)).filter(|it| !it.is_nan());
            let (mut sum, mut weight) = (0.0, 0.0);
            for &by in strides.as_flattened() {
                let Some(near) = at(by) else { continue };
                let (value, own) = at(2 * by).map_or((*near, 1e-3), |far| (2.0 * near - far, 1.0));
                (sum, weight) = (sum + own * value, weight + own);
            }
            if weight > 0.0 { sum / weight } else { unknown }
        };
        size.for_runs(&mut next, |first, run| {
            for (node, out) in (first..).zip(run) {
                *out = match values[node] {
                    value if !value.is_nan() => value,
                    _ if wanted(node) => continued(node),
                    _ => unknown,
                };
            }
        });
        std::mem::swap(&mut known, &mut next);
    }
    known
}
