//! What the user can ask for, and the keys that ask for it. Nothing here draws.

pub mod commands;
pub mod export;
pub mod files;
pub mod keys;
pub mod web_page;
