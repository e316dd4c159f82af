//! A run's knots in an anonymous temporary file, to be read back in seed order.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::thread;

use anyhow::{Result, ensure};
use bytemuck::Pod;
use compute::lines::{Batch, Knot};
use compute::platform::IS_BROWSER;
use compute::run::{Cancel, RunError, Seeds};
use compute::scene::Frame;
use glam::DVec3;
use rayon::prelude::*;

use crate::storage::Stream;

/// A chunk's output stays in the processor's cache, and under 2 MB even as text.
const KNOTS_PER_CHUNK: usize = 4096;
const CHUNKS_AT_ONCE: usize = 8;

/// What is kept in memory of each line.
#[derive(Clone, Copy, Debug)]
pub struct Record {
    /// The index of its seed in the whole job, whatever the shard.
    pub index: u32,
    pub knots: u32,
    pub source: i32,
    pub sink: i32,
}

/// Consecutive lines whose knots lie together in the file.
struct Chunk {
    frame: Frame,
    records: Box<[Record]>,
    knots: Range<usize>,
}

pub struct Spool {
    file: Mutex<Stream>,
    chunks: Vec<Chunk>,
    knots: usize,
    given_starts: Option<Arc<[DVec3]>>,
}

impl Spool {
    pub fn new(folder: &Path, seeds: &Seeds) -> io::Result<Self> {
        let given_starts = given_starts(seeds).cloned();
        let file = Mutex::new(Stream::scratch(folder)?);
        Ok(Self { file, chunks: Vec::new(), knots: 0, given_starts })
    }

    pub fn push(&mut self, batch: &Batch) -> io::Result<()> {
        let (mut lines, mut records, mut start) =
            (batch.lines().peekable(), Vec::new(), self.knots);
        while let Some(line) = lines.next() {
            let (source, sink) =
                (batch.numbering.file_code(line.source), batch.numbering.file_code(line.sink));
            let (index, knots) = (line.index as u32, line.knots.len() as u32);
            records.push(Record { index, knots, source, sink });
            self.knots += line.knots.len();
            if self.knots - start >= KNOTS_PER_CHUNK || lines.peek().is_none() {
                let knots = std::mem::replace(&mut start, self.knots)..self.knots;
                let records = records.drain(..).collect();
                self.chunks.push(Chunk { frame: batch.frame, records, knots });
            }
        }
        let file = self.file.get_mut().unwrap_or_else(PoisonError::into_inner);
        file.write_all(bytemuck::cast_slice(batch.knots()))
    }

    fn knots_of(&self, chunk: &Chunk) -> io::Result<Vec<Knot>> {
        let mut knots = bytemuck::zeroed_vec(chunk.knots.len());
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start((chunk.knots.start * size_of::<Knot>()) as u64))?;
        file.read_exact(bytemuck::cast_slice_mut(&mut knots))?;
        Ok(knots)
    }

    fn converted<T: Send>(
        &self,
        chunks: &[Chunk],
        convert: &impl Convert<T>,
    ) -> io::Result<Vec<Vec<T>>> {
        let knots =
            chunks.iter().map(|chunk| self.knots_of(chunk)).collect::<io::Result<Vec<_>>>()?;
        let convert_chunk = |(chunk, knots): (&Chunk, Vec<Knot>)| {
            let (mut values, mut rest) = (Vec::with_capacity(knots.len()), &knots[..]);
            for &record in &chunk.records {
                let (knots, later) = rest.split_at(record.knots as usize);
                let start = self.given_starts.as_ref().map(|starts| starts[record.index as usize]);
                convert(&SpooledLine { record, knots, frame: chunk.frame, start }, &mut values);
                rest = later;
            }
            values
        };
        Ok(chunks.par_iter().zip(knots).map(convert_chunk).collect())
    }
}

/// The first point of each seed's line, where the caller gave them.
pub fn given_starts(seeds: &Seeds) -> Option<&Arc<[DVec3]>> {
    match seeds {
        Seeds::Given { points, heading } if !heading.is_against() => Some(points),
        _ => None,
    }
}

pub struct SpooledLine<'a> {
    pub record: Record,
    pub knots: &'a [Knot],
    pub frame: Frame,
    /// A given seed, which f32 knots would round.
    pub start: Option<DVec3>,
}

impl SpooledLine<'_> {
    pub fn first_point(&self) -> DVec3 {
        self.start.unwrap_or_else(|| self.frame.scene_from_local(self.knots[0].position))
    }
}

/// Appends what one line contributes to an array.
pub trait Convert<T>: Fn(&SpooledLine, &mut Vec<T>) + Sync {}
impl<T, F: Fn(&SpooledLine, &mut Vec<T>) + Sync> Convert<T> for F {}

/// A finished spool, in seed order.
pub struct Reader<'a> {
    spool: Spool,
    cancel: &'a Cancel,
    on_progress: &'a mut dyn FnMut(f64),
}

impl<'a> Reader<'a> {
    pub fn new(mut spool: Spool, cancel: &'a Cancel, on_progress: &'a mut dyn FnMut(f64)) -> Self {
        spool.chunks.sort_unstable_by_key(|chunk| chunk.records[0].index);
        Self { spool, cancel, on_progress }
    }

    pub fn line_count(&self) -> usize {
        self.spool.chunks.iter().map(|chunk| chunk.records.len()).sum()
    }

    pub fn knot_count(&self) -> usize {
        self.spool.knots
    }

    pub fn frames(&self) -> impl Iterator<Item = Frame> {
        self.spool.chunks.iter().map(|chunk| chunk.frame)
    }

    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.spool.chunks.iter().flat_map(|chunk| &chunk.records)
    }

    /// Converts every line on several cores while `consume` takes the earlier results in order.
    /// `fraction` is the part of the whole export's progress that this pass stands for.
    pub fn pass<T: Send>(
        &mut self,
        fraction: Range<f64>,
        convert: impl Convert<T>,
        mut consume: impl FnMut(&[T]) -> io::Result<()>,
    ) -> Result<()> {
        let (spool, groups) = (&self.spool, self.spool.chunks.chunks(CHUNKS_AT_ONCE));
        let step = (fraction.end - fraction.start) / groups.len() as f64;
        let mut converted = groups.map(|group| spool.converted(group, &convert));
        let mut take = |(done, group): (u32, io::Result<Vec<Vec<T>>>)| {
            ensure!(!self.cancel.is_cancelled(), RunError::Cancelled);
            group?.iter().try_for_each(|values| consume(values))?;
            (self.on_progress)(fraction.start + step * f64::from(done));
            Ok(())
        };
        if IS_BROWSER {
            return (1..).zip(converted).try_for_each(take);
        }
        thread::scope(|scope| {
            let (sender, results) = mpsc::sync_channel(0);
            scope.spawn(move || converted.try_for_each(|result| sender.send(result)));
            (1..).zip(results).try_for_each(&mut take)
        })
    }

    /// A [`Reader::pass`] whose values go to `out` as they lie in memory.
    pub fn write_pass<T: Pod + Send>(
        &mut self,
        out: &mut impl Write,
        fraction: Range<f64>,
        convert: impl Convert<T>,
    ) -> Result<()> {
        self.pass(fraction, convert, |values| out.write_all(bytemuck::cast_slice(values)))
    }
}

/// Writes values as they lie in memory, a block at a time.
pub fn write_values<T: Pod>(
    out: &mut impl Write,
    mut values: impl Iterator<Item = T>,
) -> io::Result<()> {
    loop {
        let block: Vec<T> = values.by_ref().take(1 << 14).collect();
        if block.is_empty() {
            return Ok(());
        }
        out.write_all(bytemuck::cast_slice(&block))?;
    }
}

/// Where each of a run of lists ends, given their lengths.
pub fn running_totals(lengths: impl Iterator<Item = u32>) -> impl Iterator<Item = i64> {
    lengths.scan(0, |total, length| {
        *total += i64::from(length);
        Some(*total)
    })
}
