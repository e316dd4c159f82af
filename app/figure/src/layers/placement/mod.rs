//! Puts labels, cards and legends in their places, once all else has been drawn.
//!
//! Each layer draws these as [`Float`]s. Those that the author has moved go first. The rest are
//! placed greedily: each takes the candidate that covers the least on a map of the picture's ink.

mod candidates;
mod footprints;
mod gaps;
mod ink;

use std::collections::HashMap;

use compute::lines::Batch;
use compute::scene::geometry::PlacedSolid;
use document::Document;
use glam::{DVec2, DVec3, Vec2};

use self::footprints::footprints;
use self::gaps::Gaps;
use self::ink::{Costs, Ink, InkMap};
use super::context::DrawContext;
use super::lines::streamline;
use super::lines::styles::StyledLines;
use super::sources::bodies;
use crate::canvas::{Colour, DisplayList, Float, Item, Layer, Path, Placing, Text, View};

/// Among more lines than this there is no gap for a label to look for.
const MAX_LINES_AVOIDED: usize = 400;
/// Cards after the first two fold, rather than cover more than this fraction of the canvas.
const MAX_COVER: f32 = 0.25;
const UNFOLDED_CARDS: usize = 2;

/// A label, a card or a legend where it was put.
#[derive(Clone, Debug, PartialEq)]
pub struct Placed {
    /// Its name in [`document::moved::Moved`].
    pub name: String,
    pub bounds: [Vec2; 2],
    pub placing: Placing,
    /// Which of its forms is shown.
    form: usize,
    /// Its middle is `origin + place * unit`.
    origin: Vec2,
    unit: DVec2,
}

impl Placed {
    /// The place that would be saved for it, if it were moved by so many points.
    pub fn place_after(&self, shift: Vec2) -> DVec2 {
        let offset = self.bounds[0].midpoint(self.bounds[1]) + shift - self.origin;
        let (place, steps) = match (offset.as_dvec2() / self.unit, self.placing.is_panel()) {
            (place, true) => (place.clamp(DVec2::ZERO, DVec2::ONE), 1000.0),
            (place, false) => (place, 10f64.powf((2.0 * self.unit.x).log10().ceil())),
        };
        (place * steps).round() / steps + 0.0
    }

    /// The change of place that moves it by a point.
    pub fn place_per_point(&self) -> f64 {
        self.unit.x.recip()
    }

    pub fn contains(&self, at: Vec2) -> bool {
        at.clamp(self.bounds[0], self.bounds[1]) == at
    }
}

/// What placement looks at, besides the list that it adds to.
#[derive(Default)]
pub struct Surroundings<'a> {
    /// Another list of the picture, with the view that it was made for. Its floats are placed too.
    pub other: Option<(&'a DisplayList, &'a View)>,
    pub lines: &'a [Batch],
    /// Places to keep, so that nothing jumps about during a drag.
    pub held: &'a [Placed],
    /// The corners of controls that float over the picture.
    pub covered: &'a [[Vec2; 2]],
}

/// A float with its anchor in the present view.
struct Job<'a> {
    float: &'a Float,
    anchor: Vec2,
}

impl Job<'_> {
    /// The origin and the unit of a saved place.
    fn frame(&self, ctx: &DrawContext, form: usize) -> (Vec2, DVec2) {
        let (canvas, half) = (ctx.view.size, self.float.forms[form].half_size());
        let up = DVec2::new(1.0, -1.0);
        match self.float.placing {
            placing if placing.is_panel() => {
                let room = (canvas - 2.0 * half).max(Vec2::ONE);
                (half.with_y(canvas.y - half.y), room.as_dvec2() * up)
            }
            // It stays on its part of the body at any size of page.
            Placing::OnBody => (self.anchor, ctx.view.points_per_length() * up),
            _ => (self.anchor, f64::from(ctx.style.text_size()) * up),
        }
    }

    /// Its middle at a saved place. A label is kept on the canvas while its object is.
    fn middle_at(&self, ctx: &DrawContext, place: DVec2) -> Vec2 {
        let ((origin, unit), half) = (self.frame(ctx, 0), self.float.forms[0].half_size());
        let middle = origin + (place * unit).as_vec2().clamp(Vec2::splat(-1e6), Vec2::splat(1e6));
        match self.float.placing {
            Placing::OnBody => middle,
            placing if placing.is_panel() || ctx.view.contains(self.anchor, 0.0) => {
                middle.min(ctx.view.size - half).max(half)
            }
            _ => middle,
        }
    }
}

/// A list's labels before they are placed: where they were drawn, or where the author put them.
pub(super) fn expected_labels(list: &DisplayList, document: &Document, view: &View) -> Vec<Text> {
    let ctx = DrawContext::new(document, view);
    let of_float = |float: &Float| {
        let (job, form) = (Job { float, anchor: float.anchor }, &float.forms[0]);
        let moved = document.annotations.moved.0.get(&float.name);
        let by = moved.map_or(Vec2::ZERO, |&place| job.middle_at(&ctx, place) - form.middle());
        let texts = form.content.texts(Layer::Labels);
        Vec::from_iter(texts.map(|text| Text { at: text.at + by, ..text.clone() }))
    };
    list.floats().iter().flat_map(of_float).collect()
}

struct Placer<'a> {
    ctx: DrawContext<'a>,
    ink: InkMap,
    drawn: DisplayList,
    placed: Vec<Placed>,
    /// The height of the strip that a footer has taken.
    foot: f32,
    covered: &'a [[Vec2; 2]],
    /// The bodies that labels may lie on, with their colours.
    grounds: Vec<(PlacedSolid, Colour)>,
}

/// Draws the floats of `list` into it, and says where they went.
pub fn arrange(
    list: &mut DisplayList,
    document: &Document,
    view: &View,
    Surroundings { other, lines, held, covered }: Surroundings,
) -> Vec<Placed> {
    let (ctx, own) = (DrawContext::new(document, view), list.take_floats());
    let others = other.into_iter().flat_map(|(list, then)| {
        list.floats().iter().filter_map(move |float| {
            let moved = || Some(view.project(then.unproject(float.anchor, then.camera.target))?.at);
            let anchor =
                if then == view || float.placing.is_panel() { float.anchor } else { moved()? };
            Some(Job { float, anchor })
        })
    });
    let mut jobs: Vec<_> =
        own.iter().map(|float| Job { float, anchor: float.anchor }).chain(others).collect();
    jobs.sort_by(|a, b| {
        let (a, b) = (a.float, b.float);
        // Legends come from either list, and must have the same order in the window and in a file.
        let by_name = || {
            if a.placing == Placing::Legend {
                a.name.cmp(&b.name)
            } else {
                std::cmp::Ordering::Equal
            }
        };
        a.placing.rank().cmp(&b.placing.rank()).then_with(by_name)
    });

    let signs = Vec::from_iter(
        jobs.extract_if(.., |job| matches!(job.float.placing, Placing::BetweenLines(_))),
    );
    let (ink, grounds) = (InkMap::new(view.size), bodies::grounds(&ctx));
    let (drawn, placed) = Default::default();
    let mut placer = Placer { ctx, ink, drawn, placed, foot: 0.0, covered, grounds };
    covered.iter().for_each(|&bounds| placer.ink.add_box(bounds, Ink::Text));
    let held: HashMap<_, _> = held.iter().map(|placed| (&placed.name, placed)).collect();
    jobs.retain(|job| {
        let (float, moved) = (job.float, &document.annotations.moved.0);
        let kept = held.get(&float.name).filter(|placed| placed.form < float.forms.len());
        match (moved.get(&float.name), kept) {
            _ if float.placing == Placing::Pinned => placer.put(job, 0, placer.as_drawn(job)),
            (Some(&place), _) => placer.put(job, 0, job.middle_at(&ctx, place)),
            _ if float.placing == Placing::Footer => placer.put_footer(job),
            (None, Some(kept)) if float.placing.is_panel() => {
                let [min, max] = kept.bounds;
                let corner =
                    if min.x + max.x > view.size.x { Vec2::new(max.x, min.y) } else { min };
                let inwards = Vec2::new(if corner == min { 1.0 } else { -1.0 }, 1.0);
                placer.put(job, kept.form, corner + inwards * float.forms[kept.form].half_size());
            }
            (None, Some(kept)) => {
                placer.put(job, 0, job.middle_at(&ctx, kept.place_after(Vec2::ZERO)))
            }
            (None, None) => return true,
        }
        false
    });

    let has_labels = jobs.iter().any(|job| !job.float.placing.is_panel());
    if !jobs.is_empty() {
        placer.ink.add_list(list, has_labels);
        placer.ink.add_list(&footprints(&ctx), has_labels);
        other.into_iter().for_each(|(list, _)| placer.ink.add_list(list, has_labels));
    }
    let (mut gaps, has_signs) = (Gaps::default(), !signs.is_empty());
    let has_gaps = document.layers.lines && streamline::line_count(lines) <= MAX_LINES_AVOIDED;
    if has_gaps && (has_labels || has_signs) {
        let styled = StyledLines::new(document, lines);
        for (frame, line) in streamline::in_order(lines).filter(|(_, line)| !styled.is_hidden(line))
        {
            let path = streamline::path(view, frame, &line);
            if has_labels {
                placer.ink.add_path(&path, Ink::Line);
            }
            if has_signs {
                for run in path.flattened(0.5) {
                    gaps.segments.extend(run.points.array_windows().copied());
                }
            }
        }
    }
    signs.iter().for_each(|job| placer.put_sign(job, &mut gaps));
    let (panels, labels): (Vec<_>, Vec<_>) =
        jobs.iter().partition(|job| job.float.placing.is_panel());
    placer.place_panels(&panels);
    labels.into_iter().for_each(|job| placer.place_label(job));

    let Placer { drawn, placed, foot, .. } = placer;
    // Half an arrowhead would stick out from under a label.
    list.retain(Layer::Arrowheads, |item| {
        let Item::Arrowhead { at, length, .. } = item else {
            return true;
        };
        let is_under = |Placed { bounds: [min, max], .. }: &Placed| {
            at.clamp(*min, *max).distance(*at) < length * 0.3
        };
        let is_at_foot = foot > 0.0 && at.y + length / 2.0 > view.size.y - foot;
        !is_at_foot && !placed.iter().filter(|placed| !placed.placing.is_panel()).any(is_under)
    });
    list.append(drawn);
    placed
}

impl Placer<'_> {
    fn as_drawn(&self, job: &Job) -> Vec2 {
        job.float.forms[0].middle() + job.anchor - job.float.anchor
    }

    fn put_sign(&mut self, job: &Job, gaps: &mut Gaps) {
        let Placing::BetweenLines(along) = job.float.placing else { return };
        let (form, arm) = (&job.float.forms[0], job.float.forms[0].half_size().x);
        let at = gaps.take(job.anchor, along, arm);
        self.drawn.append(form.content.clone().moved(at - form.middle()));
        self.ink.add_box([at - arm, at + arm], Ink::Text);
    }

    /// The colour of the body that a box lies wholly on.
    fn ground_under(&self, [min, max]: [Vec2; 2]) -> Option<Colour> {
        let corners = [min, max, min.with_x(max.x), max.with_x(min.x)];
        let corners = corners.map(|at| self.ctx.view.unproject(at, DVec3::ZERO));
        let holds = |solid: &PlacedSolid| corners.iter().all(|&at| solid.contains(at));
        self.grounds.iter().find(|(solid, _)| holds(solid)).map(|it| it.1)
    }

    fn put_footer(&mut self, job: &Job) {
        let (middle, canvas) = (self.as_drawn(job), self.ctx.view.size);
        self.foot = 2.0 * (canvas.y - middle.y);
        let strip = [Vec2::new(0.0, canvas.y - self.foot), canvas];
        // It goes over lines and bodies, but a charge that is dragged there still shows.
        self.drawn.fill(
            Layer::Bodies,
            Path::rectangle(strip[0], strip[1]),
            self.ctx.palette().background,
        );
        self.ink.add_box(strip, Ink::Text);
        self.put(job, 0, middle);
    }

    /// The line that a label needs if it has strayed from its object.
    fn leader(&self, job: &Job, [min, max]: [Vec2; 2]) -> Option<Path> {
        let Placing::Beside { radius, .. } = job.float.placing else { return None };
        let nearest = job.anchor.clamp(min, max);
        (nearest.distance(job.anchor) > radius + 2.5 * self.ctx.style.text_size())
            .then(|| Path::polyline([job.anchor.move_towards(nearest, radius + 1.0), nearest]))
    }

    fn put(&mut self, job: &Job, form: usize, middle: Vec2) {
        let (Float { name, placing, forms, .. }, ctx) = (job.float, self.ctx);
        let bounds = [-1.0, 1.0].map(|way| middle + forms[form].half_size() * way);
        if let Some(leader) = self.leader(job, bounds) {
            self.drawn.stroke(Layer::Annotations, leader, ctx.pen(ctx.palette().foreground, 0.7));
        }
        let mut content = forms[form].content.clone().moved(middle - forms[form].middle());
        if let Some(ground) = self.ground_under(bounds) {
            content.refill(Layer::Labels, ctx.text_background(), ground);
        }
        self.drawn.append(content);
        self.ink.add_box(bounds, Ink::Text);
        let (origin, unit) = job.frame(&ctx, form);
        self.placed.push(Placed {
            name: name.clone(),
            bounds,
            placing: *placing,
            form,
            origin,
            unit,
        });
    }

    fn place_label(&mut self, job: &Job) {
        let (em, half) = (self.ctx.style.text_size(), job.float.forms[0].half_size());
        let (costs, canvas) = (Costs::new([6, 12, 30, 0, 40]), self.ctx.view.size);
        let places =
            candidates::for_label(job.float.placing, job.anchor, self.as_drawn(job), half, em);
        let mut best = (f32::INFINITY, places[0]);
        for (rank, middle) in places.into_iter().enumerate() {
            // A later place must be clearly better, or the smallest change would move the label.
            // A leader is worth it only to get clear of other text.
            let has_leader = self.leader(job, [middle - half, middle + half]).is_some();
            let penalty = (rank as f32 * 0.02 + if has_leader { 20.0 } else { 0.0 }) * em * em;
            if penalty >= best.0 {
                break;
            }
            let outside = (half - middle).max(middle + half - canvas).max(Vec2::ZERO).element_sum();
            let cost = self.ink.cost([middle - half, middle + half], &costs) + penalty;
            let cost = cost + outside * em * 60.0;
            best = if cost < best.0 { (cost, middle) } else { best };
        }
        self.put(job, 0, best.1);
    }

    fn place_panels(&mut self, jobs: &[&Job]) {
        let (mut cards, mut hidden) = (0, 0);
        let mut room = MAX_COVER * self.ctx.view.size.element_product();
        let is_card = |job: &&&Job| job.float.placing == Placing::Card;
        let mut waiting = jobs.iter().filter(is_card).count();
        for job in jobs {
            let forms = &job.float.forms;
            if job.float.placing == Placing::Legend {
                let found = self.panel_place(forms[0].half_size(), Some(self.as_drawn(job)));
                self.put(job, 0, found.unwrap_or(self.as_drawn(job)));
                continue;
            }
            // Room is kept for the cards to come, as far as their titles need it.
            let area = |form: usize| 4.0 * forms[form].half_size().element_product();
            waiting -= 1;
            let spare = room - waiting as f32 * area(forms.len() - 1);
            let found = (0..forms.len()).filter(|_| hidden == 0).find_map(|form| {
                let (half, is_last) = (forms[form].half_size(), form + 1 == forms.len());
                let is_due = cards < UNFOLDED_CARDS;
                let fits = is_due || area(form) <= if is_last { room } else { spare };
                let middle = fits.then(|| self.panel_place(half, None))??;
                let marks =
                    self.ink.cost([middle - half, middle + half], &Costs::new([0, 0, 1, 0, 0]));
                (marks == 0.0 || is_due && (is_last || form + 2 == forms.len()))
                    .then_some((form, middle))
            });
            match found {
                Some((form, middle)) => {
                    self.put(job, form, middle);
                    (cards, room) = (cards + 1, room - area(form));
                }
                None => hidden += 1,
            }
        }
        if hidden > 0 {
            let words =
                format!("No room for {hidden} more card{}", if hidden == 1 { "" } else { "s" });
            let float = Float::label(
                "hidden cards".into(),
                self.ctx.label(words, Vec2::ZERO),
                Placing::Legend,
            );
            if let Some(middle) = self.panel_place(float.forms[0].half_size(), None) {
                self.put(&Job { float: &float, anchor: Vec2::ZERO }, 0, middle);
            }
        }
    }

    /// The place clear of other panels that covers least of the subject.
    fn panel_place(&self, half: Vec2, usual: Option<Vec2>) -> Option<Vec2> {
        let panels = self.placed.iter().filter(|placed| placed.placing.is_panel());
        let others: Vec<_> =
            panels.map(|placed| placed.bounds).chain(self.covered.iter().copied()).collect();
        let (costs, em) = (Costs::new([0, 6, 60, 1, 30]), self.ctx.style.text_size());
        let is_clear = |middle: &Vec2| {
            let overlaps = |[min, max]: &[Vec2; 2]| {
                (middle - half).max(*min).cmplt((middle + half).min(*max) - 0.5).all()
            };
            !others.iter().any(overlaps)
        };
        let canvas = self.ctx.view.size - Vec2::Y * self.foot;
        let usual =
            usual.map(|at| if at.y > canvas.y / 2.0 { at - Vec2::Y * self.foot } else { at });
        let places = usual.into_iter().chain(candidates::for_panel(canvas, half, &others));
        let mut best = (f32::INFINITY, None);
        for (rank, middle) in places.enumerate().filter(|(_, middle)| is_clear(middle)) {
            // A legend leaves its usual corner only for a good reason.
            let penalty =
                (rank as f32 + if usual.is_some() && rank > 0 { 25.0 } else { 0.0 }) * em * em;
            if penalty >= best.0 {
                break;
            }
            let cost = self.ink.cost([middle - half, middle + half], &costs) + penalty;
            best = if cost < best.0 { (cost, Some(middle)) } else { best };
        }
        best.1
    }
}
