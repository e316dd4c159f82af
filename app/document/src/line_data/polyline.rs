//! Flattens cubic lines into polylines, for formats that have no curves.

use compute::lines::Span;
use glam::DVec3;

use super::region::Region;
use super::spool::SpooledLine;

/// In radians: about two degrees, which shows no visible corner.
const TURN_PER_SEGMENT: f32 = 0.04;

impl SpooledLine<'_> {
    pub fn polyline(&self) -> impl Iterator<Item = DVec3> {
        let later = self.spans().flat_map(|span| {
            let count = segment_count(&span);
            (1..=count).map(move |segment| span.at(segment as f32 / count as f32))
        });
        [self.first_point()].into_iter().chain(later.map(|at| self.frame.scene_from_local(at)))
    }

    /// The parts of its polyline that lie in a region, or with none the whole.
    pub fn parts(&self, region: Option<Region>) -> Vec<Vec<DVec3>> {
        let whole: Vec<DVec3> = self.polyline().collect();
        match region {
            Some(region) => region.parts(&whole),
            None => vec![whole],
        }
    }

    fn spans(&self) -> impl Iterator<Item = Span> {
        self.knots.windows(2).map(|pair| Span::between(pair[0], pair[1]))
    }
}

/// A cubic turns no further than its control polygon does.
pub(super) fn segment_count(&Span([a, b, c, d]): &Span) -> u32 {
    let [first, middle, last] = [b - a, c - b, d - c].map(|leg| leg.normalize_or_zero());
    let turn = first.distance(middle) + middle.distance(last);
    ((turn / TURN_PER_SEGMENT).ceil() as u32).max(1)
}
