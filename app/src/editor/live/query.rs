//! A query on a field, answered on a thread of its own and asked again when either changes.

use std::sync::Arc;

use anyhow::Result;
use compute::field::Field;
use compute::platform::Instant;
use compute::run::Cancel;

use crate::editor::background::{Portable, Wake, Worker};

/// Among more charges than this, a reading would take every core from the lines of a drag. It is
/// then taken when the drag ends, and cancelled as soon as it is out of date.
pub const MAX_CHARGES_READ_LIVE: usize = 500;

type Job<Input> = (Input, Arc<Field>, Cancel);

pub struct AsyncQuery<Input, Output> {
    worker: Worker<Job<Input>, Option<Output>>,
    asked: Option<Job<Input>>,
    answer: Option<Output>,
}

impl<Input: Clone + PartialEq + Send + 'static, Output: Send + 'static> AsyncQuery<Input, Output> {
    pub fn new(
        wake: Wake,
        mut read: impl FnMut(&Input, &Field, &Cancel) -> Output + Send + 'static,
    ) -> Self {
        let work =
            move |(input, field, cancel): Job<Input>| Ok(Some(read(&input, &field, &cancel)));
        Self { worker: Worker::new(wake, work), asked: None, answer: None }
    }

    /// For a query that is too slow to answer between a page's frames.
    pub fn portable<P: Portable<Output = Output>>(
        wake: Wake,
        prepare: fn(Job<Input>) -> (P, Cancel),
    ) -> Self {
        Self { worker: Worker::portable(wake, prepare), asked: None, answer: None }
    }

    pub fn answer(&self) -> Option<&Output> {
        self.answer.as_ref()
    }

    pub fn is_busy(&self) -> bool {
        self.worker.is_busy()
    }

    /// Waits until `deadline` for an answer that it has only just asked for. Returns whether one came.
    pub fn update(
        &mut self,
        wanted: Option<(Input, &Arc<Field>)>,
        deadline: Instant,
    ) -> Result<bool> {
        let was_idle = !self.worker.is_busy();
        let both = wanted.as_ref().zip(self.asked.as_ref());
        if !both.is_some_and(|(new, old)| new.0 == old.0 && Arc::ptr_eq(new.1, &old.1)) {
            // In a small scene a stale answer is worth having: a drag would otherwise get none.
            if let Some((_, field, cancel)) = &self.asked
                && field.scene().charges.len() > MAX_CHARGES_READ_LIVE
            {
                cancel.cancel();
            }
            self.asked = wanted.map(|(input, field)| (input, Arc::clone(field), Cancel::new()));
            self.asked.iter().for_each(|job| self.worker.submit(job.clone()));
        }
        let arrived = self
            .worker
            .take(if was_idle { deadline } else { Instant::now() })
            .transpose()?
            .flatten();
        let is_new = arrived.is_some();
        self.answer = arrived.or(self.answer.take()).filter(|_| self.asked.is_some());
        Ok(is_new)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use compute::scene::{Charge, Model, Scene};
    use glam::DVec3;

    use super::*;

    #[test]
    fn a_reading_among_many_charges_is_cancelled_by_the_next_query() {
        let charge = |k| Charge { at: DVec3::X * k as f64, q: 1.0 };
        let scene = Scene::new(Model::ThreeD, (0..=MAX_CHARGES_READ_LIVE).map(charge).collect());
        let field = Arc::new(Field::new(scene.into()).unwrap());
        let mut query =
            AsyncQuery::new(Arc::new(|| ()), |&is_endless: &bool, _, cancel: &Cancel| {
                while is_endless && !cancel.is_cancelled() {
                    std::thread::yield_now();
                }
                is_endless
            });
        let began = Instant::now();
        query.update(Some((true, &field)), began + Duration::from_millis(20)).unwrap();
        while query.is_busy() {
            query.update(Some((false, &field)), began).unwrap();
            assert!(began.elapsed() < Duration::from_secs(60), "the first reading never stopped");
        }
        assert_eq!(query.answer(), Some(&false));
    }
}
