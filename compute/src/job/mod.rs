//! What a caller asks for, and the seeded, checked form of it that backends trace.

mod cells;
mod moved;
mod prepared;
mod request;
mod shapes;

pub(crate) use prepared::Job;
pub use request::{
    Backend, MAX_CHARGES, MAX_LINES, MAX_REBUILT_CHARGES, Request, RequestError, Resources, Seeds,
    Shard,
};
