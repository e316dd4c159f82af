//! How much memory a job may take, how it is divided into buffers, and how processes share it.

pub mod broker;
mod budget;
pub(crate) mod buffer;
pub(crate) mod model;
pub mod plan;
pub(crate) mod staging;
#[cfg(test)]
mod tests;
