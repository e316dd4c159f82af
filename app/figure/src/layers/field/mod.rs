//! Layers that sample the field: maps, equipotentials, the arrow grid and nulls.

pub mod arrow_grid;
pub mod equipotentials;
pub mod extremes;
pub mod map;
pub mod map_plane;
pub mod nulls;
