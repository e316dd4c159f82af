//! Arrowheads on field lines: spaced by visible length, and never on a charge or on each other.
//!
//! Placement is greedy, in a [`PlacementSpace`]: the scene's x and y about the target, in points.

use compute::lines::{Batch, End, Line};
use compute::scene::Scene;
use document::annotations::LineLook;
use glam::{DVec3, Vec2, Vec3};

use super::colours::LineColours;
use super::streamline::{self, ProjectedSpan};
use super::styles::StyledLines;
use crate::canvas::{DisplayList, Item, Layer, Occupancy, Text, footprint};
use crate::layers::context::DrawContext;
use crate::layers::sources::charges::ChargeGlyphs;

/// Only the first lines in view get arrowheads. They are a fair sample, and no more would fit.
const MAX_LINES: usize = 500;
/// How many lines are searched for those, since a close view may hold only a few.
const MAX_SEARCHED: usize = 3000;
/// The visible length of line for each arrowhead, in points.
const SPACING: f32 = 420.0;

struct Arrowhead {
    at: DVec3,
    /// On the canvas.
    direction: Vec2,
    length: f32,
    /// Where its line comes from.
    source: End,
    weight: f32,
    is_emphasised: bool,
}

/// A part of a line within view, as a polyline.
struct Track {
    /// Each point with the length up to it.
    points: Vec<(DVec3, f32)>,
    source: End,
    weight: f32,
    is_emphasised: bool,
    /// Whether it comes in from beyond the view and ends within it.
    inbound: bool,
}

pub fn draw(
    list: &mut DisplayList,
    ctx: &DrawContext,
    colours: &LineColours,
    styled: &StyledLines,
    batches: &[Batch],
    labels: &[Text],
) {
    for heads in place(ctx, colours.field.scene(), styled, batches, labels)
        .chunk_by(|a, b| colours.scale.is_some() || a.source == b.source)
    {
        let points: Vec<DVec3> = heads.iter().map(|head| head.at).collect();
        for (head, colour) in heads.iter().zip(colours.along(heads[0].source, &points)) {
            let Some(screen) = ctx.view.project(head.at) else { continue };
            let (colour, growth) =
                if head.is_emphasised { (ctx.palette().accent, 1.45) } else { (colour, 1.0) };
            let item = Item::Arrowhead {
                at: screen.at,
                direction: head.direction,
                length: head.length * growth,
                colour: colour.mul_alpha(head.weight),
            };
            list.push(Layer::Arrowheads, item);
        }
    }
}

fn place(
    ctx: &DrawContext,
    scene: &Scene,
    styled: &StyledLines,
    batches: &[Batch],
    labels: &[Text],
) -> Vec<Arrowhead> {
    let count = streamline::line_count(batches);
    let length = 4.6 + 4.0 * ctx.style.stroke_width(count);
    let space = PlacementSpace { ctx, styled, inset: length * 0.6 };
    let mut tracks = space.tracks(scene, batches);
    // Mirror images are equally long, so this order treats them alike. Short tracks have the
    // fewest positions to choose from, and go first, but for any that are fading.
    tracks.sort_by(|a, b| b.weight.total_cmp(&a.weight).then(a.length().total_cmp(&b.length())));

    let mut occupied = space.obstacles(labels, length);
    let clearance = length * if count <= 100 { 0.45 } else { 1.0 };
    let mut heads = Vec::new();
    for track in tracks.iter().filter(|track| track.length() > length) {
        let wanted = (track.length() / SPACING).round().max(1.0);
        let interval = track.length() / wanted;
        let outwards = if track.inbound { -interval } else { interval };
        for index in 0..wanted as usize {
            let best = (index as f32 + 0.5) * interval;
            let shifts = [0.0, 0.08, -0.08, 0.16, -0.16, 0.26, -0.26, 0.36, -0.36, 0.45, -0.45];
            let mut positions = shifts.iter().map(|shift| best + shift * outwards);
            let free = |along: &f32| occupied.is_free(space.of(track.at(*along)), clearance);
            if let Some(along) = positions.find(free) {
                occupied.add(space.of(track.at(along)), clearance);
                heads.extend(track.head(ctx, along, length));
            }
        }
    }
    heads
}

impl Track {
    fn length(&self) -> f32 {
        self.points.last().map_or(0.0, |point| point.1)
    }

    fn at(&self, along: f32) -> DVec3 {
        let next = self.points.partition_point(|point| point.1 < along);
        let next = next.clamp(1, self.points.len() - 1);
        let ((from, before), (to, after)) = (self.points[next - 1], self.points[next]);
        from.lerp(to, f64::from((along - before) / (after - before).max(1e-6)))
    }

    /// `None` where the line runs at the viewer, and has no direction on the canvas.
    fn head(&self, ctx: &DrawContext, along: f32, length: f32) -> Option<Arrowhead> {
        let [tail, tip] = [-0.5, 0.5].map(|by| ctx.view.project(self.at(along + by * length)));
        let chord = tip?.at - tail?.at;
        (chord.length() > 0.3 * length).then(|| Arrowhead {
            at: self.at(along),
            direction: chord.normalize(),
            length,
            source: self.source,
            weight: self.weight,
            is_emphasised: self.is_emphasised,
        })
    }
}

struct PlacementSpace<'a> {
    ctx: &'a DrawContext<'a>,
    styled: &'a StyledLines,
    /// How far arrowheads keep from the edge.
    inset: f32,
}

impl PlacementSpace<'_> {
    fn of(&self, at: DVec3) -> Vec3 {
        let view = self.ctx.view;
        ((at - view.camera.target) * view.points_per_length()).as_vec3().with_z(0.0)
    }

    /// Negative within view.
    fn outside(&self, at: Vec3) -> f32 {
        (at.truncate().abs() - (self.ctx.view.centre() - self.inset)).max_element()
    }

    fn obstacles(&self, labels: &[Text], length: f32) -> Occupancy {
        let (ctx, mut occupied) = (self.ctx, Occupancy::default());
        for (index, _, radius) in ChargeGlyphs::new(ctx).visible(ctx) {
            let at = ctx.scene.place(ctx.scene.charges[index].at);
            occupied.add(self.of(at), radius + length.min(radius) * 0.5);
        }
        for (at, radius) in labels.iter().flat_map(footprint) {
            occupied.add(self.of(ctx.view.unproject(at, DVec3::ZERO)), radius + 2.0);
        }
        occupied
    }

    fn tracks(&self, scene: &Scene, batches: &[Batch]) -> Vec<Track> {
        let (mut tracks, mut in_view) = (Vec::new(), 0);
        for (frame, line) in streamline::in_order(batches)
            .take(MAX_SEARCHED)
            .filter(|(_, line)| !self.styled.is_hidden(line))
        {
            let before = tracks.len();
            for run in streamline::connected_runs(self.ctx.view, scene, frame, &line) {
                self.cut(&run, &line, &mut tracks);
            }
            in_view += usize::from(tracks.len() > before);
            if in_view == MAX_LINES {
                break;
            }
        }
        tracks
    }

    /// Adds the parts of a run that are within view.
    fn cut(&self, run: &[ProjectedSpan], line: &Line, tracks: &mut Vec<Track>) {
        let Line { source, weight, .. } = *line;
        let samples = run.iter().flat_map(|piece| {
            let [from, .., to] = piece.curve.0;
            let steps = piece.curve.segment_count(0.1).max((from.distance(to) / 24.0) as usize);
            (1..=steps).map(move |step| piece.scene_point(step as f64 / steps as f64))
        });
        let measure = |at: DVec3| (at, self.outside(self.of(at)));
        let mut last = measure(run[0].span[0]);
        let is_emphasised = self.styled.look(line) == Some(LineLook::Emphasised);
        let begin =
            |at, inbound| Track { points: vec![(at, 0.0)], source, weight, is_emphasised, inbound };
        let mut open = (last.1 < 0.0).then(|| begin(last.0, false));
        for next in samples.map(measure) {
            let edge = || last.0.lerp(next.0, f64::from(last.1 / (last.1 - next.1)));
            if next.1 < 0.0 {
                self.extend(open.get_or_insert_with(|| begin(edge(), true)), next.0);
            } else if let Some(mut track) = open.take() {
                self.extend(&mut track, edge());
                tracks.push(Track { inbound: false, ..track });
            }
            last = next;
        }
        tracks.extend(open);
    }

    fn extend(&self, track: &mut Track, to: DVec3) {
        let (from, so_far) = track.points[track.points.len() - 1];
        track.points.push((to, so_far + self.of(from).distance(self.of(to))));
    }
}
