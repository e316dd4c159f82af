//! Electric field lines on CUDA or the CPU, streamed under a memory plan.
//!
//! Build a [`Scene`](scene::Scene), wrap it in a [`Request`](run::Request), and give that to a
//! [`Runner`](run::Runner). Lines arrive in batches while later ones are still being traced, so
//! memory stays within the budget however many there are.
//!
//! ```
//! use fluxline_compute::glam::DVec3;
//! use fluxline_compute::lines::End;
//! use fluxline_compute::run::{Cancel, Event, Request, Runner, Seeds};
//! use fluxline_compute::scene::{Charge, Model, Scene, SourceId};
//! use fluxline_compute::seed::Seeding;
//!
//! let charges = vec![Charge { at: -DVec3::X, q: 4.0 }, Charge { at: DVec3::X, q: -1.0 }];
//! let mut request = Request::new(Scene::new(Model::ThreeD, charges));
//! request.seeds = Seeds::Automatic(Seeding::with_total(10_000));
//!
//! let (smaller, mut captured) = (End::Source(SourceId::Charge(1)), 0);
//! let stats = Runner::new().run(&request, &Cancel::new(), |event| {
//!     if let Event::Batch(batch) = event {
//!         captured += batch.lines().filter(|line| line.sink == smaller).count();
//!     }
//! })?;
//! // Lines carry equal flux, so a quarter of them end on the smaller charge.
//! assert!((captured as f64 / stats.lines as f64 - 0.25).abs() < 0.01);
//! # Ok::<(), fluxline_compute::run::RunError>(())
//! ```
//!
//! | To | See |
//! |---|---|
//! | Describe charges, shapes, conductors and dielectrics | [`scene`] |
//! | Sample the field and the potential | [`Field::sampler`](field::Field::sampler) |
//! | Trace lines, at once or a step at a time | [`run`], [`seed`], [`lines`] |
//! | Keep lines from jumping in an animation | [`tween`] |
//! | Trace in the background, for a window | [`engine`] |
//! | Find equipotentials, nulls, fluxes, forces and trajectories | [`analysis`] |
//! | Find capacitances | [`Runner::capacitance`](run::Runner::capacitance) |
//! | Plan and lease memory | [`memory`] |
//! | List devices | [`backend`] |
//!
//! Positions and charges are in the scene's [units](scene::Units), and results are SI. Vectors are
//! those of [`glam`], which is re-exported. The `examples` folder has three short programs.
//!
//! # Features
//!
//! Both are on by default.
//!
//! - `cuda` traces and solves on NVIDIA GPUs. It needs no toolkit to build, and no driver to run.
//! - `broker` makes processes queue for a device's memory. Without it every lease is granted at once.
#![deny(missing_docs)]
#![cfg_attr(not(feature = "cuda"), allow(dead_code, unused_imports))]

pub mod analysis;
pub mod backend;
pub mod bem;
mod cancel;
pub mod device;
pub mod engine;
mod far_field;
pub mod field;
mod job;
mod laws;
mod lazy_list;
pub mod lines;
mod local_charges;
pub mod memory;
mod morton;
pub mod platform;
mod point_sum;
pub mod poisson;
pub mod run;
mod sample;
pub mod scene;
pub mod seed;
mod simd;
mod solve_error;
pub mod solvent;
mod spline;
pub mod tween;
pub mod workload;

pub use glam;
pub use simd::simd_level;
