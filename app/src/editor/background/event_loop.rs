//! Work that is done in short steps on the window's own thread, between its frames.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::{Rc, Weak};
use std::time::Duration;

use compute::platform::Instant;

/// Does a piece of work, unless that is likely to take longer than it is given. Returns how soon to
/// call again, or `None` if it waits for something that runs the loop anyway.
type Step = RefCell<dyn FnMut(Duration) -> Option<Duration>>;

thread_local! {
    static STEPS: RefCell<VecDeque<Weak<Step>>> = RefCell::default();
}

/// A step that [`run_for`] calls for as long as this is kept.
pub(super) struct Registered(Rc<Step>);

impl Registered {
    pub fn new(step: impl FnMut(Duration) -> Option<Duration> + 'static) -> Self {
        let step: Rc<Step> = Rc::new(RefCell::new(step));
        STEPS.with_borrow_mut(|steps| steps.push_back(Rc::downgrade(&step)));
        Self(step)
    }

    /// Calls it within a frame, if that has time left before `deadline`.
    pub fn step_before(&self, deadline: Instant) -> Option<Duration> {
        let spare = deadline.saturating_duration_since(Instant::now());
        (!spare.is_zero()).then(|| self.0.borrow_mut()(spare))?
    }
}

/// Calls the steps in turn until none is due, or `budget` is spent. Returns how soon to call again.
/// Call it also after each frame and each reply of the Web Worker.
pub fn run_for(budget: Duration) -> Option<Duration> {
    let began = Instant::now();
    loop {
        let delay = run(budget.saturating_sub(began.elapsed()));
        if delay != Some(Duration::ZERO) || began.elapsed() >= budget {
            return delay;
        }
    }
}

/// Calls each step once, or as many as `budget` allows, starting where the last call stopped.
pub(super) fn run(budget: Duration) -> Option<Duration> {
    let (began, mut soonest) = (Instant::now(), None);
    for _ in 0..STEPS.with_borrow(VecDeque::len) {
        let next = STEPS.with_borrow_mut(VecDeque::pop_front);
        let Some(step) = next.as_ref().and_then(Weak::upgrade) else { continue };
        STEPS.with_borrow_mut(|steps| steps.extend(next));
        soonest = soonest.into_iter().chain(step.borrow_mut()(Duration::MAX)).min();
        if began.elapsed() >= budget {
            return Some(Duration::ZERO);
        }
    }
    soonest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_take_turns_until_they_are_dropped() {
        let calls = Rc::new(RefCell::new(Vec::new()));
        let [first, second] = [1, 2].map(|seconds| {
            let calls = Rc::clone(&calls);
            Registered::new(move |_| {
                calls.borrow_mut().push(seconds);
                Some(Duration::from_secs(seconds))
            })
        });
        (0..3).for_each(|_| assert_eq!(run(Duration::ZERO), Some(Duration::ZERO)));
        assert_eq!(calls.take(), [1, 2, 1]);
        assert_eq!(run(Duration::MAX), Some(Duration::from_secs(1)));
        drop(first);
        assert_eq!(run(Duration::MAX), Some(Duration::from_secs(2)));
        drop(second);
        assert_eq!(run(Duration::MAX), None);
    }
}
