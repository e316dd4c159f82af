//! The author's annotations: notes and arrows, lengths and angles, and axes.

use document::annotations::{Annotations, Arrows, Axes, Dimension, Note, Tip};
use document::moved::Owner;
use document::notation;
use document::objects::Dimensions;
use glam::{DVec3, Vec2};

use crate::canvas::text::Paragraph;
use crate::canvas::{DisplayList, Float, Item, Layer, Path, Placing, Stroke, Text};
use crate::layers::context::DrawContext;
use crate::layers::sources::charges::ChargeGlyphs;

/// A note's lines are broken at this many ems.
const NOTE_WIDTH: f32 = 26.0;

struct Marks<'a> {
    list: &'a mut DisplayList,
    ctx: &'a DrawContext<'a>,
    /// The charges on the canvas, with their radii.
    discs: Vec<(Vec2, f32)>,
    pen: Stroke,
    /// The size of text.
    em: f32,
}

pub fn draw(
    list: &mut DisplayList,
    ctx: &DrawContext,
    glyphs: &ChargeGlyphs,
    Annotations { notes, dimensions, axes, .. }: &Annotations,
) {
    let shown = glyphs
        .visible(ctx)
        .take_while(|_| ctx.layers.charges && notes.len() + dimensions.len() > 0);
    let discs = shown.map(|(_, screen, radius)| (screen.at, radius)).collect();
    let pen = ctx.pen(ctx.palette().foreground, 1.0);
    let mut marks = Marks { list, ctx, discs, pen, em: ctx.style.text_size() };
    for (index, axes) in axes.iter().enumerate() {
        marks.axes(axes, Owner("axes", index));
    }
    for (index, dimension) in dimensions.iter().enumerate() {
        marks.dimension(&Dimensions::placed(dimension, ctx.scene.model), Owner("dimension", index));
    }
    for (index, note) in notes.iter().enumerate() {
        marks.note(note, Owner("note", index));
    }
}

impl Marks<'_> {
    fn project(&self, at: DVec3) -> Option<Vec2> {
        Some(self.ctx.view.project(self.ctx.scene.place(at))?.at)
    }

    fn dashed_if(&self, is_dashed: bool) -> Stroke {
        if is_dashed { self.pen.dashed(0.4 * self.em, 0.25 * self.em) } else { self.pen }
    }

    /// `end`, or if it is the middle of a charge, the rim on the side of `other`.
    fn short_of_charge(&self, end: Vec2, other: Vec2) -> Vec2 {
        let disc = self.discs.iter().find(|(centre, _)| centre.distance(end) < 0.5);
        let gap = disc.map_or(0.0, |(_, radius)| (radius + 1.0).min(end.distance(other) / 2.0));
        end.move_towards(other, gap)
    }

    /// A line with an arrowhead at either end.
    fn line(&mut self, points: &[Vec2], pen: Stroke, heads: [bool; 2]) {
        let mut points = points.to_vec();
        let total: f32 = points.array_windows().map(|&[a, b]| a.distance(b)).sum();
        let (length, mut items) = ((0.72 * self.em).min(total * 0.45), Vec::new());
        for has_head in heads {
            let tip = points[0];
            if has_head
                && let Some(k) = points.iter().position(|at| at.distance(tip) > length * 0.8)
            {
                let direction = (tip - points[k]).normalize();
                let at = tip - direction * length * 0.55;
                points.splice(..k, [at]);
                items.push(Item::Arrowhead { at, direction, length, colour: pen.colour });
            }
            points.reverse();
        }
        // A few points are a straight line, and any more are an arc.
        let path = match points[..] {
            [from, to] | [from, _, to] => Path::polyline(self.clipped(from, to)),
            _ => Path::smooth(&points, false),
        };
        self.list.stroke(Layer::Annotations, path, pen);
        self.list.extend(Layer::Annotations, items);
    }

    /// The part of a line that is near the canvas, which bounds the number of its dashes.
    fn clipped(&self, from: Vec2, to: Vec2) -> [Vec2; 2] {
        let (view, direction) = (self.ctx.view, (to - from).normalize_or_zero());
        let (nearest, reach) = ((view.centre() - from).dot(direction), view.size.length());
        [-reach, reach]
            .map(|by| from + direction * (nearest + by).clamp(0.0, from.distance(to).max(0.0)))
    }

    fn thin_line(&mut self, from: Vec2, to: Vec2, pen: Stroke) {
        let ends = [self.short_of_charge(from, to), self.short_of_charge(to, from)];
        self.line(&ends, Stroke { width: pen.width * 0.7, ..pen }, [false; 2]);
    }

    fn label(&mut self, name: String, text: &str, at: Vec2, placing: Placing) {
        if !text.is_empty() {
            self.list.float(Float::label(name, self.ctx.label(text, at), placing));
        }
    }

    fn note(&mut self, note: &Note, owner: Owner) -> Option<()> {
        let at = self.project(note.at)?;
        let paragraph = Paragraph::new(&note.text, &self.ctx.label("", at), NOTE_WIDTH * self.em);
        if let Some(tip) = note.arrow_to.and_then(|tip| self.project(tip.0)) {
            let (half, along) = (paragraph.size / 2.0 + Vec2::new(0.35, 0.1) * self.em, tip - at);
            let tail = match paragraph.lines.len() {
                0 => self.short_of_charge(at, tip),
                _ => at + along * (half / along.abs()).min_element().min(1.0),
            };
            let end = self.short_of_charge(tip, tail);
            // A dot that is this close to its text needs no line.
            if note.tip != Tip::Dot || tail.distance(end) > self.em {
                self.line(
                    &[tail, end],
                    self.dashed_if(note.dashed),
                    [false, note.tip == Tip::Arrow],
                );
            }
            if note.tip == Tip::Dot {
                self.list.push(Layer::Annotations, Item::dot(end, 0.2 * self.em, self.pen.colour));
            }
        }
        let mut content = DisplayList::default();
        // Every background goes first, or it would cut off the descenders of the line above.
        for line in paragraph.lines.iter().filter(|line| !line.text.is_empty()) {
            content.fill(Layer::Labels, line.background_path(), self.ctx.text_background());
        }
        content.extend(
            Layer::Labels,
            paragraph.lines.into_iter().map(|line| Text { background: None, ..line }),
        );
        self.list.float(Float::new(owner.name("text"), content, at, Placing::Pinned));
        Some(())
    }

    fn dimension(&mut self, dimension: &Dimension, owner: Owner) -> Option<()> {
        let curve = dimension.curve().into_iter().map(|at| self.project(at));
        let mut curve: Vec<Vec2> = curve.collect::<Option<_>>()?;
        let (from, to) = (self.project(dimension.from)?, self.project(dimension.to)?);
        let (start, middle, end) = (curve[0], curve[curve.len() / 2], curve[curve.len() - 1]);
        let heads = [dimension.arrows == Arrows::Both, dimension.arrows != Arrows::None];
        let placing = if let Some(vertex) = dimension.vertex {
            let vertex = self.project(vertex.0)?;
            for arm in [from, to].into_iter().filter(|_| dimension.dashed) {
                self.thin_line(vertex, arm, self.dashed_if(true));
            }
            self.line(&curve, self.pen, heads);
            Placing::Beyond((middle - vertex).normalize_or(Vec2::X))
        } else {
            for (point, foot) in [(from, start), (to, end)] {
                if point.distance(foot) > 0.5 * self.em {
                    self.thin_line(
                        point,
                        foot + (foot - point).normalize() * 0.35 * self.em,
                        self.pen,
                    );
                }
            }
            curve = vec![self.short_of_charge(start, end), self.short_of_charge(end, start)];
            self.line(&curve, self.dashed_if(dimension.dashed), heads);
            let left = -(end - start).normalize_or(Vec2::X).perp();
            let towards = if dimension.offset < 0.0 { -left } else { left };
            Placing::Along { towards, reach: start.distance(end) * 0.2 }
        };
        let value = Dimensions::value(dimension, self.ctx.scene);
        let text = if dimension.label.is_empty() { &value } else { &dimension.label };
        self.label(owner.name("label"), text, middle, placing);
        Some(())
    }

    fn axes(&mut self, axes: &Axes, owner: Owner) {
        for (index, name) in ["x", "y", "z"].into_iter().enumerate() {
            let (arm, back) =
                (DVec3::AXES[index] * axes.lengths, f64::from(u8::from(axes.both_ways)));
            let ends = self.project(axes.at - arm * back).zip(self.project(axes.at + arm));
            let Some((from, to)) = ends.filter(|(from, to)| from.distance(*to) > self.em) else {
                continue;
            };
            let towards = (to - from).normalize();
            self.line(&[from, to], self.pen, [false, true]);
            let mut label = axes.label(index).to_owned();
            if axes.ticks {
                self.ticks(axes, index, [from, to]);
                label = format!("{label} ({})", self.ctx.scene.units.length.symbol());
            }
            self.label(owner.name(name), label.trim_start(), to, Placing::Beyond(towards));
        }
    }

    /// Round distances from the axes' origin, below a level axis and to the left of an upright one.
    fn ticks(&mut self, axes: &Axes, index: usize, [from, to]: [Vec2; 2]) {
        const MAX_TICKS: f64 = 200.0;
        let (length, along) = (axes.lengths[index], (to - from).normalize());
        let span = length.abs() * if axes.both_ways { 2.0 } else { 1.0 };
        let spaced = span * f64::from(7.0 * self.em / from.distance(to));
        let step = notation::round_step(spaced.max(span / MAX_TICKS)).copysign(length);
        let side = along.perp() * along.perp().dot(Vec2::new(-1.0, 1.01)).signum();
        let count = (length / step) as i32;
        for k in (if axes.both_ways { -count } else { 1 }..=count).filter(|&k| k != 0) {
            let value = f64::from(k) * step;
            let at = self.project(axes.at + DVec3::AXES[index] * value);
            let Some(at) =
                at.filter(|at| at.distance(to) > self.em && self.ctx.view.contains(*at, 0.0))
            else {
                continue;
            };
            self.line(&[at, at + side * 0.35 * self.em], self.pen, [false; 2]);
            let number =
                Text { size: 0.85 * self.em, ..self.ctx.label(notation::number(value, 4), at) };
            let clear = side.abs().dot(number.extent()[1]) + 0.55 * self.em;
            self.list.push(Layer::Annotations, Text { at: at + side * clear, ..number });
        }
    }
}
