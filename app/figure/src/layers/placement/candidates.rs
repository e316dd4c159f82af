//! The places that are tried for a float. Each is its middle, and the better ones come first.

use std::f32::consts::PI;

use glam::Vec2;

use crate::canvas::Placing;
use crate::layers::context::MARGIN;

/// The space between cards, in points.
pub const GAP: f32 = 8.0;

/// For a box of this half size that was drawn about `middle`, with its anchor on the canvas.
pub fn for_label(placing: Placing, anchor: Vec2, middle: Vec2, half: Vec2, em: f32) -> Vec<Vec2> {
    // As near to a disc as the box can be in that direction.
    let beside = |direction: Vec2, radius: f32| {
        let on_box = direction * (half / direction.abs()).min_element();
        on_box.lerp(direction * direction.abs().dot(half), 0.5) + direction * radius
    };
    let rings = |turns: &[i8], gaps: &[f32], radius: f32, towards: Vec2| {
        let ring = |gap: f32| {
            let way =
                move |&turn: &i8| Vec2::from_angle(f32::from(turn) * PI / 8.0).rotate(towards);
            turns.iter().map(way).map(move |way| anchor + beside(way, radius + gap * em))
        };
        gaps.iter().copied().flat_map(ring).collect()
    };
    match placing {
        Placing::Beside { radius, towards } => rings(
            &[0, 8, -4, 4, -2, 2, -6, 6, -1, 1, -3, 3, -5, 5, -7, 7],
            &[0.1, 0.55, 1.1, 1.7, 2.3, 4.5, 8.0, 12.0],
            radius,
            towards,
        ),
        Placing::Beyond(towards) => {
            rings(&[0, -1, 1, -2, 2, -3, 3], &[0.1, 0.55, 1.1], 0.0, towards)
        }
        Placing::OnBody => {
            let ways = [Vec2::X, Vec2::NEG_X, Vec2::Y, Vec2::NEG_Y];
            let ring = |ems: f32| ways.map(|way| middle + way * ems * em);
            [middle].into_iter().chain([0.4, 0.8, 1.2].into_iter().flat_map(ring)).collect()
        }
        Placing::Along { towards, reach } => {
            let side = |way: Vec2| {
                let clear = way * (way.abs().dot(half) + 0.12 * em);
                [0.0, 0.25, -0.25, 0.5, -0.5, 0.75, -0.75, 1.0, -1.0]
                    .map(|part| anchor + clear + way.perp() * part * reach)
            };
            [side(towards), side(-towards)].concat()
        }
        Placing::Sliding(along) => {
            [0.0, 0.4, -0.4, 0.8, -0.8, 1.2, -1.2].map(|ems| middle + along * ems * em).into()
        }
        Placing::Pinned
        | Placing::BetweenLines(_)
        | Placing::Footer
        | Placing::Legend
        | Placing::Card => vec![middle],
    }
}

/// Places against the edges of the canvas, and against the boxes that are there already.
pub fn for_panel(canvas: Vec2, half: Vec2, others: &[[Vec2; 2]]) -> Vec<Vec2> {
    let (low, high) = (half + MARGIN, (canvas - half - MARGIN).max(half + MARGIN));
    let stops = |axis: usize| {
        let beside = others
            .iter()
            .flat_map(|[min, max]| [min[axis] - GAP - half[axis], max[axis] + GAP + half[axis]]);
        let even = [0.0, 0.25, 0.5, 0.75, 1.0].map(|t| low[axis] + (high[axis] - low[axis]) * t);
        let mut stops: Vec<f32> =
            beside.filter(|at| (low[axis]..high[axis]).contains(at)).chain(even).collect();
        stops.sort_by(f32::total_cmp);
        stops.dedup_by(|a, b| (*a - *b).abs() < 1.0);
        stops
    };
    let (xs, ys) = (stops(0), stops(1));
    let column = |x| ys.iter().map(move |&y| Vec2::new(x, y));
    let row = |y| xs.iter().rev().map(move |&x| Vec2::new(x, y));
    column(high.x).chain(row(low.y)).chain(row(high.y)).chain(column(low.x)).collect()
}
