//! What solved bodies add to a step: their field, and each lane's passage among their surfaces.
//! The CUDA versions are under `EXTENDED` in `kernels/cuda/step.cuh`.

use fearless_simd::prelude::*;
use kernels::bodies::{HalfSpace, PATCH_NOISE};
use kernels::trace::TraceParams;

use super::state::LineStates;
use crate::bem::{Arrival, CellReader, Cells, Heading, Passage, PatchTree};
use crate::job::Job;
use crate::simd::{Floats, LANES, Vectors, lanes_of, splat, vectorized};

pub struct BodyLanes<'a> {
    pub tree: &'a PatchTree,
    reader: CellReader<'a>,
    params: &'a TraceParams,
    /// The tracer's unit of field in one of the tree's.
    field_scale: f32,
    half_space: HalfSpace,
    is_mirrored: bool,
    pub passages: [Passage; LANES],
    /// Those of the lines that wait for a lane.
    pub waiting: [Passage; LANES],
}

/// The lanes that hop, those of them that cross a face, and the direction of each hop.
pub struct Hops<S: Simd> {
    pub lanes: u64,
    pub crossing: u64,
    pub aims: Vectors<S>,
}

impl<'a> BodyLanes<'a> {
    pub fn new(job: &'a Job, cells: &'a Cells) -> Option<Self> {
        let (bodies, field_unit) = (job.field.response()?.local(), job.charges.field_unit);
        Some(Self {
            tree: &bodies.tree,
            reader: CellReader::new(&bodies.tree, cells),
            params: &job.params,
            field_scale: (bodies.field_unit / field_unit) as f32,
            half_space: bodies.half_space(field_unit),
            is_mirrored: job.is_mirrored(),
            passages: Default::default(),
            waiting: Default::default(),
        })
    }

    /// Adds the bodies' field to that of the sources, and gives the noise in it.
    #[inline(never)]
    pub fn add_field<S: Simd>(
        &mut self,
        field: &mut Vectors<S>,
        at: &Vectors<S>,
        live: u64,
    ) -> Floats<S> {
        let simd = at.x.simd;
        vectorized!(simd, {
            let (half_space, zero) = (self.half_space, Vectors::zero(simd));
            let is_under =
                at.dot(Vectors::splat(simd, half_space.normal)).simd_lt(half_space.height);
            let others =
                Vectors::select(is_under, *field + Vectors::splat(simd, half_space.field), *field);
            let in_own_unit = others.mul_add(self.field_scale.recip(), zero);
            let own = self.reader.read(at, &in_own_unit, live, false);
            *field = own.field.mul_add(self.field_scale, others);
            if self.is_mirrored {
                field.z = at.z.simd_eq(0.0).select(splat(simd, 0.0), field.z);
            }
            own.terms * (self.field_scale * PATCH_NOISE)
        })
    }

    /// Gives each lane that hops the length of its hop as its step.
    #[inline(always)]
    pub fn start_hops<S: Simd>(&mut self, state: &mut LineStates<S>, live: u64) -> Hops<S> {
        let mut hops = Hops::none(state.step.simd);
        for lane in lanes_of(live) {
            let Some(hop) = self.passages[lane].hop(state.step[lane]) else { continue };
            let (aim, length) = hop.offset.normalize_and_length();
            hops.aims.set_lane(lane, aim.into());
            state.step[lane] = length;
            hops.lanes |= 1 << lane;
            hops.crossing |= u64::from(hop.crosses) << lane;
        }
        hops
    }

    /// Overrules the integrator on hops, and on steps that go through a surface.
    #[inline(always)]
    pub fn review<S: Simd>(
        &mut self,
        [from, to]: [&LineStates<S>; 2],
        live: u64,
        accepted: &mut u64,
        next_step: &mut Floats<S>,
    ) {
        for lane in lanes_of(live) {
            let (ends, tried) = (
                [heading(from, lane), heading(to, lane)],
                (from.step[lane], *accepted >> lane & 1 == 1),
            );
            let tolerance = self.params.accuracy.step_tolerance + from.noise[lane];
            if let Some(verdict) = self.passages[lane].review(self.tree, ends, tried, tolerance) {
                *accepted = *accepted & !(1 << lane) | u64::from(verdict.is_accepted) << lane;
                next_step[lane] = verdict.next_step;
            }
        }
    }

    /// Ends a lane on a surface, or plans its next move.
    #[inline(always)]
    pub fn look_ahead<S: Simd>(
        &mut self,
        state: &mut LineStates<S>,
        lane: usize,
    ) -> Option<Arrival> {
        let (head, passage) = (heading(state, lane), &mut self.passages[lane]);
        let depth =
            (self.params.ends_on_dielectrics != 0).then_some(&mut state.optical_depth[lane]);
        let arrival = passage.look_ahead(
            self.tree,
            head,
            state.magnitude[lane] / self.field_scale,
            (&mut state.step[lane], depth),
            self.params.accuracy.curve_tolerance,
        );
        state.clearance[lane] = state.clearance[lane].min(passage.clearance);
        arrival
    }
}

impl<S: Simd> Hops<S> {
    #[inline(always)]
    pub fn none(simd: S) -> Self {
        Self { lanes: 0, crossing: 0, aims: Vectors::zero(simd) }
    }
}

#[inline(always)]
fn heading<S: Simd>(state: &LineStates<S>, lane: usize) -> Heading {
    Heading { at: state.at.lane(lane).into(), direction: state.direction.lane(lane).into() }
}
