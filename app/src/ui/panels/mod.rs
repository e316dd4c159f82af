//! The bars and panels round the picture, and those that float over it.

pub mod export;
pub mod lecture;
pub mod menus;
pub mod plot;
pub mod relaxation;
pub mod sidebar;
pub mod status_bar;
pub mod toolbar;
pub mod top_bar;
pub mod transport;
