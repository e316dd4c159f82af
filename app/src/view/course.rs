//! The parts of a field line that fall on the canvas, as Béziers.

use compute::lines::{Batch, End, Line, halves};
use compute::scene::{Frame, Scene};
use glam::{DVec3, Vec2};

use super::{Cubic, Path, Segment, View};

/// Pieces reach at most this far past the canvas, so that files stay small and f32 stays exact.
const OVERHANG: f32 = 300.0;
/// The half spans of depth in one piece: few enough for it to have one fade and one place in order.
const DEEPEST_PIECE: f32 = 0.12;
const MOST_HALVINGS: u32 = 40;

/// A cubic in the scene and on the canvas.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    pub span: [DVec3; 4],
    pub curve: Cubic,
    /// That of its farther end.
    pub depth: f32,
    pub magnification: f32,
}

impl Piece {
    pub fn scene_point(&self, t: f64) -> DVec3 {
        let [a, b, c, d] = self.span;
        let (ab, bc, cd) = (a.lerp(b, t), b.lerp(c, t), c.lerp(d, t));
        ab.lerp(bc, t).lerp(bc.lerp(cd, t), t)
    }
}

/// The lines in seed order, however their batches arrived.
pub fn in_order(batches: &[Batch]) -> impl Iterator<Item = (Frame, Line<'_>)> {
    let mut ordered: Vec<&Batch> = batches.iter().collect();
    ordered.sort_by_key(|batch| batch.range().start);
    ordered.into_iter().flat_map(|batch| batch.lines().map(|line| (batch.frame, line)))
}

/// The number of seeds that the batches answer, which sets the weight of their lines.
pub fn count(batches: &[Batch]) -> usize {
    batches.iter().map(|batch| batch.range().len()).sum()
}

/// Unbroken runs of pieces, along the field.
pub fn stretches(view: &View, frame: Frame, line: &Line) -> Vec<Vec<Piece>> {
    visible(view, spans(frame, line))
}

/// As [`stretches`], with the line's [`root`].
pub(super) fn rooted_stretches(
    view: &View,
    scene: &Scene,
    frame: Frame,
    line: &Line,
) -> Vec<Vec<Piece>> {
    let (root, against) = (root(scene, line), line.seed.heading.is_against());
    let (before, after) = if against { (None, root) } else { (root, None) };
    visible(view, before.into_iter().chain(spans(frame, line)).chain(after))
}

/// The straight span, along the field, between a point charge and a line that was seeded beside it.
pub(super) fn root(scene: &Scene, line: &Line) -> Option<[DVec3; 4]> {
    let End::Charge(index) = line.seed.origin else { return None };
    let (centre, seed) = (scene.place(scene.charges.get(index as usize)?.at), line.seed.at);
    let (from, to) = if line.seed.heading.is_against() { (seed, centre) } else { (centre, seed) };
    Some([0.0, 1.0, 2.0, 3.0].map(|thirds| from.lerp(to, thirds / 3.0)))
}

fn spans(frame: Frame, line: &Line) -> impl Iterator<Item = [DVec3; 4]> {
    line.spans().map(move |span| span.0.map(|at| frame.scene_from_local(at)))
}

pub(super) fn visible(view: &View, spans: impl IntoIterator<Item = [DVec3; 4]>) -> Vec<Vec<Piece>> {
    let mut runs = vec![Vec::new()];
    spans.into_iter().for_each(|span| visit(view, span, 0, &mut runs));
    runs.retain(|run| !run.is_empty());
    runs
}

/// All that is seen of a line, as one path.
pub fn path(view: &View, frame: Frame, line: &Line) -> Path {
    let runs = stretches(view, frame, line);
    let paths = runs.iter().map(|run| joined(run.iter().map(|piece| piece.curve)));
    paths.fold(Path::default(), Path::and)
}

/// One run through curves that follow each other.
pub fn joined(curves: impl IntoIterator<Item = Cubic>) -> Path {
    let mut curves = curves.into_iter().peekable();
    let start = curves.peek().map(|first| Segment::Move(first.0[0]));
    let rest = curves.map(|Cubic([_, a, b, to])| Segment::Cubic(a, b, to));
    Path(start.into_iter().chain(rest).collect())
}

fn visit(view: &View, span: [DVec3; 4], halvings: u32, runs: &mut Vec<Vec<Piece>>) {
    let seen = span.map(|at| view.project(at));
    let halve = if let [Some(a), Some(b), Some(c), Some(d)] = seen {
        let (low, high) = (a.at.min(b.at).min(c.at.min(d.at)), a.at.max(b.at).max(c.at.max(d.at)));
        let on_canvas = high.cmpge(Vec2::splat(-8.0)).all() && low.cmple(view.size + 8.0).all();
        // Far behind the scene nothing changes quickly, and pieces may grow with their distance.
        let deep = [b, c, d]
            .iter()
            .any(|other| (other.depth - a.depth).abs() > DEEPEST_PIECE * a.depth.max(1.0));
        let fine = view.shows(low, OVERHANG) && view.shows(high, OVERHANG);
        if on_canvas && fine && !(deep && view.is_orbit()) {
            // Weighted so that the ends keep their true speeds under perspective.
            let first = a.at.lerp(b.at, a.magnification / b.magnification);
            let second = d.at.lerp(c.at, d.magnification / c.magnification);
            let piece = Piece {
                span,
                curve: Cubic([a.at, first, second, d.at]),
                depth: a.depth.max(d.depth),
                magnification: a.magnification.midpoint(d.magnification),
            };
            runs.last_mut().into_iter().for_each(|run| run.push(piece));
            return;
        }
        on_canvas && halvings < MOST_HALVINGS
    } else {
        seen.iter().any(Option::is_some) && halvings < 8
    };
    if halve {
        halves(span).into_iter().for_each(|half| visit(view, half, halvings + 1, runs));
    } else if runs.last().is_some_and(|run| !run.is_empty()) {
        runs.push(Vec::new());
    }
}
