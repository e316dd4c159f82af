//! Traces single field lines in f64 with adaptive Dormand–Prince steps, for when a few are wanted
//! at once and a run would be too much.

use std::cell::Cell;

use glam::{DVec3, Vec3A};
use kernels::trace::{
    MAX_DIP, MAX_FALL, MIN_ERROR_LENGTH, RADIAL_COSINE, STALLED_STEP, TRANSMITTANCE_SHIFT,
};

use super::dormand_prince::{OdeState, step_factor};
use super::field_line::FieldLine;
pub(crate) use super::field_line::polyline;
use super::line_rules::{FieldChange, Head, Landing, LineRules, OpticalDepth, Stage, SurfaceAhead};
use super::scene_field::Field;
use crate::bem::{self, Arrival, Passage, PatchTree};
use crate::lines::{End, Heading, LineField, Seed};
use crate::scene::{Frame, Model};

pub(crate) const MAX_STEPS: usize = 3000;
/// In scene radii.
const CAPTURE_RADIUS: f64 = 1e-4;
/// A step covers at most this fraction of the distance to the nearest charge.
const MAX_STEP: f64 = 0.8;
/// The bodies' field is summed in f32, and a tighter tolerance would only trace its errors.
const MIN_TOLERANCE_AMONG_BODIES: f64 = 2e-5;
/// The error of the span that ends a line on metal, over that of a step.
const LANDING_TOLERANCE: f64 = 10.0;

/// Follows single lines in f64 on the caller's thread, by the same rules as a
/// [run](crate::run). For more than some hundreds, a run is much faster.
///
/// ```
/// use fluxline_compute::field::{Field, ScalarTracer};
/// use fluxline_compute::glam::DVec3;
/// use fluxline_compute::lines::End;
/// use fluxline_compute::scene::{Charge, Model, Scene, SourceId};
///
/// let charges = vec![Charge { at: -DVec3::X, q: 1.0 }, Charge { at: DVec3::X, q: -1.0 }];
/// let field = Field::new(Scene::new(Model::ThreeD, charges).into())?;
/// let line = ScalarTracer::fine(&field).line_through(DVec3::Y);
/// assert_eq!([line.source, line.sink], [0, 1].map(|k| End::Source(SourceId::Charge(k))));
/// # Ok::<(), fluxline_compute::field::FieldError>(())
/// ```
#[derive(Debug)]
pub struct ScalarTracer<'a> {
    field: &'a Field,
    /// What is traced instead, if some charges coincide.
    merged: Option<Field>,
    frame: Frame,
    /// The error allowed for each unit of length.
    tolerance: f64,
    bounds_centre: DVec3,
    bounds_radius: f64,
    capture_radius: f64,
    /// Multiplies the distance within which a line ends at a null.
    null_reach: f64,
    line_field: LineField,
}

/// A line in the order in which it was traced.
pub(crate) struct Streamline {
    /// Points, each with the direction of travel. There is at least one.
    pub knots: Vec<OdeState<1>>,
    pub end: End,
}

impl<'a> ScalarTracer<'a> {
    /// Accurate enough to draw at any zoom. Lines end at [`Field::bounds_radius`].
    pub fn fine(field: &'a Field) -> Self {
        let is_solved = field.response().is_some() || field.grid_field().is_some();
        let tolerance = if is_solved { MIN_TOLERANCE_AMONG_BODIES } else { 1e-6 };
        Self { tolerance, ..Self::coarse(field, field.bounds_radius()) }
    }

    /// Accurate enough to tell where a line ends. `bounds` is measured from the frame's centre.
    pub(crate) fn coarse(field: &'a Field, bounds: f64) -> Self {
        let frame = field.frame();
        Self {
            field,
            merged: field.with_merged_charges(),
            frame,
            tolerance: 3e-4,
            bounds_centre: frame.centre,
            bounds_radius: bounds,
            capture_radius: CAPTURE_RADIUS * field.extent().radius(),
            null_reach: 1.0,
            line_field: LineField::D,
        }
    }

    /// As accurate as a run in a plane, and ending lines at nulls from `null_reach` times as far.
    pub(crate) fn rehearsal(field: &'a Field, null_reach: f64) -> Self {
        let coarse = Self::coarse(field, field.bounds_radius());
        let tolerance = if field.response().is_some() { coarse.tolerance } else { 1e-5 };
        Self { tolerance, null_reach, ..coarse }
    }

    /// Ends lines this far from the origin.
    #[must_use]
    pub fn with_bounds(self, radius: f64) -> Self {
        Self { bounds_centre: DVec3::ZERO, bounds_radius: radius, ..self }
    }

    /// Ends lines this close to a charge.
    #[must_use]
    pub fn with_capture_radius(self, radius: f64) -> Self {
        Self { capture_radius: radius, ..self }
    }

    /// Ends some seeds' lines on dielectrics, as a run does, if they are lines of E.
    #[must_use]
    pub fn with_field(self, line_field: LineField) -> Self {
        Self { line_field, ..self }
    }

    /// The whole line through a point, with both of its ends.
    pub fn line_through(&self, at: DVec3) -> FieldLine {
        self.line_through_for(|| 0..MAX_STEPS, at)
    }

    /// The line that a run gives for this seed, or `None` if the seed's heading drops it.
    pub fn line_from(&self, seed: Seed) -> Option<FieldLine> {
        let Streamline { mut knots, end } = self.trace_seed(seed);
        if !matches!(seed.heading, Heading::Along | Heading::Against)
            && !matches!(end, End::Infinity | End::Solvent)
        {
            return None;
        }
        knots.resize(knots.len().max(2), knots[0]);
        Some(if seed.heading.is_against() {
            FieldLine { source: end, sink: seed.origin, knots: reversed(knots).collect() }
        } else {
            FieldLine { source: seed.origin, sink: end, knots }
        })
    }

    /// [`Self::line_through`], with one attempted step each way for each item of `steps`.
    pub(crate) fn line_through_for<I: Iterator>(
        &self,
        steps: impl Fn() -> I,
        at: DVec3,
    ) -> FieldLine {
        let at = self.field.scene().place(at);
        let [back, forth] = [-1.0, 1.0].map(|sign| self.follow(steps(), at, sign, 0));
        let mut knots: Vec<_> = reversed(back.knots).collect();
        knots.extend(&forth.knots[1..]);
        knots.resize(knots.len().max(2), knots[0]);
        FieldLine { source: back.end, sink: forth.end, knots }
    }

    /// Runs along the field if `sign` is 1, and against it if it is −1.
    pub(crate) fn trace(&self, start: DVec3, sign: f64) -> Streamline {
        self.follow(0..MAX_STEPS, start, sign, 0)
    }

    pub(crate) fn trace_seed(&self, seed: Seed) -> Streamline {
        let sign = if seed.heading.is_against() { -1.0 } else { 1.0 };
        self.follow(0..MAX_STEPS, seed.at, sign, seed.transmittance())
    }

    fn follow(
        &self,
        steps: impl Iterator,
        start: DVec3,
        sign: f64,
        transmittance: u32,
    ) -> Streamline {
        let field = self.merged.as_ref().unwrap_or(self.field);
        let fraction =
            (f64::from(transmittance) + 0.5) / f64::from(1 << (32 - TRANSMITTANCE_SHIFT));
        // Lines follow a grid's smooth continuation, and not the field inside its molecule.
        let on_grid = field.grid_field().map(|grid| grid.at(start).field);
        let direction =
            on_grid.or_else(|| field.electric_field(start)).and_then(DVec3::try_normalize);
        let mut line = LineState {
            tracer: self,
            rules: LineRules { field, scale: self.frame.scale },
            sign,
            knots: Vec::new(),
            head: Head { at: start, direction: direction.unwrap_or(DVec3::X) * sign },
            magnitude: field.tracer_field(start).map_or(0.0, |it| it.0.length()),
            step: f64::MAX,
            clearance: 0.0,
            is_crossing: false,
            passage: Passage::default(),
            null_order: 0.0,
            depth: OpticalDepth { left: -fraction.ln(), attenuation: 0.0 },
        };
        let end = line.detect_events().or(direction.is_none().then_some(End::Null));
        let to_charge = field.nearest_charge(start).map(|it| it.offset.length());
        let first_step = if field.response().is_some() { to_charge } else { Some(line.clearance) };
        line.step = line.step.min(first_step.unwrap_or(f64::MAX) / 2.0);
        let end = end.or_else(|| steps.into_iter().find_map(|_| line.try_step()));
        let end = end.unwrap_or_else(|| line.snap_to_conductor().unwrap_or(End::GaveUp));
        line.knots.push(knot(line.head));
        Streamline { knots: line.knots, end }
    }
}

/// One line between steps.
struct LineState<'a> {
    tracer: &'a ScalarTracer<'a>,
    rules: LineRules<'a>,
    sign: f64,
    /// Those before the head.
    knots: Vec<OdeState<1>>,
    head: Head,
    /// That of the field that lines follow.
    magnitude: f64,
    step: f64,
    /// The distance to the nearest charge or surface.
    clearance: f64,
    /// Whether the next step may cross an interface, whatever its error.
    is_crossing: bool,
    passage: Passage,
    /// The order of the null that the last step led near, or zero.
    null_order: f64,
    depth: OpticalDepth,
}

impl<'a> LineState<'a> {
    /// Tries a step, and returns the line's end if it has one.
    fn try_step(&mut self) -> Option<End> {
        let (from, step, clearance) = (self.head, self.step, self.clearance);
        let first = Stage { direction: from.direction, magnitude: self.magnitude };
        let (stages, count) = ([(); 7].map(|()| Cell::new(first)), Cell::new(1));
        if step < f64::from(STALLED_STEP) * self.clearance {
            let snapped = if self.null_order > 0.0 { None } else { self.snap_to_conductor() };
            return snapped.or(Some(End::Null));
        }
        if let Some(hop) = self.passage.hop((step / self.rules.scale) as f32) {
            return self.hop(hop.offset);
        }
        let noise = Cell::new(0.0f64);
        let attempt = knot(from).advance(step, |[at]| {
            let (field, rounding) = self.rules.field.tracer_field(at)?;
            let (direction, magnitude) = field.normalize_and_length();
            noise.set(rounding / magnitude);
            stages[count.replace(count.get() + 1)]
                .set(Stage { direction: direction * self.sign, magnitude });
            (magnitude > 0.0).then_some([direction * self.sign])
        });
        let tolerance = if self.is_crossing { 1.0 } else { self.tracer.tolerance + noise.get() };
        let allowed = tolerance * step.max(self.clearance * f64::from(MIN_ERROR_LENGTH));
        // A step that turns back, or across which the field all but vanishes, has overshot a null.
        let (stages, is_smooth) = (stages.map(Cell::into_inner), !self.is_crossing);
        let least = (first.magnitude.min(stages[6].magnitude) * f64::from(MAX_DIP))
            .max(first.magnitude * f64::from(MAX_FALL));
        let dips = is_smooth
            && step > clearance * f64::from(MIN_ERROR_LENGTH)
            && stages.iter().any(|stage| stage.magnitude < least);
        let onward = attempt.filter(|_| !dips && stages[6].direction.dot(from.direction) > 0.0);
        let error = onward.map_or(f64::NAN, |attempt| attempt.error[0] / allowed);
        self.step *= step_factor(error);
        let tried = attempt.map(|it| Head { at: it.next.value[0], direction: it.next.rate[0] })?;
        if !self.review(tried, step, error <= 1.0) {
            return None;
        }

        self.advance_to(tried);
        self.magnitude = stages[6].magnitude;
        let (end, last_order) = (self.detect_events(), std::mem::take(&mut self.null_order));
        let change = FieldChange {
            stages: [first, stages[2], stages[6]],
            step,
            clearances: [clearance, self.clearance].map(|it| it * self.tracer.null_reach),
            is_two_d: self.rules.field.scene().model == Model::TwoD,
        };
        match end.or_else(|| is_smooth.then(|| self.detect_null(change, last_order))?) {
            Some(end) => Some(self.amend_end(end)),
            None => self.attenuate(step),
        }
    }

    /// Moves straight up to a body's face or across it.
    fn hop(&mut self, offset: Vec3A) -> Option<End> {
        let offset = offset.as_dvec3() * self.rules.scale;
        let at = self.head.at + offset;
        let Some((field, _)) = self.rules.field.tracer_field(at) else { return Some(End::GaveUp) };
        let tried = Head { at, direction: (field * self.sign).normalize_or(self.head.direction) };
        if !self.review(tried, offset.length(), true) {
            return None;
        }
        self.advance_to(tried);
        (self.magnitude, self.null_order) = (field.length(), 0.0);
        self.detect_events().or_else(|| self.attenuate(offset.length()))
    }

    /// Whether a move stands, once any bodies' surfaces have had their say.
    fn review(&mut self, to: Head, step: f64, is_accurate: bool) -> bool {
        let Some(tree) = self.tree() else { return is_accurate };
        let (ends, scale) = ([self.head, to].map(|head| self.local(head)), self.rules.scale);
        let tried = ((step / scale) as f32, is_accurate);
        let Some(verdict) = self.passage.review(tree, ends, tried, self.tracer.tolerance as f32)
        else {
            return is_accurate;
        };
        self.step = f64::from(verdict.next_step) * scale;
        verdict.is_accepted
    }

    /// Ends the line on a body, or plans its next move among them.
    fn detect_bodies(&mut self) -> Option<End> {
        let (tree, head, scale) = (self.tree()?, self.local(self.head), self.rules.scale);
        let (mut step, mut left) = ((self.step / scale) as f32, self.depth.left as f32);
        let depth = (self.tracer.line_field == LineField::E).then_some(&mut left);
        let tolerance = (LANDING_TOLERANCE * self.tracer.tolerance) as f32;
        let magnitude = (self.magnitude / self.rules.field.response()?.local().field_unit) as f32;
        let arrival = self.passage.look_ahead(tree, head, magnitude, (&mut step, depth), tolerance);
        (self.step, self.depth.left) = (f64::from(step) * scale, left.into());
        self.clearance = self.clearance.min(f64::from(self.passage.clearance) * scale);
        self.arrive(arrival?)
    }

    /// Ends the line at the bounds, a charge or a surface, and limits its next step.
    fn detect_events(&mut self) -> Option<End> {
        let (Head { at, direction }, field) = (self.head, self.rules.field);
        let ScalarTracer { bounds_centre, bounds_radius, capture_radius, .. } = *self.tracer;
        let (from_centre, outward) = (at - bounds_centre, (at - bounds_centre).dot(direction));
        let margin = bounds_radius * bounds_radius - from_centre.length_squared();
        if margin <= 0.0 {
            return Some(End::Infinity);
        }
        let to_bounds = (outward * outward + margin).sqrt() - outward + bounds_radius * 1e-3;
        (self.step, self.clearance) = (self.step.min(to_bounds), bounds_radius);

        if let Some(grid) = field.grid_field() {
            let ahead = grid.approach(at, direction);
            (self.step, self.clearance) = (self.step.min(ahead.max_step), ahead.clearance);
            let (end, last) = ahead.landing?;
            self.head.at = last;
            return Some(end);
        }
        if let Some(nearest) = field.nearest_charge(at) {
            let distance = nearest.offset.length();
            let absorbs =
                field.scene().source(nearest.source).is_some_and(|it| it.q * self.sign < 0.0);
            let is_closing = nearest.offset.dot(direction) > distance * f64::from(RADIAL_COSINE);
            if absorbs || is_closing {
                if distance <= capture_radius {
                    return Some(End::Source(nearest.source));
                }
                self.step = self.step.min(distance - 0.999 * capture_radius);
            }
            (self.step, self.clearance) = (self.step.min(MAX_STEP * distance), distance);
        }

        let interface = self.rules.interface(self.head);
        self.is_crossing = interface.is_some_and(|it| it.is_reached);
        let (surface, landing) = self.rules.surface(self.head).unzip();
        for SurfaceAhead { max_step, clearance, .. } in interface.into_iter().chain(surface) {
            (self.step, self.clearance) = (self.step.min(max_step), self.clearance.min(clearance));
        }
        landing.flatten().map(|landing| self.land(landing)).or_else(|| self.detect_bodies())
    }

    /// Ends the line at a null, or keeps its next step short of it.
    fn detect_null(&mut self, change: FieldChange, last_order: f64) -> Option<End> {
        let null = change.null_ahead(last_order).filter(|_| !self.passage.has_just_crossed())?;
        (self.null_order, self.step) = (null.order, self.step.min(null.max_step));
        self.head = Head { at: self.head.at + null.offset?, direction: change.stages[0].direction };
        Some(End::Null)
    }

    fn amend_end(&self, end: End) -> End {
        match end {
            End::Null => self.rules.absorber_at(self.head.at, self.sign).unwrap_or(end),
            _ => end,
        }
    }

    fn attenuate(&mut self, step: f64) -> Option<End> {
        let Self { head, sign, magnitude, .. } = *self;
        let absorber = self.rules.attenuate(&mut self.depth, head.at, sign, magnitude, step)?;
        self.step = self.step.min(absorber.max_step);
        absorber.ends_line.then_some(absorber.end)
    }

    fn snap_to_conductor(&mut self) -> Option<End> {
        self.arrive(self.tree()?.stalled_on(self.local(self.head).at)?)
    }

    fn arrive(&mut self, Arrival { end, offset, direction }: Arrival) -> Option<End> {
        if offset != Vec3A::ZERO {
            let at = self.head.at + offset.as_dvec3() * self.rules.scale;
            self.advance_to(Head { at, direction: direction.as_dvec3().normalize() });
        }
        Some(self.rules.field.response()?.local().numbering.decode(end))
    }

    fn tree(&self) -> Option<&'a PatchTree> {
        Some(&self.rules.field.response()?.local().tree)
    }

    fn local(&self, Head { at, direction }: Head) -> bem::Heading {
        bem::Heading {
            at: self.tracer.frame.local_from_scene(at).into(),
            direction: direction.as_vec3a(),
        }
    }

    fn land(&mut self, landing: Landing) -> End {
        if let Some(last) = landing.last {
            self.advance_to(last);
        }
        End::Source(landing.source)
    }

    fn advance_to(&mut self, head: Head) {
        self.knots.push(knot(std::mem::replace(&mut self.head, head)));
    }
}

fn knot(head: Head) -> OdeState<1> {
    OdeState { value: [head.at], rate: [head.direction] }
}

/// The knots of a line that was traced against the field, in the field's direction.
fn reversed(knots: Vec<OdeState<1>>) -> impl Iterator<Item = OdeState<1>> {
    knots.into_iter().rev().map(|knot| OdeState { rate: [-knot.rate[0]], ..knot })
}
