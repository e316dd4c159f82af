//! How much memory a job may take, and how it is handed round.

mod budget;
mod buffers;
pub mod plan;
pub(crate) mod staging;
