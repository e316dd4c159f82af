//! How a document is shown: its camera, style and layers.

mod camera;
mod colours;
mod layers;
mod levels;
mod style;

pub use camera::{Camera, Orbit};
pub use colours::{ColourRamp, Colours};
pub use layers::{Axis, Cut, Layers, LineColour, Map, Plane, SurfaceColour};
pub use levels::Levels;
pub use style::{Look, Style, Theme, Typeface};
