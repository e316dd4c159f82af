//! Adds the solved bodies' part to a batch of samples, in f32.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use glam::{DVec3, Vec3A};
use rayon::prelude::*;

use super::scene_field::Field;
use crate::bem::{CellReader, Cells, Demand, LocalSample, Response};
use crate::sample::Sample;
use crate::simd::{LANES, Vectors, simd_level};

/// The position of each point of a batch, by its index.
pub(super) type Points<'a> = &'a (dyn Fn(usize) -> DVec3 + Sync);

/// The points that a thread takes at a time.
const CHUNK: usize = 256;
/// A fit's largest error, as a fraction of the field.
const TOLERANCE: f32 = 1e-3;
/// The direct sums that take as long as one fit, in 3D and in 2D.
const SUMS_PER_FIT: [f32; 2] = [60.0, 20.0];
/// The most points that cells are chosen from, and the most cells.
const MAX_SAMPLE: usize = 1 << 15;
const MAX_CELLS: usize = 1 << 15;

/// Cells for `total` points in all, which lie as this batch does.
pub(super) fn cells(
    field: &Field,
    response: &Response,
    count: usize,
    at: Points,
    total: usize,
) -> Cells {
    let (bodies, frame) = (response.local(), field.frame());
    let fits = total.max(count) as f32 / SUMS_PER_FIT[usize::from(bodies.tree.is_two_d)];
    if fits < 20.0 || bodies.tree.patches.is_empty() {
        return Cells::default();
    }
    let (share, mut random) = (count.div_ceil(MAX_SAMPLE).max(1), fastrand::Rng::with_seed(0));
    let point = |k: usize| frame.local_from_scene(at(k * share + random.usize(..share))).into();
    let others = |at: Vec3A| {
        let incident = field.incident_field(frame.scene_from_local(at.into()));
        bodies.in_own_unit(incident.unwrap_or(DVec3::ZERO))
    };
    let demand = Demand {
        points: (0..count / share).map(point).collect(),
        worth: fits / (count / share).max(1) as f32,
        capacity: MAX_CELLS,
        tolerance: TOLERANCE,
        is_for_lines: false,
        centre: None,
        is_mirrored: false,
        edges: &[],
        others: &others,
        device: None,
    };
    Cells::new(&bodies.tree, demand, &|| false)
}

/// Turns what acts on the surfaces at each point into the total there.
pub(super) fn add_bodies(
    response: &Response,
    cells: &Cells,
    at: Points,
    samples: &mut [Option<Sample>],
) {
    samples.par_chunks_mut(CHUNK).enumerate().for_each(|(chunk, samples)| {
        let mut reader = CellReader::new(&response.local().tree, cells);
        for (samples, first) in samples.chunks_mut(LANES).zip((chunk * CHUNK..).step_by(LANES)) {
            dispatch!(simd_level(), simd => add_lanes(simd, response, &mut reader, &|lane| at(first + lane), samples));
        }
    });
}

#[inline(always)]
fn add_lanes<S: Simd>(
    simd: S,
    response: &Response,
    reader: &mut CellReader,
    at: Points,
    samples: &mut [Option<Sample>],
) {
    let (domain, bodies) = (&*response.domain, response.local());
    let (mut points, mut others, mut live) = (Vectors::zero(simd), Vectors::zero(simd), 0);
    let mut in_plane = 0;
    for (lane, sample) in samples.iter_mut().enumerate() {
        let point = at(lane);
        if domain.ground.is_some_and(|plane| plane.height(point) < -1e-6 * domain.frame.scale) {
            *sample = Some(Sample { field: DVec3::ZERO, potential: domain.datum() });
            continue;
        }
        points.set_lane(lane, domain.local(point).as_vec3());
        others.set_lane(lane, bodies.in_own_unit(sample.unwrap_or_default().field).into());
        (live, in_plane) =
            (live | 1 << lane, in_plane | u64::from(domain.is_mirrored && point.z == 0.0) << lane);
    }
    let (own, datum) = (reader.read(&points, &others, live, true), domain.datum());
    for lane in crate::simd::lanes_of(live) {
        samples[lane] = match own.voids[lane] {
            Some(conductor) => Some(Sample {
                field: DVec3::ZERO,
                potential: response.potential_on(&response.layer, conductor as usize),
            }),
            None => samples[lane].and_then(|incident| {
                let local = LocalSample {
                    field: own.field.lane(lane).into(),
                    potential: own.potential[lane],
                };
                let Sample { field, potential } = incident + bodies.in_si(local);
                let field = if in_plane >> lane & 1 == 1 { field.with_z(0.0) } else { field };
                Sample { field, potential: potential + datum }.finite()
            }),
        };
    }
}
