//! Traced lines: cubic curves through knots, delivered in batches.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Vec3};
use kernels::trace::{
    END_FIRST_BODY, END_GAVE_UP, END_INFINITY, END_NULL, END_SEED, END_SOLVENT, END_SURFACE,
    LineSummary, TANGENT_SCALE, TRANSMITTANCE_SHIFT,
};

use crate::lazy_list::LazyList;
use crate::scene::{Frame, Scene, SourceId};

/// What a line touches at one of its ends.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub enum End {
    /// A charge, a shape, a conductor or a space charge, or for a line of E a dielectric's face.
    Source(SourceId),
    /// The line crosses the bounds, or a face of the grid that a potential was given on.
    Infinity,
    /// The surface of a molecule in a solvent.
    Surface,
    /// The ions that screen a molecule.
    Solvent,
    /// A point where the field vanishes.
    Null,
    /// A seed that was given or pinned, and so lies on no source.
    Seed,
    /// The tracer ran out of steps, or could make no progress.
    GaveUp,
}

/// Whose lines are drawn among dielectrics. Both fields have the same direction.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize,
)]
pub enum LineField {
    /// The displacement. Its lines carry free charge, and run unbroken through a dielectric.
    #[default]
    #[serde(alias = "d")]
    D,
    /// The electric field. Its lines carry all charge, so some start or end on a dielectric's faces.
    #[serde(alias = "e")]
    E,
}

/// The flat numbering of one scene's sources that kernels and files use.
///
/// It counts charges, then shapes, conductors, space charges and dielectrics.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceNumbering {
    first_shape: u32,
    first_conductor: u32,
    first_space_charge: u32,
    first_dielectric: u32,
}

impl SourceNumbering {
    /// The numbering of a scene's sources.
    pub fn new(scene: &Scene) -> Self {
        let first_shape = scene.charges.len() as u32;
        let first_conductor = first_shape + scene.shapes.len() as u32;
        let first_space_charge = first_conductor + scene.bodies.conductors.len() as u32;
        let first_dielectric = first_space_charge + scene.bodies.space_charges.len() as u32;
        Self { first_shape, first_conductor, first_space_charge, first_dielectric }
    }

    /// A source's position among all of the scene's, from 0.
    #[inline]
    pub fn index(self, source: SourceId) -> u32 {
        match source {
            SourceId::Charge(k) => k,
            SourceId::Shape(k) => self.first_shape + k,
            SourceId::Conductor(k) => self.first_conductor + k,
            SourceId::SpaceCharge(k) => self.first_space_charge + k,
            SourceId::Dielectric(k) => self.first_dielectric + k,
        }
    }

    /// The number that files give an end: the [index](Self::index) of a charge or a shape, or
    /// −1 for infinity, −2 for a null, −3 for a given seed, −4 for any body, −5 for gave up,
    /// −7 for a molecule's surface and −8 for the ions round it.
    pub fn file_code(self, end: End) -> i32 {
        if matches!(end, End::Source(source) if source.is_body()) { -4 } else { self.encode(end) }
    }

    /// The number that kernels give an end. It is the [file code](Self::file_code), except that
    /// each body has a negative number of its own, so no two ends have the same.
    #[inline]
    pub fn encode(self, end: End) -> i32 {
        match end {
            End::Source(source) if !source.is_body() => self.index(source) as i32,
            End::Source(body) => END_FIRST_BODY - (self.index(body) - self.first_conductor) as i32,
            End::Infinity => END_INFINITY,
            End::Surface => END_SURFACE,
            End::Solvent => END_SOLVENT,
            End::Null => END_NULL,
            End::Seed => END_SEED,
            End::GaveUp => END_GAVE_UP,
        }
    }

    /// The inverse of [`Self::encode`], for anything that a line can end on.
    #[inline]
    pub(crate) fn decode(self, code: i32) -> End {
        End::Source(match code {
            0.. if (code as u32) < self.first_shape => SourceId::Charge(code as u32),
            0.. => SourceId::Shape(code as u32 - self.first_shape),
            ..=END_FIRST_BODY => {
                let index = self.first_conductor + (END_FIRST_BODY - code) as u32;
                if index >= self.first_dielectric {
                    SourceId::Dielectric(index - self.first_dielectric)
                } else if index >= self.first_space_charge {
                    SourceId::SpaceCharge(index - self.first_space_charge)
                } else {
                    SourceId::Conductor(index - self.first_conductor)
                }
            }
            END_INFINITY => return End::Infinity,
            END_SURFACE => return End::Surface,
            END_SOLVENT => return End::Solvent,
            END_NULL => return End::Null,
            END_SEED => return End::Seed,
            _ => return End::GaveUp,
        })
    }
}

/// The start of one traced line.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Seed {
    /// In scene coordinates.
    pub at: DVec3,
    /// What the line touches at this end.
    pub origin: End,
    /// The direction in which the line is traced from here.
    pub heading: Heading,
    /// The part of its flux, out of 2³², that is left where the line ends in space charge. Seeds
    /// that are images of each other have the same.
    pub spread: u32,
}

/// The direction in which a line is traced. It is always stored running along the field.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Heading {
    /// Along the field.
    #[default]
    Along,
    /// Against the field.
    Against,
    /// Against the field, and dropped unless it comes from infinity or a solvent: its source draws it
    /// otherwise.
    AgainstIfFromInfinity,
    /// Along the field, and dropped unless it goes to infinity: its sink draws it otherwise.
    AlongIfToInfinity,
}

/// A job's seeds, shared without a copy: copying a million takes longer than making them.
#[derive(Clone)]
pub(crate) enum SeedList {
    Given(Arc<[DVec3]>, Heading),
    /// So many, of which each is made when it is read.
    Made(usize, Arc<dyn SeedMaker>),
    Weighted(Arc<[(Seed, f32)]>),
}

pub(crate) trait SeedMaker: Send + Sync {
    fn seed(&self, index: usize) -> Seed;

    /// The same but for its position, which takes most of the time to make.
    fn origin(&self, index: usize) -> (End, Heading);
}

impl<F: Fn(usize) -> Seed + Send + Sync> SeedMaker for F {
    fn seed(&self, index: usize) -> Seed {
        self(index)
    }

    /// The compiler leaves out the position's arithmetic wherever that is inlined.
    fn origin(&self, index: usize) -> (End, Heading) {
        let Seed { origin, heading, .. } = self(index);
        (origin, heading)
    }
}

impl SeedList {
    /// For seeds that take less time to make again than to store.
    pub fn from_fn(len: usize, seed: impl Fn(usize) -> Seed + Send + Sync + 'static) -> Self {
        Self::Made(len, Arc::new(seed))
    }

    /// Each is made when it is first traced, so that the first lines don't wait for the last.
    pub fn cached(len: usize, seed: impl Fn(usize) -> Seed + Send + Sync + 'static) -> Self {
        let seeds = LazyList::new(len, seed);
        Self::from_fn(len, move |index| seeds.get(index))
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Given(points, _) => points.len(),
            Self::Made(len, _) => *len,
            Self::Weighted(seeds) => seeds.len(),
        }
    }

    #[inline]
    pub fn get(&self, index: usize) -> Seed {
        match self {
            Self::Given(points, heading) => Seed::given(points[index], *heading),
            Self::Made(_, maker) => maker.seed(index),
            Self::Weighted(seeds) => seeds[index].0,
        }
    }

    #[inline]
    fn origin(&self, index: usize) -> (End, Heading) {
        match self {
            Self::Given(_, heading) => (End::Seed, *heading),
            Self::Made(_, maker) => maker.origin(index),
            Self::Weighted(seeds) => (seeds[index].0.origin, seeds[index].0.heading),
        }
    }

    #[inline]
    fn weight(&self, index: usize) -> f32 {
        if let Self::Weighted(seeds) = self { seeds[index].1 } else { 1.0 }
    }
}

impl Seed {
    /// A line through a given point stands for no flux, and goes as far as it can in space charge.
    pub(crate) fn given(at: DVec3, heading: Heading) -> Self {
        Self { at, origin: End::Seed, heading, spread: 0 }
    }

    /// The two halves of the line through a given point, in the order of the field.
    pub(crate) fn both_ways(at: DVec3) -> [Self; 2] {
        [Heading::Against, Heading::Along].map(|heading| Self::given(at, heading))
    }

    /// The transmittance at which its line ends in space charge, as the binary fraction that a
    /// kernel's flags hold.
    #[inline]
    pub(crate) fn transmittance(self) -> u32 {
        self.spread >> TRANSMITTANCE_SHIFT
    }
}

impl Heading {
    /// Whether the line is traced against the field, so that its seed is at its sink.
    pub fn is_against(self) -> bool {
        matches!(self, Self::Against | Self::AgainstIfFromInfinity)
    }
}

/// A point of a line in its batch's [`Frame`], with the field's direction there.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Knot {
    /// In the frame's local coordinates.
    pub position: Vec3,
    /// Two snorm16 values, x then z, of an octahedron folded along y. A flat line keeps z = 0.
    pub packed_tangent: u32,
}

impl Knot {
    /// Packs a tangent of any non-zero length.
    #[inline(always)]
    pub fn new(position: Vec3, tangent: Vec3) -> Self {
        let t = tangent / tangent.abs().element_sum();
        let (u, v) = if t.y < 0.0 { fold(t.x, t.z) } else { (t.x, t.z) };
        let snorm = |value: f32| (value * TANGENT_SCALE).round_ties_even() as i16 as u16;
        Self { position, packed_tangent: u32::from(snorm(u)) | u32::from(snorm(v)) << 16 }
    }

    /// The unit direction of the field.
    #[inline]
    pub fn tangent(self) -> Vec3 {
        let unit = |bits: u32| f32::from(bits as i16) / TANGENT_SCALE;
        let (u, v) = (unit(self.packed_tangent), unit(self.packed_tangent >> 16));
        let y = 1.0 - u.abs() - v.abs();
        let (x, z) = if y < 0.0 { fold(u, v) } else { (u, v) };
        Vec3::new(x, y, z).normalize()
    }
}

/// Reflects the lower half of the octahedron over the upper. It is its own inverse.
#[inline(always)]
fn fold(u: f32, v: f32) -> (f32, f32) {
    ((1.0 - v.abs()).copysign(u), (1.0 - u.abs()).copysign(v))
}

/// The cubic between two knots, as Bézier control points in local coordinates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span(pub [Vec3; 4]);

impl Span {
    /// The Hermite curve whose end slopes are the tangents times the chord's length.
    #[inline]
    pub fn between(from: Knot, to: Knot) -> Self {
        let (start, end) = (from.position, to.position);
        let handle = start.distance(end) / 3.0;
        Self([start, start + from.tangent() * handle, end - to.tangent() * handle, end])
    }

    /// The point at `t`, which runs from 0 to 1.
    #[inline]
    pub fn at(&self, t: f32) -> Vec3 {
        let ([a, b, c, d], s) = (self.0, 1.0 - t);
        a * (s * s * s) + b * (3.0 * s * s * t) + c * (3.0 * s * t * t) + d * (t * t * t)
    }
}

/// The control points of the two halves of a cubic Bézier curve, by de Casteljau's algorithm.
pub fn split_bezier([a, b, c, d]: [DVec3; 4]) -> [[DVec3; 4]; 2] {
    let (ab, bc, cd) = (a.midpoint(b), b.midpoint(c), c.midpoint(d));
    let (left, right) = (ab.midpoint(bc), bc.midpoint(cd));
    let middle = left.midpoint(right);
    [[a, ab, left, middle], [middle, right, cd, d]]
}

/// One line, running along the field from `source` to `sink`. It has at least two knots.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Line<'a> {
    /// The index of its seed among all of the job's seeds.
    pub index: usize,
    /// Where tracing began.
    pub seed: Seed,
    /// What is at its first knot.
    pub source: End,
    /// What is at its last knot.
    pub sink: End,
    /// The part of one line's flux that it stands for: less than 1 while it fades in or out.
    pub weight: f32,
    /// In the direction of the field.
    pub knots: &'a [Knot],
}

impl Line<'_> {
    /// The cubic between each pair of consecutive knots.
    pub fn spans(&self) -> impl Iterator<Item = Span> {
        self.knots.windows(2).map(|pair| Span::between(pair[0], pair[1]))
    }
}

/// What a [`Line`] joins, and where it lies in its batch.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LineEnds {
    /// What is at its first knot.
    pub source: End,
    /// What is at its last knot.
    pub sink: End,
    /// Its part of [`Batch::knots`].
    pub knots: Range<usize>,
}

/// Memory that holds a batch.
pub(crate) trait Storage: Send + Sync {
    fn knots(&self) -> &[Knot];
    fn summaries(&self) -> &[LineSummary];
}

impl Storage for (Vec<Knot>, Vec<LineSummary>) {
    fn knots(&self) -> &[Knot] {
        &self.0
    }

    fn summaries(&self) -> &[LineSummary] {
        &self.1
    }
}

/// The whole lines of a run of consecutive seeds.
///
/// A batch from a run borrows one of a few staging buffers, and tracing waits while all of them are
/// out. Drop it soon, or keep [`Batch::detached`] instead.
pub struct Batch {
    /// The coordinates of the knots.
    pub frame: Frame,
    /// The numbers that files give the ends of these lines.
    pub numbering: SourceNumbering,
    pub(crate) all_seeds: SeedList,
    pub(crate) range: Range<usize>,
    pub(crate) storage: Box<dyn Storage>,
}

impl Batch {
    /// The indices of this batch's seeds among all of the job's.
    pub fn range(&self) -> Range<usize> {
        self.range.clone()
    }

    /// The knots of every line, one line after another.
    pub fn knots(&self) -> &[Knot] {
        let count = self.summaries().last().map_or(0, |summary| summary.cumulative_knots);
        &self.storage.knots()[..count as usize]
    }

    /// The lines in seed order, less those that their seed's heading dropped.
    pub fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        self.range().filter_map(|index| self.line(index))
    }

    /// The line of a seed in [`Self::range`], unless its heading dropped it.
    #[inline]
    pub fn line(&self, index: usize) -> Option<Line<'_>> {
        let (seed, weight) = (self.all_seeds.get(index), self.all_seeds.weight(index));
        let LineEnds { source, sink, knots } =
            self.ends_from(index, (seed.origin, seed.heading))?;
        Some(Line { index, seed, source, sink, weight, knots: &self.storage.knots()[knots] })
    }

    /// The part of [`Self::line`] that is quickest to read, since it leaves out the seed.
    #[inline]
    pub fn ends(&self, index: usize) -> Option<LineEnds> {
        self.ends_from(index, self.all_seeds.origin(index))
    }

    #[inline]
    fn ends_from(&self, index: usize, (origin, heading): (End, Heading)) -> Option<LineEnds> {
        let (summary, earlier) = self.summaries()[..=index - self.range.start].split_last()?;
        let first = earlier.last().map_or(0, |summary| summary.cumulative_knots as usize);
        let (knots, far) =
            (first..summary.cumulative_knots as usize, self.numbering.decode(summary.end));
        let (source, sink) = if heading.is_against() { (far, origin) } else { (origin, far) };
        (!knots.is_empty()).then_some(LineEnds { source, sink, knots })
    }

    /// Whether any line may have a [`weight`](Line::weight) of less than 1.
    pub fn is_weighted(&self) -> bool {
        matches!(self.all_seeds, SeedList::Weighted(_))
    }

    /// How many lines `lines` gives.
    pub fn line_count(&self) -> usize {
        let summaries = self.summaries();
        let later =
            summaries.windows(2).filter(|pair| pair[0].cumulative_knots < pair[1].cumulative_knots);
        later.count()
            + usize::from(summaries.first().is_some_and(|first| first.cumulative_knots > 0))
    }

    /// A copy in ordinary memory, which may be kept for as long as needed.
    pub fn detached(&self) -> Self {
        self.detached_prefix(usize::MAX)
    }

    /// As [`Batch::detached`], but only the lines of the first `seeds` seeds.
    pub fn detached_prefix(&self, seeds: usize) -> Self {
        let summaries = &self.summaries()[..seeds.min(self.range.len())];
        let knots = &self.knots()
            [..summaries.last().map_or(0, |summary| summary.cumulative_knots as usize)];
        Self {
            all_seeds: self.all_seeds.clone(),
            range: self.range.start..self.range.start + summaries.len(),
            storage: Box::new((knots.to_vec(), summaries.to_vec())),
            ..*self
        }
    }

    pub(crate) fn summaries(&self) -> &[LineSummary] {
        &self.storage.summaries()[..self.range.len()]
    }
}

impl std::fmt::Debug for Batch {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "Batch of seeds {:?} with {} knots", self.range, self.knots().len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_end_has_its_code_and_survives_decoding() {
        let numbering = SourceNumbering {
            first_shape: 2,
            first_conductor: 3,
            first_space_charge: 5,
            first_dielectric: 6,
        };
        for (end, code, file_code) in [
            (End::Source(SourceId::Charge(1)), 1, 1),
            (End::Source(SourceId::Shape(0)), 2, 2),
            (End::Source(SourceId::Conductor(1)), END_FIRST_BODY - 1, -4),
            (End::Source(SourceId::SpaceCharge(0)), END_FIRST_BODY - 2, -4),
            (End::Infinity, -1, -1),
            (End::Null, -2, -2),
            (End::Seed, -3, -3),
            (End::GaveUp, -5, -5),
        ] {
            assert_eq!((numbering.encode(end), numbering.file_code(end)), (code, file_code));
            assert_eq!(numbering.decode(code), end);
        }
    }

    // A job holds millions of seeds.
    const _: () = assert!(size_of::<Seed>() == 40);
}
