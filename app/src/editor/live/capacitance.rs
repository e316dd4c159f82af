//! The capacitance matrix, which takes a solve for each conductor and so is found only on demand.

use std::time::Instant;

use anyhow::Result;
use compute::bem::Estimate;
use compute::run::{Cancel, Resources, Runner};
use compute::scene::Scene;

use crate::editor::background::{Wake, Worker};

type Job = (Scene, Resources, Cancel);
type Matrix = Vec<Vec<Estimate>>;

#[derive(Default)]
pub struct Capacitance {
    worker: Option<Worker<Job, Matrix>>,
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
        let worker = self.worker.get_or_insert_with(|| {
            let mut runner = Runner::new();
            Worker::new(wake.clone(), move |(scene, resources, cancel): Job| {
                Ok(runner.capacitance(&scene, &resources, &cancel)?)
            })
        });
        let grounded = compute::bem::grounded(scene);
        if self.asked.as_ref().is_none_or(|(asked, _)| *asked != grounded) {
            let cancel = Cancel::new();
            let stale = self.asked.replace((grounded.clone(), cancel.clone()));
            stale.inspect(|(_, cancel)| cancel.cancel());
            self.answer = None;
            worker.submit((grounded, resources.clone(), cancel));
        }
        if let Some(answer) = worker.take(Instant::now()).filter(|_| !worker.is_busy()) {
            self.answer = Some(answer);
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
