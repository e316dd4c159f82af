//! Builds a document's display list, one layer at a time. [`compose`] is the entry point.

mod annotations;
pub mod compose;
mod context;
mod field;
pub mod instruments;
mod keys;
mod lines;
pub mod placement;
mod region;
mod sources;
pub mod space;

pub use annotations::grid::grid_step;
pub(crate) use annotations::notes::draw_caption;
pub(crate) use context::has_impostors;
pub use context::{
    DrawContext, ball_radius, coloured_by, has_molecular_surface, has_sticks, thermal_text,
    thermal_voltage,
};
pub use field::map_plane::MapPlane;
pub use lines::colours::LineColours;
pub use lines::streamline;
pub use lines::styles::line_point_near;
pub use region::{Cutaway, Face, reach};
pub use sources::charges::ChargeGlyphs;
