//! Lines in memory, as the arrays that an `.npz` file holds.

use std::collections::BTreeMap;

use compute::lines::{Batch, Knot, Span};
use compute::run::{Cancel, Event, Request, RunError, Runner, Seeds, Stats};
use glam::{DVec3, Vec3};

use super::polyline::segment_count;
use super::spool::given_starts;

/// Line k has the knots from `offsets[k]` up to `offsets[k + 1]`.
#[derive(Clone, Debug, PartialEq)]
pub struct LineArrays {
    pub points: Vec<DVec3>,
    pub tangents: Vec<Vec3>,
    pub offsets: Vec<i64>,
    pub source: Vec<i32>,
    pub sink: Vec<i32>,
    /// The index of each line's seed in the whole job, whatever the shard.
    pub index: Vec<i64>,
}

impl LineArrays {
    fn empty() -> Self {
        let (points, tangents, source, sink, index) = Default::default();
        Self { points, tangents, offsets: vec![0], source, sink, index }
    }

    /// `seeds` are those of the batch's request.
    pub fn of_batch(batch: &Batch, seeds: &Seeds) -> Self {
        let mut arrays = Self::empty();
        arrays.push(batch, seeds);
        arrays
    }

    /// Every line of a request, in seed order.
    pub fn trace(
        runner: &mut Runner,
        request: &Request,
        cancel: &Cancel,
        mut observe: impl FnMut(&Event),
    ) -> Result<(Self, Stats), RunError> {
        // Several workers' batches come in any order, so those that come early are held.
        let (mut arrays, mut next, mut early) = (Self::empty(), 0, BTreeMap::new());
        let stats = runner.run(request, cancel, |event| {
            observe(&event);
            match event {
                Event::Started(started) => next = started.seeds.start,
                Event::Batch(batch) if batch.range().start == next => {
                    let mut ready = Some(batch);
                    while let Some(batch) = ready {
                        arrays.push(&batch, &request.seeds);
                        next = batch.range().end;
                        ready = early.remove(&next);
                    }
                }
                Event::Batch(batch) if !batch.range().is_empty() => {
                    early.insert(batch.range().start, batch.detached());
                }
                _ => {}
            }
        })?;
        assert!(early.is_empty(), "a run's batches cover its seeds");
        Ok((arrays, stats))
    }

    fn push(&mut self, batch: &Batch, seeds: &Seeds) {
        let (knots, starts) = (batch.knots(), given_starts(seeds));
        let mut first = self.points.len();
        self.points.extend(knots.iter().map(|knot| batch.frame.scene_from_local(knot.position)));
        self.tangents.extend(knots.iter().map(|knot| knot.tangent()));
        for line in batch.lines() {
            if let Some(starts) = starts {
                self.points[first] = starts[line.index];
            }
            first += line.knots.len();
            self.offsets.push(first as i64);
            self.source.push(batch.numbering.file_code(line.source));
            self.sink.push(batch.numbering.file_code(line.sink));
            self.index.push(line.index as i64);
        }
    }
}

/// Flattens lines that are given as [`LineArrays`] gives them, as finely as a `.vtp` file does. The
/// result is the points and their offsets, or `None` if the arrays do not fit together.
pub fn polylines(
    points: &[DVec3],
    tangents: &[Vec3],
    offsets: &[i64],
) -> Option<(Vec<DVec3>, Vec<i64>)> {
    let (mut flat, mut ends) = (Vec::with_capacity(points.len()), vec![0]);
    for pair in offsets.windows(2) {
        let knots = usize::try_from(pair[0]).ok()?..usize::try_from(pair[1]).ok()?;
        let (points, tangents) = (points.get(knots.clone())?, tangents.get(knots)?);
        flat.extend(points.first());
        for (at, tangents) in points.windows(2).zip(tangents.windows(2)) {
            // From the first knot and with a chord of 1, f32 suits a span of any size and place.
            let (chord, length) = (at[1] - at[0]).normalize_and_length();
            let (from, to) =
                (Knot::new(Vec3::ZERO, tangents[0]), Knot::new(chord.as_vec3(), tangents[1]));
            let span = Span::between(from, to);
            let count = segment_count(&span);
            let between = (1..count).map(|k| span.at(k as f32 / count as f32).as_dvec3());
            flat.extend(between.map(|offset| at[0] + offset * length).chain([at[1]]));
        }
        ends.push(flat.len() as i64);
    }
    Some((flat, ends))
}
