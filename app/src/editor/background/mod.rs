//! Work that must not hold up a frame.
//!
//! On the desktop each [`Worker`] and [`Task`] has a thread. A browser has none to give, so there
//! they run between frames, on the [`event_loop`], and those whose jobs are [`Portable`] go to the
//! page's one Web Worker, through [`remote`].

mod context;
mod engine;
pub mod event_loop;
mod portable;
pub mod remote;
mod task;
mod worker;

pub use context::{TaskContext, Wake, leave_common_pool, pause_until};
pub use engine::{LineEngine, Solve};
pub use portable::{Portable, SentField, Session, Urgency};
pub use task::Task;
pub use worker::Worker;
