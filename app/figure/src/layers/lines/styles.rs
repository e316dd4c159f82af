//! Finds the single lines that the author has emphasised, dashed or hidden.

use compute::lines::{Batch, Line};
use document::Document;
use document::annotations::LineLook;
use glam::{DVec3, Vec2};

use super::streamline;
use crate::canvas::View;

/// Only the first lines can be styled. The window keeps no more, and none could be told apart.
const MAX_LINES: usize = 4096;
const STEPS_IN_SPAN: u8 = 8;

/// Each styled line by its seed, which the two halves of a pinned line share.
pub struct StyledLines(Vec<(DVec3, LineLook)>);

impl StyledLines {
    pub fn new(document: &Document, batches: &[Batch]) -> Self {
        let styles = document.annotations.line_styles.iter().filter_map(|style| {
            let near = document.scene.place(style.near);
            Some((nearest(batches, |at| Some(at - near))?.0, style.look))
        });
        Self(styles.collect())
    }

    pub fn look(&self, line: &Line) -> Option<LineLook> {
        self.0.iter().rfind(|(seed, _)| *seed == line.seed.at).map(|(_, look)| *look)
    }

    pub fn is_hidden(&self, line: &Line) -> bool {
        self.look(line) == Some(LineLook::Hidden)
    }
}

/// The point of any line that is seen nearest to a point of the canvas.
pub fn line_point_near(view: &View, batches: &[Batch], at: Vec2) -> Option<DVec3> {
    let offset = |point| Some((view.project(point)?.at - at).as_dvec2().extend(0.0));
    nearest(batches, offset).map(|(_, point)| point)
}

/// The seed of the line on which `offset` is shortest, and the point where it is.
fn nearest(batches: &[Batch], offset: impl Fn(DVec3) -> Option<DVec3>) -> Option<(DVec3, DVec3)> {
    let mut best = (f64::INFINITY, None);
    for (frame, line) in streamline::in_order(batches).take(MAX_LINES) {
        for span in streamline::spans(frame, &line) {
            let [Some(a), Some(b), Some(c), Some(d)] = span.map(&offset) else { continue };
            let (min, max) = (a.min(b).min(c.min(d)), a.max(b).max(c.max(d)));
            if min.max(-max).max(DVec3::ZERO).length() >= best.0 {
                continue;
            }
            let fraction = |step: u8| f64::from(step) / f64::from(STEPS_IN_SPAN);
            for step in 0..STEPS_IN_SPAN {
                let [from, to] =
                    [step, step + 1].map(|it| streamline::point_on([a, b, c, d], fraction(it)));
                let t = (from.dot(from - to) / from.distance_squared(to)).clamp(0.0, 1.0);
                if from.lerp(to, t).length() < best.0 {
                    let point = streamline::point_on(span, fraction(step) + t * fraction(1));
                    best = (from.lerp(to, t).length(), Some((line.seed.at, point)));
                }
            }
        }
    }
    best.1
}
