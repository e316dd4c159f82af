//! What makes the field: point charges, charged shapes, bodies and their surface charge.

pub mod bodies;
pub mod charges;
pub mod images;
pub mod shapes;
pub mod surface_charge;
