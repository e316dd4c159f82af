//! Electric field lines on CUDA or the CPU, streamed under a memory plan.
//!
//! Build a [`scene::Scene`], wrap it in a [`run::Request`], and give that to a [`run::Runner`].
//! Lines arrive in batches while later ones are still being traced, so memory stays within the
//! budget however many there are. [`engine::Engine`] does the same without blocking, and
//! [`analysis`] has probes, contours, nulls and fluxes.
//!
//! ```
//! use fluxline_compute::lines::End;
//! use fluxline_compute::run::{Cancel, Event, Request, Runner, Seeds};
//! use fluxline_compute::scene::{Charge, Model, Scene};
//! use fluxline_compute::seed::Seeding;
//! use glam::DVec3;
//!
//! let charges = vec![Charge { at: -DVec3::X, q: 4.0 }, Charge { at: DVec3::X, q: -1.0 }];
//! let mut request = Request::new(Scene::new(Model::ThreeD, charges));
//! request.seeds = Seeds::Automatic(Seeding::with_total(10_000));
//!
//! let mut captured = 0;
//! let stats = Runner::new().run(&request, &Cancel::new(), |event| {
//!     if let Event::Batch(batch) = event {
//!         captured += batch.lines().filter(|line| line.sink == End::Source(SourceId::Charge(1))).count();
//!     }
//! })?;
//! // Lines carry equal flux, so a quarter of them end on the smaller charge.
//! assert!((captured as f64 / stats.lines as f64 - 0.25).abs() < 0.01);
//! # Ok::<(), fluxline_compute::run::RunError>(())
//! ```

pub mod analysis;
pub mod backend;
mod cancel;
pub mod device;
pub mod engine;
mod far_field;
pub mod field;
mod job;
mod laws;
pub mod lines;
mod local_charges;
pub mod memory;
mod morton;
mod point_sum;
pub mod poisson;
pub mod run;
mod sample;
pub mod scene;
pub mod seed;
mod simd;
pub mod workload;

pub use glam;
