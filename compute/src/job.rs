//! A request as the backends see it.

use std::ops::Range;
use std::sync::Arc;

use glam::{DVec3, Vec3};
use kernels::layout::Ptr;
use kernels::trace::{Accuracy, FLAG_AGAINST, FLAG_MUST_ESCAPE, FLUX_LEFT_SHIFT, Rules, Start};

use crate::device::DeviceError;
use crate::local_charges::LocalCharges;
use crate::field::Field;
use crate::lines::End;
use crate::backend::cuda::bodies::Upload;
use crate::run::{Request, RunError, Seeds};
use crate::scene::Model;
use crate::seed::{self, Heading, SeedList};
use crate::backend::cuda::shapes::local_shapes;
use crate::workload::Workload;

pub const MAX_CHARGES: usize = 40_000_000;
pub const MAX_LINES: usize = 200_000_000;
const WIDEST_BOUNDS: f64 = 1e6;
const DEFAULT_CAPTURE: f32 = 1e-5;
const IN_SPACE: Accuracy = Accuracy {
    step_tolerance: 2e-4,
    curve_tolerance: 3e-3,
    merge_tolerance: 3e-3,
    retreat: 3.0,
    landing_cosine: 0.992,
    landing_room: 2.0,
};
/// In a plane far more lines pass close to a null, which magnifies any error. They are also the
/// lines that get printed one by one, and coloured knot by knot.
const IN_A_PLANE: Accuracy = Accuracy {
    step_tolerance: 2e-5,
    curve_tolerance: 1e-3,
    merge_tolerance: 0.0,
    retreat: 2.0,
    landing_cosine: 0.998,
    landing_room: 4.0,
};

pub(crate) struct Job<'a> {
    pub field: &'a Arc<Field>,
    pub charges: LocalCharges<'a>,
    pub rules: Rules,
    pub seeds: SeedList,
    /// The seeds of this shard.
    pub range: Range<usize>,
    pub workload: Workload,
}

impl<'a> Job<'a> {
    pub fn new(field: &'a Arc<Field>, request: &Request) -> Result<Self, RunError> {
        within("charges", field.scene().charges.len(), MAX_CHARGES)?;
        let seeds = match &request.seeds {
            Seeds::Automatic(seeding) => {
                seeding.validate(field.scene())?;
                SeedList::Made(seed::seeds(field, seeding).into())
            }
            Seeds::Given { points, heading } => SeedList::Given(Arc::clone(points), *heading),
        };
        within("lines", seeds.len(), MAX_LINES)?;
        let charges = LocalCharges::new(field);
        let range = request.shard.map_or(0..seeds.len(), |shard| shard.of(seeds.len()));
        let workload = Workload {
            lines: range.len() as u64,
            two_d: charges.is_two_d(),
            extended: field.is_extended(),
            table_bytes: bodies_for_card(field, &charges, Ptr::NULL)
                .map_or(0, |upload| upload.bytes()),
            extended_bytes: size_of_val(&local_shapes(field, charges.field_unit)[..]) as u64,
            solver_bytes: field.response().map_or(0, |response| response.planned_bytes),
            ..Workload::new(charges.len() as u64, seeds.len() as u64)
        };
        Ok(Self { field, rules: rules(field, &charges, request)?, charges, seeds, range, workload })
    }

    /// Writes seeds from `first` on, as the kernels take them.
    #[inline]
    pub fn write_starts(&self, first: usize, starts: &mut [Start]) -> Result<(), DeviceError> {
        let frame = self.charges.frame;
        for (start, index) in starts.iter_mut().zip(first..) {
            let seed = self.seeds.get(index);
            let at = frame.local_from_scene(seed.at);
            if !at.is_finite() {
                return Err(DeviceError::BadSeed(index));
            }
            let flags = match seed.heading {
                Heading::Along => 0,
                Heading::Against => FLAG_AGAINST,
                Heading::AlongIfToInfinity => FLAG_MUST_ESCAPE,
                Heading::AgainstIfFromInfinity => FLAG_AGAINST | FLAG_MUST_ESCAPE,
            };
            // The golden ratio spreads the ends of any run of lines evenly through a cloud's charge.
            // A line through a given point stands for no flux, and goes as far as it can.
            let spread = (index as u32).wrapping_mul(0x9e37_79b9).wrapping_add(1 << 31);
            let flux_left = if seed.origin == End::Seed { 0 } else { spread >> FLUX_LEFT_SHIFT };
            *start = Start { at: at.into(), flags: flags | flux_left << FLUX_LEFT_SHIFT };
        }
        Ok(())
    }

    /// The shapes as `extended.cuh` reads them, in `workload.extended_bytes` bytes.
    pub fn extended_for_card(&self) -> Vec<u8> {
        bytemuck::pod_collect_to_vec(&local_shapes(self.field, self.charges.field_unit))
    }
}

/// The solved bodies as `bodies.cuh` reads them from memory at `base`.
pub(crate) fn bodies_for_card<'a>(
    field: &'a Field,
    charges: &LocalCharges,
    base: Ptr<u8>,
) -> Option<Upload<'a>> {
    Some(field.response()?.for_card(charges.frame, charges.field_unit, base))
}

fn within(what: &'static str, count: usize, limit: usize) -> Result<(), RunError> {
    if count > limit { Err(RunError::TooMany { what, count, limit }) } else { Ok(()) }
}

fn rules(field: &Field, charges: &LocalCharges, request: &Request) -> Result<Rules, RunError> {
    let frame = charges.frame;
    let local = |what, length: Option<f64>| match length {
        Some(length) if !(length > 0.0 && length.is_finite()) => Err(RunError::NotPositive(what)),
        _ => Ok(length.map(|length| length / frame.scale)),
    };
    let (bounds_centre, bounds_radius) = match local("the bounds", request.bounds)? {
        Some(radius) if radius <= WIDEST_BOUNDS => {
            (frame.local_from_scene(DVec3::ZERO), radius as f32)
        }
        Some(_) => return Err(RunError::BoundsTooWide { limit: WIDEST_BOUNDS * frame.scale }),
        None => (Vec3::ZERO, (field.reach() / frame.scale) as f32),
    };
    let capture = local("the capture radius", request.capture_radius)?;
    Ok(Rules {
        accuracy: if request.scene.model == Model::ThreeD { IN_SPACE } else { IN_A_PLANE },
        background: charges.background().into(),
        bounds_centre: bounds_centre.into(),
        bounds_radius,
        capture_radius: capture.map_or(DEFAULT_CAPTURE, |radius| radius as f32),
        two_d: charges.is_two_d().into(),
        flat: charges.is_flat().into(),
    })
}
