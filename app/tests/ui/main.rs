//! Tests of the window, driven as a user would drive it.

mod annotations;
mod bodies;
mod clipboard;
mod diagnostics;
mod dialogs;
mod drawing;
mod editing;
mod export;
mod fields;
mod files;
mod instruments;
mod keyboard;
mod lecture;
mod molecules;
mod random_edits;
mod reload;
mod shapes;
mod space;
mod sweep;
mod user;
