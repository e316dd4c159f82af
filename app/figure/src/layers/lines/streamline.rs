//! Projects field lines onto the canvas as Béziers, clipping them by recursive subdivision.

use compute::lines::{Batch, End, Line, split_bezier};
use compute::scene::{Frame, Scene, SourceId};
use glam::{DVec3, Vec2};

use crate::canvas::{Cubic, Path, Segment, View};

/// Spans extend at most this far past the canvas, so that files stay small and f32 stays exact.
const OVERHANG: f32 = 300.0;
/// The depth that one span may cover, in half spans of the view: small enough for a cubic to
/// follow it in perspective.
const MAX_SPAN_DEPTH: f32 = 0.12;
const MAX_SUBDIVISIONS: u32 = 40;

/// A cubic in the scene and on the canvas.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ProjectedSpan {
    pub span: [DVec3; 4],
    pub curve: Cubic,
}

impl ProjectedSpan {
    pub(crate) fn scene_point(&self, t: f64) -> DVec3 {
        point_on(self.span, t)
    }
}

pub(crate) fn point_on([a, b, c, d]: [DVec3; 4], t: f64) -> DVec3 {
    let (ab, bc, cd) = (a.lerp(b, t), b.lerp(c, t), c.lerp(d, t));
    ab.lerp(bc, t).lerp(bc.lerp(cd, t), t)
}

/// The lines in seed order, however their batches arrived.
pub(crate) fn in_order(batches: &[Batch]) -> impl Iterator<Item = (Frame, Line<'_>)> {
    let mut ordered: Vec<&Batch> = batches.iter().collect();
    ordered.sort_by_key(|batch| batch.range().start);
    ordered.into_iter().flat_map(|batch| batch.lines().map(|line| (batch.frame, line)))
}

/// The number of seeds that the batches cover, which sets the width of their lines.
pub fn line_count(batches: &[Batch]) -> usize {
    batches.iter().map(|batch| batch.range().len()).sum()
}

/// Unbroken runs of spans, along the field.
pub(crate) fn visible_runs(view: &View, frame: Frame, line: &Line) -> Vec<Vec<ProjectedSpan>> {
    visible(view, spans(frame, line))
}

/// As [`visible_runs`], with the line's [`connector`].
pub(crate) fn connected_runs(
    view: &View,
    scene: &Scene,
    frame: Frame,
    line: &Line,
) -> Vec<Vec<ProjectedSpan>> {
    visible(view, connected_spans(scene, frame, line))
}

/// A line's spans and its [`connector`], along the field.
pub(crate) fn connected_spans(
    scene: &Scene,
    frame: Frame,
    line: &Line,
) -> impl Iterator<Item = [DVec3; 4]> {
    let (connector, against) = (connector(scene, line), line.seed.heading.is_against());
    let (before, after) = if against { (None, connector) } else { (connector, None) };
    before.into_iter().chain(spans(frame, line)).chain(after)
}

/// The straight span, along the field, from a charge, rod or plate to a line that was seeded beside it.
pub(crate) fn connector(scene: &Scene, line: &Line) -> Option<[DVec3; 4]> {
    let seed = line.seed.at;
    let centre = match line.seed.origin {
        End::Source(charge @ SourceId::Charge(_)) => scene.source(charge)?.at,
        End::Source(SourceId::Shape(k)) => {
            let shape = scene.shapes.get(k as usize)?.in_model(scene.model);
            let (basis, half) = (shape.basis(), shape.form.half_size());
            let nearest = (basis.transpose() * (seed - shape.at)).clamp(-half, half);
            (!shape.form.is_round()).then(|| shape.at + basis * nearest)?
        }
        _ => return None,
    };
    let (from, to) = if line.seed.heading.is_against() { (seed, centre) } else { (centre, seed) };
    Some([0.0, 1.0, 2.0, 3.0].map(|thirds| from.lerp(to, thirds / 3.0)))
}

pub(crate) fn spans(frame: Frame, line: &Line) -> impl Iterator<Item = [DVec3; 4]> {
    line.spans().map(move |span| span.0.map(|at| frame.scene_from_local(at)))
}

pub(crate) fn visible(
    view: &View,
    spans: impl IntoIterator<Item = [DVec3; 4]>,
) -> Vec<Vec<ProjectedSpan>> {
    let mut runs = vec![Vec::new()];
    spans.into_iter().for_each(|span| subdivide(view, span, 0, &mut runs));
    runs.retain(|run| !run.is_empty());
    runs
}

/// All that is seen of a line, as one path.
pub fn path(view: &View, frame: Frame, line: &Line) -> Path {
    let runs = visible_runs(view, frame, line);
    let paths = runs.iter().map(|run| joined(run.iter().map(|piece| piece.curve)));
    paths.fold(Path::default(), Path::and)
}

/// One run through curves that follow each other.
pub(crate) fn joined(curves: impl IntoIterator<Item = Cubic>) -> Path {
    let mut curves = curves.into_iter().peekable();
    let start = curves.peek().map(|first| Segment::Move(first.0[0]));
    let rest = curves.map(|Cubic([_, a, b, to])| Segment::Cubic(a, b, to));
    Path(start.into_iter().chain(rest).collect())
}

fn subdivide(view: &View, span: [DVec3; 4], level: u32, runs: &mut Vec<Vec<ProjectedSpan>>) {
    let screen = span.map(|at| view.project(at));
    let halve = if let [Some(a), Some(b), Some(c), Some(d)] = screen {
        let (low, high) = (a.at.min(b.at).min(c.at.min(d.at)), a.at.max(b.at).max(c.at.max(d.at)));
        let on_canvas = high.cmpge(Vec2::splat(-8.0)).all() && low.cmple(view.size + 8.0).all();
        // Far behind the scene nothing changes quickly, and spans may grow with their distance.
        let deep = [b, c, d]
            .iter()
            .any(|other| (other.depth - a.depth).abs() > MAX_SPAN_DEPTH * a.depth.max(1.0));
        let is_near_canvas = view.contains(low, OVERHANG) && view.contains(high, OVERHANG);
        if on_canvas && is_near_canvas && !(deep && view.is_orbit()) {
            // Weighted so that the ends keep their true speeds under perspective.
            let first = a.at.lerp(b.at, a.magnification / b.magnification);
            let second = d.at.lerp(c.at, d.magnification / c.magnification);
            let piece = ProjectedSpan { span, curve: Cubic([a.at, first, second, d.at]) };
            runs.last_mut().into_iter().for_each(|run| run.push(piece));
            return;
        }
        on_canvas && level < MAX_SUBDIVISIONS
    } else {
        screen.iter().any(Option::is_some) && level < 8
    };
    if halve {
        split_bezier(span).into_iter().for_each(|half| subdivide(view, half, level + 1, runs));
    } else if runs.last().is_some_and(|run| !run.is_empty()) {
        runs.push(Vec::new());
    }
}
