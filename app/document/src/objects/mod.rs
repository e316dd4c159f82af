//! The things on the canvas that can be selected, moved, copied and deleted.
//!
//! A new kind of object implements [`ObjectKind`] in a module of its own and joins `KINDS` in
//! `id.rs`. Picking, dragging, snapping, the keyboard, undo and lecture transitions then work for
//! it. Its tools and its form are in the program's `ui::objects`, and `fluxline-figure` draws it.

mod annotations;
pub mod attachments;
mod bodies;
mod charges;
mod cuts;
mod id;
mod instruments;
mod kind;
mod markers;
mod rakes;
mod shapes;
mod solid_ids;
mod solids;

pub use annotations::{AxisSets, Dimensions, LineStyles, Notes};
pub use bodies::{BodiesOf, Body, Conductors, Dielectrics, SpaceCharges};
pub use charges::Charges;
pub use cuts::{Cuts, default_cut};
pub use id::{ObjectId, add};
pub use instruments::{GaussianSurfaces, Particles, Rulers};
pub use kind::{ObjectKind, Outline, UnitRatios};
pub use markers::{Pins, Probes};
pub use rakes::Rakes;
pub use shapes::Shapes;
pub use solids::{Role, about_middle, profile_mut, remove_point, split_side};
