//! A request as the backends see it.

use std::ops::Range;
use std::sync::Arc;

use glam::{DVec3, Vec3};
use kernels::shapes::{FORM_BAR, LocalShape};
use kernels::trace::{
    Accuracy, FLAG_AGAINST, FLAG_MUST_ESCAPE, LocalSeed, TRANSMITTANCE_SHIFT, TraceParams,
};

use super::request::{MAX_CHARGES, MAX_LINES, Request, RequestError, Seeds};
use super::shapes;
use crate::device::DeviceError;
use crate::field::Field;
use crate::lines::{Batch, Heading, LineField, SeedList, SourceNumbering, Storage};
use crate::local_charges::{LocalCharges, TreeCharges};
use crate::scene::Model;
use crate::seed::{self, Seed};
use crate::workload::Workload;

/// In local units, as is the next.
const MAX_BOUNDS: f64 = 1e6;
const DEFAULT_CAPTURE: f32 = 1e-5;
const ACCURACY_3D: Accuracy = Accuracy {
    step_tolerance: 2e-4,
    curve_tolerance: 3e-3,
    merge_tolerance: 3e-3,
    max_outward_step: 3.0,
    max_dominated_step: 500.0,
    sink_cosine: 0.992,
    sink_isolation: 2.0,
};
/// In a plane far more lines pass close to a null, which magnifies any error. They are also the
/// lines that get printed one by one, and coloured knot by knot.
const ACCURACY_PLANAR: Accuracy = Accuracy {
    step_tolerance: 2e-5,
    curve_tolerance: 1e-3,
    merge_tolerance: 0.0,
    max_outward_step: 2.0,
    max_dominated_step: 2.0,
    sink_cosine: 0.998,
    sink_isolation: 4.0,
};

pub(crate) struct Job {
    pub field: Arc<Field>,
    pub charges: Arc<LocalCharges>,
    pub tree: TreeCharges,
    /// Whether its tree is that of the job before a drag, which a backend may still hold.
    pub keeps_far_field: bool,
    /// The charged shapes, and then a sentinel if there are any.
    pub shapes: Vec<LocalShape>,
    /// Whether lines may end in space charge, in a shape that fills a volume, or among ions.
    pub may_absorb: bool,
    pub params: TraceParams,
    pub numbering: SourceNumbering,
    pub(super) seeds: SeedList,
    pub(super) line_field: LineField,
    /// The seeds of this shard.
    pub range: Range<usize>,
    pub workload: Workload,
}

impl Job {
    pub fn new(field: Arc<Field>, request: &Request) -> Result<Self, RequestError> {
        if field.scene().charges.len() > MAX_CHARGES {
            return Err(RequestError::TooManyCharges(field.scene().charges.len()));
        }
        let seeds = match &request.seeds {
            Seeds::Automatic(seeding) => {
                seeding.validate(field.scene())?;
                seed::sequence(&field, seeding).into_list(Arc::clone(&field))
            }
            Seeds::Given { points, heading } => SeedList::Given(Arc::clone(points), *heading),
            Seeds::BothWays(points) => {
                let (count, points) = (points.len(), Arc::clone(points));
                let seed = move |index: usize| Seed::both_ways(points[index / 2])[index % 2];
                SeedList::from_fn(2 * count, seed)
            }
            Seeds::Weighted(seeds) => SeedList::Weighted(Arc::clone(seeds)),
        };
        if seeds.len() > MAX_LINES {
            return Err(RequestError::TooManyLines(seeds.len()));
        }
        let charges = Arc::new(field.traced_charges());
        let range = request.shard.map_or(0..seeds.len(), |shard| shard.of(seeds.len()));
        let workload = Workload {
            lines: range.len() as u64,
            two_d: charges.is_two_d(),
            is_planar: field.scene().model != Model::ThreeD,
            extended: field.is_extended(),
            has_bodies: field.response().is_some(),
            solver_bytes: field.response().map_or(0, |response| response.planned_bytes)
                + field.grid_field().map_or(0, |grid| grid.kept_bytes()),
            ..Workload::new(charges.len() as u64, seeds.len() as u64)
        };
        let (scene, numbering) = (field.scene(), SourceNumbering::new(field.scene()));
        let shapes = shapes::pack(&field, charges.field_unit, numbering);
        let may_absorb = scene.is_on_grid()
            || !scene.bodies.space_charges.is_empty()
            || shapes.iter().any(|shape| shape.form == FORM_BAR);
        let params = params(&field, &charges, request, may_absorb)?;
        let (tree, line_field) = (TreeCharges::new(&charges, &charges, &[]), line_field(request));
        Ok(Self {
            field,
            params,
            numbering,
            charges,
            tree,
            keeps_far_field: false,
            shapes,
            may_absorb,
            seeds,
            line_field,
            range,
            workload,
        })
    }

    /// Whether there are bodies, and all is its own mirror image in the local plane z = 0.
    pub fn is_mirrored(&self) -> bool {
        self.field.response().is_some_and(|it| it.domain.is_mirrored)
            && self.charges.frame.centre.z == 0.0
    }

    /// Writes seeds from `first` on, as the kernels take them.
    #[inline]
    pub fn write_seeds(&self, first: usize, slots: &mut [LocalSeed]) -> Result<(), DeviceError> {
        let frame = self.charges.frame;
        for (slot, index) in slots.iter_mut().zip(first..) {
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
            let transmittance = seed.transmittance();
            *slot =
                LocalSeed { at: at.into(), flags: flags | transmittance << TRANSMITTANCE_SHIFT };
        }
        Ok(())
    }

    /// The lines of these seeds, which a backend has written to `storage`.
    pub fn batch(&self, range: Range<usize>, storage: Box<dyn Storage>) -> Batch {
        let (frame, numbering) = (self.charges.frame, self.numbering);
        Batch { frame, numbering, all_seeds: self.seeds.clone(), range, storage }
    }
}

/// Lines through given points run on through dielectrics.
fn line_field(request: &Request) -> LineField {
    match &request.seeds {
        Seeds::Automatic(seeding) => seeding.field,
        Seeds::Given { .. } | Seeds::BothWays(_) | Seeds::Weighted(_) => LineField::D,
    }
}

fn params(
    field: &Field,
    charges: &LocalCharges,
    request: &Request,
    may_absorb: bool,
) -> Result<TraceParams, RequestError> {
    let frame = charges.frame;
    let local = |what, length: Option<f64>| match length {
        Some(length) if !(length > 0.0 && length.is_finite()) => {
            Err(RequestError::NotPositive(what))
        }
        _ => Ok(length.map(|length| length / frame.scale)),
    };
    let (bounds_centre, bounds_radius) = match local("the bounds", request.bounds)? {
        Some(radius) if radius <= MAX_BOUNDS => {
            (frame.local_from_scene(DVec3::ZERO), radius as f32)
        }
        Some(_) => return Err(RequestError::BoundsTooWide(MAX_BOUNDS * frame.scale)),
        None => (Vec3::ZERO, (field.bounds_radius() / frame.scale) as f32),
    };
    let capture = local("the capture radius", request.capture_radius)?;
    let mut accuracy =
        if request.scene.model == Model::ThreeD { ACCURACY_3D } else { ACCURACY_PLANAR };
    // A longer step would pass over the depth at which its line should end.
    if may_absorb {
        accuracy.max_dominated_step = accuracy.max_outward_step;
    }
    Ok(TraceParams {
        accuracy,
        background: charges.background().into(),
        bounds_centre: bounds_centre.into(),
        bounds_radius,
        capture_radius: capture.map_or(DEFAULT_CAPTURE, |radius| radius as f32),
        two_d: charges.is_two_d().into(),
        flat: charges.is_flat().into(),
        ends_on_dielectrics: (line_field(request) == LineField::E).into(),
    })
}
