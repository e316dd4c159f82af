//! The display lists of what is on screen, rebuilt only when they are out of date.

use std::sync::Arc;

use anyhow::Result;
use compute::field::Field;
use compute::lines::Batch;
use compute::platform::Instant;
use document::Document;
use document::view::{LineColour, Style};
use figure::canvas::{DisplayList, View};
use figure::layers::compose;
use figure::layers::placement::{self, Placed, Surroundings};
use figure::render::{is_dense, is_stroked};
use glam::Vec2;

use super::instruments::InstrumentState;
use super::space::{self, Space};
use super::tracing::Tracing;
use crate::editor::background::{Wake, Worker};
use crate::editor::draft::Draft;

pub struct Picture {
    /// Charges, labels and arrowheads, always of the present view.
    pub sharp: DisplayList,
    /// Maps, contours and whatever else samples the field, with the view that they were made for.
    /// They are built on a thread of their own, and may be some frames behind.
    pub sampled: Option<(DisplayList, View)>,
    /// What the lit renderer draws.
    pub space: Space,
    /// Whether `sharp` or `space` holds the field lines, in place of the renderer of dense lines.
    pub has_lines: bool,
    /// Whether labels and cards were kept still for a drag, and so have to be placed again.
    is_held: bool,
    /// The corners of the controls that float over the picture.
    covered: Vec<[Vec2; 2]>,
    sampler: Worker<Job, (DisplayList, View)>,
    /// What the lists were last asked for.
    view: Option<View>,
    field: Option<Arc<Field>>,
    pub(in crate::editor) changed: Changes,
    /// Whether the sampler has yet to hear of a change.
    unsampled: bool,
}

/// What has changed since the lists were last built.
#[derive(Default)]
pub(in crate::editor) struct Changes {
    pub document: bool,
    pub lines: bool,
    pub overlay: bool,
}

struct Job {
    document: Document,
    view: View,
    field: Arc<Field>,
    /// Given if what is drawn on them is too slow for the window's own thread.
    lines: Option<Vec<Batch>>,
}

impl Job {
    fn sampled(self) -> (DisplayList, View) {
        let Self { document, view, field, lines } = self;
        let document = Document { scene: field.scene().as_ref().clone(), ..document };
        let mut list = compose::field_layers(&document, &view, &field);
        if let Some(lines) = lines {
            let among = [&list, &compose::scene_layers(&document, &view)];
            list.append(compose::line_decorations(&document, &view, &field, &lines, &among));
        }
        (list, view)
    }
}

/// The lines that get arrowheads: none, if there are too many for the eye to follow one.
fn marked_lines(tracing: &Tracing) -> &[Batch] {
    if is_dense(&Style::default(), tracing.line_count()) { &[] } else { tracing.lines() }
}

/// Whether arrowheads take their colours from a field that is slow to sample.
fn colouring_is_slow(document: &Document, field: &Field) -> bool {
    matches!(document.layers.line_colour, LineColour::Strength | LineColour::Potential)
        && (field.scene().charges.len() > 100 || field.is_extended())
}

impl Picture {
    pub(in crate::editor) fn new(wake: Wake) -> Self {
        Self {
            sharp: DisplayList::default(),
            sampled: None,
            space: Space::new(&wake),
            has_lines: false,
            is_held: false,
            covered: Vec::new(),
            sampler: Worker::new(wake, |job: Job| Ok(job.sampled())),
            view: None,
            field: None,
            changed: Changes::default(),
            unsampled: false,
        }
    }

    pub fn is_busy(&self) -> bool {
        self.sampler.is_busy() || self.space.is_busy()
    }

    /// Keeps labels and cards out from under these boxes. Returns whether they have changed.
    pub fn keep_clear_of(&mut self, covered: Vec<[Vec2; 2]>) -> bool {
        let differs = std::mem::replace(&mut self.covered, covered) != self.covered;
        self.changed.overlay |= differs;
        differs
    }

    /// Rebuilds what is stale, and waits until `deadline` for layers that it has just asked for.
    /// `placed` is where the labels and cards were, and becomes where they are.
    pub(in crate::editor) fn refresh(
        &mut self,
        draft: &Draft,
        view: View,
        tracing: &Tracing,
        instruments: &InstrumentState,
        placed: &mut Vec<Placed>,
        deadline: Instant,
    ) -> Result<()> {
        // With the answer hidden, the picture is what can be drawn without a field.
        let (document, field) =
            (draft.document(), tracing.field().filter(|_| !draft.hides_answer()));
        let moved = self.view.replace(view) != Some(view);
        let edited = std::mem::take(&mut self.changed.document);
        let new_field = field.map(Arc::as_ptr) != self.field.as_ref().map(Arc::as_ptr);
        self.field = field.cloned();

        let lines_changed = std::mem::take(&mut self.changed.lines);
        let slow_lines = field.is_some_and(|field| colouring_is_slow(document, field));
        self.unsampled |= edited || (slow_lines && lines_changed);
        // While a newer field is on its way, sampling the old one again would only delay that.
        let is_stale = new_field || (self.unsampled && tracing.is_current());
        let resample = is_stale || moved;
        self.unsampled &= !is_stale;
        let idle = !self.sampler.is_busy();
        if let Some(field) = field.filter(|_| resample) {
            let lines =
                slow_lines.then(|| marked_lines(tracing).iter().map(Batch::detached).collect());
            let (document, field) = (document.clone(), Arc::clone(field));
            self.sampler.submit(Job { document, view, field, lines });
        }
        let sampled =
            self.sampler.take(if idle { deadline } else { Instant::now() }).transpose()?;
        let (lines, is_stroked) =
            (marked_lines(tracing), is_stroked(document, tracing.line_count()));
        let lines = if draft.shows_lines() { lines } else { &[] };
        let inputs = space::Inputs {
            document,
            view,
            field,
            lines,
            has_tubes: is_stroked,
            slow_lines,
            edited,
            resample: is_stale,
            lines_changed,
        };
        self.changed.overlay |= self.space.refresh(inputs, deadline)?;
        let is_moving = draft.in_gesture() || draft.transition().is_some();
        self.changed.overlay |= sampled.is_some() || (self.is_held && !is_moving);
        self.sampled = sampled.or(self.sampled.take()).filter(|_| field.is_some());
        if std::mem::take(&mut self.changed.overlay) || lines_changed || moved || edited {
            self.sharp = compose::scene_layers(document, &view);
            self.sharp.append(instruments.overlay(draft, &view, tracing));
            if let Some(field) = field.filter(|_| !slow_lines) {
                let sampled = self.sampled.iter().filter(|(_, made_for)| *made_for == view);
                let among: Vec<_> = sampled.map(|(list, _)| list).chain([&self.sharp]).collect();
                let marks = compose::line_decorations(
                    document,
                    &view,
                    field,
                    marked_lines(tracing),
                    &among,
                );
                self.sharp.append(marks);
            }
            let (has_styles, is_lit) =
                (!document.annotations.line_styles.is_empty(), self.space.is_lit());
            self.has_lines = (has_styles || is_lit) && is_stroked;
            if let Some(field) = field.filter(|_| self.has_lines && !is_lit) {
                self.sharp.append(compose::line_strokes(document, &view, field, lines));
            }
            self.sharp.append(self.space.annotations(document, &view));
            self.space.set_curves(self.sampled.iter().map(|(list, _)| list).chain([&self.sharp]));
            self.is_held = is_moving;
            let other = self.sampled.as_ref().map(|(list, made_for)| (list, made_for));
            let held = if is_moving { &placed[..] } else { &[] };
            *placed = placement::arrange(
                &mut self.sharp,
                document,
                &view,
                Surroundings { other, lines, held, covered: &self.covered },
            );
        }
        Ok(())
    }
}
