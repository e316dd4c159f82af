//! What makes the field: point charges, charged shapes, bodies and their surface charge.

pub mod bodies;
pub mod charges;
pub mod images;
pub mod peaks;
pub mod shapes;
pub mod surface_charge;
