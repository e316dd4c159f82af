//! How a document is shown: its camera, style and layers.

mod camera;
mod colours;
mod layers;
mod style;

pub use camera::{Camera, Orbit};
pub use colours::{ColourRamp, Colours};
pub use layers::{Axis, Layers, LineColour, Map, Plane};
pub use style::{Look, Style, Theme, Typeface};
