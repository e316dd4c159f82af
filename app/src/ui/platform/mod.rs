//! What opens the window and connects it to the system: a desktop, or a web page.

#[cfg(target_family = "wasm")]
mod browser;
#[cfg(not(target_family = "wasm"))]
pub mod desktop;
