//! The plot of one ruler or body, kept in step with the field.

use anyhow::Result;
use compute::platform::Instant;
use document::Document;
use document::objects::{ObjectId, Rulers};
use document::plot::{Plot, Subject};

use super::query::AsyncQuery;
use super::tracing::Tracing;
use crate::editor::background::Wake;
use crate::editor::draft::Draft;

pub struct LivePlot {
    pub is_open: bool,
    /// The last object to be selected that has a plot.
    chosen: Option<ObjectId>,
    query: AsyncQuery<Subject, Result<Plot>>,
}

/// What an object's plot is of, if it has one.
pub fn plot_subject(document: &Document, object: ObjectId) -> Option<Subject> {
    let ruler = object.index_in::<Rulers>().and_then(|k| document.instruments.rulers.get(k));
    let body = object.body().filter(|body| body.has_surface_charge() && object.exists_in(document));
    ruler.copied().map(Subject::Ruler).or(body.map(Subject::Outline))
}

impl LivePlot {
    pub(super) fn new(wake: Wake) -> Self {
        let query = AsyncQuery::new(wake, |subject: &Subject, field, _| subject.measure(field));
        Self { is_open: false, chosen: None, query }
    }

    /// During a drag it may be a few frames old.
    pub fn plot(&self) -> Option<&Result<Plot>> {
        self.query.answer()
    }

    pub(super) fn is_busy(&self) -> bool {
        self.query.is_busy()
    }

    /// Returns whether a new plot has come.
    pub(super) fn refresh(&mut self, draft: &Draft, tracing: &Tracing) -> Result<bool> {
        let of = |object| plot_subject(draft.document(), object);
        if let [only] = *draft.selection()
            && of(only).is_some()
        {
            self.chosen = Some(only);
        }
        let is_wanted = self.is_open && !draft.hides_answer();
        let subject = self.chosen.and_then(of).or_else(|| Subject::first_in(draft.document()));
        self.query.update(subject.filter(|_| is_wanted).zip(tracing.field()), Instant::now())
    }
}
