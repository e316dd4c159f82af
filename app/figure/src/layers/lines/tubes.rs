//! Field lines in a lit picture: tubes that fade out at the edge of its reach, with cones on them.

use std::ops::RangeInclusive;

use compute::lines::{Batch, End, Line, split_bezier};
use compute::scene::{Ball, Frame, Model, SourceId};
use compute::seed::Rake;
use document::annotations::LineLook;
use glam::{DVec3, FloatExt};
use rayon::prelude::*;
use shaders::lit::{Cone, Primitives, Tube, TubeKind};

use super::colours::LineColours;
use super::streamline;
use super::styles::StyledLines;
use crate::canvas::{Colour, Occupancy};
use crate::layers::context::{DrawContext, has_molecular_surface};
use crate::layers::region::{Cutaway, reach};
use crate::layers::sources::charges::ChargeGlyphs;

/// In points: how far a segment may stray from its curve, and how long it may be.
const TOLERANCE: f64 = 0.12;
const MAX_SEGMENT: f64 = 28.0;
const MAX_SUBDIVISIONS: u32 = 40;
/// The outer fraction of the reach over which lines fade.
const FADE: f64 = 0.2;
/// As fractions of the reach: how far a whole loop may go, and where a larger one is cut.
const LOOP_REACH: f64 = 1.12;
const OPEN_LOOP_REACH: f64 = 0.75;
/// Among so many charges, the lines within say more than the long loops round them. Those are cut
/// short, at this fraction of the reach.
const CLUSTER: RangeInclusive<usize> = 16..=256;
const CLUSTER_REACH: f64 = 0.73;
/// The fraction of the reach within which a charge tints its lines.
const TINT_RANGE: f64 = 0.42;
/// Lines that are this many times as long as most recede, so that they don't hide the short ones,
/// which run where the field is strong.
const RECEDING: RangeInclusive<f64> = 2.4..=4.5;
/// How far such a line goes towards the background colour, and how much of its width it loses.
const RECEDED_PALENESS: f32 = 0.5;
const RECEDED_THINNING: f64 = 0.3;
/// A tube stops this many radii short of metal, or its round end would show through a thin plate.
const METAL_GAP: f64 = 1.5;
/// The length of line for each cone, in points.
const CONE_SPACING: f64 = 520.0;
/// Only the first lines get cones. They are a fair sample, and no more would fit.
const MAX_WITH_CONES: usize = 500;

/// Makes tubes of one picture's lines.
pub struct Tubes<'a> {
    ctx: &'a DrawContext<'a>,
    reach: Ball,
    cutaway: Cutaway,
    /// The scene length of a point.
    point: f64,
    pub radius: f64,
    /// The seeds of the rakes.
    raked: Vec<DVec3>,
}

impl<'a> Tubes<'a> {
    pub fn new(ctx: &'a DrawContext<'a>, batches: &[Batch]) -> Self {
        let point = ctx.view.points_per_length().recip();
        // Shading takes a little from each side. A molecule's colours must show through its lines.
        let fraction = if has_molecular_surface(ctx.scene, ctx.layers) { 0.56 } else { 0.78 };
        let radius =
            fraction * f64::from(ctx.style.stroke_width(streamline::line_count(batches))) * point;
        let (scene, mut reach) = (ctx.scene, reach(ctx));
        let is_bare = scene.bodies.is_empty() && scene.shapes.is_empty() && !scene.is_on_grid();
        if is_bare
            && scene.model == Model::ThreeD
            && ctx.view.is_orbit()
            && CLUSTER.contains(&scene.charges.len())
        {
            reach.radius *= CLUSTER_REACH;
        }
        Self { ctx, reach, cutaway: Cutaway::new(ctx), point, radius, raked: Vec::new() }
    }

    /// The parts of a line that are shown, with the `colours` of their points.
    pub fn of_line(
        &self,
        frame: Frame,
        line: &Line,
        radius: f64,
        colours: impl Fn(&[DVec3]) -> Vec<Colour>,
    ) -> Vec<Tube> {
        let (reach, mut runs) = (self.reach_of(frame, line), vec![Vec::new()]);
        for span in streamline::connected_spans(self.ctx.scene, frame, line) {
            self.flatten(span, reach, 0, &mut runs);
        }
        let last = runs.len() - 1;
        if is_metal(line.sink) {
            shorten(&mut runs[last], METAL_GAP * radius);
        }
        if is_metal(line.source) {
            runs[0].reverse();
            shorten(&mut runs[0], METAL_GAP * radius);
            runs[0].reverse();
        }
        let inside = |at: DVec3| 1.0 - at.distance(reach.centre) / reach.radius;
        let tube = |points: Vec<DVec3>| {
            let faded = colours(&points).into_iter().zip(points).map(|(colour, at)| {
                (at, colour.mul_alpha(line.weight * (inside(at) / FADE).clamp(0.0, 1.0) as f32).0)
            });
            Tube { points: faded.collect(), radius, kind: TubeKind::FieldLine }
        };
        let tubes = runs.into_iter().filter(|run| run.len() > 1).map(tube);
        let within = tubes.flat_map(|tube| tube.clipped(&|at| -inside(at)));
        within.flat_map(|tube| self.cutaway.of_tube(tube)).collect()
    }

    /// A loop between conductors is drawn whole if it nearly fits, and cut short if it is far from that.
    fn reach_of(&self, frame: Frame, line: &Line) -> Ball {
        if !(is_metal(line.source) && is_metal(line.sink) && self.ctx.view.is_orbit()) {
            return self.reach;
        }
        let places = line.knots.iter().map(|knot| frame.scene_from_local(knot.position));
        let furthest = places.map(|at| at.distance(self.reach.centre)).fold(0.0, f64::max);
        let excess = (furthest / self.reach.radius - LOOP_REACH) / FADE;
        let factor = (LOOP_REACH / (1.0 - FADE)).lerp(OPEN_LOOP_REACH, excess.clamp(0.0, 1.0));
        Ball { radius: factor * self.reach.radius, ..self.reach }
    }

    fn flatten(&self, span: [DVec3; 4], reach: Ball, level: u32, runs: &mut Vec<Vec<DVec3>>) {
        let ([a, b, c, d], last) = (span, runs.len() - 1);
        let length = a.distance(b) + b.distance(c) + c.distance(d);
        let bend = (a - 2.0 * b + c).length().max((b - 2.0 * c + d).length());
        if a.distance(reach.centre) - length > reach.radius {
            runs.extend((!runs[last].is_empty()).then(Vec::new));
        } else if level < MAX_SUBDIVISIONS
            && (0.75 * bend > TOLERANCE * self.point || length > MAX_SEGMENT * self.point)
        {
            split_bezier(span)
                .into_iter()
                .for_each(|half| self.flatten(half, reach, level + 1, runs));
        } else {
            let start = runs[last].is_empty().then_some(a);
            runs[last].extend(start.into_iter().chain([d]));
        }
    }

    fn is_raked(&self, line: &Line) -> bool {
        line.seed.origin == End::Seed && self.raked.contains(&line.seed.at)
    }

    /// Each line's tubes, with its look.
    fn styled(
        &self,
        colours: &LineColours,
        styled: &StyledLines,
        (frame, line): &(Frame, Line),
    ) -> Vec<Tube> {
        match styled.look(line) {
            Some(LineLook::Hidden) => Vec::new(),
            Some(LineLook::Emphasised) => {
                let accent = self.ctx.palette().accent;
                self.of_line(*frame, line, 2.0 * self.radius, |points| vec![accent; points.len()])
            }
            _ if self.is_raked(line) && !colours.vary() => {
                let colour = self.ctx.palette().accent.mix(self.ctx.palette().line, 0.25);
                self.of_line(*frame, line, 1.2 * self.radius, |points| vec![colour; points.len()])
            }
            _ => self.of_line(*frame, line, self.radius, |points| {
                let mut own = vec![colours.of_source(line.source); points.len()];
                if !colours.vary() {
                    self.tint_ends(line, points, &mut own);
                }
                own
            }),
        }
    }

    /// Gives a line the colour of each point charge that it nears, which tells whose it is in a crowd.
    fn tint_ends(&self, line: &Line, points: &[DVec3], colours: &mut [Colour]) {
        let (ctx, range) = (self.ctx, TINT_RANGE * self.reach.radius);
        let is_tinted = !ctx.is_print()
            && ctx.scene.model == Model::ThreeD
            && ctx.scene.charges.len() < *CLUSTER.start();
        for end in [line.source, line.sink].into_iter().filter(|_| is_tinted) {
            let End::Source(SourceId::Charge(index)) = end else { continue };
            let Some(charge) = ctx.scene.charges.get(index as usize) else { continue };
            for (colour, at) in colours.iter_mut().zip(points) {
                let nearness = (1.0 - (at.distance(charge.at) / range).powi(2)).max(0.0);
                *colour = colour.mix(ctx.sign_colour(charge.q), (0.95 * nearness) as f32);
            }
        }
    }

    /// Makes the few long lines of a picture in space paler and thinner.
    fn recede_long_lines(&self, lines: &mut [(&Line, Vec<Tube>)]) {
        let ctx = self.ctx;
        if ctx.scene.model != Model::ThreeD || ctx.scene.is_on_grid() || ctx.is_print() {
            return;
        }
        let length = |tubes: &[Tube]| -> f64 {
            let steps = tubes.iter().flat_map(|tube| tube.points.array_windows());
            steps.map(|[from, to]| from.0.distance(to.0)).sum()
        };
        // One that leaves the picture counts as crossing it.
        let is_cut = |tube: &Tube| tube.points.iter().any(|(_, colour)| colour[3] < 16);
        let shown = |tubes: &[Tube]| {
            if tubes.iter().any(is_cut) { 2.0 * self.reach.radius } else { length(tubes) }
        };
        let lengths: Vec<f64> = lines.iter().map(|(_, tubes)| shown(tubes)).collect();
        let mut sorted: Vec<f64> = lengths.iter().copied().filter(|&it| it > 0.0).collect();
        sorted.sort_by(f64::total_cmp);
        let Some(&usual) = sorted.get(sorted.len() / 3) else { return };
        let measured = lines.iter_mut().zip(lengths);
        for ((_, tubes), length) in measured.filter(|((line, _), _)| !self.is_raked(line)) {
            let excess = length / usual - RECEDING.start();
            let amount = (excess / (RECEDING.end() - RECEDING.start())).clamp(0.0, 1.0);
            for tube in tubes.iter_mut().filter(|tube| tube.radius <= self.radius) {
                tube.radius *= 1.0 - RECEDED_THINNING * amount;
                for (_, colour) in &mut tube.points {
                    let paleness = RECEDED_PALENESS * amount as f32;
                    let paler = Colour(*colour).mix(ctx.palette().background, paleness);
                    colour[..3].copy_from_slice(&paler.0[..3]);
                }
            }
        }
    }

    /// Cones at equal steps along each tube, so that lines which are images of each other match.
    fn cones<'t>(&self, tubes: impl Iterator<Item = &'t Tube>) -> Vec<Cone> {
        let (ctx, mut occupied, mut cones) = (self.ctx, Occupancy::default(), Vec::new());
        let place = |at: DVec3| ((at - self.reach.centre) / self.point).as_vec3();
        let glyphs = ChargeGlyphs::new(ctx);
        for (at, q) in ChargeGlyphs::drawn(ctx) {
            occupied.add(place(at), 1.6 * glyphs.radius(q));
        }
        // Nothing hides a cone among impostors, where it might belong to a line that is hidden.
        let cluster = ctx.has_3d_impostors().then(|| ctx.thinned_scene().extent());
        let stretches = tubes.flat_map(|tube| {
            tube.points.split(|(_, colour)| colour[3] < 128).map(|solid| (solid, tube.radius))
        });
        for (solid, radius) in stretches {
            let size = 5.0 * self.point + 6.0 * radius;
            let length: f64 = solid.windows(2).map(|pair| pair[0].0.distance(pair[1].0)).sum();
            let count = (length / (CONE_SPACING * self.point)).round().max(1.0);
            let at = |mut along: f64| {
                solid.windows(2).find_map(|pair| {
                    let step = pair[0].0.distance(pair[1].0);
                    along -= step;
                    (along < 0.0).then(|| (pair[1].0.lerp(pair[0].0, -along / step), pair[1].1))
                })
            };
            for index in (0..count as u32).filter(|_| length > 3.0 * size) {
                let places = [0.5, 0.62, 0.38, 0.75, 0.25].into_iter().filter_map(|part| {
                    let along = (f64::from(index) + part) * length / count;
                    let ((base, colour), (tip, _)) =
                        at(along - size / 2.0).zip(at(along + size / 2.0))?;
                    Some(Cone { base, tip, radius: 0.33 * size, colour })
                });
                let clearance = (0.55 * size / self.point) as f32;
                let mut places = places.filter(|cone| {
                    cluster.is_none_or(|it| it.centre().distance(cone.base) > 1.2 * it.radius())
                });
                if let Some(cone) =
                    places.find(|cone| occupied.is_free(place(cone.base), clearance))
                {
                    occupied.add(place(cone.base), clearance);
                    cones.push(cone);
                }
            }
        }
        cones
    }
}

fn is_metal(end: End) -> bool {
    matches!(end, End::Source(SourceId::Conductor(_)))
}

/// Takes a length off the end of a polyline.
fn shorten(points: &mut Vec<DVec3>, mut by: f64) {
    while let [.., before, last] = &mut points[..] {
        let length = last.distance(*before);
        if length > by {
            *last = last.lerp(*before, by / length);
            return;
        }
        by -= length;
        points.pop();
    }
}

/// Without `has_tubes` there are only cones, for lines that the dense renderer draws.
pub fn draw(
    ctx: &DrawContext,
    colours: &LineColours,
    styled: &StyledLines,
    batches: &[Batch],
    rakes: &[Rake],
    has_tubes: bool,
) -> Primitives {
    let raked = rakes.iter().flat_map(|rake| rake.points(ctx.scene.model)).collect();
    let (maker, mut primitives) =
        (Tubes { raked, ..Tubes::new(ctx, batches) }, Primitives::default());
    let wanted = if has_tubes { usize::MAX } else { MAX_WITH_CONES };
    let lines: Vec<_> = streamline::in_order(batches).take(wanted).collect();
    let tubes: Vec<Vec<Tube>> =
        lines.par_iter().with_min_len(16).map(|line| maker.styled(colours, styled, line)).collect();
    let mut tubes: Vec<_> = lines.iter().map(|(_, line)| line).zip(tubes).collect();
    let plain =
        tubes.iter_mut().filter(|(line, _)| styled.look(line) != Some(LineLook::Emphasised));
    colours.shade(plain.flat_map(|(_, tubes)| tubes));
    maker.recede_long_lines(&mut tubes);
    if ctx.layers.arrowheads {
        primitives.cones = maker.cones(tubes.iter().take(MAX_WITH_CONES).flat_map(|it| &it.1));
    }
    for (line, tubes) in tubes.into_iter().filter(|_| has_tubes) {
        let dashes = [9.0, 6.0].map(|radii| radii * maker.radius);
        match styled.look(line) {
            Some(LineLook::Dashed) => {
                primitives.tubes.extend(tubes.iter().flat_map(|it| it.dashed(dashes)))
            }
            _ => primitives.tubes.extend(tubes),
        }
    }
    primitives
}
