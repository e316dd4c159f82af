//! The electric field of a scene: [`Field`] solves it, and [`Sampler`] evaluates it at points.
//! [`ScalarTracer`] follows single lines through it.
//!
//! ```
//! use fluxline_compute::field::{Accuracy, Field};
//! use fluxline_compute::glam::DVec3;
//! use fluxline_compute::scene::{Charge, Model, Scene};
//!
//! let scene = Scene::new(Model::ThreeD, vec![Charge { at: DVec3::ZERO, q: 1.0 }]);
//! let field = Field::new(scene.into())?;
//! let sample = field.sampler(Accuracy::Exact).at(DVec3::X).expect("no charge is there");
//! // One nanocoulomb gives about 9 V at a metre.
//! assert!((sample.potential - 8.988).abs() < 1e-3);
//! # Ok::<(), fluxline_compute::field::FieldError>(())
//! ```

mod arrays;
pub(crate) mod batch_sampler;
mod body_sampler;
mod bounds;
pub(crate) mod dormand_prince;
mod few_charges;
mod field_line;
pub(crate) mod line_rules;
pub(crate) mod normal_field;
mod sampler;
mod scene_field;
mod solvated;
pub(crate) mod tracer;

pub use crate::sample::{Accuracy, Sample};
pub use arrays::{SampleArrays, SampleError};
pub use field_line::FieldLine;
pub use sampler::{Sampler, Uncertainty};
pub use scene_field::{Field, FieldError};
pub use tracer::ScalarTracer;
