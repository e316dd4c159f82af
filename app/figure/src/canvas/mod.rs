//! 2D graphics primitives, the display list that holds them, and projection from the scene.

mod colour;
mod curve;
mod display_list;
mod item;
mod occupancy;
mod path;
mod ramp;
pub mod text;
mod view;

pub use colour::{Colour, Palette};
pub(crate) use curve::Cubic;
pub use display_list::{DisplayList, Float, Form, Group, Layer, Placing};
pub use item::{Bitmap, Item, Stroke, arrowhead_corners};
pub(crate) use occupancy::{Occupancy, footprint};
pub use path::{Path, Polyline, Segment};
pub(crate) use ramp::{Ramp, RampUse, Ramps};
pub use text::{Align, Text};
pub use view::{Projected, View};
