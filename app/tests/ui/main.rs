//! Tests of the window, driven as a user would drive it.

mod bodies;
mod diagnostics;
mod drawing;
mod editing;
mod export;
mod fields;
mod files;
mod instruments;
mod keyboard;
mod lecture;
mod random_edits;
mod user;
