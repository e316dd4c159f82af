//! What a picture looks like: camera, style, layers, and the display list built from them.

mod camera;
pub mod format;
mod layers;
mod list;
mod path;
mod stage;
mod style;

pub use camera::{Camera, Orbit, Projected, Ray, View};
pub use layers::{Axis, Layers, LineColour, Map, Plane};
pub use list::{Align, Bitmap, DisplayList, Group, Item, Layer, Stroke, Text, arrowhead_corners};
pub use path::{Cubic, Path, Polyline, Segment};
pub use stage::Stage;
pub use style::{Colour, Look, Palette, Style, Theme};
