//! What a picture looks like: camera, style, layers, and the display list built from them.

mod arrowheads;
mod camera;
pub mod charges;
pub mod compose;
pub mod course;
mod crowd;
pub mod format;
mod grid;
mod layers;
mod list;
pub mod notes;
mod path;
mod saved;
mod stage;
mod style;
pub mod text;

pub use camera::{Camera, DepthCue, NEAR, Orbit, Projected, Ray, View};
pub use charges::{Glyphs, MOST_GLYPHS};
pub use grid::grid_step;
pub use layers::{Axis, Layers, LineColour, Map, Plane};
pub use list::{Bitmap, DisplayList, Group, Item, Layer, Stroke, arrowhead_corners};
pub use path::{Cubic, Path, Polyline, Segment};
pub use saved::SavedCamera;
pub use stage::Stage;
pub use style::{Colour, Look, Palette, Style, Theme};
pub use text::{Align, Text};
