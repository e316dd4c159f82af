//! The display lists of what is on screen, rebuilt only when they are out of date.

use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use compute::field::Field;

use super::Tracing;
use super::background::{Wake, Worker};
use crate::document::Document;
use crate::view::{DisplayList, View, compose};

pub struct Picture {
    /// Glyphs, labels and arrowheads, always of the present view.
    pub sharp: DisplayList,
    /// Maps, contours and whatever else samples the field, with the view that they were made for.
    /// They are built on a thread of their own, and may be some frames behind.
    pub sampled: Option<(DisplayList, View)>,
    sampler: Worker<(Document, View, Arc<Field>), (DisplayList, View)>,
    /// What the lists were last asked for.
    view: Option<View>,
    field: Option<Arc<Field>>,
    document_changed: bool,
    lines_changed: bool,
}

impl Picture {
    pub(super) fn new(wake: Wake) -> Self {
        let sampler = Worker::new(wake, |(document, view, field): (Document, View, Arc<Field>)| {
            let document = Document { scene: field.scene().as_ref().clone(), ..document };
            Ok((compose::of_field(&document, &view, &field), view))
        });
        Self {
            sharp: DisplayList::default(),
            sampled: None,
            sampler,
            view: None,
            field: None,
            document_changed: true,
            lines_changed: false,
        }
    }

    pub(super) fn invalidate(&mut self) {
        self.document_changed = true;
    }

    pub(super) fn lines_changed(&mut self) {
        self.lines_changed = true;
    }

    pub fn is_busy(&self) -> bool {
        self.sampler.is_busy() || self.document_changed
    }

    /// Rebuilds what is stale, and waits until `deadline` for layers that it has just asked for.
    pub(super) fn refresh(
        &mut self,
        document: &Document,
        view: View,
        tracing: &Tracing,
        deadline: Instant,
    ) -> Result<()> {
        let field = tracing.field();
        let moved = self.view.replace(view) != Some(view);
        let edited = std::mem::take(&mut self.document_changed);
        let new_field = field.map(Arc::as_ptr) != self.field.as_ref().map(Arc::as_ptr);
        self.field = field.cloned();

        // While a newer field is on its way, sampling the old one again would only delay that.
        let resample = new_field || moved || (edited && tracing.is_current());
        let idle = !self.sampler.is_busy();
        if let Some(field) = field.filter(|_| resample) {
            self.sampler.submit((document.clone(), view, Arc::clone(field)));
        }
        if std::mem::take(&mut self.lines_changed) || moved || edited {
            self.sharp = compose::quick(document, &view);
            if let Some(field) = field {
                self.sharp.append(compose::of_lines(document, &view, field, tracing.lines()));
            }
        }
        let sampled =
            self.sampler.take(if idle { deadline } else { Instant::now() }).transpose()?;
        self.sampled = sampled.or(self.sampled.take()).filter(|_| field.is_some());
        Ok(())
    }
}
