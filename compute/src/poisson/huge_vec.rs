//! Large zeroed arrays on transparent huge pages.
//!
//! A solve fills hundreds of megabytes once and then frees them. With ordinary pages, the faults
//! cost as much as several cycles of multigrid.

use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
use memmap2::MmapMut;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

const HUGE_PAGE: usize = 2 << 20;

#[derive(Debug)]
pub(crate) enum HugeVec<T> {
    Small(Vec<T>),
    /// With its length in bytes.
    Huge(MmapMut, usize),
}

impl<T: Pod> HugeVec<T> {
    pub fn zeros(len: usize) -> Self {
        let bytes = len * size_of::<T>();
        let map = (bytes >= HUGE_PAGE).then(|| huge_pages(bytes)).flatten();
        map.map_or_else(|| Self::Small(bytemuck::zeroed_vec(len)), |map| Self::Huge(map, bytes))
    }

    pub fn copy_of(values: &[T]) -> Self
    where
        T: Send + Sync,
    {
        let mut copy = Self::zeros(values.len());
        let pages = copy.par_chunks_mut(HUGE_PAGE / size_of::<T>());
        pages
            .zip(values.par_chunks(HUGE_PAGE / size_of::<T>()))
            .for_each(|(to, from)| to.copy_from_slice(from));
        copy
    }
}

/// Linux aligns a map to its huge pages only if it is a whole number of them. The last part is left
/// to small pages, so that the excess is never resident.
fn huge_pages(bytes: usize) -> Option<MmapMut> {
    let map = MmapMut::map_anon(bytes.next_multiple_of(HUGE_PAGE)).ok()?;
    #[cfg(target_os = "linux")]
    map.advise_range(memmap2::Advice::HugePage, 0, bytes - bytes % HUGE_PAGE).ok()?;
    Some(map)
}

impl<T: Pod + Serialize> Serialize for HugeVec<T> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (**self).serialize(serializer)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for HugeVec<T> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::deserialize(deserializer).map(Self::Small)
    }
}

impl<T: Pod> Deref for HugeVec<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match self {
            Self::Small(values) => values,
            Self::Huge(map, bytes) => bytemuck::cast_slice(&map[..*bytes]),
        }
    }
}

impl<T: Pod> DerefMut for HugeVec<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        match self {
            Self::Small(values) => values,
            Self::Huge(map, bytes) => bytemuck::cast_slice_mut(&mut map[..*bytes]),
        }
    }
}
