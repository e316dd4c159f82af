//! A list whose items are made a chunk at a time, by the first thread that reads each chunk.

use std::sync::{Arc, LazyLock};

const CHUNK: usize = 1 << 10;

type Chunk<T> = LazyLock<Box<[T]>, Box<dyn FnOnce() -> Box<[T]> + Send>>;

pub(crate) struct LazyList<T> {
    chunks: Vec<Chunk<T>>,
}

impl<T: Copy + 'static> LazyList<T> {
    /// `item` is dropped once every item is made. Readers wait for it, so it must not use rayon.
    pub fn new(len: usize, item: impl Fn(usize) -> T + Send + Sync + 'static) -> Self {
        let item = Arc::new(item);
        let chunk = |first: usize| -> Chunk<T> {
            let item = Arc::clone(&item);
            LazyLock::new(Box::new(move || (first..len.min(first + CHUNK)).map(&*item).collect()))
        };
        Self { chunks: (0..len).step_by(CHUNK).map(chunk).collect() }
    }

    #[inline]
    pub fn get(&self, index: usize) -> T {
        self.chunks[index / CHUNK][index % CHUNK]
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[test]
    fn a_chunk_is_made_once_and_only_when_it_is_read() {
        let made = Arc::new(AtomicUsize::new(0));
        let counter = Arc::clone(&made);
        let len = 2 * CHUNK + 5;
        let list = LazyList::new(len, move |index| {
            counter.fetch_add(1, Ordering::Relaxed);
            3 * index
        });
        assert_eq!(list.get(2 * CHUNK + 4), 6 * CHUNK + 12);
        assert_eq!(made.load(Ordering::Relaxed), 5);
        assert!((0..len).all(|index| list.get(index) == 3 * index));
        assert_eq!((made.load(Ordering::Relaxed), Arc::strong_count(&made)), (len, 1));
    }
}
