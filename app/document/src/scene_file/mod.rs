//! The scene file: a document as TOML.

mod bodies;
mod camera;
mod charges;
mod comments;
pub(crate) mod meshes;
mod migration;
mod potential;
mod schema;
mod shapes;
mod syntax;
#[cfg(test)]
mod tests;

pub use schema::inferred_model;
pub use syntax::SceneFileError;
pub(crate) use syntax::VERSION;
