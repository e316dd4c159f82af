//! The capacitance matrix, which takes a solve for each conductor and so is found only on demand.

use anyhow::Result;
use compute::bem::Estimate;
use compute::platform::Instant;
use compute::run::{Cancel, Resources};
use compute::scene::Scene;
use document::Document;
use serde::{Deserialize, Serialize};

use crate::editor::background::{Portable, Session, TaskContext, Urgency, Wake, Worker};

type Matrix = Vec<Vec<Estimate>>;

#[derive(Serialize, Deserialize)]
pub struct SolveCapacitance(Document, #[serde(skip)] Resources);

impl Portable for SolveCapacitance {
    type Output = Matrix;
    const URGENCY: Urgency = Urgency::Low;

    fn run(self, session: &mut Session, task: &TaskContext) -> Result<Matrix> {
        Ok(session.runner.capacitance(&self.0.scene, &self.1, &task.cancel)?)
    }
}

#[derive(Default)]
pub struct Capacitance {
    worker: Option<Worker<(SolveCapacitance, Cancel), Option<Matrix>>>,
    /// The conductors and dielectrics that were last asked about.
    asked: Option<(Scene, Cancel)>,
    answer: Option<Result<Matrix>>,
}

impl Capacitance {
    /// The matrix of `scene` once it is solved. The first call for a scene starts the solves.
    pub fn of(
        &mut self,
        scene: &Scene,
        resources: &Resources,
        wake: &Wake,
    ) -> Option<&Result<Matrix>> {
        let worker = self.worker.get_or_insert_with(|| Worker::portable(wake.clone(), |job| job));
        let grounded = compute::bem::grounded(scene);
        if self.asked.as_ref().is_none_or(|(asked, _)| *asked != grounded) {
            let cancel = Cancel::new();
            let stale = self.asked.replace((grounded.clone(), cancel.clone()));
            stale.inspect(|(_, cancel)| cancel.cancel());
            self.answer = None;
            worker.submit((SolveCapacitance(Document::new(grounded), resources.clone()), cancel));
        }
        if let Some(answer) = worker.take(Instant::now()).filter(|_| !worker.is_busy()) {
            self.answer = answer.transpose();
        }
        self.answer.as_ref()
    }

    /// Stops work that a drag has made stale.
    pub fn cancel_pending(&mut self) {
        if self.answer.is_none() {
            self.asked.take().inspect(|(_, cancel)| cancel.cancel());
        }
    }
}
