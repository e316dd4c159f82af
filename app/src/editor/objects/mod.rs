//! The things on the canvas that can be selected, moved, duplicated and deleted.
//!
//! A new kind of object implements [`ObjectKind`] in a module of its own and joins `KINDS` in `id.rs`. Picking,
//! dragging, snapping, the keyboard, undo and lecture transitions then work for it. Its tools and
//! its form are in `ui::objects`, and its drawing is in `view`.

mod bodies;
mod charges;
mod id;
mod instruments;
mod kind;
mod markers;
mod shapes;

pub use bodies::{
    BodiesOf, Body, Clouds, Conductors, Dielectrics, default_geometry, resample_polygon,
};
pub use charges::Charges;
pub use id::{ObjectId, PlaceFn, Placement, add};
pub use instruments::{GaussianSurfaces, Particles, Rulers, default_particle};
pub use kind::ObjectKind;
pub use markers::{Pins, Probes};
pub use shapes::Shapes;
