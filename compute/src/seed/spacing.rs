//! The choice between equal angles and equal flux in a slice.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::DVec3;

use super::counts::halved_to_fit;
use super::layout::Layout;
use super::settings::{Seeding, SliceSpacing};
use super::sources::Sources;
use crate::field::Field;
use crate::field::tracer::ScalarTracer;
use crate::lines::End;
use crate::scene::{Model, Scene, SourceId};

/// A longer row of mixed signs almost surely gets different counts, and is not traced to check.
const MAX_CHARGES_TRIED: usize = 32;
const MAX_LINES_TRIED: f64 = 256.0;

/// Equal flux if the charges lie in a row and equal angles would give one of them a wrong count.
pub(super) fn choose(scene: &Scene, seeding: &Seeding) -> SliceSpacing {
    let has_sign = |sign: f64| scene.charges.iter().any(|charge| sign * charge.q > 0.0);
    if !(has_sign(1.0) && has_sign(-1.0) && is_collinear(scene)) {
        return SliceSpacing::EqualAngles;
    }
    if scene.charges.len() > MAX_CHARGES_TRIED {
        return SliceSpacing::EqualFlux;
    }
    let slice = Field::new(Arc::new(Scene { model: Model::Slice, ..Scene::clone(scene) }));
    let Ok(slice) = slice else { return SliceSpacing::EqualAngles };
    let charge: f64 = scene.charges.iter().map(|charge| charge.q.abs()).sum();
    let density = halved_to_fit(
        Sources::new(&slice, seeding.field).density(seeding),
        charge,
        2.0 * MAX_LINES_TRIED,
    );
    let arrivals = |spacing| arrivals(&slice, &Seeding::with_density(density), spacing);
    let agree = arrivals(SliceSpacing::EqualAngles) == arrivals(SliceSpacing::EqualFlux);
    if agree { SliceSpacing::EqualAngles } else { SliceSpacing::EqualFlux }
}

/// Whether the field is that of point charges on one line in the plane, and of nothing else.
fn is_collinear(scene: &Scene) -> bool {
    let (model, units, charges) = (scene.model, scene.units, Arc::clone(&scene.charges));
    let bare = Scene { model, units, charges, ..Scene::default() };
    let extent = scene.extent();
    let diagonal = (extent.max - extent.min).with_z(0.0).normalize_or(DVec3::X);
    let on = |axis: DVec3| {
        let off_axis = |at: DVec3| (at - extent.centre()).cross(axis).length();
        scene.charges.iter().all(|charge| off_axis(charge.at) < 1e-4 * extent.radius())
    };
    (on(diagonal) || on(diagonal.with_y(-diagonal.y))) && *scene == bare
}

/// How many lines start or end on each charge.
fn arrivals(field: &Field, seeding: &Seeding, spacing: SliceSpacing) -> BTreeMap<SourceId, usize> {
    let seeds = Layout::new(field, seeding, spacing).into_seeds();
    let tracer = ScalarTracer::coarse(field, 1e7 * field.extent().radius());
    let mut arrivals = BTreeMap::new();
    for seed in seeds {
        let end = tracer.trace(seed.at, if seed.heading.is_against() { -1.0 } else { 1.0 }).end;
        for end in [seed.origin, end] {
            if let End::Source(source) = end {
                *arrivals.entry(source).or_default() += 1;
            }
        }
    }
    arrivals
}
