//! Moves the signs of surface charge into the gaps between lines, since a line through − makes a +.

use glam::Vec2;

/// In points: how far a sign may go each way, the step of the search, and the space that it wants
/// round its arms.
const REACH: f32 = 8.0;
const STEP: f32 = 0.5;
const SPACE: f32 = 2.0;
/// The space that a move must gain for each point of its length.
const WORTH: f32 = 0.12;

#[derive(Default)]
pub struct Gaps {
    pub segments: Vec<[Vec2; 2]>,
    taken: Vec<Vec2>,
}

impl Gaps {
    /// The place for a sign with arms of this length, near `at` on the row that runs `along`.
    pub fn take(&mut self, at: Vec2, along: Vec2, arm: f32) -> Vec2 {
        let (wanted, reach) = (arm + SPACE, REACH + 2.0 * arm + SPACE);
        let is_near = |[a, b]: &&[Vec2; 2]| at.clamp(a.min(*b), a.max(*b)).distance(at) < reach;
        let lines = Vec::from_iter(self.segments.iter().filter(is_near));
        let signs = Vec::from_iter(self.taken.iter().filter(|it| it.distance(at) < reach));
        let cost = |by: f32| {
            let at = at + along * by;
            let to_line = lines.iter().map(|ends| distance(at, ends)).fold(wanted, f32::min);
            let to_sign = signs.iter().map(|it| it.distance(at) - arm).fold(wanted, f32::min);
            WORTH * by.abs() - to_line - 3.0 * to_sign
        };
        let steps = (REACH / STEP) as i16;
        let moves = (-steps..=steps).map(|k| f32::from(k) * STEP).map(|by| (cost(by), by));
        let place = at + along * moves.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0.0, |it| it.1);
        self.taken.push(place);
        place
    }
}

fn distance(at: Vec2, &[from, to]: &[Vec2; 2]) -> f32 {
    let fraction = (at - from).dot(to - from) / from.distance_squared(to).max(1e-9);
    at.distance(from.lerp(to, fraction.clamp(0.0, 1.0)))
}

#[test]
fn signs_leave_lines_and_keep_apart() {
    let upright = |k: i16| [-50.0, 50.0].map(|y| Vec2::new(12.0 * f32::from(k), y));
    let mut gaps = Gaps { segments: (-9..9).map(upright).collect(), ..Gaps::default() };
    let places = [0.0, 13.0, 30.0].map(|x| gaps.take(Vec2::X * x, Vec2::X, 3.0).x);
    assert!(places.iter().all(|x| (x.rem_euclid(12.0) - 6.0).abs() <= 1.0), "{places:?}");
    assert!(places[1] - places[0] > 8.0 && places[2] == 30.0, "{places:?}");
}
