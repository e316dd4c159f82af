//! Keeps the instruments' readings in step with the field, and plays the particles' flight.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use compute::analysis::{Effort, Peak};
use compute::platform::Instant;
use compute::scene::SourceId;
use document::Document;
use document::instruments::Instruments;
use figure::canvas::{DisplayList, View};
use figure::layers::instruments::{self, DrawnLines, Readings, SourceReading, flux};
use figure::layers::{DrawContext, streamline};

use super::loads::{Loads, OnDemand};
use super::plot::LivePlot;
use super::query::{AsyncQuery, MAX_CHARGES_READ_LIVE};
use super::sweep::LiveSweep;
use super::tracing::Tracing;
use crate::editor::background::{Wake, pause_until};
use crate::editor::draft::Draft;

/// The seconds that a whole flight takes to play.
const PLAYING_TIME: f64 = 6.0;
/// Nobody reads faster than this, and a dragged charge needs the cores for its lines.
const SIDEBAR_PERIOD: Duration = Duration::from_millis(120);
/// Steps in a whole flight.
const STEPS: f64 = 100.0;

pub struct InstrumentState {
    pub plot: LivePlot,
    pub sweep: LiveSweep,
    pub loads: OnDemand<Loads>,
    pub peaks: OnDemand<Vec<Option<Peak>>>,
    /// The flag asks for a preview of the readings, as during a drag.
    readings: AsyncQuery<(Instruments, bool), Readings>,
    selected: AsyncQuery<SourceId, Option<SourceReading>>,
    /// While the flight plays, the window's time at the last frame, once there has been one.
    playing: Option<Option<f64>>,
    /// The selected source and the flight's progress, as the picture has them.
    showing: (Option<SourceId>, f64),
    wake: Wake,
}

impl InstrumentState {
    pub(in crate::editor) fn new(wake: Wake) -> Self {
        let mut next_due = Instant::now();
        Self {
            plot: LivePlot::new(Arc::clone(&wake)),
            sweep: LiveSweep::new(Arc::clone(&wake)),
            loads: OnDemand::loads(Arc::clone(&wake)),
            peaks: OnDemand::peaks(Arc::clone(&wake)),
            readings: AsyncQuery::new(
                Arc::clone(&wake),
                |(instruments, is_preview), field, cancel| {
                    let effort = if *is_preview { Effort::Preview } else { Effort::Full(cancel) };
                    Readings::measure(instruments, field, effort)
                },
            ),
            selected: AsyncQuery::new(Arc::clone(&wake), move |&source, field, cancel| {
                pause_until(next_due);
                next_due = Instant::now() + SIDEBAR_PERIOD;
                SourceReading::measure(field, source, cancel)
            }),
            playing: None,
            showing: (None, 1.0),
            wake,
        }
    }

    pub fn is_busy(&self) -> bool {
        self.readings.is_busy()
            || self.selected.is_busy()
            || self.plot.is_busy()
            || self.sweep.is_busy()
            || self.loads.is_busy()
            || self.peaks.is_busy()
    }

    /// The instruments, and the lines of the selected source.
    pub(super) fn overlay(&self, draft: &Draft, view: &View, tracing: &Tracing) -> DisplayList {
        let (document, batches) = (draft.document(), tracing.lines());
        if draft.hides_answer() {
            return instruments::draw_unread(document, view);
        }
        let count = streamline::line_count(batches);
        let is_complete = tracing.shown().is_some_and(|run| run.seeds.len() == count);
        let (none, lines) = (Readings::default(), DrawnLines { batches, is_complete });
        let mut list = instruments::draw(
            document,
            view,
            self.readings.answer().unwrap_or(&none),
            self.sweep.plot(),
            lines,
        );
        let followed = document.instruments.follow.source(&document.scene);
        if let Some(source) =
            self.showing.0.filter(|&source| document.layers.lines && Some(source) != followed)
        {
            flux::highlight(&mut list, &DrawContext::new(document, view), source, batches);
        }
        list
    }

    /// What the instruments read. During a drag it may be a few frames old.
    pub fn readings(&self) -> Option<&Readings> {
        self.readings.answer()
    }

    /// Whether those readings lag behind the field.
    pub fn is_reading(&self) -> bool {
        self.readings.is_busy()
    }

    /// The reading of the selected source.
    pub fn source_reading(&self, draft: &Draft) -> Option<&SourceReading> {
        let reading = self.selected.answer()?.as_ref();
        reading.filter(|reading| Some(reading.source) == draft.selected_source())
    }

    pub fn is_playing(&self) -> bool {
        self.playing.is_some()
    }

    pub fn play_or_pause(&mut self, draft: &mut Draft) {
        let progress = draft.document().instruments.flight.progress;
        draft.set_flight_progress(if progress < 1.0 { progress } else { 0.0 });
        self.playing = self.playing.is_none().then_some(None);
    }

    /// Pauses, so many steps on. From the end, a step forward starts again.
    pub fn step_flight(&mut self, draft: &mut Draft, steps: f64) {
        let progress = draft.document().instruments.flight.progress;
        let next = ((progress * STEPS).round() + steps) / STEPS;
        self.seek(draft, if progress >= 1.0 && steps > 0.0 { 0.0 } else { next });
    }

    /// Pauses at a fraction of the flight.
    pub fn seek(&mut self, draft: &mut Draft, progress: f64) {
        self.playing = None;
        draft.set_flight_progress(progress);
    }

    pub(in crate::editor) fn advance_flight(&mut self, draft: &mut Draft, seconds: f64) {
        let Some(last) = self.playing else { return };
        let played = last.map_or(0.0, |last| (seconds - last) / PLAYING_TIME);
        draft.set_flight_progress(draft.document().instruments.flight.progress + played);
        let Instruments { flight, particles, .. } = &draft.document().instruments;
        self.playing = (flight.progress < 1.0 && !particles.is_empty()).then_some(Some(seconds));
    }

    /// Asks again for stale readings. Returns whether the overlay has changed.
    pub(in crate::editor) fn refresh(
        &mut self,
        draft: &Draft,
        tracing: &Tracing,
        deadline: Instant,
    ) -> Result<bool> {
        let (field, source) = (tracing.field(), draft.selected_source());
        let Document { scene, instruments, .. } = draft.document();
        let in_motion = draft.in_gesture || draft.is_uncommitted();
        let affordable = !in_motion || scene.charges.len() <= MAX_CHARGES_READ_LIVE;
        let query = instruments.reading_inputs().map(|query| (query, !affordable));
        let is_new = self.readings.update(query.zip(field), deadline)?;
        let source_query = source.filter(|_| affordable).zip(field);
        let for_panels = self.plot.refresh(draft, tracing)?
            | self.loads.refresh(tracing)?
            | self.peaks.refresh(tracing)?;
        if self.selected.update(source_query, Instant::now())? || is_new || for_panels {
            // The panels were laid out before these numbers came.
            (self.wake)();
        }
        let showing = (source, instruments.flight.progress);
        Ok(std::mem::replace(&mut self.showing, showing) != showing || is_new)
    }
}
