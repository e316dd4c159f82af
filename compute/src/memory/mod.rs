//! How much memory a job may take, and how it is handed round.

pub mod broker;
mod budget;
pub(crate) mod buffer;
pub mod plan;
pub(crate) mod staging;
#[cfg(test)]
mod tests;
