//! Conductors, dielectrics and space charge against closed forms, at default settings.

mod accuracy;
mod errors;
mod forces;
mod gauss;
mod scenes;
mod solvers;
mod two_d;
