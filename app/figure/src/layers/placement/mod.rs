//! Puts labels, cards and legends in their places, once all else has been drawn.
//!
//! Each layer draws these as [`Float`]s. Those that the author has moved go first. The rest are
//! placed greedily: each takes the candidate that covers the least on a map of the picture's ink.

mod candidates;
mod ink;

use std::collections::HashMap;

use compute::lines::Batch;
use document::Document;
use glam::{DVec2, Vec2};

use self::ink::{Costs, Ink, InkMap};
use super::context::DrawContext;
use super::lines::streamline;
use super::lines::styles::StyledLines;
use super::space;
use crate::canvas::{DisplayList, Float, Item, Layer, Path, Placing, View};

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
    unit: Vec2,
}

impl Placed {
    /// The place that would be saved for it, if it were moved by so many points.
    pub fn place_after(&self, shift: Vec2) -> DVec2 {
        let place = (self.bounds[0].midpoint(self.bounds[1]) + shift - self.origin) / self.unit;
        let (place, steps) = match self.placing.is_panel() {
            true => (place.clamp(Vec2::ZERO, Vec2::ONE), 1000.0),
            false => (place, 100.0),
        };
        (place.as_dvec2() * steps).round() / steps + 0.0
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
}

/// A float with its anchor in the present view.
struct Job<'a> {
    float: &'a Float,
    anchor: Vec2,
}

struct Placer<'a> {
    ctx: DrawContext<'a>,
    ink: InkMap,
    drawn: DisplayList,
    placed: Vec<Placed>,
    /// The height of the strip that a footer has taken.
    foot: f32,
}

/// Draws the floats of `list` into it, and says where they went.
pub fn arrange(
    list: &mut DisplayList,
    document: &Document,
    view: &View,
    Surroundings { other, lines, held }: Surroundings,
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

    let ink = InkMap::new(view.size);
    let mut placer =
        Placer { ctx, ink, drawn: DisplayList::default(), placed: Vec::new(), foot: 0.0 };
    let held: HashMap<_, _> = held.iter().map(|placed| (&placed.name, placed)).collect();
    jobs.retain(|job| {
        let (float, moved) = (job.float, &document.annotations.moved.0);
        let kept = held.get(&float.name).filter(|placed| placed.form < float.forms.len());
        match (moved.get(&float.name), kept) {
            _ if float.placing == Placing::Pinned => placer.put(job, 0, placer.as_drawn(job)),
            (Some(&place), _) => placer.put_at(job, 0, place),
            _ if float.placing == Placing::Footer => placer.put_footer(job),
            (None, Some(kept)) if float.placing.is_panel() => {
                let [min, max] = kept.bounds;
                let corner =
                    if min.x + max.x > view.size.x { Vec2::new(max.x, min.y) } else { min };
                let inwards = Vec2::new(if corner == min { 1.0 } else { -1.0 }, 1.0);
                placer.put(job, kept.form, corner + inwards * float.forms[kept.form].half_size());
            }
            (None, Some(kept)) => placer.put_at(job, 0, kept.place_after(Vec2::ZERO)),
            (None, None) => return true,
        }
        false
    });

    let has_labels = jobs.iter().any(|job| !job.float.placing.is_panel());
    if !jobs.is_empty() {
        placer.ink.add_list(list, has_labels);
        placer.ink.add_list(&space::footprints(&ctx), has_labels);
        other.into_iter().for_each(|(list, _)| placer.ink.add_list(list, has_labels));
    }
    if has_labels && document.layers.lines && streamline::line_count(lines) <= MAX_LINES_AVOIDED {
        let styled = StyledLines::new(document, lines);
        for (frame, line) in streamline::in_order(lines).filter(|(_, line)| !styled.is_hidden(line))
        {
            placer.ink.add_path(&streamline::path(view, frame, &line), Ink::Line);
        }
    }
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

    /// The origin and the unit of a saved place.
    fn frame(&self, job: &Job, form: usize) -> (Vec2, Vec2) {
        let (canvas, half) = (self.ctx.view.size, job.float.forms[form].half_size());
        let up = Vec2::new(1.0, -1.0);
        match job.float.placing.is_panel() {
            true => (half.with_y(canvas.y - half.y), (canvas - 2.0 * half).max(Vec2::ONE) * up),
            false => (job.anchor, self.ctx.style.text_size() * up),
        }
    }

    fn put_at(&mut self, job: &Job, form: usize, place: DVec2) {
        let (origin, unit) = self.frame(job, form);
        let limits = if job.float.placing.is_panel() { [0.0, 1.0] } else { [-1e4, 1e4] };
        self.put(
            job,
            form,
            origin + place.map(|it| it.clamp(limits[0], limits[1])).as_vec2() * unit,
        );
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
        self.drawn.append(forms[form].content.clone().moved(middle - forms[form].middle()));
        self.ink.add_box(bounds, Ink::Text);
        let (origin, unit) = self.frame(job, form);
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
        let others: Vec<_> = panels.map(|placed| placed.bounds).collect();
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
