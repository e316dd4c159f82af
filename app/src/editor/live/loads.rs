//! The forces on bodies and the energy, which are found only while a panel shows them.

use anyhow::Result;
use compute::analysis::{self, Load, Peak};
use compute::bem::{Estimate, Response};
use compute::platform::Instant;
use compute::scene::SourceId;
use serde::{Deserialize, Serialize};

use super::query::AsyncQuery;
use super::tracing::Tracing;
use crate::editor::background::{Portable, SentField, Session, TaskContext, Urgency, Wake};

#[derive(Serialize, Deserialize)]
pub struct Loads {
    pub on_bodies: Vec<(SourceId, Load)>,
    pub energy: Option<Estimate>,
}

#[derive(Serialize, Deserialize)]
pub struct MeasureLoads(SentField);

impl Portable for MeasureLoads {
    type Output = Loads;
    const URGENCY: Urgency = Urgency::Low;

    fn run(self, session: &mut Session, TaskContext { cancel, .. }: &TaskContext) -> Result<Loads> {
        let field = self.0.solved(session, cancel)?;
        Ok(Loads {
            on_bodies: analysis::forces(&field, cancel).unwrap_or_default(),
            energy: analysis::energy_estimate(&field, cancel),
        })
    }
}

/// One slow reading of the solved bodies.
pub struct OnDemand<Output> {
    is_wanted: bool,
    query: AsyncQuery<(), Output>,
}

impl OnDemand<Loads> {
    pub(super) fn loads(wake: Wake) -> Self {
        let query = AsyncQuery::portable(wake, |((), field, cancel)| {
            (MeasureLoads(SentField::Solved(field)), cancel)
        });
        Self { is_wanted: false, query }
    }
}

impl OnDemand<Vec<Option<Peak>>> {
    pub(super) fn peaks(wake: Wake) -> Self {
        let query = AsyncQuery::new(wake, |(), field, _| {
            field.response().map(Response::peaks).unwrap_or_default()
        });
        Self { is_wanted: false, query }
    }
}

impl<Output: Send + 'static> OnDemand<Output> {
    /// Call it in each frame that shows the reading. There is none until it is that of the present,
    /// fully solved field.
    pub fn get(&mut self) -> Option<&Output> {
        self.is_wanted = true;
        self.query.answer().filter(|_| !self.query.is_busy())
    }

    pub(super) fn is_busy(&self) -> bool {
        self.query.is_busy()
    }

    /// Returns whether a new reading has come.
    pub(super) fn refresh(&mut self, tracing: &Tracing) -> Result<bool> {
        let is_wanted = std::mem::take(&mut self.is_wanted);
        let solved = tracing.field().filter(|it| it.response().is_some_and(|it| !it.is_preview()));
        self.query.update(solved.filter(|_| is_wanted).map(|field| ((), field)), Instant::now())
    }
}
